// Code that is compiled or loaded while the program runs.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <hip/hip_ext.h>
#include <hip/hiprtc.h>

// With no target given, hiprtc compiles for the current GPU.
static std::vector<char> compile(const char *source, const char *option)
{
    hiprtcProgram program;
    CHECK(hiprtcCreateProgram(&program, source, "test", 0, nullptr, nullptr) == HIPRTC_SUCCESS);
    CHECK(hiprtcCompileProgram(program, 1, &option) == HIPRTC_SUCCESS);
    size_t size;
    CHECK(hiprtcGetCodeSize(program, &size) == HIPRTC_SUCCESS);
    std::vector<char> code(size);
    CHECK(hiprtcGetCode(program, code.data()) == HIPRTC_SUCCESS);
    CHECK(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
    return code;
}

// A module loaded after an unload gets the same addresses, which must not run the old code.
NAMED_CASE(hiprtc_modules_replace_one_another)
{
    const char *source = R"(extern "C" __global__ void put(int *out) { *out = VALUE; })";
    const std::vector<char> codes[] = {compile(source, "-DVALUE=1000"),
                                       compile(source, "-DVALUE=1001")};
    Buffer<int> out(1);
    void *arguments[] = {&out.data};
    for (int i = 0; i < 6; i++) {
        hipModule_t module;
        hipFunction_t put;
        HIP(hipModuleLoadData(&module, codes[i % 2].data()));
        HIP(hipModuleGetFunction(&put, module, "put"));
        HIP(hipModuleLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
        CHECK(out.read()[0] == 1000 + i % 2);
        HIP(hipModuleUnload(module));
    }
}

NAMED_CASE(partial_workgroups)
{
    const std::vector<char> code = compile(R"(
        extern "C" __global__ void mark(unsigned *cells) {
            unsigned x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
            unsigned z = blockIdx.z * 4 + threadIdx.z;
            __syncthreads();
            atomicAdd(&cells[(z * 16 + y) * 32 + x], blockDim.x * blockDim.y * blockDim.z);
        })",
                                           "-fno-offload-uniform-block");
    hipModule_t module;
    hipFunction_t mark;
    HIP(hipModuleLoadData(&module, code.data()));
    HIP(hipModuleGetFunction(&mark, module, "mark"));
    Buffer<unsigned> cells(32ul * 16 * 8);
    void *arguments[] = {&cells.data};
    HIP(hipExtModuleLaunchKernel(mark, 21, 10, 7, 8, 4, 4, 0, nullptr, arguments, nullptr));

    // The extent of the group that holds a position, or 0 outside the grid.
    const auto extent = [](size_t position, size_t group, size_t grid) {
        return position < grid ? std::min(group, grid - position / group * group) : 0;
    };
    CHECK_EACH(cells.read(),
               extent(i % 32, 8, 21) * extent(i / 32 % 16, 4, 10) * extent(i / 512, 4, 7));
    HIP(hipModuleUnload(module));
}

// The argument is the path of hsa_probe's sample.
NAMED_CASE(module_from_a_file)
{
    hipModule_t module;
    hipFunction_t reverse;
    HIP(hipModuleLoad(&module, case_argument));
    HIP(hipModuleGetFunction(&reverse, module, "reverse_groups"));
    Buffer<unsigned> values(noise_vector<unsigned>(256));
    void *arguments[] = {&values.data};
    HIP(hipModuleLaunchKernel(reverse, 4, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK_EACH(values.read(), noise(i ^ 63));
    HIP(hipModuleUnload(module));
}
