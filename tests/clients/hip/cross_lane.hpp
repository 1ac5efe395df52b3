// Operations between the lanes of a wave.
#pragma once

#include "../../harness/hip_cases.hpp"

// The size that this program was compiled for, which need not be the card's usual one.
static unsigned wave_size()
{
    return tabulate<unsigned>(
        1, 1, [] __device__(unsigned) { return __builtin_amdgcn_wavefrontsize(); })[0];
}

// `expected` may use the thread's index i, its `lane`, its wave's `first` thread and the `size`.
#define CHECK_LANES(T, on_gpu, expected)                                                           \
    do {                                                                                           \
        const auto results =                                                                       \
            tabulate<T>(2, 128, [] __device__(unsigned i) -> T { return on_gpu; });                \
        const auto reference = [size = wave_size()](unsigned i) -> T {                             \
            [[maybe_unused]] const unsigned lane = i % size, first = i - lane;                     \
            return expected;                                                                       \
        };                                                                                         \
        CHECK_EACH(results, reference(i));                                                         \
    } while (0)

NAMED_CASE(print_wave_size)
{
    printf("%u\n", wave_size());
}

// In wave64, RDNA permutes only within each half, so these stay within 32 lanes.
CASE(shuffles)
{
    CHECK_LANES(unsigned, __shfl(noise(i), i * 7 % 32, 32), noise(i / 32 * 32 + i * 7 % 32));
    CHECK_LANES(unsigned, __shfl_xor(noise(i), 21, 32), noise(i ^ 21));
    CHECK_LANES(unsigned, __shfl_up(noise(i), 3, 16), noise(i % 16 >= 3 ? i - 3 : i));
    CHECK_LANES(double, __shfl_down(noise(i) * 0.1, 5, 32), noise(i % 32 < 27 ? i + 5 : i) * 0.1);
    CHECK_LANES(unsigned, __builtin_amdgcn_ds_permute((i ^ 9) % 64 * 4, noise(i)), noise(i ^ 9));
    CHECK_LANES(unsigned, __builtin_amdgcn_ds_swizzle(noise(i), 0x041f), noise(i ^ 1));
}

CASE(shuffles_across_a_whole_wave)
{
    if (wave_size() == static_cast<unsigned>(properties().warpSize))
        CHECK_LANES(unsigned, __shfl_xor(noise(i), warpSize - 1), noise(i ^ (size - 1)));
}

CASE(votes)
{
    CHECK_LANES(unsigned, (void(i), __lane_id()), lane);
    CHECK_LANES(uint64_t, __ballot(i % 4 == 1), 0x2222222222222222 >> (64 - size));
    CHECK_LANES(uint64_t, i % 2 ? __ballot(1) : 0, i % 2 ? 0xaaaaaaaaaaaaaaaa >> (64 - size) : 0);
    CHECK_LANES(int, !!__any(i == 100), 100 - first < size);
    CHECK_LANES(int, !!__all(i != 100), 100 - first >= size);
}

CASE(reading_one_lane)
{
    CHECK_LANES(unsigned, __builtin_amdgcn_readlane(noise(i), 19), noise(first + 19));
    CHECK_LANES(unsigned, i % 32 >= 5 ? __builtin_amdgcn_readfirstlane(noise(i)) : 0,
                i % 32 >= 5 ? noise(first + 5) : 0);
}

#define DPP(control, bank_mask, zero_fill)                                                         \
    __builtin_amdgcn_update_dpp(7u, noise(i), control, 0xf, bank_mask, zero_fill)

CASE(data_parallel_primitives)
{
    CHECK_LANES(unsigned, DPP(0x1b, 0xf, false), noise(i ^ 3));                    // quad_perm
    CHECK_LANES(unsigned, DPP(0x102, 0xf, false), i % 16 < 14 ? noise(i + 2) : 7); // row_shl
    CHECK_LANES(unsigned, DPP(0x111, 0xf, true), i % 16 ? noise(i - 1) : 0);       // row_shr
    CHECK_LANES(unsigned, DPP(0x140, 0x5, false), i & 4 ? 7 : noise(i ^ 15));      // row_mirror
}

extern "C" __device__ unsigned __ockl_wfscan_add_u32(unsigned, bool); // NOLINT: ROCm's own name

// The device library uses each generation's own cross-lane instructions for this. At -O0 it keeps
// those of the other generations too, and does not compile.
#ifdef __OPTIMIZE__
CASE(wave_scan)
{
    CHECK_LANES(unsigned, __ockl_wfscan_add_u32(i, true), (first + i) * (lane + 1) / 2);
}
#endif
