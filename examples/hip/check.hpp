#pragma once

#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

// Ends the program if a HIP call fails.
#define CHECK(call) check(call, #call)

inline void check(hipError_t error, const char *call)
{
    if (error == hipSuccess)
        return;
    std::fprintf(stderr, "%s: %s\n", call, hipGetErrorName(error));
    std::exit(EXIT_FAILURE);
}
