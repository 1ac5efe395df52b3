// Builds kernels.cl, whose path is the argument, for the first OpenCL GPU and checks each kernel.
#include "../../harness/opencl_session.hpp"

#include <random>

namespace
{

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
