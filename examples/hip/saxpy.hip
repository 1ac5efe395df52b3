// Computes y = a * x + y on every GPU, and compares the results with the CPU's.
#include "check.hpp"

#include <numeric>
#include <vector>

constexpr int COUNT = 1000000;
constexpr int BLOCK = 256;

__global__ void saxpy(float a, const float *x, float *y, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = a * x[i] + y[i];
}

static int count_correct_results()
{
    std::vector<float> x(COUNT), y(COUNT, 1);
    std::iota(x.begin(), x.end(), 0);

    const size_t bytes = COUNT * sizeof(float);
    float *device_x, *device_y;
    CHECK(hipMalloc(&device_x, bytes));
    CHECK(hipMalloc(&device_y, bytes));
    CHECK(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
    CHECK(hipMemcpy(device_y, y.data(), bytes, hipMemcpyHostToDevice));
    saxpy<<<(COUNT + BLOCK - 1) / BLOCK, BLOCK>>>(2, device_x, device_y, COUNT);
    CHECK(hipGetLastError());
    CHECK(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
    CHECK(hipFree(device_x));
    CHECK(hipFree(device_y));

    int correct = 0;
    for (int i = 0; i < COUNT; i++)
        correct += y[i] == 2 * x[i] + 1;
    return correct;
}

int main()
{
    int gpus, status = EXIT_SUCCESS;
    CHECK(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) {
        hipDeviceProp_t properties;
        CHECK(hipGetDeviceProperties(&properties, gpu));
        CHECK(hipSetDevice(gpu));
        const int correct = count_correct_results();
        std::printf("GPU %d, %s: %d of %d results are correct\n", gpu, properties.name, correct,
                    COUNT);
        if (correct != COUNT)
            status = EXIT_FAILURE;
    }
    return status;
}
