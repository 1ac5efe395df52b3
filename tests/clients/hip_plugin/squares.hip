// A library with a kernel, for hosts that load ROCm at run time.
#include <hip/hip_runtime.h>

__global__ void square(int *values)
{
    values[threadIdx.x] *= values[threadIdx.x];
}

extern "C" hipError_t square_on_gpu(int *values, unsigned count)
{
    int *copy = nullptr;
    size_t size = count * sizeof *values;
    if (hipError_t error = hipMalloc(&copy, size))
        return error;
    if (hipError_t error = hipMemcpy(copy, values, size, hipMemcpyHostToDevice))
        return error;
    square<<<1, count>>>(copy);
    if (hipError_t error = hipMemcpy(values, copy, size, hipMemcpyDeviceToHost))
        return error;
    return hipFree(copy);
}
