/*
 * The part of reals.inc that helps to divide. A division scales its operands so that no step meets a
 * denormal, and marks whether the quotient must be scaled back. Cards decide both by the exponent fields
 * alone, which is not what the manuals say.
 */
ALWAYS_INLINE SIGNED_WORD OF(quotient_exponent)(REAL denominator, REAL numerator)
{
    return OF(exponent_field)(numerator) - OF(exponent_field)(denominator);
}

ALWAYS_INLINE bool OF(division_is_scaled)(REAL denominator, REAL numerator)
{
    SIGNED_WORD exponent = OF(quotient_exponent)(denominator, numerator);
    return (exponent >= EXTREME_QUOTIENT) | (exponent <= -EXTREME_QUOTIENT);
}

/* An extreme quotient is brought nearer to one by scaling one operand. Any other scales both or neither. */
ALWAYS_INLINE REAL OF(division_operand)(REAL operand, REAL denominator, REAL numerator)
{
    SIGNED_WORD exponent = OF(quotient_exponent)(denominator, numerator);
    WORD huge = WHERE(exponent >= EXTREME_QUOTIENT), tiny = WHERE(exponent <= -EXTREME_QUOTIENT);
    WORD is_denominator = WHERE(operand == denominator);
    WORD large = WHERE(OF(exponent_field)(denominator) >= 2 * BIAS - 1);
    WORD small = WHERE(OF(exponent_field)(denominator) == 0) | WHERE(OF(exponent_field)(numerator) <= TINY_NUMERATOR);
    WORD up = (huge & is_denominator) | (tiny & ~large & ~is_denominator) | (small & ~huge & ~tiny);
    WORD down = large & (is_denominator | ~tiny), scale = (WORD)DIVISION_SCALE << MANTISSA_BITS;
    REAL scaled = operand * OF(as)(OF(bits)(1) + (up & scale) - (down & scale));
    return ((numerator == 0) | (denominator == 0)) ? DEFAULT_NAN : scaled;
}

/* Has the sign of what rounding to nearest took from sum, which is a b + c. As f_wide_fma_to_odd. */
ALWAYS_INLINE REAL OF(fused_error)(REAL a, REAL b, REAL c, REAL sum)
{
    REAL rest = c - sum, part = rest - c;
    REAL error = fma(a, b, rest) + ((c - (rest - part)) - (sum + part));
    REAL product_sign = OF(as)(((OF(bits)(a) ^ OF(bits)(b)) & SIGN) | OF(bits)(1));
    return ((rest == 0) & (a != 0) & (b != 0)) ? product_sign : error;
}

/* a b + c, scaled back if so marked, and rounded once. */
ALWAYS_INLINE REAL OF(last_division_step)(REAL a, REAL b, REAL c, uint32_t scaled, bool to_nearest)
{
    REAL up = OF(two_to)(DIVISION_SCALE), down = OF(two_to)(-DIVISION_SCALE);
    REAL sum = OF(fused)(a, b, c);
    REAL small = sum * (scaled ? down : 1);
    /* A denormal is rounded a second time. What the first rounding dropped then breaks a tie. */
    REAL lost = sum - small * up, dropped = OF(fused_error)(a, b, c, sum);
    REAL tie = OF(two_to)(DIVISION_SCALE - BIAS - MANTISSA_BITS);
    REAL beyond = lost > 0 ? dropped : -dropped;
    small = (to_nearest & (fabs(lost) == tie) & (beyond > 0)) ? copysign((sum + lost) * down, sum) : small;
    /* Beside a product that may have overflowed, c matters only to the rounding. */
    bool is_large = (fabs(sum) >= OF(two_to)(BIAS)) & (fabs(b) < INFINITY);
    REAL unscaled = fma(a * (is_large ? down : 1), b, c);
    small = is_large ? unscaled : small;
    REAL back = fabs(c) >= 2 ? sum * up : small;
    return scaled ? back : sum;
}

/*
 * A quotient that is out of range comes from an extreme number times one of the two factors, so that
 * it follows the rounding. The steps before make NaN of one that overflows.
 */
ALWAYS_INLINE REAL OF(fix_quotient)(REAL quotient, REAL denominator, REAL numerator, REAL overflow_factor, REAL underflow_factor)
{
    WORD infinity = OF(bits)(INFINITY), sign = (OF(bits)(denominator) ^ OF(bits)(numerator)) & SIGN;
    WORD zero = WHERE(fabs(denominator) == INFINITY) | WHERE(numerator == 0);
    WORD infinite = WHERE(denominator == 0) | WHERE(fabs(numerator) == INFINITY);
    bool underflows = OF(quotient_exponent)(denominator, numerator) < -BIAS - MANTISSA_BITS;
    bool is_finite = fabs(quotient) < INFINITY;
    WORD size = underflows ? OF(bits)(SMALLEST_NORMAL) : is_finite ? OF(bits)(fabs(quotient)) : infinity - 1;
    REAL rounded = OF(as)(size | sign) * (underflows ? underflow_factor : is_finite ? 1 : overflow_factor);
    WORD result = (OF(bits)(rounded) & ~(zero | infinite)) | (infinite & infinity) | (zero & infinite & (SIGN | QUIET)) | sign;
    return OF(first_nan_or)(OF(as)(result), numerator, denominator);
}
