/* The host's files under /proc to which the driver adds lines. */
#pragma once

#include "kmd/preload/route.h"

/* Both return a descriptor, or -1 with errno set. flags are those of open(2). */
int open_modules(const struct route *route, int flags);
int open_drm_fdinfo(const struct route *route, int flags);

/* Whether route ends at /proc/PID/fdinfo/N for an emulated DRM node. Keeps errno. */
bool is_drm_fdinfo(const struct route *route);
