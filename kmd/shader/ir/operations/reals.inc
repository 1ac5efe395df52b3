/*
 * The lane operations that f32 and f64 share, in forms that vectorise. The includer defines T (the
 * suffix), REAL, WORD, SIGNED_WORD, MANTISSA_BITS, BIAS and the division's constants.
 */
#define OF(name) PASTE(name, T)
#define SIGN ((WORD)1 << (8 * sizeof(WORD) - 1))
#define QUIET ((WORD)1 << (MANTISSA_BITS - 1))
#define WHERE(test) ((test) ? ~(WORD)0 : 0)
#define SMALLEST_NORMAL OF(two_to)(1 - BIAS)
#define DEFAULT_NAN OF(as)(SIGN | OF(bits)(INFINITY) | QUIET)

/* For the exponent of a normal number. */
ALWAYS_INLINE REAL OF(two_to)(int32_t exponent)
{
    return OF(as)((WORD)(exponent + BIAS) << MANTISSA_BITS);
}

ALWAYS_INLINE SIGNED_WORD OF(exponent_field)(REAL value)
{
    return (SIGNED_WORD)((OF(bits)(value) & ~SIGN) >> MANTISSA_BITS);
}

/* For where the host may let a signalling NaN through. */
ALWAYS_INLINE REAL OF(quieted)(REAL value)
{
    return OF(as)(OF(bits)(value) | (value != value ? QUIET : 0));
}

ALWAYS_INLINE REAL OF(first_nan_or)(REAL number, REAL a, REAL b)
{
    return isunordered(a, b) ? OF(as)(OF(bits)(a != a ? a : b) | QUIET) : number;
}

/* Zero times infinity gives the default NaN even if c is a NaN, where x86 would give c. */
ALWAYS_INLINE REAL OF(fused)(REAL a, REAL b, REAL c)
{
    WORD is_invalid = (WHERE(a == 0) & WHERE(fabs(b) == INFINITY)) | (WHERE(b == 0) & WHERE(fabs(a) == INFINITY));
    return OF(first_nan_or)(is_invalid ? DEFAULT_NAN : OF(card_result)(fma(a, b, c), c, c, c), a, b);
}

/* If result is the NaN source, but for its quiet bit, it gets that bit from source too. */
ALWAYS_INLINE REAL OF(restored_nan)(REAL result, REAL source)
{
    bool is_source = ((OF(bits)(result) ^ OF(bits)(source)) & ~QUIET) == 0;
    return ((result != result) & (source != source) & is_source) ? source : result;
}

/* omod makes +0 of zeros and denormals. What it halves into a denormal keeps its sign. */
ALWAYS_INLINE REAL OF(scaled_output)(REAL value, REAL factor)
{
    REAL underflow_limit = factor < 1 ? 2 * SMALLEST_NORMAL : 0;
    REAL scaled = value * (fabs(value) < underflow_limit ? 0 : factor);
    return fabs(value) < SMALLEST_NORMAL ? 0 : value != value ? value : scaled;
}

/* What a minimum or maximum gives if a or b is NaN, and otherwise number. */
ALWAYS_INLINE REAL OF(unless_nan)(REAL number, REAL a, REAL b, enum nan_rule rule)
{
    WORD may_signal = WHERE(rule == NAN_WINS_IF_SIGNALLING) & QUIET;
    WORD a_signals = WHERE(a != a) & ~OF(bits)(a) & may_signal, b_signals = WHERE(b != b) & ~OF(bits)(b) & may_signal;
    REAL result = b != b ? a : number;
    result = a_signals ? a : b_signals ? b : result;
    return rule == NAN_LOSES ? result : OF(quieted)(result);
}

ALWAYS_INLINE REAL OF(least)(REAL a, REAL b, enum nan_rule rule)
{
    WORD zero_sign = a == b ? OF(bits)(a) : 0;
    return OF(unless_nan)(OF(as)(OF(bits)(a < b ? a : b) | zero_sign), a, b, rule);
}

ALWAYS_INLINE REAL OF(greatest)(REAL a, REAL b, enum nan_rule rule)
{
    WORD zero_sign = a == b ? OF(bits)(a) : ~(WORD)0;
    return OF(unless_nan)(OF(as)(OF(bits)(a > b ? a : b) & zero_sign), a, b, rule);
}

ALWAYS_INLINE REAL OF(below_one)(void)
{
    return OF(as)(OF(bits)(1) - 1);
}

ALWAYS_INLINE REAL OF(fraction)(REAL value, REAL limit)
{
    REAL rest = OF(card_result)(value - floor(value), value, value, value);
    /* When rounding down, x - x is -0. */
    return rest > limit ? limit : OF(as)(OF(bits)(rest) & WHERE(rest != 0));
}

ALWAYS_INLINE REAL OF(normalised)(REAL value)
{
    return value * (fabs(value) < SMALLEST_NORMAL ? OF(two_to)(MANTISSA_BITS) : 1);
}

ALWAYS_INLINE REAL OF(significand)(REAL value)
{
    WORD kept = OF(bits)(OF(normalised)(value)) & (SIGN | (2 * QUIET - 1));
    return ((value != 0) & (fabs(value) < INFINITY)) ? OF(as)(kept | OF(bits)(0.5F)) : OF(quieted)(value);
}

ALWAYS_INLINE int32_t OF(binary_exponent)(REAL value)
{
    SIGNED_WORD exponent = OF(exponent_field)(OF(normalised)(value)) - BIAS + 1;
    exponent -= OF(exponent_field)(value) == 0 ? MANTISSA_BITS : 0;
    return ((exponent > 1 - BIAS - MANTISSA_BITS) & (exponent <= BIAS + 1)) ? (int32_t)exponent : 0;
}

/* In order: sNaN, qNaN, -infinity, -normal, -denormal, -0, +0, and up again to +infinity. */
ALWAYS_INLINE uint32_t OF(class_bit)(REAL value, REAL smallest_normal)
{
    REAL size = fabs(value);
    WORD both_signs = size == 0 ? 0x60 : 0x90;
    both_signs = size >= smallest_normal ? 0x108 : both_signs;
    both_signs = size == INFINITY ? 0x204 : both_signs;
    WORD bit = both_signs & (OF(bits)(value) & SIGN ? 0x3c : 0x3c0);
    return (uint32_t)(value != value ? (OF(bits)(value) & QUIET ? 2 : 1) : bit);
}

#include "kmd/shader/ir/operations/division.inc"

#undef WHERE
#undef OF
#undef SIGN
#undef QUIET
#undef SMALLEST_NORMAL
#undef DEFAULT_NAN
#undef T
#undef REAL
#undef WORD
#undef SIGNED_WORD
#undef MANTISSA_BITS
#undef BIAS
#undef DIVISION_SCALE
#undef EXTREME_QUOTIENT
#undef TINY_NUMERATOR
