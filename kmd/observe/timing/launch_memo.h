/*
 * Remembers what launches came to, so that a program which repeats a short one does not pay for a
 * sample each time. A launch is the same if its kernel, its grid and the arguments it reads are.
 */
#pragma once

#include "kmd/observe/timing/measurement.h"
#include "kmd/observe/timing/shader_clock.h"

enum {
    REMEMBERED_KERNELS = 256,
    REMEMBERED_LAUNCHES = 2048,
};

enum memo_state {
    MEMO_NEW,
    MEMO_SEEN,
    MEMO_DEPENDS_ON_DATA,
    MEMO_REUSABLE, /* the rest of the entry is set */
};

struct memo_entry {
    uint64_t key;
    enum memo_state state;
    uint64_t instructions, longest; /* of its real run, if it had one */
    struct shader_clock clock;
    struct measurement measurement;
};

/* It starts as zero, but for memory. */
struct launch_memo {
    struct shader_memory *memory;
    struct known_kernel {
        uint64_t key;
        uint32_t argument_bytes;
    } kernels[REMEMBERED_KERNELS];
    struct memo_entry entries[REMEMBERED_LAUNCHES];
};

/* A sample of the launch has read so many bytes of its arguments. */
void memo_note_arguments(struct launch_memo *memo, const struct shader_launch *launch,
                         uint32_t bytes);

/* Finds the launch's entry, or makes one. NULL if its arguments are not known. */
struct memo_entry *memo_entry_of(struct launch_memo *memo, const struct shader_launch *launch);
