// Times one solver on one convolution for each line of a file that measurement.py writes.
//
// MIOpen's Find records the kernel time of a solver's invoker with profiling on. Immediate mode
// calls the same invoker, with the same tuned parameters, and only once.
#include "../../harness/check.h"

#define __HIP_PLATFORM_AMD__ // as hipcc would
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#define MIOPEN(function, ...) require(function(__VA_ARGS__), #function)

namespace
{

using Sizes = std::vector<int>;

void require(miopenStatus_t status, const std::string &function)
{
    if (status != miopenStatusSuccess)
        throw std::runtime_error(function + ": " + miopenGetErrorString(status));
}

struct Request {
    std::string key, solver;
    int tag = 0; // the solver's time in the find database
    char direction = 0;
    std::string type, layout;
    int groups = 0;
    Sizes x, w, y, padding, stride, dilation;
};

std::istream &operator>>(std::istream &in, Request &request)
{
    in >> request.key >> request.solver >> request.tag >> request.direction >> request.type >>
        request.layout >> request.groups;
    const auto read = [&](Sizes &sizes, size_t count) {
        sizes.resize(count);
        for (int &size : sizes)
            in >> size;
    };
    if (!in)
        return in;
    for (Sizes *tensor : {&request.x, &request.w, &request.y})
        read(*tensor, request.layout.size());
    for (Sizes *spatial : {&request.padding, &request.stride, &request.dilation})
        read(*spatial, request.layout.size() - 2);
    return in;
}

// Never initialised: VRAM costs the host's memory only where it is touched.
std::shared_ptr<void> allocate(size_t bytes)
{
    void *memory = nullptr;
    if (hipMalloc(&memory, bytes) != hipSuccess)
        throw std::runtime_error("hipMalloc failed");
    return {memory, hipFree};
}

struct Tensor {
    Tensor(const Request &request, const Sizes &lengths)
    {
        static const std::map<std::string, miopenDataType_t> types = {{"FP32", miopenFloat},
                                                                      {"FP16", miopenHalf},
                                                                      {"BF16", miopenBFloat16},
                                                                      {"INT8", miopenInt8}};
        static const std::map<std::string, miopenTensorLayout_t> layouts = {
            {"NCHW", miopenTensorNCHW},
            {"NHWC", miopenTensorNHWC},
            {"NCDHW", miopenTensorNCDHW},
            {"NDHWC", miopenTensorNDHWC}};
        MIOPEN(miopenCreateTensorDescriptor, &shape);
        owner.reset(shape, miopenDestroyTensorDescriptor);
        MIOPEN(miopenSetNdTensorDescriptorWithLayout, shape, types.at(request.type),
               layouts.at(request.layout), lengths.data(), static_cast<int>(lengths.size()));
        size_t bytes;
        MIOPEN(miopenGetTensorNumBytes, shape, &bytes);
        memory = allocate(bytes);
    }

    miopenTensorDescriptor_t shape = nullptr;
    std::shared_ptr<void> owner, memory;
};

// MIOpen's functions for a direction differ in name, and in which tensors are read and written.
struct Direction {
    decltype(&miopenConvolutionForwardGetSolution) list_solutions;
    decltype(&miopenConvolutionForwardGetSolutionWorkspaceSize) get_workspace_size;
    decltype(&miopenConvolutionForwardCompileSolution) compile;
    decltype(&miopenConvolutionForwardImmediate) run;
    Sizes Request::*first, Request::*second, Request::*result;
};

const Direction &direction_of(const Request &request)
{
    static const std::map<char, Direction> directions = {
        {'F',
         {miopenConvolutionForwardGetSolution, miopenConvolutionForwardGetSolutionWorkspaceSize,
          miopenConvolutionForwardCompileSolution, miopenConvolutionForwardImmediate, &Request::w,
          &Request::x, &Request::y}},
        {'B',
         {miopenConvolutionBackwardDataGetSolution,
          miopenConvolutionBackwardDataGetSolutionWorkspaceSize,
          miopenConvolutionBackwardDataCompileSolution, miopenConvolutionBackwardDataImmediate,
          &Request::y, &Request::w, &Request::x}},
        {'W',
         {miopenConvolutionBackwardWeightsGetSolution,
          miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize,
          miopenConvolutionBackwardWeightsCompileSolution,
          miopenConvolutionBackwardWeightsImmediate, &Request::y, &Request::x, &Request::w}}};
    return directions.at(request.direction);
}

class Convolution
{
  public:
    Convolution(miopenHandle_t handle, const Request &request)
        : handle(handle), direction(direction_of(request)),
          first(request, request.*direction.first), second(request, request.*direction.second),
          result(request, request.*direction.result)
    {
        MIOPEN(miopenCreateConvolutionDescriptor, &descriptor);
        owner.reset(descriptor, miopenDestroyConvolutionDescriptor);
        MIOPEN(miopenInitConvolutionNdDescriptor, descriptor,
               static_cast<int>(request.padding.size()), request.padding.data(),
               request.stride.data(), request.dilation.data(), miopenConvolution);
        MIOPEN(miopenSetConvolutionGroupCount, descriptor, request.groups);
    }

    uint64_t find_solver(int tag) const
    {
        std::array<miopenConvSolution_t, 32> solutions{};
        size_t count = 0;
        MIOPEN(direction.list_solutions, handle, first.shape, second.shape, descriptor,
               result.shape, solutions.size(), &count, solutions.data());
        for (const miopenConvSolution_t &solution : std::span(solutions).first(count)) {
            if (solution.time == static_cast<float>(tag))
                return solution.solution_id;
        }
        throw std::runtime_error(count ? "not applicable in this MIOpen"
                                       : "MIOpen has no solver under this key");
    }

    void compile(uint64_t solver) const
    {
        MIOPEN(direction.compile, handle, first.shape, second.shape, descriptor, result.shape,
               solver);
    }

    // Returns milliseconds.
    float run(uint64_t solver) const
    {
        size_t bytes;
        MIOPEN(direction.get_workspace_size, handle, first.shape, second.shape, descriptor,
               result.shape, solver, &bytes);
        const std::shared_ptr<void> workspace = allocate(bytes);
        MIOPEN(direction.run, handle, first.shape, first.memory.get(), second.shape,
               second.memory.get(), descriptor, result.shape, result.memory.get(), workspace.get(),
               bytes, solver);
        CHECK(hipDeviceSynchronize() == hipSuccess);
        float milliseconds;
        MIOPEN(miopenGetKernelTime, handle, &milliseconds);
        return milliseconds;
    }

  private:
    miopenHandle_t handle;
    const Direction &direction;
    Tensor first, second, result;
    miopenConvolutionDescriptor_t descriptor = nullptr;
    std::shared_ptr<void> owner;
};

// rocBLAS loads its code objects between the events that time it, whereas MIOpen loads its own
// before them. Two images need the same code objects as the batch, at a fraction of the launches.
void load_rocblas_kernels(miopenHandle_t handle, Request request, uint64_t solver)
{
    request.x[0] = request.y[0] = std::min(request.x[0], 2);
    Convolution(handle, request).run(solver);
}

float time_solver(miopenHandle_t handle, const Request &request)
{
    fprintf(stderr, "accuracy: preparing %s %s\n", request.key.c_str(), request.solver.c_str());
    const Convolution convolution(handle, request);
    const uint64_t solver = convolution.find_solver(request.tag);
    convolution.compile(solver);
    if (request.solver.starts_with("Gemm"))
        load_rocblas_kernels(handle, request, solver);
    fprintf(stderr, "accuracy: timing %s %s\n", request.key.c_str(), request.solver.c_str());
    return convolution.run(solver);
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s REQUESTS\n", argv[0]);
        return 2;
    }
    std::ifstream requests(argv[1]);
    CHECK(requests.is_open());
    miopenHandle_t handle;
    MIOPEN(miopenCreate, &handle);
    MIOPEN(miopenEnableProfiling, handle, true);
    for (Request request; requests >> request;) {
        try {
            fprintf(stderr, "accuracy: took %.9g ms\n", time_solver(handle, request));
        } catch (const std::runtime_error &error) {
            fprintf(stderr, "accuracy: failed: %s\n", error.what());
        }
    }
    MIOPEN(miopenDestroy, handle);
    return 0;
}
