/*
 * What the common operations are made of. Each is one host vector instruction, or nearly. A test gives
 * all ones or zero.
 *
 *   INTEGER_N(name, value)   of N words a, b and c
 *   FLOAT_N(name, value)     the same, with x, y and z being those words as floats
 *   DOUBLE_N(name, value)    of N doubles x, y and z
 *   DOUBLE_TEST(name, test)  of two doubles, giving a word
 */
INTEGER_2(add, a + b)
INTEGER_2(sub, a - b)
INTEGER_2(mul, a * b)
INTEGER_2(mul_high, (uint64_t)a * b >> 32)
INTEGER_2(and, a & b)
INTEGER_2(or, a | b)
INTEGER_2(xor, a ^ b)
INTEGER_2(and_not, a & ~b)
INTEGER_2(shl, b < 32 ? a << b : 0)
INTEGER_2(shr, b < 32 ? a >> b : 0)
INTEGER_2(sar, (int32_t)a >> (b < 32 ? b : 31))
INTEGER_2(min_unsigned, a < b ? a : b)
INTEGER_2(max_unsigned, a > b ? a : b)
INTEGER_2(min_signed, (int32_t)a < (int32_t)b ? a : b)
INTEGER_2(max_signed, (int32_t)a > (int32_t)b ? a : b)
INTEGER_2(equal, a == b ? UINT32_MAX : 0)
INTEGER_2(greater, (int32_t)a > (int32_t)b ? UINT32_MAX : 0)
INTEGER_2(below, a < b ? UINT32_MAX : 0)
/* These two take a word as two signed halves. */
INTEGER_2(sar_halves, ((uint32_t)((int32_t)(a << 16) >> (b & 15)) >> 16) | ((uint32_t)((int32_t)a >> (b & 15)) & 0xffff0000))
INTEGER_2(dot_of_halves, (uint32_t)((int16_t)a * (int16_t)b) + (uint32_t)(((int32_t)a >> 16) * ((int32_t)b >> 16)))
INTEGER_3(pick, by_sign(a, b, c))

/* Of two NaNs, a sum or a product gives the first. C would leave that to the compiler. */
FLOAT_2(f_add, x != x ? a | QUIET_32 : bits_f32(card_result_f32(x + y, y, y, y)))
FLOAT_2(f_mul, x != x ? a | QUIET_32 : bits_f32(card_result_f32(x * y, y, y, y)))
FLOAT_2(f_sub, bits_f32(card_result_f32(x - y, x, y, y)))
FLOAT_2(f_div, bits_f32(card_result_f32(x / y, x, y, y)))
FLOAT_1(f_sqrt, bits_f32(card_result_f32(sqrtf(x), x, x, x)))
FLOAT_2(f_lesser, x < y ? a : b)
FLOAT_2(f_greater, x > y ? a : b)
FLOAT_3(f_fma, bits_f32(card_result_f32(fmaf(x, y, z), x, y, z)))
FLOAT_3(f_fnma, bits_f32(card_result_f32(fmaf(-x, y, z), x, y, z)))
FLOAT_3(f_fms, bits_f32(card_result_f32(fmaf(x, y, -z), x, y, z)))
FLOAT_2(f_equal, x == y ? UINT32_MAX : 0)
FLOAT_2(f_less, x < y ? UINT32_MAX : 0)
FLOAT_2(f_at_most, x <= y ? UINT32_MAX : 0)
FLOAT_2(f_unordered, isunordered(x, y) ? UINT32_MAX : 0)
FLOAT_1(f_floor, bits_f32(floorf(x)) | (x != x ? QUIET_32 : 0))
FLOAT_1(f_ceil, bits_f32(ceilf(x)) | (x != x ? QUIET_32 : 0))
FLOAT_1(f_trunc, bits_f32(truncf(x)) | (x != x ? QUIET_32 : 0))
FLOAT_1(f_rint, bits_f32(rintf(x)) | (x != x ? QUIET_32 : 0))
FLOAT_1(f_from_signed, bits_f32((float)(int32_t)a))
FLOAT_1(f_to_signed, fabsf(x) < 0x1p31F ? (uint32_t)(int32_t)x : SIGN_32)
FLOAT_1(f_from_half, bits_f32(f16_to_f32(a)) | ((a & 0x7fff) > 0x7c00 ? QUIET_32 : 0))
FLOAT_1(f_to_half, f32_to_f16(x))

DOUBLE_1(d_reciprocal, 1 / x)
DOUBLE_1(d_sqrt, card_result_f64(sqrt(x), x, x, x))
DOUBLE_1(d_negate, -x)
DOUBLE_2(d_add, card_result_f64(x + (x != x ? x : y), x, y, y))
DOUBLE_2(d_mul, card_result_f64(x * (x != x ? x : y), x, y, y))
DOUBLE_3(d_fma, card_result_f64(fma(x, y, z), x, y, z))
DOUBLE_TEST(d_equal, x == y)
DOUBLE_TEST(d_less, x < y)
DOUBLE_TEST(d_at_most, x <= y)
DOUBLE_TEST(d_unordered, isunordered(x, y))

#undef INTEGER_2
#undef INTEGER_3
#undef FLOAT_1
#undef FLOAT_2
#undef FLOAT_3
#undef DOUBLE_1
#undef DOUBLE_2
#undef DOUBLE_3
#undef DOUBLE_TEST
