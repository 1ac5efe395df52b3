/* What the compute registers say of a dispatch's workgroups. */
#pragma once

#include "kmd/base/util.h"
#include "kmd/shader/isa/isa.h"
#include "kmd/shader/wave/workgroup.h"

struct grid {
    uint32_t workgroups[3];
    uint64_t workgroup_count;
    uint32_t waves_per_workgroup;
    uint32_t lanes;
    uint32_t mode;
    uint32_t vgpr_count;
    uint32_t lds_size; /* in whole granules */
    uint32_t slots;    /* workgroups that can be resident */
    bool has_scratch;
    bool has_partial_workgroups;
};

/* With the AGPRs, where the two share one file. */
static inline unsigned declared_vgprs(const struct shader_launch *launch, const struct isa *isa)
{
    unsigned granule = launch->wave32 || isa->traits & TRAIT_AGPR_OPERANDS ? 8 : 4;
    return (bits(launch->pgm_rsrc1, 5, 0) + 1) * granule;
}

/* False, with failure filled in, if the launch asks for what the GPU does not have. */
bool measure_grid(struct grid *grid, const struct shader_launch *launch, const struct isa *isa,
                  uint32_t compute_units, struct shader_result *failure);

/* Makes workgroup the index-th of the grid, with no wave started. */
void place_workgroup(struct workgroup *workgroup, const struct grid *grid,
                     const struct shader_launch *launch, uint64_t index);

/* The same, for the index after its own. */
void place_next_workgroup(struct workgroup *workgroup, const struct grid *grid,
                          const struct shader_launch *launch);
