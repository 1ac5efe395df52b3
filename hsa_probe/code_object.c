#include "code_object.h"

#include "file.h"
#include "image_format.h"

#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_LOADED_SIZE (UINT64_C(4) << 30)
#define REFUSE(object, ...) fail((object)->entry, BAD_FILE, __VA_ARGS__)

enum {
    OSABI_AMDGPU_HSA = 64
};

enum relocation {
    ABS32_LO = 1,
    ABS32_HI = 2,
    ABS64 = 3,
    ABS32 = 6,
    RELATIVE64 = 13,
};

static bool in_file(const struct code_object *object, const char *what, uint64_t offset,
                    uint64_t size)
{
    return fits(offset, size, object->file.size) ||
           REFUSE(object,
                  "truncated: %s takes %" PRIu64 " bytes at offset %" PRIu64
                  ", but the file has %zu",
                  what, size, offset, object->file.size);
}

static bool malformed(const struct code_object *object, const char *what)
{
    return REFUSE(object, "malformed %s", what);
}

/* libelf takes a table that is cut short for an absent one, so the header is read directly. */
static bool check_header(struct code_object *object)
{
    if (!in_file(object, "the ELF header", 0, sizeof(Elf64_Ehdr)))
        return false;

    const Elf64_Ehdr *header = (Elf64_Ehdr *)object->file.bytes;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_AMDGPU || header->e_ident[EI_OSABI] != OSABI_AMDGPU_HSA)
        return REFUSE(object, "not a code object: an ELF file, but not for amdgcn-amd-amdhsa");
    object->target = target_of(header);
    add_text(object->entry, "target", object->target.id);
    cJSON_AddNumberToObject(object->entry, "version", object->target.version);

    if (object->target.version < 3)
        return REFUSE(object, "code object version 2 is too old: 3 or later is needed");
    if (header->e_type != ET_DYN)
        return REFUSE(object, "%s", format_words[FORMAT_RELOCATABLE].why_not_loaded);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_shentsize != sizeof(Elf64_Shdr) ||
        header->e_phoff % 8 || header->e_shoff % 8)
        return malformed(object, "ELF header");
    return in_file(object, "the segment table", header->e_phoff,
                   header->e_phnum * sizeof(Elf64_Phdr)) &&
           in_file(object, "the section table", header->e_shoff,
                   header->e_shnum * sizeof(Elf64_Shdr));
}

static void describe_segment(cJSON *segments, const Elf64_Phdr *segment)
{
    char permissions[] = {segment->p_flags & PF_R ? 'r' : '-', segment->p_flags & PF_W ? 'w' : '-',
                          segment->p_flags & PF_X ? 'x' : '-', '\0'};
    cJSON *entry = append_object(segments);
    add_text(entry, "permissions", permissions);
    cJSON_AddNumberToObject(entry, "address", segment->p_vaddr);
    cJSON_AddNumberToObject(entry, "file_size", segment->p_filesz);
    cJSON_AddNumberToObject(entry, "memory_size", segment->p_memsz);
}

static bool check_segments(struct code_object *object)
{
    object->headers = elf64_getphdr(object->elf);
    if (!object->headers || elf_getphdrnum(object->elf, &object->header_count) != 0)
        return malformed(object, "segment table");

    cJSON *segments = cJSON_AddArrayToObject(object->entry, "segments");
    for (size_t i = 0; i < object->header_count; i++) {
        const Elf64_Phdr *segment = &object->headers[i];
        if (!in_file(object, "a segment", segment->p_offset, segment->p_filesz))
            return false;
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_filesz > segment->p_memsz || segment->p_vaddr < object->end)
            return malformed(object, "segments: they overlap or are out of order");
        if (!fits(segment->p_vaddr, segment->p_memsz, MAX_LOADED_SIZE))
            return REFUSE(object, "its segments are over the limit of 4 GiB");
        if (!object->end)
            object->start = segment->p_vaddr;
        object->end = segment->p_vaddr + segment->p_memsz;
        describe_segment(segments, segment);
    }
    return object->end > object->start || REFUSE(object, "it has nothing to load");
}

static bool is_loaded(const struct code_object *object, uint64_t address, uint64_t size)
{
    return address >= object->start && fits(address, size, object->end);
}

static bool check_symbols(struct code_object *object, Elf_Data *data, const GElf_Shdr *table)
{
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(object->elf, table->sh_link, symbol.st_name);
        if (!name || (symbol.st_shndx < SHN_LORESERVE && !elf_getscn(object->elf, symbol.st_shndx)))
            return malformed(object, "symbol table");
    }
    return true;
}

/* Only a symbol that a relocation needs is missed: with -g, each LDS variable is undefined too. */
static void note_undefined(struct code_object *object, Elf_Data *data, const GElf_Shdr *table)
{
    Elf_Scn *symbols = elf_getscn(object->elf, table->sh_link);
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getshdr(symbols, &header) && gelf_getrela(data, i, &relocation); i++) {
        int index = GELF_R_SYM(relocation.r_info);
        if (!index || !gelf_getsym(elf_getdata(symbols, NULL), index, &symbol) ||
            symbol.st_shndx != SHN_UNDEF)
            continue;
        const char *name = elf_strptr(object->elf, header.sh_link, symbol.st_name);
        size_t used = strlen(object->undefined);
        snprintf(object->undefined + used, sizeof object->undefined - used, "%s%s",
                 used ? ", " : "", name ? name : "?");
    }
}

/* Applies a table of dynamic relocations to `image`, or only checks it if that is NULL. */
static bool relocate(const struct code_object *object, Elf_Data *data, const GElf_Shdr *table,
                     uint64_t delta, char *image)
{
    Elf_Data *symbols = elf_getdata(elf_getscn(object->elf, table->sh_link), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        size_t size = type == ABS64 || type == RELATIVE64 ? 8 : 4;
        if (size == 4 && type != ABS32_LO && type != ABS32_HI && type != ABS32)
            return REFUSE(object, "a relocation has type %u, which no loader applies", type);
        GElf_Sym symbol;
        if (!gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol) ||
            !is_loaded(object, relocation.r_offset, size))
            return malformed(object, "relocation");

        uint64_t value = delta + relocation.r_addend + (type == RELATIVE64 ? 0 : symbol.st_value);
        if (type == ABS32_HI)
            value >>= 32;
        if (image)
            memcpy(image + (relocation.r_offset - object->start), &value, size);
    }
    return true;
}

/* Tables kept by --emit-relocs name a section; the linker has already applied those. */
static bool holds_dynamic_relocations(const GElf_Shdr *section)
{
    return section->sh_type == SHT_RELA && section->sh_info == 0;
}

static bool check_sections(struct code_object *object)
{
    size_t names;
    if (elf_getshdrstrndx(object->elf, &names) != 0 || !elf_nextscn(object->elf, NULL))
        return malformed(object, "section table");
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return malformed(object, "section table");
        if (header.sh_type != SHT_NOBITS &&
            !in_file(object, "a section", header.sh_offset, header.sh_size))
            return false;
        Elf_Data *data = elf_getdata(section, NULL);
        if (!data || !elf_strptr(object->elf, names, header.sh_name) ||
            !elf_getscn(object->elf, header.sh_link))
            return malformed(object, "section table");
        if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
            !check_symbols(object, data, &header))
            return false;
        if (!holds_dynamic_relocations(&header))
            continue;
        if (!relocate(object, data, &header, 0, NULL))
            return false;
        note_undefined(object, data, &header);
    }
    return true;
}

bool code_object_open(struct code_object *object, struct span data)
{
    object->file = data;
    if (!check_header(object))
        return false;
    add_sha256(object->entry, data);

    elf_version(EV_CURRENT);
    object->elf = elf_memory(object->file.bytes, object->file.size);
    if (!object->elf)
        return malformed(object, "ELF header");
    return check_segments(object) && check_sections(object);
}

void code_object_close(struct code_object *object)
{
    elf_end(object->elf);
}

bool code_object_image(const struct code_object *object, uint64_t delta, char *image)
{
    for (size_t i = 0; i < object->header_count; i++) {
        const Elf64_Phdr *segment = &object->headers[i];
        if (segment->p_type == PT_LOAD && segment->p_filesz)
            memcpy(image + (segment->p_vaddr - object->start),
                   object->file.bytes + segment->p_offset, segment->p_filesz);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && holds_dynamic_relocations(&header) &&
            !relocate(object, elf_getdata(section, NULL), &header, delta, image))
            return false;
    }
    return true;
}
