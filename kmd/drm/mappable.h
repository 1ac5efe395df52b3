/* The buffers that mmap may reach through a DRM file: those that it owns or has imported. */
#pragma once

#include "kmd/drm/file.h"

/* All of these need the system lock. Each allow, by a GEM or a KFD handle, needs a revoke. */
int mappable_allow(struct drm_file *file, const struct buffer *buffer);
void mappable_revoke(struct drm_file *file, const struct buffer *buffer);

/* mmap on the file. */
int mappable_map(struct drm_file *file, struct map_request *request);
