// Holds 256 MiB of VRAM, and checks one saxpy at the start and one more for each line of input. It
// first reads its GPU's sysfs files anew each time, and prints its pid and the sum.
#include "../../harness/check.h"

#include <fstream>
#include <hip/hip_runtime.h>
#include <iostream>
#include <unistd.h>
#include <vector>

__global__ void saxpy(float *y, float a)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += a * static_cast<float>(i);
}

static long saxpy_sum(float *y)
{
    std::vector<float> values(1024, 1);
    const size_t size = values.size() * sizeof(float);
    CHECK(hipMemcpy(y, values.data(), size, hipMemcpyHostToDevice) == hipSuccess);
    saxpy<<<4, 256>>>(y, 2);
    CHECK(hipMemcpy(values.data(), y, size, hipMemcpyDeviceToHost) == hipSuccess);
    long sum = 0;
    for (const float value : values)
        sum += static_cast<long>(value);
    return sum;
}

int main()
{
    float *y = nullptr;
    CHECK(hipMalloc(&y, 256 << 20) == hipSuccess);
    std::string line;
    do {
        std::string vendor, generation;
        CHECK(std::ifstream("/sys/class/drm/renderD128/device/vendor") >> vendor);
        CHECK(std::ifstream("/sys/class/kfd/kfd/topology/generation_id") >> generation);
        std::cout << getpid() << ' ' << vendor << ' ' << saxpy_sum(y) << '\n' << std::flush;
    } while (std::getline(std::cin, line));
    return 0;
}
