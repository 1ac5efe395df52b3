/* What several operations share. The includer defines word, W, steady and the primitives. */

/* A 64-bit integer stays in halves, as it is in registers: joining them would take shuffles. */
struct pair {
    word low, high;
};

ALWAYS_INLINE struct pair pair_of(word low, word high)
{
    return (struct pair){low, high};
}

ALWAYS_INLINE word not(word a)
{
    return xor(a, W(-1));
}

ALWAYS_INLINE word sign_of(word a)
{
    return sar(a, W(31));
}

ALWAYS_INLINE word nonzero(word a)
{
    return not(equal(a, W(0)));
}

/* As a shift count. */
ALWAYS_INLINE word mod32(word a)
{
    return and(a, W(31));
}

/* a where mask is set, and b elsewhere. */
ALWAYS_INLINE word blend_bits(word mask, word a, word b)
{
    return or(and(a, mask), and_not(b, mask));
}

ALWAYS_INLINE word low_bits(word count)
{
    return sub(shl(W(1), count), W(1));
}

/* A count of 32 or more leaves it as it is. */
ALWAYS_INLINE word sign_extend(word a, word count)
{
    word sign = shr(shl(W(1), count), W(1));
    return sub(xor(and(a, low_bits(count)), sign), sign);
}

/* For a count below 32. */
ALWAYS_INLINE word funnel_right(word high, word low, word count)
{
    return or(shr(low, count), shl(high, sub(W(32), count)));
}

ALWAYS_INLINE word u24(word a)
{
    return and(a, W(0xffffff));
}

ALWAYS_INLINE word i24(word a)
{
    return sar(shl(a, W(8)), W(8));
}

#define MEDIAN_OF(kind, a, b, c) max_##kind(min_##kind(a, b), min_##kind(max_##kind(a, b), c))

/* Of a sum or difference with a carry, from the top bits of its terms and of itself. */
ALWAYS_INLINE word carry_of(word a, word b, word sum)
{
    return sign_of(or(and(a, b), and_not(or(a, b), sum)));
}

ALWAYS_INLINE word borrow_of(word a, word b, word difference)
{
    return sign_of(or(and_not(b, a), and_not(difference, xor(a, b))));
}

ALWAYS_INLINE word sum_overflows(word a, word b, word sum)
{
    return sign_of(and(xor(sum, a), xor(sum, b)));
}

ALWAYS_INLINE word difference_overflows(word a, word b, word difference)
{
    return sign_of(and(xor(a, b), xor(difference, a)));
}

/* The signed integer furthest from zero on a's side. */
ALWAYS_INLINE word extreme_like(word a)
{
    return xor(sign_of(a), W(INT32_MAX));
}

ALWAYS_INLINE word magnitude(word a)
{
    return sub(xor(a, sign_of(a)), sign_of(a));
}

#define ON_HALVES(primitive, a, b) pair_of(primitive((a).low, (b).low), primitive((a).high, (b).high))

ALWAYS_INLINE struct pair pair_add(struct pair a, struct pair b)
{
    word low = add(a.low, b.low);
    return pair_of(low, sub(add(a.high, b.high), below(low, b.low)));
}

ALWAYS_INLINE struct pair pair_sub(struct pair a, struct pair b)
{
    return pair_of(sub(a.low, b.low), add(sub(a.high, b.high), below(a.low, b.low)));
}

ALWAYS_INLINE word pair_equal(struct pair a, struct pair b)
{
    return and(equal(a.low, b.low), equal(a.high, b.high));
}

ALWAYS_INLINE word pair_less(struct pair a, struct pair b)
{
    return or(greater(b.high, a.high), and(equal(a.high, b.high), below(a.low, b.low)));
}

ALWAYS_INLINE word pair_below(struct pair a, struct pair b)
{
    return or(below(a.high, b.high), and(equal(a.high, b.high), below(a.low, b.low)));
}

/* These count modulo 64. */
ALWAYS_INLINE struct pair pair_shl(struct pair a, word count)
{
    word far = shl(count, W(26)), low = shl(a.low, mod32(count));
    word high = or(shl(a.high, mod32(count)), shr(a.low, sub(W(32), mod32(count))));
    return pair_of(pick(far, W(0), low), pick(far, low, high));
}

ALWAYS_INLINE struct pair pair_shr(struct pair a, word count)
{
    word far = shl(count, W(26)), high = shr(a.high, mod32(count));
    return pair_of(pick(far, high, funnel_right(a.high, a.low, mod32(count))), pick(far, W(0), high));
}

ALWAYS_INLINE struct pair pair_sar(struct pair a, word count)
{
    word far = shl(count, W(26)), high = sar(a.high, mod32(count));
    return pair_of(pick(far, high, funnel_right(a.high, a.low, mod32(count))),
                   pick(far, sign_of(a.high), high));
}

ALWAYS_INLINE struct pair pair_sign_extend(struct pair a, word count)
{
    word low = sign_extend(a.low, count);
    return pair_of(low, pick(greater(count, W(32)), sign_extend(a.high, sub(count, W(32))), sign_of(low)));
}

ALWAYS_INLINE word mul_high_signed(word a, word b)
{
    return sub(sub(mul_high(a, b), and(sign_of(a), b)), and(sign_of(b), a));
}

ALWAYS_INLINE struct pair product(word a, word b)
{
    return pair_of(mul(a, b), mul_high(a, b));
}

ALWAYS_INLINE struct pair pair_mul(struct pair a, struct pair b)
{
    return pair_of(mul(a.low, b.low), add(mul_high(a.low, b.low), add(mul(a.low, b.high), mul(a.high, b.low))));
}

ALWAYS_INLINE struct pair signed_product(word a, word b)
{
    return pair_of(mul(a, b), mul_high_signed(a, b));
}

/* Bit 64 of the sum. */
ALWAYS_INLINE word signed_sum_is_negative(struct pair a, struct pair b)
{
    return sign_of(or(and(a.high, b.high), and(or(a.high, b.high), pair_add(a, b).high)));
}

#include "kmd/shader/ir/operations/bit_composites.inc"
#include "kmd/shader/ir/operations/float_composites.inc"
