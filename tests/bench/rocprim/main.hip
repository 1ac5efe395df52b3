// rocPRIM's radix sort and inclusive scan, beside the same algorithms in C++.
#include "../../harness/check.h"
#include "../parallel.hpp"
#include "../timing.hpp"

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#define HIP(call) CHECK((call) == hipSuccess)

namespace
{

using Integers = std::vector<uint32_t>;

unsigned threads, repetitions;

void sort_by_byte(const Integers &from, Integers &to, unsigned shift)
{
    std::vector<std::array<size_t, 256>> places(threads);
    in_parallel(threads, from.size(), [&](unsigned thread, size_t first, size_t end) {
        for (size_t i = first; i < end; i++)
            places[thread][from[i] >> shift & 0xff]++;
    });
    size_t total = 0;
    for (unsigned byte = 0; byte < 256; byte++) {
        for (auto &place : places)
            total += std::exchange(place[byte], total);
    }
    in_parallel(threads, from.size(), [&](unsigned thread, size_t first, size_t end) {
        for (size_t i = first; i < end; i++)
            to[places[thread][from[i] >> shift & 0xff]++] = from[i];
    });
}

void sort_on_cpu(const Integers &input, Integers &output)
{
    static Integers spare(input.size());
    sort_by_byte(input, spare, 0);
    sort_by_byte(spare, output, 8);
    sort_by_byte(output, spare, 16);
    sort_by_byte(spare, output, 24);
}

void scan_on_cpu(const Integers &input, Integers &output)
{
    const uint32_t *values = input.data();
    Integers sums(threads);
    in_parallel(threads, input.size(), [&](unsigned thread, size_t first, size_t end) {
        sums[thread] = std::reduce(values + first, values + end);
    });
    in_parallel(threads, input.size(), [&](unsigned thread, size_t first, size_t end) {
        std::inclusive_scan(values + first, values + end, output.data() + first, std::plus(),
                            std::reduce(sums.data(), sums.data() + thread));
    });
}

// Given no temporary storage, a function of rocPRIM only says how much it needs.
template <class OnGpu>
void compare(const std::string &name, size_t count, void (*on_cpu)(const Integers &, Integers &),
             const OnGpu &on_gpu)
{
    Integers input(count), expected(count), found(count);
    std::ranges::generate(input, std::mt19937()); // NOLINT(bugprone-random-generator-seed)
    take_long_samples(name + "-cpu", repetitions, [&] { on_cpu(input, expected); });

    const size_t bytes = count * sizeof(uint32_t);
    uint32_t *from, *to;
    HIP(hipMalloc(&from, bytes));
    HIP(hipMalloc(&to, bytes));
    HIP(hipMemcpy(from, input.data(), bytes, hipMemcpyHostToDevice));
    void *temporary;
    size_t temporary_bytes = 0;
    HIP(on_gpu(nullptr, temporary_bytes, from, to, count));
    HIP(hipMalloc(&temporary, temporary_bytes));
    take_long_samples(name + "-gpu", repetitions, [&] {
        HIP(on_gpu(temporary, temporary_bytes, from, to, count));
        HIP(hipDeviceSynchronize());
    });
    HIP(hipMemcpy(found.data(), to, bytes, hipMemcpyDeviceToHost));
    CHECK(found == expected);
    HIP(hipFree(temporary));
    HIP(hipFree(to));
    HIP(hipFree(from));
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s THREADS REPETITIONS full|small\n", argv[0]);
        return 2;
    }
    threads = std::stoul(argv[1]);
    repetitions = std::stoul(argv[2]);
    const size_t unit = std::string(argv[3]) == "small" ? 1 << 14 : 1 << 20;
    compare("sort", 4 * unit, sort_on_cpu,
            [](auto &&...arguments) { return rocprim::radix_sort_keys(arguments...); });
    compare("scan", 16 * unit, scan_on_cpu,
            [](auto &&...arguments) { return rocprim::inclusive_scan(arguments...); });
    return 0;
}
