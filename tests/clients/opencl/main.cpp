// Builds kernels.cl, whose path is the argument, for the first OpenCL GPU and checks each kernel.
#define CL_TARGET_OPENCL_VERSION 200
#include "../check.h"

#include <CL/cl.h>

#include <array>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

namespace
{

cl_context context;
cl_command_queue queue;
cl_program program;

void start(const char *path)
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

// A null buffer stands for 1 KiB of local memory.
void launch(const char *name, const Range &range, const std::vector<cl_mem> &buffers)
{
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    for (cl_uint i = 0; i < buffers.size(); i++)
        CHECK(clSetKernelArg(kernel, i, buffers[i] ? sizeof(cl_mem) : 1024,
                             buffers[i] ? static_cast<const void *>(&buffers[i]) : nullptr) ==
              CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, range.global.size(), range.offset.data(),
                                 range.global.data(), range.local.data(), 0, nullptr,
                                 nullptr) == CL_SUCCESS);
    CHECK(clFinish(queue) == CL_SUCCESS);
}

template <class T> std::vector<T> random_bytes(size_t count, unsigned seed)
{
    std::mt19937 generator(seed);
    std::vector<T> values(count);
    for (T &value : values)
        value = static_cast<T>(generator() % 256);
    return values;
}

void check_matrix_product()
{
    const size_t size = 40;
    const auto a = random_bytes<float>(size * size, 1), b = random_bytes<float>(size * size, 2);
    std::vector<float> expected(size * size);
    cl_mem product = upload(expected);
    for (size_t i = 0; i < size * size; i++) {
        for (size_t k = 0; k < size; k++)
            expected[i] += a[i / size * size + k] * b[k * size + i % size];
    }
    launch("multiply_matrices", {{size, size}, {8, 8}}, {upload(a), upload(b), product});
    CHECK(download<float>(product, size * size) == expected);
}

void check_partial_group_with_an_offset()
{
    const size_t offset = 7, count = 333, group = 128;
    std::vector<cl_uint> expected(512, 1), sums(3);
    cl_mem results = upload(expected);
    for (size_t i = 0; i < count; i++)
        sums[i / group] += offset + i;
    for (size_t i = 0; i < count; i++)
        expected[offset + i] = sums[i / group];
    launch("sum_ids_by_group", {{count}, {group}, {offset}}, {results});
    CHECK(download<cl_uint>(results, expected.size()) == expected);
}

void check_histogram()
{
    const auto bytes = random_bytes<cl_uchar>(1 << 16, 3);
    std::vector<cl_uint> expected(256, 100);
    cl_mem counts = upload(std::vector<cl_uint>(256));
    CHECK(clEnqueueFillBuffer(queue, counts, expected.data(), sizeof(cl_uint), 0, 1024, 0, nullptr,
                              nullptr) == CL_SUCCESS);
    for (const cl_uchar byte : bytes)
        expected[byte]++;
    launch("histogram", {{bytes.size() / 4}, {256}}, {upload(bytes), counts, nullptr});
    CHECK(download<cl_uint>(counts, 256) == expected);
}

} // namespace

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    start(argv[1]);
    check_matrix_product();
    check_partial_group_with_an_offset();
    check_histogram();
    launch("greet", {{128}, {64}}, {});
    return 0;
}
