/* One open of a DRM node. Duplicates of its descriptor share it; another open does not. */
#pragma once

#include "kmd/abi/drm.h"
#include "kmd/base/handle_table.h"
#include "kmd/gpu/memory/vm.h"
#include "kmd/gpu/system.h"

/* Guarded by the system lock. */
struct drm_file {
    struct device_file base;
    bool render_node;
    struct vm vm;
    struct handle_table buffers;  /* handle - 1 to struct gem_handle */
    struct range_map handle_of;   /* the same, by buffer */
    struct range_map mappable;    /* see mappable.h */
    struct handle_table syncobjs; /* handle - 1 to struct syncobj */
};

/* The file behind fd with a new reference, or NULL. These two need the system lock. */
struct drm_file *drm_file_get(int fd);
void drm_file_put(struct drm_file *file);

/* The ioctl handlers. Each is called with the system lock and returns 0 or a negative errno. */
#define DRM_IOCTL(name, request, type, handler, ...)                                               \
    int drm_##handler(struct drm_file *file, type *args);
#define DRM_ABSENT(...)
#include "kmd/abi/drm_ioctls.def"
