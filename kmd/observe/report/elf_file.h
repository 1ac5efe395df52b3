/* The sections of an ELF file, of which no byte is trusted. */
#pragma once

#include <elf.h>

#include "kmd/base/byte_view.h"

/* These two give false if there is no such section. */
bool elf_section(struct byte_view file, unsigned index, Elf64_Shdr *section);
bool elf_section_named(struct byte_view file, const char *name, Elf64_Shdr *section);

/* Empty unless all of it is in the file. */
struct byte_view elf_contents(struct byte_view file, const Elf64_Shdr *section);

/* From the string table with that index. NULL unless it ends within the file. */
const char *elf_string(struct byte_view file, unsigned table, uint64_t offset);

static inline bool elf_has_line_table(struct byte_view file)
{
    return elf_section_named(file, ".debug_line", &(Elf64_Shdr){0});
}
