/*
 * The part of composites.inc that works on floats. The transcendental ones are within an ULP, from
 * Taylor series: libm's would not vectorise, and would give different bits from one host to the next.
 */
#define F(constant) W(bits_f32((float)(constant)))

ALWAYS_INLINE word f_abs(word a)
{
    return and(a, W(~SIGN_32));
}

ALWAYS_INLINE word f_is_nan(word a)
{
    return f_unordered(a, a);
}

ALWAYS_INLINE word f_quieted(word a)
{
    return pick(f_is_nan(a), or(a, W(QUIET_32)), a);
}

/* A denormal keeps only its sign. */
ALWAYS_INLINE word f_flush(word a)
{
    return pick(equal(and(a, W(INFINITY_32)), W(0)), and(a, W(SIGN_32)), a);
}

ALWAYS_INLINE struct pair d_flush(struct pair a)
{
    word is_small = equal(and(a.high, W(0x7ff00000)), W(0));
    return pair_of(and_not(a.low, is_small), and_not(a.high, shr(is_small, W(1))));
}

/* The top bit of each f16 in a, set if its other bits exceed bound. */
ALWAYS_INLINE word halves_past(word a, uint32_t bound)
{
    return and(add(and(a, W(0x7fff7fff)), W((0x7fff - bound) * 0x10001)), W(0x80008000));
}

#define F_TWO_TO(exponent) W((127 + (exponent)) << 23)

/* Conversions to integers saturate, and make zero of NaN. */
ALWAYS_INLINE word f_to_saturated(word a)
{
    return and_not(xor(f_to_signed(a), f_at_most(F_TWO_TO(31), a)), f_unordered(a, a));
}

ALWAYS_INLINE word f_to_unsigned(word a)
{
    word small = f_to_signed(a), rest = f_to_signed(f_sub(a, F_TWO_TO(31)));
    word size = or(pick(small, or(small, rest), small), f_at_most(F_TWO_TO(32), a));
    return and(size, f_less(W(0), a));
}

/* The halves convert exactly, so only their sum rounds. */
ALWAYS_INLINE word f_from_unsigned(word a)
{
    return f_fma(f_from_signed(shr(a, W(16))), F_TWO_TO(16), f_from_signed(and(a, W(0xffff))));
}

ALWAYS_INLINE word f_to_bfloat(word a)
{
    word top = shr(a, W(16));
    return pick(f_is_nan(a), or(top, W(0x40)), shr(add(add(a, W(0x7fff)), and(top, W(1))), W(16)));
}

/* For the exponent of a normal number. */
ALWAYS_INLINE word f_two_to(word exponent)
{
    return shl(add(exponent, W(127)), W(23));
}

/* The part of an exponent that is too far out for one factor. A step down is short enough to stay exact. */
ALWAYS_INLINE word excess_exponent(word exponent)
{
    return pick(greater(exponent, W(127)), W(127), and(greater(W(-126), exponent), W(-126 + 24)));
}

/* a times two to the exponent. Only the last product rounds. */
ALWAYS_INLINE word f_scale(word a, word exponent)
{
    word first = excess_exponent(exponent), second = excess_exponent(sub(exponent, first));
    word rest = min_signed(max_signed(sub(sub(exponent, first), second), W(-126)), W(127));
    return f_mul(f_mul(f_mul(a, f_two_to(first)), f_two_to(second)), f_two_to(rest));
}

ALWAYS_INLINE word f_clamp(word a, word clears_nan)
{
    return pick(and(f_is_nan(a), equal(clears_nan, W(0))), a, f_lesser(f_greater(a, F(0)), F(1)));
}

/* What rounding took from the sum of a and b. */
ALWAYS_INLINE word f_sum_error(word a, word b, word sum)
{
    word part = f_sub(sum, a);
    return f_add(f_sub(a, f_sub(sum, part)), f_sub(b, part));
}

/* An odd last bit marks an inexact result, which can then be narrowed as if it were exact. */
ALWAYS_INLINE word f_to_odd(word rounded, word error)
{
    word truncated = add(rounded, sign_of(xor(rounded, error)));
    return pick(f_less(F(0), f_abs(error)), or(truncated, W(1)), rounded);
}

/* For f16 values, whose product is exact. */
ALWAYS_INLINE word f_fma_to_odd(word a, word b, word c)
{
    word exact = f_mul(a, b), sum = f_add(exact, c);
    return f_to_odd(sum, f_sum_error(exact, c, sum));
}

/* For any f32 values. A product that left c as it was may be too small to compute, but has a sign. */
ALWAYS_INLINE word f_wide_fma_to_odd(word a, word b, word c)
{
    word sum = f_fma(a, b, c), opposite = xor(sum, W(SIGN_32)), rest = f_add(c, opposite);
    word error = f_add(f_fma(a, b, rest), f_sum_error(c, opposite, rest));
    word is_lost = and_not(f_equal(rest, F(0)), or(f_equal(a, F(0)), f_equal(b, F(0))));
    word odd = f_to_odd(sum, pick(is_lost, or(and(xor(a, b), W(SIGN_32)), F(1)), error));
    return pick(f_is_nan(f_mul(a, b)), f_mul(a, b), odd);
}

/* One Newton step mends the two roundings. */
ALWAYS_INLINE word reciprocal_root(word a)
{
    word root = f_sqrt(a), guess = f_div(F(1), root);
    word error = f_fma(f_mul(F(-0.5), guess), f_mul(f_fnma(root, root, a), guess), f_fnma(guess, root, F(1)));
    return pick(f_is_nan(error), guess, f_fma(guess, error, guess));
}

ALWAYS_INLINE word power_of_two(word exponent)
{
    word bounded = f_greater(f_lesser(exponent, F(128)), F(-126));
    word whole = f_rint(bounded), x = f_sub(bounded, whole);
    word sum = F(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 5040);
    sum = f_fma(sum, x, F(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 720));
    sum = f_fma(sum, x, F(M_LN2 * M_LN2 * M_LN2 * M_LN2 * M_LN2 / 120));
    sum = f_fma(sum, x, F(M_LN2 * M_LN2 * M_LN2 * M_LN2 / 24));
    sum = f_fma(sum, x, F(M_LN2 * M_LN2 * M_LN2 / 6));
    sum = f_fma(sum, x, F(M_LN2 * M_LN2 / 2));
    sum = f_fma(f_fma(sum, x, F(M_LN2)), x, F(1));
    word power = pick(f_less(exponent, F(-126)), F(0), add(sum, shl(f_to_signed(whole), W(23))));
    return pick(f_is_nan(exponent), or(exponent, W(QUIET_32)), power);
}

/* With m near one and s = (m - 1) / (m + 1), ln m = 2 (s + s^3 / 3 + ...). */
ALWAYS_INLINE word binary_logarithm(word a)
{
    word exponent = sar(sub(a, F(M_SQRT1_2)), W(23)), whole = f_from_signed(exponent);
    word x = f_sub(sub(a, shl(exponent, W(23))), F(1));
    word s = f_div(x, f_add(F(2), x)), square = f_mul(s, s);
    word tail = f_fma(f_fma(f_fma(F(2.0 / 9), square, F(2.0 / 7)), square, F(2.0 / 5)), square, F(2.0 / 3));
    /* ln m = x - rest, as 2 s = x - x s. Only the small part then carries the error of s. */
    word rest = f_mul(s, f_fnma(square, tail, x));
    word high = F(M_LOG2E), low = F(M_LOG2E - (float)M_LOG2E), head = f_mul(x, high);
    word small = f_fnma(rest, high, f_fma(x, low, f_fms(x, high, head)));
    word sum = f_add(whole, head);
    word result = f_add(sum, f_add(f_add(f_sub(whole, sum), head), small));
    result = pick(f_less(a, F(INFINITY)), result, f_add(a, a));
    return pick(f_equal(a, F(0)), F(-INFINITY), pick(f_less(a, F(0)), F(-NAN), result));
}
