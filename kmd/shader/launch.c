/* The launch ABI: what hardware makes of the compute registers. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "kmd/shader/engine.h"
#include "kmd/shader/lanes/lanes.h"
#include "kmd/shader/pool.h"

enum {
    RSRC1_DX10_CLAMP = 1 << 21,
    RSRC1_IEEE_MODE = 1 << 23,
    RSRC1_FP16_OVERFLOW = 1 << 26,
    RSRC2_SCRATCH = 1 << 0,
    RSRC2_WORKGROUP_ID_X = 1 << 7, /* Y and Z follow */
    RSRC2_WORKGROUP_INFO = 1 << 10,
    WAVES_PER_COMPUTE_UNIT = 40,
    ID_BITS = 10,
};

__attribute__((format(printf, 2, 3))) static bool refuse(struct dispatch *dispatch,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(dispatch->result->detail, sizeof(dispatch->result->detail), format, arguments);
    va_end(arguments);
    dispatch->result->status = SHADER_BAD_LAUNCH;
    dispatch->result->pc = dispatch->launch->entry;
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

static bool measure_grid(struct dispatch *dispatch)
{
    const struct shader_launch *launch = dispatch->launch;
    const uint32_t *size = launch->workgroup_size;
    uint64_t items = 1;
    for (unsigned i = 0; i < 3; i++)
        items *= min_u64(size[i], MAX_WORKGROUP_SIZE + 1);
    if (items == 0 || items > MAX_WORKGROUP_SIZE)
        return refuse(dispatch, "a workgroup of %u x %u x %u work-items; it must have 1 to %d",
                      size[0], size[1], size[2], MAX_WORKGROUP_SIZE);
    dispatch->waves_per_workgroup = (uint32_t)div_round_up(items, launch->wave32 ? 32 : 64);

    dispatch->workgroup_count = 1;
    for (unsigned i = 0; i < 3; i++) {
        uint64_t count = launch->grid_size[i] / size[i] + (launch->grid_size[i] % size[i] != 0);
        dispatch->workgroups[i] = count;
        if (count > UINT32_MAX ||
            __builtin_mul_overflow(dispatch->workgroup_count, count, &dispatch->workgroup_count) ||
            dispatch->workgroup_count > INT64_MAX)
            return refuse(dispatch, "a grid with more workgroups than can be counted");
    }
    return true;
}

bool dispatch_prepare(struct dispatch *dispatch)
{
    const struct shader_launch *launch = dispatch->launch;
    const struct shader_core *core = dispatch->core;
    const struct isa *isa = core->isa;
    uint32_t lds_limit = (isa->traits & TRAIT_LARGE_LDS ? 160 : 64) * KIB;

    if (launch->wave32 && isa->generation < 10)
        return refuse(dispatch, "wave32, which %s does not have", isa->name);
    if (launch->lds_size > lds_limit)
        return refuse(dispatch, "%u bytes of LDS, where a workgroup can have %u", launch->lds_size,
                      lds_limit);
    if (!measure_grid(dispatch))
        return false;

    uint64_t waves = (uint64_t)core->config.compute_units * WAVES_PER_COMPUTE_UNIT;
    waves = min_u64(max_u64(waves, dispatch->waves_per_workgroup), INT32_MAX);
    dispatch->has_scratch = launch->pgm_rsrc2 & RSRC2_SCRATCH && launch->scratch_waves;
    if (dispatch->has_scratch)
        waves = min_u64(waves, launch->scratch_waves);
    dispatch->seats = (uint32_t)(waves / dispatch->waves_per_workgroup);
    if (dispatch->seats == 0)
        return refuse(dispatch, "scratch for %u waves, where a workgroup has %u",
                      launch->scratch_waves, dispatch->waves_per_workgroup);

    /* With scratch, seats may be scarce: no thread may hold work back that it has no seat for. */
    uint64_t share = dispatch->workgroup_count / pool_thread_count(core->config.pool);
    dispatch->batch = dispatch->has_scratch ? 1 : (uint32_t)min_u64(share / 64 + 1, 256);
    dispatch->mode = initial_mode(isa, launch->pgm_rsrc1);
    unsigned granule = launch->wave32 || isa->traits & TRAIT_AGPR_OPERANDS ? 8 : 4;
    dispatch->vgpr_count = (bits(launch->pgm_rsrc1, 5, 0) + 1) * granule;
    return true;
}

void workgroup_place(struct workgroup *workgroup, const struct dispatch *dispatch, uint64_t index)
{
    const struct shader_launch *launch = dispatch->launch;
    uint32_t items = 1;
    for (unsigned i = 0; i < 3; i++) {
        uint64_t count = max_u64(dispatch->workgroups[i], 1);
        uint64_t position = index < count ? index : index % count;
        index = index < count ? 0 : index / count;
        uint64_t left = launch->grid_size[i] - position * launch->workgroup_size[i];
        workgroup->id[i] = launch->first_workgroup[i] + (uint32_t)position;
        workgroup->size[i] = (uint32_t)min_u64(left, launch->workgroup_size[i]);
        items *= workgroup->size[i];
    }
    workgroup->item_count = items;
    workgroup->wave_count = launch->wave32 ? (items + 31) / 32 : (items + 63) / 64;
    workgroup->live_waves = workgroup->wave_count;
    workgroup->started_waves = 0;
    workgroup->waves_at_barrier = 0;
}

static void list_ids(struct engine *engine, const uint32_t size[3], uint32_t dimensions,
                     bool packed)
{
    uint32_t mask = (1U << ID_BITS * (packed ? dimensions : 1)) - 1;
    size_t item = 0;
    for (uint32_t z = 0; z < size[2]; z++) {
        for (uint32_t y = 0; y < size[1]; y++) {
            for (uint32_t x = 0; x < size[0]; x++, item++) {
                engine->ids[0][item] = (x | y << ID_BITS | z << 2 * ID_BITS) & mask;
                engine->ids[1][item] = y;
                engine->ids[2][item] = z;
            }
        }
    }
    memcpy(engine->id_shape, size, sizeof(engine->id_shape));
    engine->id_dimensions = dimensions;
    engine->id_rows = packed ? 1 : dimensions;
}

static void prepare_ids(struct engine *engine, struct workgroup *workgroup)
{
    const struct isa *isa = engine->core->isa;
    const uint32_t *id = workgroup->id;
    uint32_t rsrc2 = engine->dispatch->launch->pgm_rsrc2;
    uint32_t dimensions = (uint32_t)min_u64(bits(rsrc2, 12, 11) + 1, 3);
    if (memcmp(engine->id_shape, workgroup->size, sizeof(engine->id_shape)) != 0 ||
        engine->id_dimensions != dimensions)
        list_ids(engine, workgroup->size, dimensions, isa->traits & TRAIT_PACKED_IDS);

    struct group_ids *ids = &engine->group_ids;
    ids->sgpr_count = 0;
    if (isa->generation >= 12) {
        bool has_y = rsrc2 & RSRC2_WORKGROUP_ID_X << 1, has_z = rsrc2 & RSRC2_WORKGROUP_ID_X << 2;
        ids->ttmps[0] = (id[1] & 0xffff) | (has_z ? id[2] << 16 : 0);
        ids->ttmps[1] = (uint32_t)(has_y || has_z) << 30;
        ids->ttmps[2] = id[0];
        return;
    }
    for (unsigned i = 0; i < 3; i++) {
        ids->ttmps[1 + i] = ids->sgprs[ids->sgpr_count] = id[i];
        ids->sgpr_count += (rsrc2 & RSRC2_WORKGROUP_ID_X << i) != 0;
    }
}

/* next is the SGPR after the workgroup's ids. */
static void set_optional_scalars(struct wave *wave, const struct dispatch *dispatch, uint32_t *next)
{
    const struct shader_launch *launch = dispatch->launch;
    const struct workgroup *workgroup = wave->workgroup;
    const struct isa *isa = dispatch->core->isa;
    if (launch->pgm_rsrc2 & RSRC2_WORKGROUP_INFO)
        *next++ = (uint32_t)(wave->index == 0) << 31 |
                  (isa->generation >= 10 ? wave->index << 20 : 0) | workgroup->wave_count;

    uint64_t slot = (uint64_t)workgroup->seat * dispatch->waves_per_workgroup + wave->index;
    uint64_t offset = dispatch->has_scratch ? slot * launch->scratch_wave_size : 0;
    if (!(isa->traits & TRAIT_ARCHITECTED_SCRATCH))
        *next = (uint32_t)offset;
    else if (dispatch->has_scratch)
        set_scalar_pair(wave, isa->generation == 9 ? CODE_FLAT_SCRATCH : SCALAR_SCRATCH_BASE,
                        launch->scratch_base + offset);
}

static void set_scalars(struct wave *wave, const struct engine *engine)
{
    const struct shader_launch *launch = engine->dispatch->launch;
    const struct group_ids *ids = &engine->group_ids;
    memcpy(wave->scalar, launch->user_data, sizeof(launch->user_data));
    uint32_t *next = &wave->scalar[bits(launch->pgm_rsrc2, 5, 1)], *ttmp = &wave->scalar[CODE_TTMP];
    memcpy(next, ids->sgprs, sizeof(ids->sgprs));
    memcpy(&ttmp[7], ids->ttmps, sizeof(ids->ttmps));
    if (engine->core->isa->generation >= 12)
        ttmp[8] |= wave->index << 25;
    else
        ttmp[11] = wave->index;

    set_scalar_pair(wave, CODE_FLAT_SCRATCH, 0);
    set_scalar_pair(wave, SCALAR_SCRATCH_BASE, 0);
    if (unlikely(launch->pgm_rsrc2 & (RSRC2_WORKGROUP_INFO | RSRC2_SCRATCH)))
        set_optional_scalars(wave, engine->dispatch, next + ids->sgpr_count);
}

/* A workgroup's waves start one after another, so they find the engine's ids still theirs. */
void wave_launch(struct wave *wave, struct workgroup *workgroup, unsigned index)
{
    struct engine *engine = wave->engine;
    const struct shader_launch *launch = engine->dispatch->launch;
    if (index == 0)
        prepare_ids(engine, workgroup);
    size_t lanes = launch->wave32 ? HALF_LANES : MAX_LANES, first = index * lanes;
    wave->lanes = (uint32_t)lanes;
    wave->row_size = (uint32_t)(lanes * sizeof(uint32_t));
    wave->mode = engine->dispatch->mode;
    wave->index = index;
    wave->workgroup = workgroup;
    wave->lds = workgroup->lds;
    wave->lds_size = (uint32_t)round_up(launch->lds_size, LDS_GRANULE);
    wave->pc = launch->entry;
    set_scalars(wave, engine);
    set_scalar_pair(wave, CODE_EXEC,
                    UINT64_MAX >> (MAX_LANES - min_u64(workgroup->item_count - first, lanes)));
    half_copier *copy_half = BY_WIDTH(engine->core->width, copy_half);
    for (size_t n = 0; n < engine->id_rows; n++)
        for (size_t lane = 0; lane < lanes; lane += HALF_LANES)
            copy_half(&wave->vector[n * lanes + lane], &engine->ids[n][first + lane]);
}
