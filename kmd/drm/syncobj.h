/*
 * Sync objects. Page tables are updated before GEM_VA returns and nothing else makes fences, so a
 * fence is signalled from the moment it exists, and an object need only know its latest point.
 */
#pragma once

#include "kmd/drm/file.h"

/* All of these need the system lock. */

/* NULL if the handle is not in use. */
struct syncobj *syncobj_find(const struct drm_file *file, uint32_t handle);

/* Point 0 makes it a plain, signalled fence. */
void syncobj_signal_point(struct syncobj *syncobj, uint64_t point);

/* Checks that each object in a user's array of handles has a fence. */
int syncobj_require_fences(const struct drm_file *file, uint64_t handles, uint32_t count);

void syncobj_close_all(struct drm_file *file);
