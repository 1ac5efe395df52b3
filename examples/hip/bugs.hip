// Three kernels with a deliberate bug each, for `kmd run --check` and `--watchdog` to find.
#include "check.hpp"

#include <string>

constexpr int COUNT = 1000;
constexpr int BLOCK = 256;

// The grid is rounded up to whole blocks, and nothing stops the threads past the array's end.
__global__ void fill(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

// A __syncthreads() is missing between the two statements.
__global__ void reverse(int *values)
{
    __shared__ int copy[BLOCK];
    copy[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = copy[BLOCK - 1 - threadIdx.x];
}

// Nothing ever sets the flag.
__global__ void wait_for(volatile int *flag)
{
    while (*flag == 0) {
    }
}

int main(int argc, char **argv)
{
    const std::string bug = argc == 2 ? argv[1] : "";
    if (bug != "overflow" && bug != "race" && bug != "deadlock") {
        std::fprintf(stderr, "usage: %s overflow|race|deadlock\n", argv[0]);
        return 2;
    }

    int *values;
    CHECK(hipMalloc(&values, COUNT * sizeof(int)));
    CHECK(hipMemset(values, 0, COUNT * sizeof(int)));
    if (bug == "overflow")
        fill<<<(COUNT + BLOCK - 1) / BLOCK, BLOCK>>>(values);
    else if (bug == "race")
        reverse<<<1, BLOCK>>>(values);
    else
        wait_for<<<1, 1>>>(values);
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
    CHECK(hipFree(values));
}
