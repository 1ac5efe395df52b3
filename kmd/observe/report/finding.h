/* What a check, a fault or the watchdog has to say. */
#pragma once

#include "kmd/observe/options.h"
#include "kmd/shader/shader.h"

enum {
    MAX_CALLERS = 16
};

struct call_stack {
    unsigned depth;              /* which may be more than is kept */
    uint64_t calls[MAX_CALLERS]; /* the addresses of the instructions, the outermost first */
};

enum place_detail {
    PLACE_OF_CODE,
    PLACE_OF_WAVE,
    PLACE_OF_THREAD,
};

struct place {
    uint64_t pc;                    /* zero if it is not known */
    const struct call_stack *stack; /* or NULL */
    enum place_detail detail;
    struct shader_work_item item;
};

struct kernel_identity {
    struct shader_core *core;
    const char *name; /* mangled */
    uint64_t entry;
};

struct finding {
    enum check check;
    const struct kernel_identity *kernel; /* NULL for a copy engine */
    struct place place;
    const char *other_role; /* what the other place has to do with it, or NULL */
    struct place other;
};
