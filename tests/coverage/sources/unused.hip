// HIP never loads this translation unit, as none of its kernels is used.
#include <hip/hip_runtime.h>

__global__ void never_loaded(int *out) // runs: 0
{
    out[threadIdx.x] = 4; // runs: 0
}
