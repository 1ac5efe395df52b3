// Arithmetic as the compiler and the device library spell it, against the host's.
#pragma once

#include "../../harness/hip_cases.hpp"

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <cmath>

template <class T> __host__ __device__ T sample(unsigned seed)
{
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>((uint64_t{noise(seed)} << 32 | noise(~seed)) >> seed % 61);
    else
        return static_cast<T>(static_cast<int>(noise(seed))) * static_cast<T>(0x1p-26);
}

// Evaluates two expressions of the samples a and b, one on each side.
#define CHECK_AGAINST(T, on_gpu, on_host, tolerance)                                               \
    do {                                                                                           \
        const auto results = tabulate<T>(4, 128, [] __device__(unsigned i) -> T {                  \
            [[maybe_unused]] const T a = sample<T>(i), b = sample<T>(i + 1000);                    \
            return on_gpu;                                                                         \
        });                                                                                        \
        for (unsigned i = 0; i < results.size(); i++) {                                            \
            [[maybe_unused]] const T a = sample<T>(i), b = sample<T>(i + 1000);                    \
            const long double got = results[i], wanted = static_cast<T>(on_host);                  \
            if (!(fabsl(got - wanted) <= fabsl(wanted) * (tolerance)))                             \
                FAIL("%s is %.21Lg, not %.21Lg, for %.21Lg and %.21Lg", #on_gpu, got, wanted,      \
                     (long double)a, (long double)b);                                              \
        }                                                                                          \
    } while (0)
#define CHECK_EXACT(T, expression) CHECK_AGAINST(T, expression, expression, 0)
#define CHECK_CLOSE(T, expression)                                                                 \
    CHECK_AGAINST(T, expression, expression, 4 * std::numeric_limits<T>::epsilon())

CASE(integer_arithmetic)
{
    CHECK_EXACT(uint32_t, a / (b | 1) ^ a % (b >> 9 | 1) ^ a * b);
    CHECK_EXACT(int32_t, a / (b | 2) ^ a >> (b & 31));
    CHECK_EXACT(uint64_t, a / (b | 1) ^ a * b ^ a << b % 64);
    CHECK_EXACT(int64_t, a % (b | 2) ^ a >> (b & 63));
    CHECK_EXACT(int16_t, a * b / 7 + (a < b ? a : b));
    CHECK_EXACT(uint8_t, a * b + a / (b | 1));
    CHECK_EXACT(uint64_t, __builtin_bitreverse64(a) + __builtin_popcountll(b) +
                              __builtin_clzll(a | 1) + __builtin_bswap64(b));
}

CASE(correctly_rounded_arithmetic)
{
    CHECK_EXACT(float, a / b);
    CHECK_EXACT(float, a * 0x1p-130f / b);
    CHECK_EXACT(float, fmaf(a, b, sqrtf(fabsf(a))));
    CHECK_EXACT(float, floorf(a) + rintf(b) + fmodf(a, b));
    CHECK_EXACT(double, a / b);
    CHECK_EXACT(double, a * 0x1p-1030 / b);
    CHECK_EXACT(double, fma(a, b, sqrt(fabs(a))));
    CHECK_EXACT(double, static_cast<double>(static_cast<int64_t>(a * b * 1e12)));
}

CASE(transcendental_functions)
{
    CHECK_CLOSE(float, sinf(a * 1e4f));
    CHECK_CLOSE(float, expf(a));
    CHECK_CLOSE(float, logf(fabsf(a)));
    CHECK_CLOSE(float, powf(fabsf(a), b / 4));
    CHECK_CLOSE(float, atan2f(a, b));
    CHECK_CLOSE(double, cos(a * 1e12));
    CHECK_CLOSE(double, exp(a));
    CHECK_CLOSE(double, log(fabs(a)));
    CHECK_CLOSE(double, tanh(a / 16));
}

// Rounds to nearest, ties to even, with the host's doubles alone.
static double round_to_bits(double value, int bits, int least_exponent)
{
    const int unit = std::max(ilogb(value), least_exponent) - (bits - 1);
    return ldexp(nearbyint(ldexp(value, -unit)), unit);
}

static double as_half(double value)
{
    return round_to_bits(value, 11, -14);
}

static double as_bf16(double value)
{
    return round_to_bits(value, 8, -126);
}

CASE(half_precision)
{
    CHECK_AGAINST(float, __half(a * 0x1p-20f), as_half(a * 0x1p-20f), 0);
    CHECK_AGAINST(float, __half(a) + __half(b), as_half(as_half(a) + as_half(b)), 0);
    CHECK_AGAINST(float, __hfma(__half(a), __half(b), __half(a)),
                  as_half(as_half(a) * as_half(b) + as_half(a)), 0);
    CHECK_AGAINST(float, __half(a) / __half(b), as_half(as_half(a) / as_half(b)), 0x1p-10);
    CHECK_AGAINST(float, hsqrt(__half(fabsf(a))), as_half(sqrt(as_half(fabsf(a)))), 0x1p-10);
    CHECK_AGAINST(float, __high2float(__hmul2(__half2(a, b), __half2(b, b))),
                  as_half(as_half(b) * as_half(b)), 0);
    CHECK_AGAINST(float, __low2float(__hsub2(__half2(a, b), __lowhigh2highlow(__half2(a, b)))),
                  as_half(as_half(a) - as_half(b)), 0);
}

CASE(bfloat16)
{
    using bf16 = __hip_bfloat16;
    CHECK_AGAINST(float, bf16(a), as_bf16(a), 0);
    CHECK_AGAINST(float, bf16(a) * bf16(b), as_bf16(as_bf16(a) * as_bf16(b)), 0);
    CHECK_AGAINST(float, bf16(a) + bf16(b), as_bf16(as_bf16(a) + as_bf16(b)), 0);
}
