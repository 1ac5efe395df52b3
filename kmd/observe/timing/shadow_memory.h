/*
 * An address space for dry runs. It reads what the real one holds, and keeps what is written in
 * pages of its own. One thread at a time may use it.
 */
#pragma once

#include "kmd/base/range_map.h"
#include "kmd/shader/shader.h"

enum {
    FILLING_BYTES = 1 << 15
};

enum filling {
    FILLED_WITH_NOISE,
    FILLED_WITH_ZEROS,
    NOT_FILLED
};

struct shadow_memory {
    struct shader_memory memory;
    struct shader_memory *real;
    uint64_t real_code_generation;
    struct range_map pages;
    struct shadow_page *used, *spare;
    unsigned page_count; /* in both lists */

    /* Its owner may have all data read as a filling, but for that in the two ranges. */
    enum filling filling;
    struct range true_ranges[2];
    uint8_t fillings[NOT_FILLED][FILLING_BYTES];
};

void shadow_memory_init(struct shadow_memory *shadow, struct shader_memory *real);
void shadow_memory_destroy(struct shadow_memory *shadow);

/* Between two runs: forgets what was written, and notices whether the real code has changed. */
void shadow_memory_reset(struct shadow_memory *shadow);

/* False if some of it is not mapped, or lies in another span than the start. */
bool read_gpu_memory(struct shader_memory *memory, struct range addresses, void *bytes);
