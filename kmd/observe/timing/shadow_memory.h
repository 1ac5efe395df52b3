/*
 * An address space for dry runs. It reads what the real one holds, and keeps what is written in
 * pages of its own. One thread at a time may use it.
 */
#pragma once

#include "kmd/base/range_map.h"
#include "kmd/shader/shader.h"

struct shadow_memory {
    struct shader_memory memory;
    struct shader_memory *real;
    uint64_t real_code_generation;
    struct range_map pages;
    struct shadow_page *used, *spare;
    unsigned page_count; /* in both lists */
};

void shadow_memory_init(struct shadow_memory *shadow, struct shader_memory *real);
void shadow_memory_destroy(struct shadow_memory *shadow);

/* Between two runs: forgets what was written, and notices whether the real code has changed. */
void shadow_memory_reset(struct shadow_memory *shadow);
