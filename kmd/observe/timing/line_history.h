/*
 * The cache lines that a workgroup has touched, and when. It has no sets, so that the addresses
 * which a run happens to get make no difference.
 */
#pragma once

#include "kmd/observe/timing/wave_clock.h"

/* A line has a history of its own for each of these. */
enum line_use {
    LINE_READ,
    LINE_WRITTEN,
    LINE_SCALAR,
    LINE_SCRATCH,
    LINE_USES
};

struct line {
    uint64_t key;
    uint32_t epoch;
    uint32_t fills; /* of the history, when the line was last used */
    struct moment arrival;
};

struct line_history {
    struct line *table;
    uint32_t epoch, count;
    uint32_t fills; /* lines that have come into the L1 cache */
};

/* False if memory is short. */
bool line_history_init(struct line_history *history);
void line_history_destroy(struct line_history *history);
void line_history_clear(struct line_history *history);

/* Finds the line or adds it. A history that is full starts again, as an L2 cache would forget. */
struct line *touch_line(struct line_history *history, uint64_t number, enum line_use use,
                        bool *is_new);
