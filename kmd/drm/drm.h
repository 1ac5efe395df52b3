/* The nodes under /dev/dri. */
#pragma once

#include "kmd/base/descriptor.h"
#include "kmd/profile/machine.h"

/*
 * Opens gpu's render node or its primary (cardN) node. Returns 0 and a file with one reference,
 * or a negative errno. machine must outlive it.
 */
int drm_open(const struct machine *machine, const struct machine_gpu *gpu, bool render_node,
             struct device_file **file);
