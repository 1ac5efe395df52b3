/* Reads .debug_line. */
#pragma once

#include "kmd/observe/coverage/dwarf/debug_info.h"
#include "kmd/observe/coverage/dwarf/values.h"

/* The files of one line table, among those of the code object. */
struct file_numbering {
    uint32_t first, count;
    unsigned first_number; /* 1 before DWARF 5 */
};

static inline struct source_line source_line_of(struct file_numbering files, uint64_t file,
                                                uint64_t number)
{
    uint64_t index = file - files.first_number;
    if (index >= files.count || !number || number > INT32_MAX)
        return (struct source_line){0};
    return (struct source_line){files.first + (uint32_t)index, (uint32_t)number};
}

/* Adds the files and rows of the table at the cursor, and steps over it. */
struct file_numbering read_line_table(struct cursor *tables, const struct dwarf_sections *sections,
                                      const char *compiler_directory, struct debug_info *info);
