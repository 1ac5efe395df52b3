/* Each rule's stage for one lane, without branches, so that a loop over lanes vectorises. */
#include "kmd/shader/steps/lanes/sums.h"

#include <float.h>
#include <stdlib.h>

#define FACTOR_FRACTION_BITS (PRODUCT_FRACTION_BITS / 2)
#define F16_LEAST_EXPONENT (-14)
#define F32_LEAST_EXPONENT (-126)

#define FOR_PRODUCTS(n, first, end, stride)                                                        \
    _Pragma("GCC unroll 16") for (size_t n = (first); n < (end); n += (stride))

ALWAYS_INLINE int32_t lesser(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

ALWAYS_INLINE int32_t greater(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* -127 for zero and denormals, and 128 for what is not finite. */
ALWAYS_INLINE int32_t exponent_of(float value)
{
    return (int32_t)(bits_f32(value) >> 23 & 0xff) - 127;
}

/* With 23 bits of fraction. */
ALWAYS_INLINE int32_t unsigned_significand(float value)
{
    return (int32_t)(bits_f32(value) & 0x7fffff) | (exponent_of(value) > -127 ? 0x800000 : 0);
}

/* All ones if it is negative. */
ALWAYS_INLINE int32_t sign_of(float value)
{
    return (int32_t)bits_f32(value) >> 31;
}

ALWAYS_INLINE float flushed(float value)
{
    return as_f32(bits_f32(value) & (fabsf(value) < FLT_MIN ? SIGN_32 : UINT32_MAX));
}

void WIDE(split_factors)(const struct sum_rule *rule, enum factor which, const float *values,
                         size_t count, float *significands, int32_t *exponents)
{
    if (rule->summation == SUM_CDNA2) {
        FOR_ELEMENTS (i, count) {
            significands[i] = values[i] + 0.0F; /* it reads every zero as positive */
            exponents[i] = 0;
        }
        return;
    }
    int32_t least = (int32_t)rule->least_exponents[which];
    /* RDNA 3 flushes the denormals of bf16. Those of f16 are normal as an f32. */
    int32_t least_kept = rule->summation == SUM_RDNA3 ? F32_LEAST_EXPONENT : -127;
    FOR_ELEMENTS (i, count) {
        int32_t own = exponent_of(values[i]), exponent = greater(own, least);
        int32_t shift = 23 - FACTOR_FRACTION_BITS + exponent - greater(own, F32_LEAST_EXPONENT);
        int32_t size = own < least_kept ? 0 : unsigned_significand(values[i]) >> lesser(shift, 31);
        significands[i] = copysignf((float)size, values[i]);
        exponent = own == 128 ? INFINITE_EXPONENT : exponent;
        exponent = isnan(values[i]) ? NAN_EXPONENT : exponent;
        exponents[i] = size ? exponent : ZERO_EXPONENT;
    }
}

/* units * 2^grid */
struct fixed {
    int32_t units, grid;
};

/* The units of a grid that is no finer, rounded down. */
ALWAYS_INLINE int32_t floor_to(struct fixed value, int32_t grid)
{
    return value.units >> lesser(grid - value.grid, 31);
}

ALWAYS_INLINE double to_double(struct fixed value)
{
    /* The limits only matter to lanes whose result is zero or unused. */
    return value.units * two_to(lesser(greater(value.grid, -512), 512));
}

/* The addend, with so many bits of fraction. */
ALWAYS_INLINE struct fixed to_fixed(float addend, int32_t fraction_bits)
{
    int32_t size = unsigned_significand(addend) << (fraction_bits - 23), sign = sign_of(addend);
    return (struct fixed){(size ^ sign) - sign,
                          greater(exponent_of(addend), F32_LEAST_EXPONENT) - fraction_bits};
}

struct lane {
    const struct stage *stage;
    size_t index;
};

ALWAYS_INLINE float product_significand(struct lane lane, size_t n)
{
    return lane.stage->significands[n][lane.index];
}

ALWAYS_INLINE int32_t product_exponent(struct lane lane, size_t n)
{
    return lane.stage->exponents[n][lane.index];
}

ALWAYS_INLINE int32_t top_exponent(struct lane lane, size_t first, size_t end, size_t stride)
{
    int32_t top = product_exponent(lane, first);
    FOR_PRODUCTS (n, first + stride, end, stride)
        top = greater(top, product_exponent(lane, n));
    return top;
}

/* A product in the units of one with the exponent top, rounded toward zero. */
ALWAYS_INLINE int32_t truncated(struct lane lane, size_t n, int32_t top)
{
    uint32_t scale_field = (uint32_t)greater(product_exponent(lane, n) - (top - 127), 0);
    return (int32_t)(product_significand(lane, n) * as_f32(scale_field << 23));
}

struct outcome {
    float sum;
    bool is_unusual; /* add_unusual_products is to give the sum */
};

/* A double holds the sum exactly unless its terms are far apart. */
ALWAYS_INLINE struct outcome add_rounding_once(struct lane lane, float addend, size_t count)
{
    int32_t top = greater(top_exponent(lane, 0, count, 1), exponent_of(addend));
    int32_t bottom = addend == 0 ? top : exponent_of(addend);
    double sum = addend + 0.0;
    FOR_PRODUCTS (n, 0, count, 1) {
        int32_t own = product_significand(lane, n) == 0 ? top : product_exponent(lane, n);
        bottom = lesser(bottom, own);
        sum += product_significand(lane, n) * two_to(lesser(own, 512) - PRODUCT_FRACTION_BITS);
    }
    return (struct outcome){(float)sum, (top - bottom > 24) | (top > 127)};
}

ALWAYS_INLINE float flushed_pair(struct lane lane, size_t first)
{
    return flushed(flushed(product_significand(lane, first)) +
                   flushed(product_significand(lane, first + 1)));
}

ALWAYS_INLINE struct outcome add_as_cdna2(struct lane lane, float addend, size_t count)
{
    float products = flushed_pair(lane, 0);
    if (count == 4)
        products = flushed(products + flushed_pair(lane, 2));
    float sum = flushed(addend + products);
    return (struct outcome){isnan(sum) ? as_f32(INVALID_NAN_32) : sum, false};
}

ALWAYS_INLINE struct fixed truncated_sum(struct lane lane, size_t first, size_t end, size_t stride)
{
    int32_t top = top_exponent(lane, first, end, stride), units = 0;
    FOR_PRODUCTS (n, first, end, stride)
        units += truncated(lane, n, top);
    return (struct fixed){units, top - PRODUCT_FRACTION_BITS};
}

ALWAYS_INLINE double floor_to_32_bits(double value)
{
    const uint64_t dropped = (1 << (DBL_MANT_DIG - 32)) - 1;
    return as_f64((bits_f64(value) + (value < 0 ? dropped : 0)) & ~dropped);
}

/* Whether a product reaches 2^128. */
ALWAYS_INLINE bool has_huge_product(struct lane lane, size_t count)
{
    int32_t top = 0;
    FOR_PRODUCTS (n, 0, count, 1)
        top = greater(top,
                      product_exponent(lane, n) + (fabsf(product_significand(lane, n)) >= 0x1p25F));
    return top > 127;
}

/* Only FP8 has stages of 16 products. */
ALWAYS_INLINE struct outcome add_as_cdna3(struct lane lane, float addend, size_t count,
                                          bool has_range_of_f32)
{
    bool is_fp8 = count == 16;
    struct fixed products = truncated_sum(lane, 0, count, is_fp8 ? 2 : 1);
    if (is_fp8) {
        struct fixed odd = truncated_sum(lane, 1, count, 2);
        int32_t grid = greater(products.grid, odd.grid);
        products = (struct fixed){floor_to(products, grid) + floor_to(odd, grid), grid};
    }
    bool is_unusual = has_range_of_f32 ? has_huge_product(lane, count) : products.grid > 127;

    struct fixed c = to_fixed(addend, PRODUCT_FRACTION_BITS);
    int32_t grid = greater(products.grid, c.grid);
    c = (struct fixed){is_fp8 && grid - c.grid > 25 ? 0 : floor_to(c, grid), grid};
    /* The products keep 8 more bits than the addend, or 7 among the denormals. */
    int32_t fine_grid = greater(products.grid, greater(grid - 8, F32_LEAST_EXPONENT - 31));
    products = (struct fixed){floor_to(products, fine_grid), fine_grid};

    float sum = (float)floor_to_32_bits(to_double(products) + to_double(c));
    sum = isinf(addend) ? addend : sum;
    return (struct outcome){isnan(addend) ? as_f32(INVALID_NAN_32) : sum, is_unusual};
}

/* RDNA's zero is always positive. */
ALWAYS_INLINE float round_to_f16(struct fixed value, float on_overflow)
{
    double exact = to_double(value);
    /* A number whose last place is the result's. */
    double power = as_f64(bits_f64(exact) & 0x7ff0000000000000);
    double rounder = (power > 0x1p-14 ? power : 0x1p-14) * 0x1.8p42;
    float rounded = (float)(exact + rounder - rounder);
    return fabsf(rounded) > 65504 ? copysignf(on_overflow, rounded) : rounded;
}

/* As if the exponent had no limits. Then what is below the normal numbers becomes zero. */
ALWAYS_INLINE float round_and_flush(struct fixed value)
{
    float rounded = (float)value.units;
    int32_t exponent = exponent_of(rounded) + value.grid;
    float sum = as_f32(bits_f32(rounded) + ((uint32_t)value.grid << 23));
    sum = exponent > 127 ? copysignf(INFINITY, rounded) : sum;
    return ((value.units == 0) | (exponent < F32_LEAST_EXPONENT)) ? 0 : sum;
}

ALWAYS_INLINE struct outcome finish_as_rdna(float sum, float addend, int32_t top,
                                            enum element result)
{
    uint32_t kept = result == ELEMENT_BF16 ? 0xffff0000 : UINT32_MAX;
    uint32_t not_finite = bits_f32(addend) | (isnan(addend) ? QUIET_32 : 0);
    return (struct outcome){as_f32(exponent_of(addend) == 128 ? not_finite : bits_f32(sum) & kept),
                            top > INFINITE_EXPONENT / 2};
}

/* It adds magnitudes to the addend's, and negates those of the other sign in ones' complement. */
ALWAYS_INLINE struct outcome add_as_rdna3(struct lane lane, float addend, enum element result,
                                          float on_overflow)
{
    int32_t own = exponent_of(addend), sign = sign_of(addend);
    int32_t top = top_exponent(lane, 0, 2, 1);
    top = greater(top, (result == ELEMENT_F16 ? greater(own, F16_LEAST_EXPONENT) : own) - 2);
    int32_t grid = top - PRODUCT_FRACTION_BITS;
    struct fixed c = {own < F32_LEAST_EXPONENT ? 0 : unsigned_significand(addend) << 3, own - 26};
    int32_t units = floor_to(c, grid);
    FOR_PRODUCTS (n, 0, 2, 1)
        units += abs(truncated(lane, n, top)) ^ sign_of(product_significand(lane, n)) ^ sign;

    struct fixed total = {(units ^ sign) - sign, grid};
    float sum = result == ELEMENT_F16 ? round_to_f16(total, on_overflow) : round_and_flush(total);
    return finish_as_rdna(sum, addend, top, result);
}

ALWAYS_INLINE struct fixed floored_sum(struct lane lane, size_t first, size_t end)
{
    int32_t top = top_exponent(lane, first, end, 1), units = 0;
    FOR_PRODUCTS (n, first, end, 1)
        units += floor_to(
            (struct fixed){(int32_t)product_significand(lane, n), product_exponent(lane, n)}, top);
    return (struct fixed){units, top - PRODUCT_FRACTION_BITS};
}

ALWAYS_INLINE struct outcome add_as_rdna4(struct lane lane, float addend, size_t count,
                                          size_t group, enum element result, float on_overflow)
{
    int32_t least = result == ELEMENT_F16 ? F16_LEAST_EXPONENT : F32_LEAST_EXPONENT;
    int32_t top = top_exponent(lane, 0, count, 1);
    struct fixed c = to_fixed(addend, 26);
    int32_t grid = greater(top - PRODUCT_FRACTION_BITS, greater(c.grid, least - 26));
    /* A negative addend that is wholly below the grid rounds down only if the grid is fine. */
    bool vanishes = (grid > least) & (floor_to((struct fixed){abs(c.units), c.grid}, grid) == 0);
    struct fixed total = {vanishes ? 0 : floor_to(c, grid), grid};
    FOR_PRODUCTS (first, 0, count, group)
        total.units += floor_to(floored_sum(lane, first, first + group), grid);

    float sum =
        result == ELEMENT_F16 ? round_to_f16(total, on_overflow) : (float)to_double(total) + 0.0F;
    return finish_as_rdna(sum, addend, top, result);
}

struct work {
    const struct sum_rule *rule;
    const struct stage *stage;
    float *sums;
    size_t count;
    uint32_t unusual[STAGE_LANES], any_unusual;
};

/* The expression may use lane and addend. Unusual lanes keep their addend. */
#define IN_EACH_LANE(w, expression)                                                                \
    do {                                                                                           \
        const struct stage *stage = (w)->stage;                                                    \
        float *sums = (w)->sums;                                                                   \
        uint32_t any_unusual = 0;                                                                  \
        INDEPENDENT_LANES for (size_t i = 0, end = (w)->count / HALF_LANES * HALF_LANES; i < end;  \
                               i++)                                                                \
        {                                                                                          \
            struct lane lane = {stage, i};                                                         \
            float addend = sums[i];                                                                \
            struct outcome outcome = expression;                                                   \
            sums[i] = outcome.is_unusual ? addend : outcome.sum;                                   \
            (w)->unusual[i] = outcome.is_unusual;                                                  \
            any_unusual |= outcome.is_unusual;                                                     \
        }                                                                                          \
        (w)->any_unusual = any_unusual;                                                            \
    } while (0)

static void add_all_rounding_once(struct work *w)
{
    if (w->rule->products == 2) {
        IN_EACH_LANE(w, add_rounding_once(lane, addend, 2));
    } else if (w->rule->products == 4) {
        IN_EACH_LANE(w, add_rounding_once(lane, addend, 4));
    } else {
        for (size_t i = 0; i < w->count; i++)
            w->any_unusual = w->unusual[i] = true;
    }
}

static void add_all_as_cdna2(struct work *w)
{
    if (w->rule->products == 2)
        IN_EACH_LANE(w, add_as_cdna2(lane, addend, 2));
    else
        IN_EACH_LANE(w, add_as_cdna2(lane, addend, 4));
}

static void add_all_as_cdna3(struct work *w)
{
    if (w->rule->products == 16)
        IN_EACH_LANE(w, add_as_cdna3(lane, addend, 16, false));
    else if (w->rule->products == 4)
        IN_EACH_LANE(w, add_as_cdna3(lane, addend, 4, true));
    else if (w->rule->factors[FACTOR_A] == ELEMENT_F16)
        IN_EACH_LANE(w, add_as_cdna3(lane, addend, 8, false));
    else
        IN_EACH_LANE(w, add_as_cdna3(lane, addend, 8, true));
}

ALWAYS_INLINE void add_all_as_rdna_to(struct work *w, enum element result)
{
    float on_overflow = w->rule->saturates ? 65504 : INFINITY;
    if (w->rule->summation == SUM_RDNA3)
        IN_EACH_LANE(w, add_as_rdna3(lane, addend, result, on_overflow));
    else if (w->rule->products == 2)
        IN_EACH_LANE(w, add_as_rdna4(lane, addend, 2, 2, result, on_overflow));
    else
        IN_EACH_LANE(w, add_as_rdna4(lane, addend, 4, 2, result, on_overflow));
}

static void add_all_as_rdna(struct work *w)
{
    if (sums_fp8(w->rule) && w->rule->products == 4)
        IN_EACH_LANE(w, add_as_rdna4(lane, addend, 4, 4, ELEMENT_F32, INFINITY));
    else if (sums_fp8(w->rule))
        IN_EACH_LANE(w, add_as_rdna4(lane, addend, 8, 4, ELEMENT_F32, INFINITY));
    else if (w->rule->result == ELEMENT_F16)
        add_all_as_rdna_to(w, ELEMENT_F16);
    else if (w->rule->result == ELEMENT_BF16)
        add_all_as_rdna_to(w, ELEMENT_BF16);
    else
        add_all_as_rdna_to(w, ELEMENT_F32);
}

void WIDE(add_stage)(const struct sum_rule *rule, const struct stage *stage, float *sums,
                     size_t count)
{
    struct work w; /* an initialiser would clear the array */
    w.rule = rule;
    w.stage = stage;
    w.sums = sums;
    w.count = count;
    w.any_unusual = false;
    if (rule->summation == SUM_ROUNDED_ONCE)
        add_all_rounding_once(&w);
    else if (rule->summation == SUM_CDNA2)
        add_all_as_cdna2(&w);
    else if (rule->summation == SUM_CDNA3)
        add_all_as_cdna3(&w);
    else
        add_all_as_rdna(&w);

    for (size_t i = 0; unlikely(w.any_unusual) && i < count; i++)
        if (w.unusual[i])
            sums[i] = add_unusual_products(rule, stage, i, sums[i]);
}
