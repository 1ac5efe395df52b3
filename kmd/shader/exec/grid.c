#include "kmd/shader/exec/grid.h"

#include <stdarg.h>
#include <stdio.h>

#include "kmd/shader/translate/start.h"

enum {
    RSRC1_DX10_CLAMP = 1 << 21,
    RSRC1_IEEE_MODE = 1 << 23,
    RSRC1_FP16_OVERFLOW = 1 << 26,
    WAVES_PER_COMPUTE_UNIT = 40,
};

__attribute__((format(printf, 2, 3))) static bool refuse(struct shader_result *failure,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->detail, sizeof(failure->detail), format, arguments);
    va_end(arguments);
    failure->status = SHADER_BAD_LAUNCH;
    return false;
}

static uint32_t initial_mode(const struct isa *isa, uint32_t rsrc1)
{
    uint32_t mode = bits(rsrc1, 19, 12) | (rsrc1 & RSRC1_FP16_OVERFLOW ? MODE_FP16_OVERFLOW : 0);
    if (isa->generation >= 12)
        return mode;
    return mode | (rsrc1 & RSRC1_DX10_CLAMP ? MODE_DX10_CLAMP : 0) |
           (rsrc1 & RSRC1_IEEE_MODE ? MODE_IEEE : 0);
}

static bool count_workgroups(struct grid *grid, const struct shader_launch *launch,
                             struct shader_result *failure)
{
    const uint32_t *size = launch->workgroup_size;
    uint64_t items = 1;
    for (unsigned i = 0; i < 3; i++)
        items *= min_u64(size[i], MAX_WORKGROUP_SIZE + 1);
    if (items == 0 || items > MAX_WORKGROUP_SIZE)
        return refuse(failure, "a workgroup of %u x %u x %u work-items; it must have 1 to %d",
                      size[0], size[1], size[2], MAX_WORKGROUP_SIZE);
    grid->waves_per_workgroup = (uint32_t)div_round_up(items, grid->lanes);

    grid->workgroup_count = 1;
    for (unsigned i = 0; i < 3; i++) {
        bool is_partial = launch->grid_size[i] % size[i] != 0;
        uint64_t count = launch->grid_size[i] / size[i] + is_partial;
        grid->workgroups[i] = (uint32_t)count;
        grid->has_partial_workgroups |= is_partial;
        if (count > UINT32_MAX ||
            __builtin_mul_overflow(grid->workgroup_count, count, &grid->workgroup_count) ||
            grid->workgroup_count > INT64_MAX)
            return refuse(failure, "a grid with more workgroups than can be counted");
    }
    return true;
}

bool measure_grid(struct grid *grid, const struct shader_launch *launch, const struct isa *isa,
                  uint32_t compute_units, struct shader_result *failure)
{
    uint32_t lds_limit = (isa->traits & TRAIT_LARGE_LDS ? 160 : 64) * KIB;
    *grid = (struct grid){
        .lanes = launch->wave32 ? HALF_LANES : MAX_LANES,
        .mode = initial_mode(isa, launch->pgm_rsrc1),
        .vgpr_count = declared_vgprs(launch, isa),
        .lds_size = (uint32_t)round_up(launch->lds_size, LDS_GRANULE),
        .has_scratch = launch->pgm_rsrc2 & RSRC2_SCRATCH && launch->scratch_waves,
    };
    if (launch->wave32 && isa->generation < 10)
        return refuse(failure, "wave32, which %s does not have", isa->name);
    if (launch->lds_size > lds_limit)
        return refuse(failure, "%u bytes of LDS, where a workgroup can have %u", launch->lds_size,
                      lds_limit);
    if (!count_workgroups(grid, launch, failure))
        return false;

    uint64_t waves = (uint64_t)compute_units * WAVES_PER_COMPUTE_UNIT;
    waves = min_u64(max_u64(waves, grid->waves_per_workgroup), INT32_MAX);
    if (grid->has_scratch)
        waves = min_u64(waves, launch->scratch_waves);
    grid->slots = (uint32_t)(waves / grid->waves_per_workgroup);
    if (grid->slots == 0)
        return refuse(failure, "scratch for %u waves, where a workgroup has %u",
                      launch->scratch_waves, grid->waves_per_workgroup);
    return true;
}

static void reset_waves(struct workgroup *workgroup)
{
    workgroup->instructions = 0;
    workgroup->has_synchronized = false;
    workgroup->live_waves = workgroup->wave_count;
    workgroup->started_waves = workgroup->waves_at_barrier = 0;
}

void place_workgroup(struct workgroup *workgroup, const struct grid *grid,
                     const struct shader_launch *launch, uint64_t index)
{
    uint32_t items = 1;
    workgroup->index = index;
    for (unsigned i = 0; i < 3; i++) {
        uint64_t position = index % grid->workgroups[i];
        uint64_t left = launch->grid_size[i] - position * launch->workgroup_size[i];
        index /= grid->workgroups[i];
        workgroup->id[i] = launch->first_workgroup[i] + (uint32_t)position;
        workgroup->size[i] = (uint32_t)min_u64(left, launch->workgroup_size[i]);
        items *= workgroup->size[i];
    }
    workgroup->wave_count = (uint32_t)div_round_up(items, grid->lanes);
    reset_waves(workgroup);
}

void place_next_workgroup(struct workgroup *workgroup, const struct grid *grid,
                          const struct shader_launch *launch)
{
    uint32_t next_x = workgroup->id[0] - launch->first_workgroup[0] + 1;
    /* Within a row only x changes, unless the row ends with a smaller workgroup. */
    if (next_x + grid->has_partial_workgroups >= grid->workgroups[0]) {
        place_workgroup(workgroup, grid, launch, workgroup->index + 1);
        return;
    }
    workgroup->index++;
    workgroup->id[0]++;
    reset_waves(workgroup);
}
