/* The part of composites.inc that counts and moves bits and bytes. */

ALWAYS_INLINE word count_bits(word a)
{
    a = sub(a, and(shr(a, W(1)), W(0x55555555)));
    a = add(and(a, W(0x33333333)), and(shr(a, W(2)), W(0x33333333)));
    a = and(add(a, shr(a, W(4))), W(0x0f0f0f0f));
    a = add(a, shr(a, W(8)));
    return and(add(a, shr(a, W(16))), W(63));
}

/* Each field of width bits under mask changes places with the one above it. */
ALWAYS_INLINE word swap_fields(word a, word mask, word width)
{
    return or(and(shr(a, width), mask), shl(and(a, mask), width));
}

ALWAYS_INLINE word reverse_bits(word a)
{
    a = swap_fields(swap_fields(a, W(0x55555555), W(1)), W(0x33333333), W(2));
    a = swap_fields(swap_fields(a, W(0x0f0f0f0f), W(4)), W(0x00ff00ff), W(8));
    return swap_fields(a, W(0xffff), W(16));
}

/* All ones for zero. It reads a float's exponent; clearing the second bit stops a rounding up. */
ALWAYS_INLINE word leading_zeros(word a)
{
    word exponent = shr(f_from_signed(and_not(a, shr(a, W(1)))), W(23));
    return or(and_not(sub(W(127 + 31), exponent), sign_of(a)), equal(a, W(0)));
}

/* All ones for zero. */
ALWAYS_INLINE word trailing_zeros(word a)
{
    return or(count_bits(and_not(sub(a, W(1)), a)), equal(a, W(0)));
}

/* Selectors 0 to 7 take a byte, 8 to 11 the sign of a half, 12 zero, and the others all ones. */
ALWAYS_INLINE word selected_byte(word high, word low, word selector)
{
    word byte = shr(pick(shl(selector, W(29)), high, low), shl(and(selector, W(3)), W(3)));
    word half = pick(shl(selector, W(30)), high, low);
    word sign = sign_of(pick(shl(selector, W(31)), half, shl(half, W(16))));
    word fixed = greater(selector, W(12));
    return and(pick(greater(selector, W(7)), pick(greater(selector, W(11)), fixed, sign), byte), W(0xff));
}

ALWAYS_INLINE word placed_byte(word high, word low, word selectors, word shift)
{
    return shl(selected_byte(high, low, and(shr(selectors, shift), W(0xff))), shift);
}

ALWAYS_INLINE word permute_bytes(word high, word low, word selectors)
{
    return or(or(placed_byte(high, low, selectors, W(0)), placed_byte(high, low, selectors, W(8))),
              or(placed_byte(high, low, selectors, W(16)), placed_byte(high, low, selectors, W(24))));
}

/* Bytes 1 and 3, each extended to a half. */
ALWAYS_INLINE word odd_bytes(word a, word is_signed)
{
    word extended = sar_halves(a, W(8));
    return pick(is_signed, extended, and(extended, W(0x00ff00ff)));
}

ALWAYS_INLINE word dot_of_bytes(word a, word b, word signs)
{
    word a_signed = shl(signs, W(31)), b_signed = shl(signs, W(30));
    return add(dot_of_halves(odd_bytes(shl(a, W(8)), a_signed), odd_bytes(shl(b, W(8)), b_signed)),
               dot_of_halves(odd_bytes(a, a_signed), odd_bytes(b, b_signed)));
}
