/* From an entry to machine code. One thread at a time may use a compiler. */
#pragma once

#include "kmd/shader/jit/backend.h"
#include "kmd/shader/jit/code_memory.h"

/* One trace's machine code. */
struct compiled_trace {
    const uint8_t *start, *end;
    struct entry *entry, *next_version;
    struct step on_miss;
    const struct access_record *accesses; /* in the order of the code */
    size_t access_count;
    struct compiled_trace *next;
};

struct compiler {
    const struct backend *backend;
    struct code_arena arena;
    struct code_memory memory;
    struct entry_maker maker;
    step_function *on_miss;
    code_runner *run;
    struct compiled_trace *traces;
    unsigned next_site;
    struct workbench *workbench;
};

/* Gives a compiler with a back end its room to work, and its code_runner. False if it cannot make
 * code. */
bool start_compiler(struct compiler *compiler);
/* After this it must be started again, which is then cheaper. */
void clear_compiler(struct compiler *compiler);
void stop_compiler(struct compiler *compiler);

/* Follows wave, which stands at entry, and sets the entry's code. False if there can be none. */
bool compile_entry(struct compiler *compiler, struct entry *entry, const struct wave *wave);

/* See jit_find_access. */
void find_compiled_access(const struct compiler *compiler, uintptr_t instruction, uint64_t *pc);
