/* The granules and limits are those of LLVM's AMDGPUBaseInfo.cpp. */
#include "kmd/observe/timing/occupancy.h"

#include <limits.h>

enum {
    GCN_SGPRS_PER_SIMD = 800,
    BARRIERS_PER_COMPUTE_UNIT = 16,
};

static unsigned waves_by_vgprs(const struct hardware *hardware, const struct grid *grid)
{
    unsigned available = hardware->vgpr_bytes_per_simd / (4 * grid->lanes);
    if (hardware->isa->id == ISA_GFX908) /* half of its file is for AGPRs alone */
        available /= 2;
    /* From RDNA 2, the file is given out in 64 parts. */
    unsigned granule = hardware->isa->id >= ISA_GFX1030 ? available / 64 : 1;
    return available / (unsigned)round_up(grid->vgpr_count, granule);
}

static unsigned waves_by_sgprs(const struct shader_launch *launch)
{
    return GCN_SGPRS_PER_SIMD / ((bits(launch->pgm_rsrc1, 9, 6) + 1) * 8);
}

struct occupancy find_occupancy(const struct hardware *hardware, const struct shader_launch *launch,
                                const struct grid *grid)
{
    unsigned waves = grid->waves_per_workgroup;
    const unsigned most[OCCUPANCY_LIMITS] = {
        [LIMITED_BY_WAVE_SLOTS] = hardware->waves_per_simd * SIMDS_PER_UNIT / waves,
        [LIMITED_BY_VGPRS] = waves_by_vgprs(hardware, grid) * SIMDS_PER_UNIT / waves,
        [LIMITED_BY_SGPRS] =
            hardware->is_rdna ? UINT_MAX : waves_by_sgprs(launch) * SIMDS_PER_UNIT / waves,
        [LIMITED_BY_LDS] =
            grid->lds_size ? hardware->lds_bytes_per_unit / grid->lds_size : UINT_MAX,
        [LIMITED_BY_BARRIERS] =
            waves > 1 ? BARRIERS_PER_COMPUTE_UNIT * hardware->cus_per_unit : UINT_MAX,
    };
    enum occupancy_limit limit = 0;
    for (enum occupancy_limit other = 1; other < OCCUPANCY_LIMITS; other++)
        limit = most[other] < most[limit] ? other : limit;
    unsigned by_workgroups = (unsigned)min_u64(most[LIMITED_BY_LDS], most[LIMITED_BY_BARRIERS]);
    return (struct occupancy){(unsigned)max_u64(most[limit], 1), limit,
                              (unsigned)max_u64(by_workgroups, 1)};
}
