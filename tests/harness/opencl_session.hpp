// The first OpenCL GPU, with one queue and one program.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#include "check.h"

#include <CL/cl.h>

#include <array>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

inline cl_context context;
inline cl_command_queue queue;
inline cl_program program;

inline void start(const char *path)
{
    cl_platform_id platform;
    cl_device_id device;
    std::array<char, 64> name{};
    CHECK(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr) == CL_SUCCESS);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr) == CL_SUCCESS);
    printf("%s\n", name.data());

    std::ifstream file(path);
    const std::string text{std::istreambuf_iterator<char>(file), {}};
    const char *source = text.c_str();
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    CHECK(clBuildProgram(program, 1, &device, "-cl-std=CL2.0", nullptr, nullptr) == CL_SUCCESS);
}

template <class T> cl_mem upload(std::vector<T> values)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data(),
                          nullptr);
}

template <class T> std::vector<T> download(cl_mem buffer, size_t count)
{
    std::vector<T> values(count);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(T), values.data(), 0,
                              nullptr, nullptr) == CL_SUCCESS);
    return values;
}

struct Range {
    std::vector<size_t> global, local, offset = {0, 0};
};

// The arguments are buffers, images or samplers. A null one stands for 1 KiB of local memory.
inline void launch(const char *name, const Range &range, const std::vector<void *> &arguments)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    for (cl_uint i = 0; i < arguments.size(); i++)
        CHECK(clSetKernelArg(kernel, i, arguments[i] ? sizeof(cl_mem) : 1024,
                             arguments[i] ? static_cast<const void *>(&arguments[i]) : nullptr) ==
              CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, range.global.size(), range.offset.data(),
                                 range.global.data(),
                                 range.local.empty() ? nullptr : range.local.data(), 0, nullptr,
                                 nullptr) == CL_SUCCESS);
    CHECK(clFinish(queue) == CL_SUCCESS);
    clReleaseKernel(kernel);
}
