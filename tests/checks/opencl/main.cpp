// Runs kernels of bugs.cl, or their correct twins, on the first OpenCL device. It keeps to OpenCL
// 1.2, which Oclgrind has.
#define CL_TARGET_OPENCL_VERSION 120
#include "../../harness/check.h"

#include <CL/cl.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace
{

constexpr size_t GROUP = 256, COUNT = 2 * GROUP, BYTES = COUNT * sizeof(cl_uint);

cl_context context;
cl_command_queue queue;
cl_program program;

void start(const std::filesystem::path &path, bool has_bugs)
{
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);

    // Reports would otherwise name a temporary file of the runtime's.
    std::string text = "#line 1 \"" + path.filename().string() + "\"\n";
    std::ifstream file(path);
    CHECK(file);
    text.append(std::istreambuf_iterator<char>(file), {});
    const char *source = text.c_str();
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    const char *options = has_bugs ? "-DBUG=1" : "-DBUG=0";
    if (clBuildProgram(program, 1, &device, options, nullptr, nullptr) == CL_SUCCESS)
        return;
    std::vector<char> log(1 << 20);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
    fprintf(stderr, "the kernels do not build:\n%s\n", log.data());
    _Exit(1);
}

// A buffer of COUNT elements, of which only the given ones are written.
cl_mem make_buffer(cl_mem_flags flags, const std::vector<cl_uint> &values)
{
    cl_mem buffer = clCreateBuffer(context, flags, BYTES, nullptr, nullptr);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(cl_uint),
                               values.data(), 0, nullptr, nullptr) == CL_SUCCESS);
    return buffer;
}

// Returns whether the kernel left each element's index in its result.
bool run(const char *name)
{
    std::vector<cl_uint> indices(COUNT), results(COUNT);
    std::iota(indices.begin(), indices.end(), 0);
    const cl_mem buffers[] = {make_buffer(CL_MEM_READ_WRITE, results),
                              make_buffer(CL_MEM_READ_ONLY, indices),
                              make_buffer(CL_MEM_READ_ONLY, indices),
                              make_buffer(CL_MEM_READ_WRITE, std::vector<cl_uint>(COUNT / 2))};
    const cl_int one = 1;
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    cl_uint argument = 0;
    for (const cl_mem &buffer : buffers)
        CHECK(clSetKernelArg(kernel, argument++, sizeof(cl_mem), &buffer) == CL_SUCCESS);
    CHECK(clSetKernelArg(kernel, argument++, GROUP * sizeof(cl_uint), nullptr) == CL_SUCCESS);
    CHECK(clSetKernelArg(kernel, argument, sizeof one, &one) == CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &COUNT, &GROUP, 0, nullptr, nullptr) ==
          CL_SUCCESS);
    CHECK(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, BYTES, results.data(), 0, nullptr,
                              nullptr) == CL_SUCCESS);
    clReleaseKernel(kernel);
    for (cl_mem buffer : buffers)
        clReleaseMemObject(buffer);
    return results == indices;
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    const std::string side = argc > 3 ? argv[2] : "";
    if (side != "bugs" && side != "twins") {
        fprintf(stderr, "usage: %s SOURCE bugs|twins KERNEL...\n", argv[0]);
        return 2;
    }
    start(argv[1], side == "bugs");
    for (const char *name : std::span(argv, argc).subspan(3)) {
        // On the stream of the findings, so that each follows the name of its case.
        fprintf(stderr, "case %s\n", name);
        const bool is_right = run(name);
        CHECK(is_right || side == "bugs");
    }
    return 0;
}
