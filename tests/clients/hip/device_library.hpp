// What a kernel asks of the host while it runs.
#pragma once

#include "../../harness/hip_cases.hpp"

NAMED_CASE(device_printf)
{
    tabulate<int>(2, 70, [] __device__(unsigned i) {
        return i % 3 ? 0
                     : printf("%u %s %.2f %llx\n", i, i % 2 ? "odd" : "even", i / 4.0,
                              1ull << i % 64);
    });
}

CASE(device_malloc)
{
    const auto addresses = tabulate<uintptr_t>(2, 40, [] __device__(unsigned i) {
        auto *words = static_cast<unsigned *>(malloc((1 + i % 3 * 20) * sizeof(unsigned)));
        for (unsigned k = 0; words && k <= i % 3 * 20; k++)
            words[k] = i;
        return reinterpret_cast<uintptr_t>(words);
    });
    CHECK(std::count(addresses.begin(), addresses.end(), 0) == 0);

    const Buffer<uintptr_t> blocks(addresses);
    const auto sums = tabulate<unsigned>(2, 40, [all = blocks.data] __device__(unsigned i) {
        auto *words = reinterpret_cast<unsigned *>(all[i]);
        unsigned sum = 0;
        for (unsigned k = 0; k <= i % 3 * 20; k++)
            sum += words[k];
        free(words);
        return sum;
    });
    CHECK_EACH(sums, i * (1 + i % 3 * 20));
}

CASE(clocks_advance)
{
    const auto advanced = tabulate<int>(1, 64, [] __device__(unsigned) {
        const long long cycles = clock64(), wall = wall_clock64();
        while (wall_clock64() - wall < 1000)
            continue;
        return clock64() != cycles;
    });
    CHECK_EACH(advanced, 1);
}
