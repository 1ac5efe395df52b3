/* GEM: the buffers that a DRM file holds by handle, and their places in its address space. */
#pragma once

#include "kmd/drm/file.h"

/* Needs the system lock, and the file's address space to be gone already. */
void gem_close_all(struct drm_file *file);
