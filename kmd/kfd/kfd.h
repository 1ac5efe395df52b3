/* /dev/kfd. */
#pragma once

#include "kmd/base/descriptor.h"
#include "kmd/profile/machine.h"

/* Returns 0 and a file with one reference, or a negative errno. machine must outlive it. */
int kfd_open(const struct machine *machine, struct device_file **file);

/* What a descriptor of /dev/kfd is in a process that inherited it across exec. */
int kfd_open_inherited(struct device_file **file);
