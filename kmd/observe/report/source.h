/* From the address of an instruction to functions and source lines. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frame {
    char *function;
    char *file; /* NULL if the code object has no line for it */
    unsigned line, column;
    uint64_t address, offset; /* the latter in the function, and only if there is no file */
    bool is_caller;           /* it calls the frame before it, which is otherwise inlined in it */
};

enum {
    MAX_FRAMES = 32
};

struct backtrace {
    unsigned count;
    struct frame frames[MAX_FRAMES];
};

/* Adds the frames of one instruction, the innermost first. False if no function holds it. */
bool backtrace_add(struct backtrace *backtrace, uint64_t address);

/* Takes over the frame's texts. */
void backtrace_add_frame(struct backtrace *backtrace, struct frame frame);

void backtrace_clear(struct backtrace *backtrace);

bool is_toolchain_header(const char *path);

/* The first frame with a line that is not in a header of the toolchain, or else the first. */
const struct frame *users_frame(const struct backtrace *backtrace);

/* The part of a path below the directory, or else all of it. directory may be NULL. */
const char *path_below(const char *directory, const char *path);

/* Lets go of the code object that was read last. */
void forget_code_object(void);
