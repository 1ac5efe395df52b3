#include "kmd/gpu/packets/kernel_name.h"

#include "kmd/base/byte_view.h"
#include "kmd/base/hash.h"
#include "kmd/base/host_fault.h"
#include "kmd/base/util.h"

#include <elf.h>
#include <string.h>

#define DESCRIPTOR_SUFFIX ".kd"
#define S_ENDPGM 0xbf810000
#define S_ENDPGM_GFX11 0xbfb00000
#define MAX_HASHED (64 * KIB)

/* Only notes, symbols and constants lie between a code object's header and its descriptors. */
#define MAX_SEARCH (256 * MIB)

/* An image reaches from a code object's ELF header to the end of its allocation. */
static uint64_t find_dynamic_section(struct byte_view image)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!read_at(image, 0, &header, sizeof header))
        return image.size;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (read_at(image, header.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_DYNAMIC)
            return segment.p_vaddr;
    }
    return image.size;
}

static bool find_symbol(struct byte_view image, uint64_t value, char *name, size_t size)
{
    uint64_t symbols = 0;
    uint64_t strings = 0;
    Elf64_Dyn entry;
    for (uint64_t at = find_dynamic_section(image);
         read_at(image, at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry) {
        if (entry.d_tag == DT_SYMTAB)
            symbols = entry.d_un.d_ptr;
        if (entry.d_tag == DT_STRTAB)
            strings = entry.d_un.d_ptr;
    }

    /* Linkers put the strings after the symbols, which saves reading either kind of hash table. */
    Elf64_Sym symbol;
    for (uint64_t at = symbols; at < strings && read_at(image, at, &symbol, sizeof symbol);
         at += sizeof symbol) {
        uint64_t text_offset = strings + symbol.st_name;
        if (symbol.st_value != value || !symbol.st_name || text_offset >= image.size)
            continue;
        const char *text = image.bytes + text_offset;
        size_t length = strnlen(text, image.size - text_offset);
        size_t suffix = strlen(DESCRIPTOR_SUFFIX);
        if (length > suffix && memcmp(text + length - suffix, DESCRIPTOR_SUFFIX, suffix) == 0)
            length -= suffix;
        length = min_u64(length, size - 1);
        memcpy(name, text, length);
        name[length] = '\0';
        return true;
    }
    return false;
}

struct search {
    struct memory_span span;
    uint64_t descriptor; /* its offset in the span */
    char *name;
    size_t size;
    bool found;
};

static void search_backwards(void *context)
{
    struct search *search = context;
    const struct memory_span *span = &search->span;
    for (uint64_t start = search->descriptor & -GPU_PAGE_SIZE;; start -= GPU_PAGE_SIZE) {
        if (memcmp(span->host + start, ELFMAG, SELFMAG) == 0) {
            search->found = find_symbol(
                (struct byte_view){(const char *)span->host + start, span->size - start},
                search->descriptor - start, search->name, search->size);
            return;
        }
        if (start == 0 || search->descriptor - start > MAX_SEARCH)
            return;
    }
}

bool kernel_name(struct vm *vm, uint64_t kernel_object, char *name, size_t size)
{
    struct search search = {.name = name, .size = size};
    if (!vm->memory.resolve(&vm->memory, kernel_object, MEMORY_READ, &search.span))
        return false;
    search.descriptor = kernel_object - search.span.start;
    struct host_fault fault;
    return guard_host_memory(search_backwards, &search, &fault) && search.found;
}

struct hashing {
    struct byte_view code;
    uint32_t end_program;
    uint64_t hash;
};

static void hash_code(void *context)
{
    struct hashing *hashing = context;
    uint32_t word;
    for (uint64_t at = 0;
         read_at(hashing->code, at, &word, sizeof word) && word != hashing->end_program;
         at += sizeof word)
        hashing->hash = hash_bytes(hashing->hash, &word, sizeof word);
}

uint64_t hash_kernel(struct vm *vm, uint64_t entry)
{
    struct memory_span span;
    if (!vm->memory.resolve(&vm->memory, entry, MEMORY_READ, &span))
        return 0;
    uint64_t offset = entry - span.start;
    struct hashing hashing = {
        .code = {(const char *)span.host + offset, min_u64(span.size - offset, MAX_HASHED)},
        .end_program = gfx_major(vm->gpu) >= 11 ? S_ENDPGM_GFX11 : S_ENDPGM,
    };
    struct host_fault fault;
    guard_host_memory(hash_code, &hashing, &fault);
    return hashing.hash;
}
