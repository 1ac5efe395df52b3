/* The line and the function of each instruction of a code object. It outlives the ELF file. */
#pragma once

#include "kmd/observe/coverage/dwarf/debug_info.h"
#include "kmd/observe/coverage/names.h"

/* A line that is reported has a path. Equal paths of one map are the same pointer. */
struct mapped_line {
    const char *path;
    uint32_t number;
};

/* Words of code that have one line and one innermost scope. */
struct segment {
    uint32_t start, end, scope;
    struct mapped_line line; /* its number is zero if the compiler gave it none */
};

struct mapped_scope {
    uint32_t parent;
    bool has_code;
    bool is_leftover; /* its lines are reported only if they run */
    struct mapped_line call, declaration;
    const char *name; /* NULL unless the function is reported */
};

struct source_map {
    uint64_t code_address;
    uint32_t code_words;
    ARRAY_OF(struct segment) segments; /* in order */
    struct mapped_scope *scopes;       /* as in struct debug_info */
    size_t scope_count;
    bool has_lines;       /* that are reported */
    const char *vanished; /* the path of a source that is left out because it is gone, or NULL */
    struct names names;
};

/* Returns NULL, or why the file is refused. Clear the map in either case. */
const char *source_map_read(struct byte_view file, struct source_map *map);
void source_map_clear(struct source_map *map);
