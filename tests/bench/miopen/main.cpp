// A 3x3 convolution of ResNet-50's first stage: by MIOpen's fastest solver, and by loops in C++.
#include "../../harness/check.h"
#include "../compare.hpp"
#include "../parallel.hpp"
#include "../timing.hpp"

#define __HIP_PLATFORM_AMD__ // as hipcc would
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#define HIP(call) CHECK((call) == hipSuccess)
#define MIOPEN(call) CHECK((call) == miopenStatusSuccess)

namespace
{

using Reals = std::vector<float>;

// The input has its border already, so that the loops have no edge cases.
constexpr size_t CHANNELS = 64, TAPS = 3, SIDE = 56, INPUT_SIDE = SIDE + TAPS - 1;

void convolve_row(const float *image, const float *filter, size_t y, float *output)
{
    std::array<float, SIDE> sums{};
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        for (size_t tap = 0; tap < TAPS * TAPS; tap++) {
            const float *row = image + (channel * INPUT_SIDE + y + tap / TAPS) * INPUT_SIDE;
            const float weight = filter[channel * TAPS * TAPS + tap];
            for (size_t x = 0; x < SIDE; x++)
                sums[x] += weight * row[x + tap % TAPS];
        }
    }
    std::ranges::copy(sums, output);
}

void convolve(unsigned threads, const Reals &images, const Reals &filters, Reals &output)
{
    in_parallel(threads, output.size() / SIDE, [&](unsigned /*thread*/, size_t first, size_t end) {
        for (size_t row = first; row < end; row++) {
            const size_t image = row / SIDE / CHANNELS, filter = row / SIDE % CHANNELS;
            convolve_row(&images[image * CHANNELS * INPUT_SIDE * INPUT_SIDE],
                         &filters[filter * CHANNELS * TAPS * TAPS], row % SIDE,
                         &output[row * SIDE]);
        }
    });
}

// Random values in NCHW order, and their copy on the GPU.
struct Tensor {
    Tensor(int count, int side) : values(CHANNELS * count * side * side)
    {
        std::minstd_rand random(values.size());
        std::uniform_real_distribution<float> real(-1, 1);
        std::ranges::generate(values, [&] { return real(random); });
        MIOPEN(miopenCreateTensorDescriptor(&shape));
        MIOPEN(miopenSet4dTensorDescriptor(shape, miopenFloat, count, CHANNELS, side, side));
        HIP(hipMalloc(&on_gpu, bytes()));
        HIP(hipMemcpy(on_gpu, values.data(), bytes(), hipMemcpyHostToDevice));
    }

    size_t bytes() const
    {
        return values.size() * sizeof(float);
    }

    Reals values;
    miopenTensorDescriptor_t shape = nullptr;
    void *on_gpu = nullptr;
};

Reals measure_miopen(unsigned repetitions, const Tensor &images, const Tensor &filters,
                     const Tensor &output)
{
    miopenHandle_t handle;
    MIOPEN(miopenCreate(&handle));
    miopenConvolutionDescriptor_t convolution;
    MIOPEN(miopenCreateConvolutionDescriptor(&convolution));
    MIOPEN(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 0, 0, 1, 1, 1, 1));
    size_t workspace_bytes;
    MIOPEN(miopenConvolutionForwardGetWorkSpaceSize(handle, filters.shape, images.shape,
                                                    convolution, output.shape, &workspace_bytes));
    void *workspace;
    HIP(hipMalloc(&workspace, workspace_bytes));

    miopenConvAlgoPerf_t fastest;
    int count;
    MIOPEN(miopenFindConvolutionForwardAlgorithm(
        handle, images.shape, images.on_gpu, filters.shape, filters.on_gpu, convolution,
        output.shape, output.on_gpu, 1, &count, &fastest, workspace, workspace_bytes, false));
    CHECK(count == 1);
    printf("solver %s\n", fastest.fwd_algo == miopenConvolutionFwdAlgoGEMM     ? "GEMM"
                          : fastest.fwd_algo == miopenConvolutionFwdAlgoDirect ? "direct"
                                                                               : "other");

    HIP(hipMemset(output.on_gpu, 0, output.bytes())); // the search has left a result
    const float one = 1, zero = 0;
    take_long_samples("convolution-gpu", repetitions, [&] {
        MIOPEN(miopenConvolutionForward(handle, &one, images.shape, images.on_gpu, filters.shape,
                                        filters.on_gpu, convolution, fastest.fwd_algo, &zero,
                                        output.shape, output.on_gpu, workspace, workspace_bytes));
        HIP(hipDeviceSynchronize());
    });
    Reals found(output.values.size());
    HIP(hipMemcpy(found.data(), output.on_gpu, output.bytes(), hipMemcpyDeviceToHost));
    MIOPEN(miopenDestroy(handle));
    return found;
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s THREADS REPETITIONS full|small\n", argv[0]);
        return 2;
    }
    const unsigned threads = std::stoul(argv[1]), repetitions = std::stoul(argv[2]);
    const int batch = std::string(argv[3]) == "small" ? 1 : 2;
    const Tensor images(batch, INPUT_SIDE), filters(CHANNELS, TAPS), output(batch, SIDE);

    Reals expected(output.values.size());
    take_long_samples("convolution-cpu", repetitions,
                      [&] { convolve(threads, images.values, filters.values, expected); });
    require_close("convolution", measure_miopen(repetitions, images, filters, output), expected,
                  1e-10);
    return 0;
}
