#include "kmd/observe/timing/wave_clock.h"

static uint16_t vgpr_or(unsigned code, uint16_t otherwise)
{
    return code >= CODE_VGPR && code < CODE_END ? (uint16_t)(code - CODE_VGPR) : otherwise;
}

/* The result counts as a source too, as it is in v_fmac and often in a matrix instruction. */
struct alu_operands alu_operands_of(const struct instruction *instruction)
{
    struct alu_operands operands = {.result = vgpr_or(instruction->dst, NEVER_READ)};
    for (size_t i = 0; i < ARRAY_SIZE(instruction->src); i++)
        operands.sources[i] = vgpr_or(instruction->src[i], NEVER_WRITTEN);
    operands.sources[3] = vgpr_or(instruction->dst, NEVER_WRITTEN);
    return operands;
}

static struct moment *nth_latest(struct outstanding *counter, unsigned n)
{
    return &counter->done[(counter->count - 1 - n) % MAX_OUTSTANDING];
}

void clock_add_outstanding(struct wave_clock *clock, unsigned counters, struct moment done)
{
    FOR_EACH_LANE_IN (index, counters) {
        struct outstanding *counter = &clock->counters[index];
        struct moment earlier = *nth_latest(counter, 0);
        counter->count++;
        /* A full counter stalls the wave until its oldest work is done. */
        clock->now = later_of(clock->now, *nth_latest(counter, 0));
        *nth_latest(counter, 0) = later_of(earlier, done);
    }
}

void clock_prolong_outstanding(struct wave_clock *clock, unsigned counters, struct moment done)
{
    FOR_EACH_LANE_IN (index, counters) {
        struct moment *latest = nth_latest(&clock->counters[index], 0);
        *latest = later_of(*latest, done);
    }
}

void clock_wait(struct wave_clock *clock, const uint8_t most[COUNTER_COUNT])
{
    for (unsigned i = 0; i < COUNTER_COUNT; i++)
        if (most[i] < MAX_OUTSTANDING)
            clock->now = later_of(clock->now, *nth_latest(&clock->counters[i], most[i]));
}
