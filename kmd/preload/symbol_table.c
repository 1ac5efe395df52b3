#include "kmd/preload/symbol_table.h"

#include "kmd/base/host_pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define VERSION_IS_NOT_DEFAULT 0x8000

struct gnu_hash_header {
    uint32_t bucket_count;
    uint32_t first_defined;
    uint32_t bloom_size;
    uint32_t bloom_shift;
    uintptr_t bloom[]; /* then the buckets and the hashes */
};

struct sysv_hash_header {
    uint32_t bucket_count;
    uint32_t symbol_count;
};

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *library, const void *address)
{
    for (unsigned i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool library_contains(const struct dl_phdr_info *library, const void *address)
{
    return segment_at(library, address);
}

bool library_is_this_one(const struct dl_phdr_info *library)
{
    static const char here;
    return library_contains(library, &here);
}

/* The loader has added the base to these addresses, unless it could not write to them. */
static void *dynamic_address(const struct dl_phdr_info *library, long tag)
{
    for (unsigned i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (void *)(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            uintptr_t address = entry->d_un.d_ptr;
            if (entry->d_tag == tag)
                return (void *)(address < library->dlpi_addr ? library->dlpi_addr + address
                                                             : address);
        }
    }
    return NULL;
}

static bool ends_bucket(const struct symbol_table *table, uint32_t index)
{
    return table->hashes[index - table->first_defined] & 1;
}

/* No header gives the number of symbols, but the last one ends the last bucket in use. */
static uint32_t count_symbols(const struct symbol_table *table)
{
    uint32_t last = 0;
    for (uint32_t i = table->bucket_count; i > 0 && !last; i--)
        last = table->buckets[i - 1];
    while (last && !ends_bucket(table, last))
        last++;
    return last + 1;
}

static void read_gnu_hash(const struct gnu_hash_header *header, struct symbol_table *table)
{
    table->first_defined = header->first_defined;
    table->bucket_count = header->bucket_count;
    table->buckets = (const uint32_t *)(header->bloom + header->bloom_size);
    table->hashes = table->buckets + header->bucket_count;
    table->end = count_symbols(table);
}

bool symbol_table_read(const struct dl_phdr_info *library, struct symbol_table *table)
{
    const struct gnu_hash_header *gnu_header = dynamic_address(library, DT_GNU_HASH);
    const struct sysv_hash_header *sysv_header = dynamic_address(library, DT_HASH);
    elf_symbol *symbols = dynamic_address(library, DT_SYMTAB);
    const ElfW(Phdr) *segment = segment_at(library, symbols);
    if (!segment || (!gnu_header && !sysv_header))
        return false;

    *table = (struct symbol_table){
        .base = library->dlpi_addr,
        .symbols = symbols,
        .names = dynamic_address(library, DT_STRTAB),
        .protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment->p_flags & PF_X ? PROT_EXEC : 0),
        .versions = dynamic_address(library, DT_VERSYM),
    };
    if (gnu_header)
        read_gnu_hash(gnu_header, table);
    else
        table->end = sysv_header->symbol_count;
    return true;
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

/* These two give 0, which is no symbol's index, when there are no more. */
static uint32_t next_candidate(const struct symbol_table *table, uint32_t index)
{
    bool is_last = table->bucket_count ? ends_bucket(table, index) : index + 1 >= table->end;
    return is_last ? 0 : index + 1;
}

static uint32_t first_candidate(const struct symbol_table *table, uint32_t hash)
{
    return table->bucket_count ? table->buckets[hash % table->bucket_count]
                               : next_candidate(table, 0);
}

elf_symbol *symbol_table_find(const struct symbol_table *table, const char *name,
                              const elf_symbol *previous)
{
    uint32_t hash = gnu_hash(name);
    uint32_t index =
        previous ? next_candidate(table, previous - table->symbols) : first_candidate(table, hash);
    for (; index; index = next_candidate(table, index)) {
        if (table->bucket_count && (table->hashes[index - table->first_defined] ^ hash) >> 1)
            continue;
        elf_symbol *symbol = &table->symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            strcmp(table->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

void *symbol_table_address(const struct symbol_table *table, const char *name)
{
    for (const elf_symbol *symbol = NULL; (symbol = symbol_table_find(table, name, symbol));) {
        if (!table->versions ||
            !(table->versions[symbol - table->symbols] & VERSION_IS_NOT_DEFAULT))
            return (void *)(table->base + symbol->st_value);
    }
    return NULL;
}

static bool set_protection(const struct symbol_table *table, int protection)
{
    uintptr_t start = (uintptr_t)table->symbols & -host_page_size();
    uintptr_t end = (uintptr_t)(table->symbols + table->end);
    return mprotect((void *)start, end - start, protection) == 0;
}

bool symbol_table_unprotect(const struct symbol_table *table)
{
    return set_protection(table, table->protection | PROT_WRITE);
}

void symbol_table_protect(const struct symbol_table *table)
{
    set_protection(table, table->protection);
}
