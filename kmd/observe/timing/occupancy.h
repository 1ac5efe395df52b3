/* How many of a launch's workgroups a unit holds at once. */
#pragma once

#include "kmd/observe/timing/hardware.h"
#include "kmd/shader/exec/grid.h"

enum occupancy_limit {
    LIMITED_BY_WAVE_SLOTS,
    LIMITED_BY_VGPRS,
    LIMITED_BY_SGPRS,
    LIMITED_BY_LDS,
    LIMITED_BY_BARRIERS,
    OCCUPANCY_LIMITS
};

struct occupancy {
    unsigned workgroups; /* at least one */
    enum occupancy_limit limit;
    unsigned most_workgroups; /* if waves end early, and free their slots and registers */
};

struct occupancy find_occupancy(const struct hardware *hardware, const struct shader_launch *launch,
                                const struct grid *grid);
