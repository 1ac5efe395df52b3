#include "kmd/shader/exec/shuffle.h"

#include <string.h>

#include "kmd/base/random.h"
#include "kmd/shader/memory/spans.h"
#include "kmd/shader/wave/operands.h"

enum {
    LONGEST_TURN = 64,      /* memory instructions */
    GARBAGE_PER_LANE = 1024 /* bytes of scratch; a stack's full size would take most of the time */
};

/* A card starts workgroups in order, and chained scans rely on it. So they move only within a
 * window that can be resident as a whole. */
uint64_t shuffled_workgroup(struct shuffle *shuffle, const struct grid *grid, uint64_t position)
{
    uint64_t window = min_u64(grid->slots, SHUFFLE_WINDOW), into = position % window;
    if (into == 0) {
        for (uint64_t i = 0; i < min_u64(window, grid->workgroup_count - position); i++) {
            uint64_t other = next_random(&shuffle->random) % (i + 1);
            shuffle->order[i] = shuffle->order[other];
            shuffle->order[other] = (uint8_t)i;
        }
    }
    return position - into + shuffle->order[into];
}

/* Short turns part a load from its store, and long ones let a wave run far ahead. */
struct wave *choose_wave(struct shuffle *shuffle, struct workgroup *workgroup)
{
    struct wave *ready[MAX_WORKGROUP_WAVES];
    unsigned count = 0;
    for (unsigned i = 0; i < workgroup->wave_count; i++)
        if (workgroup->waves[i] && !wave_is_blocked(workgroup->waves[i]))
            ready[count++] = workgroup->waves[i];
    if (!count)
        return NULL;
    uint64_t random = next_random(&shuffle->random);
    struct wave *wave = ready[bits(random, 31, 0) % count];
    wave->accesses_left = bits(random, 32, 32) ? 0 : bits(random, 63, 33) % LONGEST_TURN;
    return wave;
}

static void fill(struct shuffle *shuffle, void *memory, size_t size)
{
    for (size_t done = 0; done + sizeof(uint64_t) <= size; done += sizeof(uint64_t)) {
        uint64_t garbage = next_random(&shuffle->random);
        memcpy((uint8_t *)memory + done, &garbage, sizeof(garbage));
    }
}

static void fill_scratch(struct shuffle *shuffle, struct wave *wave)
{
    uint64_t address = wave->launch->scratch_base + scalar_pair(wave, LAUNCH_SCRATCH_OFFSET);
    uint64_t per_lane = min_u64(round_up(wave->launch->private_size, 4), GARBAGE_PER_LANE);
    const struct memory_span *span = find_span(wave->spans, (struct site){0, SITE_WRITES}, address);
    uint8_t *host = host_address(span, address, per_lane * wave->lanes);
    if (host)
        fill(shuffle, host, per_lane * wave->lanes);
}

void fill_with_garbage(struct shuffle *shuffle, struct wave *wave, const struct grid *grid)
{
    size_t rows = min_u64(grid->vgpr_count, VECTOR_REGISTERS);
    fill(shuffle, row_at(wave, ROW_VGPR), rows * wave->lanes * sizeof(uint32_t));
    if (wave->scalar[LAUNCH_WAVE_INDEX] == 0)
        fill(shuffle, wave->lds, wave->lds_size);
    if (grid->has_scratch)
        fill_scratch(shuffle, wave);
}
