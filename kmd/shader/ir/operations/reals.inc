/*
 * The lane operations that f32 and f64 share, in forms that vectorise. The includer defines T (the
 * suffix), REAL, WORD, SIGNED_WORD, MANTISSA_BITS, BIAS and the division's constants.
 */
#define OF(name) PASTE(name, T)
#define SIGN ((WORD)1 << (8 * sizeof(WORD) - 1))
#define QUIET ((WORD)1 << (MANTISSA_BITS - 1))
#define WHERE(test) ((test) ? ~(WORD)0 : 0)
#define SMALLEST_NORMAL OF(two_to)(1 - BIAS)

/* For the exponent of a normal number. */
ALWAYS_INLINE REAL OF(two_to)(int32_t exponent)
{
    return OF(as)((WORD)(exponent + BIAS) << MANTISSA_BITS);
}

ALWAYS_INLINE SIGNED_WORD OF(exponent_field)(REAL value)
{
    return (SIGNED_WORD)((OF(bits)(value) & ~SIGN) >> MANTISSA_BITS);
}

ALWAYS_INLINE REAL OF(fused)(REAL a, REAL b, REAL c)
{
    return fma(a, b, c);
}

/* For where the host may let a signalling NaN through. */
ALWAYS_INLINE REAL OF(quieted)(REAL value)
{
    return OF(as)(OF(bits)(value) | (value != value ? QUIET : 0));
}

/* What a minimum or maximum gives if a or b is NaN, and otherwise number. */
ALWAYS_INLINE REAL OF(unless_nan)(REAL number, REAL a, REAL b, uint32_t signals)
{
    WORD a_nan = WHERE(a != a), b_nan = WHERE(b != b);
    WORD signalling = (a_nan & ~OF(bits)(a)) | (b_nan & ~OF(bits)(b));
    REAL result = b != b ? a : number;
    return (signalling & (signals ? QUIET : 0)) | (a_nan & b_nan) ? a + b : result;
}

ALWAYS_INLINE REAL OF(least)(REAL a, REAL b, uint32_t signals)
{
    WORD zero_sign = a == b ? OF(bits)(a) : 0;
    return OF(unless_nan)(OF(as)(OF(bits)(a < b ? a : b) | zero_sign), a, b, signals);
}

ALWAYS_INLINE REAL OF(greatest)(REAL a, REAL b, uint32_t signals)
{
    WORD zero_sign = a == b ? OF(bits)(a) : ~(WORD)0;
    return OF(unless_nan)(OF(as)(OF(bits)(a > b ? a : b) & zero_sign), a, b, signals);
}

ALWAYS_INLINE REAL OF(below_one)(void)
{
    return OF(as)(OF(bits)(1) - 1);
}

ALWAYS_INLINE REAL OF(fraction)(REAL value, REAL limit)
{
    REAL rest = fabs(value - floor(value)); /* when rounding down, x - x is -0 */
    return rest > limit ? limit : rest;
}

ALWAYS_INLINE REAL OF(normalised)(REAL value)
{
    return value * (fabs(value) < SMALLEST_NORMAL ? OF(two_to)(MANTISSA_BITS) : 1);
}

ALWAYS_INLINE REAL OF(significand)(REAL value)
{
    WORD kept = OF(bits)(OF(normalised)(value)) & (SIGN | (2 * QUIET - 1));
    return ((value != 0) & (fabs(value) < INFINITY)) ? OF(as)(kept | OF(bits)(0.5F)) : value;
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

/*
 * A division scales its operands so that no step meets a denormal, and marks whether the quotient
 * must be scaled back. The manuals scale a huge denominator up, which would overflow.
 */
ALWAYS_INLINE WORD OF(quotient_is_huge)(REAL denominator, REAL numerator)
{
    return WHERE(OF(exponent_field)(numerator) - OF(exponent_field)(denominator) >= HUGE_QUOTIENT);
}

ALWAYS_INLINE WORD OF(quotient_is_tiny)(REAL denominator, REAL numerator)
{
    return WHERE(fabs(numerator) * OF(two_to)(BIAS - 1) < fabs(denominator));
}

ALWAYS_INLINE uint32_t OF(division_is_scaled)(REAL denominator, REAL numerator)
{
    WORD extreme = OF(quotient_is_huge)(denominator, numerator) | OF(quotient_is_tiny)(denominator, numerator);
    return (uint32_t)(extreme & WHERE(numerator != 0) & WHERE(denominator != 0));
}

ALWAYS_INLINE REAL OF(division_operand)(REAL operand, REAL denominator, REAL numerator)
{
    WORD huge = OF(quotient_is_huge)(denominator, numerator), tiny = OF(quotient_is_tiny)(denominator, numerator);
    WORD large = WHERE(fabs(denominator) > OF(two_to)(BIAS - 1)), is_denominator = WHERE(operand == denominator);
    WORD up = (tiny & WHERE(operand == numerator)) | (~tiny & WHERE(fabs(numerator) < OF(two_to)(TINY_NUMERATOR + 1 - BIAS)));
    up = (up & ~large) | WHERE(fabs(denominator) < SMALLEST_NORMAL);
    up = (huge & is_denominator) | (~huge & up);
    WORD down = large & ~huge & (is_denominator | ~tiny), scale = (WORD)DIVISION_SCALE << MANTISSA_BITS;
    WORD factor = OF(bits)(1) + (up & scale) - (down & scale);
    return operand * OF(as)(factor | WHERE(numerator == 0) | WHERE(denominator == 0));
}

/* Scaling back may round a second time; what the first rounding dropped then breaks a tie. */
ALWAYS_INLINE REAL OF(last_division_step)(REAL a, REAL b, REAL c, uint32_t scaled)
{
    REAL up = OF(two_to)(DIVISION_SCALE), down = OF(two_to)(-DIVISION_SCALE);
    REAL sum = fma(a, b, c);
    REAL small = sum * (scaled ? down : 1);
    REAL lost = sum - small * up, dropped = fma(a, b, c - sum);
    REAL tie = OF(two_to)(DIVISION_SCALE - BIAS - MANTISSA_BITS);
    REAL beyond = lost > 0 ? dropped : -dropped;
    small = ((fabs(lost) == tie) & (beyond > 0)) ? (sum + lost) * down : small;
    REAL back = fabs(c) >= 2 ? sum * up : small;
    return scaled ? back : sum;
}

ALWAYS_INLINE REAL OF(fix_quotient)(REAL quotient, REAL denominator, REAL numerator)
{
    WORD infinity = OF(bits)(INFINITY), sign = (OF(bits)(denominator) ^ OF(bits)(numerator)) & SIGN;
    WORD zero = WHERE(fabs(denominator) == INFINITY) | WHERE(numerator == 0);
    WORD infinite = WHERE(denominator == 0) | WHERE(fabs(numerator) == INFINITY);
    WORD vanishes = WHERE(OF(exponent_field)(numerator) - OF(exponent_field)(denominator) < -BIAS - MANTISSA_BITS);
    /* The steps make NaN of a quotient that overflows. */
    WORD size = OF(bits)(fabs(quotient) < INFINITY ? fabs(quotient) : INFINITY);
    WORD result = (size & ~(zero | infinite | vanishes)) | (infinite & infinity) | (zero & infinite & (SIGN | QUIET)) | sign;
    REAL not_a_number = OF(as)(OF(bits)(numerator != numerator ? numerator : denominator) | QUIET);
    return isunordered(numerator, denominator) ? not_a_number : OF(as)(result);
}

#undef WHERE
#undef OF
#undef SIGN
#undef QUIET
#undef SMALLEST_NORMAL
#undef T
#undef REAL
#undef WORD
#undef SIGNED_WORD
#undef MANTISSA_BITS
#undef BIAS
#undef DIVISION_SCALE
#undef HUGE_QUOTIENT
#undef TINY_NUMERATOR
