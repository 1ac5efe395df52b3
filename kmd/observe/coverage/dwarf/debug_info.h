/*
 * What a code object's DWARF says about its lines and functions. LLVM's symbolizer, which the
 * reports use, answers for one address at a time. It neither tells two inlined copies of a function
 * apart nor says where a function is declared.
 */
#pragma once

#include "kmd/base/byte_view.h"
#include "kmd/observe/coverage/array.h"

#define CODE_WORD_SIZE 4
#define PROBLEM_DAMAGED "its debug information is damaged, or of an unknown kind"
#define PROBLEM_MEMORY "memory is short"

/* Each part is relative to those before it, unless it is absolute. The first two may be NULL. */
struct source_file {
    const char *compiler_directory, *directory, *name;
};

/* In either, zero means none. */
struct source_line {
    uint32_t file, number;
};

/* Positions in the code are words from its start. */
struct line_row {
    uint32_t start, end;
    struct source_line line;
};

/* A function, or one inlined copy of it. */
struct code_scope {
    uint32_t parent; /* that it is inlined into, which has a lower index; or zero */
    struct source_line call, declaration;
    const char *name; /* mangled, if that is known; or NULL */
    uint64_t entry;   /* its offset in .debug_info, or that of its abstract origin */
};

/* Its strings point into the file. The first file and the first scope stand for none. */
struct debug_info {
    uint64_t code_address;
    uint32_t code_words;
    uint32_t *scope_at; /* the innermost one, for each word */
    ARRAY_OF(struct source_file) files;
    ARRAY_OF(struct line_row) rows; /* by their starts */
    ARRAY_OF(struct code_scope) scopes;
    uint64_t marked_words;
    const char *problem; /* or NULL */
};

/* A file with no line table gives no rows. False, with a problem. Clear it in either case. */
bool debug_info_read(struct byte_view file, struct debug_info *info);
void debug_info_clear(struct debug_info *info);

/* The rest is for the readers of its parts. */

/* Keeps the first problem, and returns false. */
bool debug_info_fail(struct debug_info *info, const char *problem);

/* False if the address is not in the code, as for a function that the linker has dropped. */
bool word_of_address(const struct debug_info *info, uint64_t address, uint32_t *word);

/* Gives the scope the addresses from start up to end, if they are in the code. */
void mark_scope(struct debug_info *info, uint32_t scope, uint64_t start, uint64_t end);
