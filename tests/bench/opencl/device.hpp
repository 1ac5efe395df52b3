// The first OpenCL device, with kernels.cl built for it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#include "../../harness/check.h"

#include <CL/cl.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

template <class T> std::vector<T> read_file(const std::string &path)
{
    std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
    CHECK(std::ifstream(path).read(reinterpret_cast<char *>(values.data()),
                                   values.size() * sizeof(T)));
    return values;
}

template <class T> void write_file(const std::string &path, const std::vector<T> &values)
{
    CHECK(std::ofstream(path + ".new")
              .write(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T))
              .flush());
    std::filesystem::rename(path + ".new", path);
}

struct Device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_program program;

    // A GPU's program is kept in binary_path. PoCL has a cache of its own, and from a binary it
    // would run slower code, made for no particular workgroup size.
    Device(const std::string &source_path, const std::string &binary_path)
    {
        cl_platform_id platform;
        CHECK(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr) == CL_SUCCESS);
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueueWithProperties(context, id, nullptr, nullptr);

        const bool is_kept = std::filesystem::exists(binary_path);
        const auto bytes = read_file<unsigned char>(is_kept ? binary_path : source_path);
        const size_t size = bytes.size();
        const unsigned char *binary = bytes.data();
        const auto *source = reinterpret_cast<const char *>(binary);
        program = is_kept
                      ? clCreateProgramWithBinary(context, 1, &id, &size, &binary, nullptr, nullptr)
                      : clCreateProgramWithSource(context, 1, &source, &size, nullptr);
        build();
        if (!is_kept && property<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU)
            write_file(binary_path, program_binary());
    }

    template <class T> T property(cl_device_info name) const
    {
        T value;
        CHECK(clGetDeviceInfo(id, name, sizeof value, &value, nullptr) == CL_SUCCESS);
        return value;
    }

  private:
    void build() const
    {
        // ROCm's OpenCL does not define the macro of its target.
        const std::string name = property<std::array<char, 256>>(CL_DEVICE_NAME).data();
        const std::string target = name.starts_with("gfx") ? name.substr(0, name.find(':')) : "cpu";
        if (clBuildProgram(program, 1, &id, ("-DTARGET_" + target).c_str(), nullptr, nullptr) ==
            CL_SUCCESS)
            return;
        std::vector<char> log(1 << 20);
        clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
        fprintf(stderr, "the kernels do not build:\n%s\n", log.data());
        _Exit(1);
    }

    std::vector<unsigned char> program_binary() const
    {
        size_t size;
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) ==
              CL_SUCCESS);
        std::vector<unsigned char> bytes(size);
        unsigned char *start = bytes.data();
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) ==
              CL_SUCCESS);
        return bytes;
    }
};
