/* From device nodes to the drivers behind them. */
#pragma once

#include "kmd/base/descriptor.h"
#include "kmd/sysfs/paths.h"

/* Returns a new descriptor or a negative errno. flags are those of open(2). */
int device_open(const struct device_node *node, const char *path, int flags);

/* Like descriptor_get, but also finds a device whose descriptor was inherited across exec. */
struct device_file *device_file_of(int fd);

/* Writes the node's path under /dev. Returns whether it fits. */
bool device_path(dev_t device, char *path, size_t capacity);
