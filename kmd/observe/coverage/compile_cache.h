#pragma once

#include <stdlib.h>

/*
 * The cache behind hiprtc and OpenCL tells sources apart by their text alone, so its code can name
 * another file, or another checkout.
 */
static inline void turn_off_compile_cache(void)
{
    setenv("AMD_COMGR_CACHE", "0", 0);
}
