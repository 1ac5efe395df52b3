/*
 * What some of the operations in plain C come to for ordinary operands, in primitives. Machine code
 * uses a shortcut behind a guard, and leaves the other cases to the operation's step.
 *
 *   SHORTCUT(name, result type, types of a, b and c, when it does not apply, value, flag)
 *
 * A test in IF_EXACT is made only under exact arithmetic. Each finds a NaN whose bits x86 would get wrong.
 */
#define LEAST(a, b) or(f_lesser(a, b), f_lesser(b, a)) /* of two zeros, the negative one */
#define GREATEST(a, b) and(f_greater(a, b), f_greater(b, a))
#define MIDDLE(a, b, c) GREATEST(LEAST(a, b), LEAST(GREATEST(a, b), c))
#define IS_ZERO(a) f_equal(a, F(0))
/* Unless the exponent field is one of count from first on. */
#define EXPONENT_OUTSIDE(a, first, count) below(W(((uint32_t)(count) << 24) - 1), sub(shl(a, W(1)), W((uint32_t)(first) << 24)))
#define NOT_NORMAL(a) EXPONENT_OUTSIDE(a, 1, 254)
/* Within 2^47 either way, a division needs no scaling. */
#define NEEDS_SCALING(denominator, numerator) \
    or(EXPONENT_OUTSIDE(denominator, 80, 95), and_not(EXPONENT_OUTSIDE(numerator, 80, 95), IS_ZERO(numerator)))
#define FIXED_QUOTIENT(quotient, denominator, numerator, overflow) \
    or(and_not(f_lesser(f_abs(quotient), F(overflow)), IS_ZERO(numerator)), and(xor(denominator, numerator), W(SIGN_32)))

SHORTCUT(fma_f32, U32, U32, U32, U32, IF_EXACT(f_is_nan(c)), f_fma(a, b, c), NO_FLAG)
SHORTCUT(fma_f64, F64, F64, F64, F64, IF_EXACT(d_unordered(c, c)), d_fma(a, b, c), NO_FLAG)
SHORTCUT(restore_nan_f32, U32, U32, U32, NONE, IF_EXACT(f_is_nan(b)), a, NO_FLAG)
SHORTCUT(restore_nan_f64, F64, F64, F64, NONE, IF_EXACT(d_unordered(b, b)), a, NO_FLAG)
SHORTCUT(f32_to_f16_exactly, U32, U32, NONE, NONE, IF_EXACT(f_is_nan(a)), f_to_half(a), NO_FLAG)
SHORTCUT(min_f32, U32, U32, U32, NONE, f_unordered(a, b), LEAST(a, b), NO_FLAG)
SHORTCUT(max_f32, U32, U32, U32, NONE, f_unordered(a, b), GREATEST(a, b), NO_FLAG)
SHORTCUT(med3_f32, U32, U32, U32, U32, or(f_unordered(a, b), f_is_nan(c)), MIDDLE(a, b, c), NO_FLAG)
SHORTCUT(med3_num, U32, U32, U32, U32, or(f_unordered(a, b), f_is_nan(c)), MIDDLE(a, b, c), NO_FLAG)
SHORTCUT(med3_ieee, U32, U32, U32, U32, or(f_unordered(a, b), f_is_nan(c)), MIDDLE(a, b, c), NO_FLAG)
SHORTCUT(f16_to_f32_exactly, U32, U32, U32, NONE, f_is_nan(f_from_half(shr(a, b))), f_from_half(shr(a, b)), NO_FLAG)
SHORTCUT(frexp_mant_f32, U32, U32, NONE, NONE, and_not(NOT_NORMAL(a), IS_ZERO(a)),
         pick(IS_ZERO(a), a, or(and_not(a, W(INFINITY_32)), F(0.5))), NO_FLAG)
SHORTCUT(frexp_exp_f32, U32, U32, NONE, NONE, and_not(NOT_NORMAL(a), IS_ZERO(a)),
         and_not(sub(shr(f_abs(a), W(23)), W(126)), IS_ZERO(a)), NO_FLAG)
SHORTCUT(fract_f32, U32, U32, NONE, NONE, W(0), f_lesser(F(1 - 0x1p-24), f_sub(a, f_floor(a))), NO_FLAG)
SHORTCUT(class_f32, NONE, U32, U32, U32, not(or(and(f_at_most(c, f_abs(a)), f_less(f_abs(a), F(INFINITY))), IS_ZERO(a))), a,
         nonzero(and(b, pick(IS_ZERO(a), pick(a, W(0x20), W(0x40)), pick(a, W(0x8), W(0x100))))))
/* A numerator of zero is common. It is marked as scaled, and is NaN until the fix-up. */
SHORTCUT(div_scale_f32, U32, U32, U32, U32, NEEDS_SCALING(b, c), pick(IS_ZERO(c), F(-NAN), f_mul(a, F(1))),
         and(IS_ZERO(c), f_at_most(F(0x1p-31), f_abs(b))))
SHORTCUT(div_fmas_f32, U32, U32, U32, U32, or(and_not(flag, f_is_nan(c)), IF_EXACT(f_is_nan(c))), f_fma(a, b, c), NO_FLAG)
SHORTCUT(div_fixup_f32, U32, U32, U32, U32, NEEDS_SCALING(b, c), FIXED_QUOTIENT(a, b, c, INFINITY), NO_FLAG)
SHORTCUT(div_fixup_f16, U32, U32, U32, U32, NEEDS_SCALING(b, c), FIXED_QUOTIENT(a, b, c, FLT_MAX), NO_FLAG)

#undef LEAST
#undef GREATEST
#undef MIDDLE
#undef IS_ZERO
#undef EXPONENT_OUTSIDE
#undef NOT_NORMAL
#undef NEEDS_SCALING
#undef FIXED_QUOTIENT
