/*
 * Each function is a cubic on each of some intervals. With x as the offset in the interval, the
 * card works out constant + linear x + (quadratic + cubic x) x^2 in fixed point, with multipliers
 * of 24 bits. Every shift and rounding here shows in some result.
 */
#include "kmd/shader/ir/transcendentals.h"

#include "kmd/shader/ir/transcendental_tables.h"
#include "kmd/shader/isa/number_formats.h"

#define FRACTION_BITS 23
#define LEADING_ONE (1U << FRACTION_BITS)
#define ONE 0x3f800000U

static int exponent_of(uint32_t size)
{
    return (int)(size >> FRACTION_BITS) - 127;
}

/* Adds to the exponent of a normal number. */
static uint32_t scaled(uint32_t word, int exponent)
{
    return word + ((uint32_t)exponent << FRACTION_BITS);
}

/* Of a positive value. */
static int width_of(int64_t value)
{
    return 64 - __builtin_clzll((uint64_t)value);
}

/* These three divide by 2^shift. */
static int64_t shift_to_even(int64_t value, int shift)
{
    return (value + ((int64_t)1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

static int64_t shift_up(int64_t value, int shift)
{
    return -(-value >> shift);
}

static int64_t shift_down(int64_t value, int shift)
{
    return shift < 0 ? value << -shift : value >> (shift < 63 ? shift : 63);
}

/* a b / 2^23 as a multiplier gives it: a whole number, of no more than 24 significant bits. */
static int64_t multiply(int64_t a, int64_t b)
{
    int excess = a * b >= (int64_t)1 << 47;
    return shift_to_even(a * b, 23 + excess) << excess;
}

/* The size of a normal number, in units of 2^-fraction_bits and rounded down. */
static int64_t to_fixed(uint32_t size, int fraction_bits)
{
    return shift_down(size % LEADING_ONE + LEADING_ONE,
                      FRACTION_BITS - fraction_bits - exponent_of(size));
}

/* The f32 at or below units * 2^-fraction_bits. */
static uint32_t floor_to_f32(int64_t units, int fraction_bits)
{
    if (units == 0)
        return 0;
    int64_t size = units < 0 ? -units : units;
    int shift = width_of(size) - 1 - FRACTION_BITS;
    int64_t significand = units < 0 && shift > 0 ? shift_up(size, shift) : shift_down(size, shift);
    uint32_t word = scaled(ONE, shift + FRACTION_BITS - fraction_bits);
    return (word + (uint32_t)significand - LEADING_ONE) | (units < 0 ? SIGN_32 : 0);
}

/* (quadratic - cubic x) x^2 for the reciprocal and the roots, where x has 20 bits. */
static int64_t curvature(int64_t quadratic, int64_t cubic, int64_t x)
{
    int64_t coarse_x = x >> 3;
    return multiply(shift_to_even((quadratic << 20) - cubic * (x + 1), 12),
                    coarse_x * coarse_x >> 10);
}

/* A result from 1/2 to 1. The coefficients other than the constant have room for spare_bits. */
static uint32_t falling_cubic(const struct cubic *table, uint32_t position, int spare_bits)
{
    struct cubic k = table[position >> 18];
    int64_t x = (position & 0x3ffff) << 2;
    int64_t slope = shift_up(multiply(k.linear << spare_bits, x << 7), 1 + spare_bits);
    int64_t sum = (((int64_t)k.constant * 8 - slope) << (6 + spare_bits)) +
                  curvature(k.quadratic << spare_bits, k.cubic << spare_bits, x);
    return scaled(ONE, -2) + (uint32_t)shift_to_even(sum, 11 + spare_bits);
}

static uint32_t reciprocal(uint32_t size)
{
    if (size < LEADING_ONE)
        return INFINITY_32;
    if (size > bits_f32(0x1p126F))
        return 0;
    return scaled(falling_cubic(reciprocal_cubics, size % LEADING_ONE, 0), -exponent_of(size));
}

/* Where a number lies from 1 to 4, after an even power of two is taken out: 24 bits. */
static uint32_t root_position(uint32_t size)
{
    return (size - ONE) % (2 * LEADING_ONE);
}

static uint32_t reciprocal_root(uint32_t size)
{
    if (size == INFINITY_32)
        return 0;
    return scaled(falling_cubic(reciprocal_root_cubics, root_position(size), 1),
                  -(exponent_of(size) >> 1));
}

static uint32_t root(uint32_t size)
{
    if (size == INFINITY_32)
        return size;
    uint32_t position = root_position(size);
    struct cubic k = root_cubics[position >> 19];
    int64_t x = (position & 0x7ffff) << 1;
    int64_t slope = multiply(k.linear, x << 6) >> 1;
    int64_t sum =
        (((int64_t)k.constant * 8 + slope) << 7) - curvature(k.quadratic, (int64_t)k.cubic * 2, x);
    return scaled(ONE + (uint32_t)shift_to_even(sum, 12), exponent_of(size) >> 1);
}

static uint32_t power_of_two(uint32_t argument)
{
    float value = as_f32(argument);
    if (fabsf(value) < 0x1p-24F)
        return ONE;
    if (value >= 128 || value < -126)
        return value < 0 ? 0 : INFINITY_32;
    int64_t fixed = to_fixed(argument & ~SIGN_32, 29);
    fixed = value < 0 ? ~fixed : fixed; /* in ones' complement */
    struct cubic k = power_cubics[fixed >> 24 & 31];
    int64_t x = fixed & 0xffffff, coarse_x = x >> 6;
    int64_t bend = shift_to_even(((int64_t)k.quadratic << 7) + k.cubic * coarse_x, 7);
    int64_t sum = ((k.constant + (multiply(k.linear, x) >> 1)) << 8) +
                  multiply(bend, coarse_x * coarse_x >> 12);
    return scaled(ONE, (int)(fixed >> 29) - 1) + (uint32_t)shift_to_even(sum, 13);
}

/* Near a zero of the function, x is shifted up by whole hexadecimal digits to fill width bits. */
static int spare_digit_bits(int64_t x, int width)
{
    return width_of(x) < width ? (width - width_of(x)) / 4 * 4 : 0;
}

/* (quadratic - cubic x) x^2 for a logarithm, where x has 18 bits. */
static int64_t logarithm_curvature(struct cubic k, int64_t x, int spare_bits)
{
    int64_t bend = shift_to_even(((int64_t)k.quadratic << 22) - k.cubic * (2 * x + 1), 22);
    return multiply(bend, (x << spare_bits) * x >> 12);
}

/* Of 1 + x / 2^23. */
static uint32_t logarithm_just_above_one(int64_t x)
{
    struct cubic k = logarithm_above_one[min_u64(x >> 16, 2)];
    int spare_bits = spare_digit_bits(x, 18);
    int64_t sum = k.constant + (k.linear * (x << spare_bits) >> 13 << 2) -
                  logarithm_curvature(k, x, spare_bits);
    return floor_to_f32(sum, 35 + spare_bits) + 1;
}

/* Of 1 - x / 2^24. */
static uint32_t logarithm_just_below_one(int64_t x)
{
    struct cubic k = logarithm_below_one[x >= 0x20000];
    int spare_bits = spare_digit_bits(x, 18);
    int64_t bend = shift_to_even(((int64_t)k.quadratic << 22) + k.cubic * (x - 1), 22);
    int64_t slope = shift_down(k.linear * x, 13 - spare_bits);
    int64_t square = shift_down(x * x, 12 - spare_bits);
    int64_t sum = slope + shift_up(bend * square, 26) - k.constant;
    return floor_to_f32(-sum, 34 + spare_bits);
}

static uint32_t logarithm(uint32_t size)
{
    if (size == ONE || size == INFINITY_32)
        return size == ONE ? 0 : size;
    if (size > ONE && size < ONE + 0x40000)
        return logarithm_just_above_one(size - ONE);
    if (size < ONE && size >= ONE - 0x40000)
        return logarithm_just_below_one(ONE - size);
    bool is_refined = bits(size, 22, 17) == 3;
    struct cubic k = is_refined ? logarithm_refinement : logarithm_cubics[bits(size, 22, 18)];
    int64_t x = size & 0x3ffff;
    int64_t sum = ((k.constant + (k.linear * x >> 16)) << 5) - logarithm_curvature(k, x, 0);
    return floor_to_f32(exponent_of(size) * ((int64_t)1 << 35) + sum, 35);
}

/* An angle in the first eighth of a turn: one of 16 intervals, and 24 bits within it. */
struct small_angle {
    unsigned interval;
    int64_t x;
    bool is_reflected; /* in ones' complement, so that x is one short */
};

/* Rounds off so many bits, but carries no further than 20 above them. */
static int64_t round_offset(int64_t x, int dropped)
{
    int64_t rounded = (x + (1 << (dropped - 1))) >> dropped, limit = x >> dropped | 0xfffff;
    return (rounded < limit ? rounded : limit) << dropped;
}

static int64_t sine_bend(struct small_angle angle)
{
    struct cubic k = sine_cubics[angle.interval];
    return shift_to_even(((int64_t)k.quadratic << 18) + k.cubic * (angle.x >> 6), 11);
}

static int64_t angle_squared(struct small_angle angle)
{
    return (angle.x >> 7) * (angle.x >> 7);
}

/* The first two intervals keep more bits. */
static uint32_t sine_near_zero(struct small_angle angle)
{
    struct cubic k = sine_cubics[angle.interval];
    int64_t x = angle.x + angle.is_reflected, slope;
    int spare_bits = 0;
    if (angle.interval == 1) {
        slope = k.linear * round_offset(angle.x, 2) >> 20 << 4;
    } else {
        if (x == 0)
            return 0;
        spare_bits = spare_digit_bits(x, 24);
        int shift = spare_digit_bits(x, 25);
        bool loses_carry = angle.is_reflected && (x << spare_bits) % 0x100000 == 0;
        slope = k.linear * ((x << shift) - loses_carry) >> (18 + shift - spare_bits) << 2;
    }
    int square_bits = spare_bits < 10 ? spare_bits : 10;
    int64_t curve = shift_to_even(sine_bend(angle) * (angle_squared(angle) >> (10 - square_bits)),
                                  23 + square_bits - spare_bits);
    return floor_to_f32(((int64_t)k.constant << 8) + slope - curve, 34 + spare_bits);
}

static uint32_t small_sine_or_cosine(struct small_angle angle, bool is_cosine)
{
    if (!is_cosine && angle.interval < 2)
        return sine_near_zero(angle);
    if (is_cosine && angle.interval == 0 && angle.x < 46592)
        return ONE;
    struct cubic k = (is_cosine ? cosine_cubics : sine_cubics)[angle.interval];
    int64_t slope = multiply(k.linear, round_offset(angle.x, 4) << 2);
    int64_t bend =
        is_cosine ? shift_to_even(((int64_t)k.quadratic << 18) - k.cubic * ((angle.x >> 6) + 1), 11)
                  : sine_bend(angle);
    int64_t curve = shift_up(multiply(bend, angle_squared(angle) >> 10), 6);
    return floor_to_f32((int64_t)k.constant * 8 + (is_cosine ? -slope : slope) - 2 * curve, 29);
}

static uint32_t sine_or_cosine(uint32_t argument, bool is_cosine)
{
    uint32_t size = argument & ~SIGN_32;
    if (size == INFINITY_32)
        return INVALID_NAN_32;
    if (!is_cosine && as_f32(size) < 0x1.8p-12F)
        return bits_f32(as_f32(argument) * 0x1.921faap2F); /* a little under 2 pi */
    uint32_t turn = exponent_of(size) < FRACTION_BITS ? (uint32_t)to_fixed(size, 31) : 0;
    unsigned quadrant = bits(turn, 30, 29) + is_cosine;
    bool is_reflected = bits(turn, 28, 28);
    uint32_t offset = is_reflected ? ~turn : turn;
    struct small_angle angle = {bits(offset, 27, 24), bits(offset, 23, 0), is_reflected};
    uint32_t result = small_sine_or_cosine(angle, quadrant % 2 != is_reflected);
    bool is_negative = (quadrant / 2 % 2 == 1) != (!is_cosine && argument & SIGN_32);
    return result && is_negative ? result | SIGN_32 : result;
}

static uint32_t approximate_f32(uint32_t argument, enum transcendental function)
{
    uint32_t size = argument & ~SIGN_32, sign = argument & SIGN_32;
    bool is_zero = size < LEADING_ONE;
    switch (function) {
    case RECIPROCAL:
        return sign | reciprocal(size);
    case RECIPROCAL_ROOT:
        return is_zero ? sign | INFINITY_32 : sign ? INVALID_NAN_32 : reciprocal_root(size);
    case ROOT:
        return is_zero ? sign : sign ? INVALID_NAN_32 : root(size);
    case POWER_OF_TWO:
        return power_of_two(argument);
    case LOGARITHM:
        return is_zero ? SIGN_32 | INFINITY_32 : sign ? INVALID_NAN_32 : logarithm(size);
    default:
        return sine_or_cosine(argument, function == COSINE);
    }
}

/* Powers and logarithms are rounded correctly, which a second rounding of the f32 would spoil. */
static float approximate_f16(uint32_t argument, enum transcendental function)
{
    float value = as_f32(approximate_f32(argument, function));
    if (isnormal(value) && (function == POWER_OF_TWO || function == LOGARITHM)) {
        double x = as_f32(argument), exact = function == LOGARITHM ? log2(x) : exp2(x);
        value = (float)exact;
        /* An odd last bit keeps it from looking like a tie. */
        if (value != exact && bits_f32(value) % 2 == 0)
            value = nextafterf(value, exact > value ? INFINITY : -INFINITY);
    }
    return f16_to_f32(f32_to_f16(value));
}

uint32_t approximate_as_measured(uint32_t argument, uint32_t function)
{
    if (isnan(as_f32(argument)))
        return argument | QUIET_32;
    return function & TO_F16 ? bits_f32(approximate_f16(argument, function - TO_F16))
                             : approximate_f32(argument, function);
}
