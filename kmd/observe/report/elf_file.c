#include "kmd/observe/report/elf_file.h"

bool elf_section(struct byte_view file, unsigned index, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    return read_at(file, 0, &header, sizeof header) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && index < header.e_shnum &&
           read_at(file, header.e_shoff + index * sizeof *section, section, sizeof *section);
}

bool elf_section_named(struct byte_view file, const char *name, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    if (!read_at(file, 0, &header, sizeof header))
        return false;
    for (unsigned i = 0; elf_section(file, i, section); i++) {
        const char *its_name = elf_string(file, header.e_shstrndx, section->sh_name);
        if (its_name && strcmp(its_name, name) == 0)
            return true;
    }
    return false;
}

struct byte_view elf_contents(struct byte_view file, const Elf64_Shdr *section)
{
    return view_part(file, section->sh_offset,
                     section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

const char *elf_string(struct byte_view file, unsigned table, uint64_t offset)
{
    Elf64_Shdr strings;
    return elf_section(file, table, &strings) ? view_string(file, strings.sh_offset + offset)
                                              : NULL;
}
