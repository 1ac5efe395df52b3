/*
 * How long a wave would take with a SIMD to itself. It issues in order, and stalls for its ALU's
 * results and at waits. Where a line that is new to the workgroup comes from is known only once
 * the whole grid is, so each time is kept twice: for the L2 cache, and for memory.
 */
#pragma once

#include "kmd/observe/timing/instruction_cost.h"
#include "kmd/shader/ir/ir.h"

enum source {
    FROM_L2,
    FROM_MEMORY,
    SOURCES
};

struct moment {
    uint64_t cycle[SOURCES];
};

static inline struct moment later_of(struct moment a, struct moment b)
{
    return (struct moment){{max_u64(a.cycle[FROM_L2], b.cycle[FROM_L2]),
                            max_u64(a.cycle[FROM_MEMORY], b.cycle[FROM_MEMORY])}};
}

static inline struct moment moment_after(struct moment start, uint64_t from_l2,
                                         uint64_t from_memory)
{
    return (struct moment){
        {start.cycle[FROM_L2] + from_l2, start.cycle[FROM_MEMORY] + from_memory}};
}

static inline struct moment delayed(struct moment start, uint64_t cycles)
{
    return moment_after(start, cycles, cycles);
}

enum {
    MAX_OUTSTANDING = 64, /* on one counter */
    NEVER_WRITTEN = VECTOR_REGISTERS,
    NEVER_READ,
};

/* The first VGPR of each operand, or one of the two above. */
struct alu_operands {
    uint16_t result, sources[4];
};

struct alu_operands alu_operands_of(const struct instruction *instruction);

struct wave_clock {
    struct moment now;
    struct moment l1_free, lds_free; /* of its own earlier accesses */
    uint64_t matrix_free;            /* this and the next go by the time FROM_L2 */
    uint64_t ready[NEVER_READ + 1];
    struct outstanding {
        uint64_t count; /* ever */
        struct moment done[MAX_OUTSTANDING];
    } counters[COUNTER_COUNT];
};

static inline void clock_issue(struct wave_clock *clock, struct cycles cycles,
                               const struct alu_operands *operands)
{
    uint64_t now = clock->now.cycle[FROM_L2];
    uint64_t start = max_u64(now, cycles.matrix ? clock->matrix_free : 0);
    for (size_t i = 0; i < ARRAY_SIZE(operands->sources); i++)
        start = max_u64(start, clock->ready[operands->sources[i]]);
    clock->ready[operands->result] = start + cycles.latency;
    if (cycles.matrix)
        clock->matrix_free = start + cycles.matrix;
    clock->now = delayed(clock->now, start - now + cycles.issue);
}

/* counters has a bit for each enum counter. Work on one counter completes in order. */
void clock_add_outstanding(struct wave_clock *clock, unsigned counters, struct moment done);

/* The work that was added last is not done before then. */
void clock_prolong_outstanding(struct wave_clock *clock, unsigned counters, struct moment done);

/* most is as in IR_WAIT. */
void clock_wait(struct wave_clock *clock, const uint8_t most[COUNTER_COUNT]);
