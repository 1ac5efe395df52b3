/*
 * Between two barriers, a part of LDS is mostly only read or only written. So a read of a part that
 * nothing has written is just listed, and enters the history only if a write to that part follows.
 */
#pragma once

#include "kmd/shader/ir/ir.h"

enum {
    MAX_DEFERRED_READS = 512
};

struct deferred_read {
    uint32_t addresses[MAX_LANES];
    uint64_t pc, lanes;
    uint32_t offset, clock;
    uint8_t size, wave;
};

struct deferred_reads {
    unsigned count;
    uint64_t read_parts, written_parts; /* see parts_between */
    struct deferred_read items[MAX_DEFERRED_READS];
};

struct checked_wave;
struct checked_workgroup;

/* False if the read, which lies between these addresses, must be checked now. */
bool defer_lds_read(struct checked_wave *checked, const struct ir_op *op, uint64_t start,
                    uint64_t end);

/* Before the workgroup's pieces are written, or updated. */
void note_lds_write(struct checked_wave *checked);

/* When all that LDS has had is ordered before what is to come. */
void forget_lds_accesses(struct checked_workgroup *group);
