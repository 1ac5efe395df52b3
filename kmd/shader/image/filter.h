/* What a sample or a gather makes of its texels. */
#pragma once

#include "kmd/shader/image/footprint.h"

/* items has each tap's texel as memory has it, and is used up. */
void filter_texels(const struct image_request *request, const struct footprint *footprint,
                   uint32_t items[MAX_TAPS][4], uint32_t components[4]);
