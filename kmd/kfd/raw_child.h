/*
 * /dev/kfd in a child that a raw clone made. amd-smi asks AVAILABLE_MEMORY from one, whatever its
 * host's other threads are doing, so opening the file and that ioctl neither allocate nor lock.
 * Any other use opens the real file behind this one.
 */
#pragma once

#include "kmd/base/descriptor.h"
#include "kmd/profile/machine.h"

/* Like kfd_open. */
int kfd_open_in_raw_child(const struct machine *machine, struct device_file **file);
