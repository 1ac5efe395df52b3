// For hipModuleLoad and hiprtc. The comments give the work-items of a launch of 48.
#ifndef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#endif

extern "C" __global__ void kernel(volatile int *out) // runs: 48
{
    if (threadIdx.x < 5)      // runs: 48
        out[threadIdx.x] = 1; // runs: 5
    if (threadIdx.x == 50)    // runs: 48
        out[threadIdx.x] = 2; // runs: 0
}
