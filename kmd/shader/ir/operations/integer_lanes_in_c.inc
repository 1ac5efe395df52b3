/* The rarer integer lane operations, in plain C. */
UNARY(lfsr, U32, a << 1 ^ (a >> 31 ? 197 : 0))

/* Under clamp, the carry is still that of the plain operation. */
FLAGGED(add_co_sat, U32, U32, U32, NONE, a + b < a ? UINT32_MAX : a + b, a + b < a)
FLAGGED(sub_co_sat, U32, U32, U32, NONE, a < b ? 0 : a - b, a < b)
FLAGGED(add_ci_sat, U32, U32, U32, NONE, (a + b - flag) | carry_of(a, b, a + b - flag), carry_of(a, b, a + b - flag))
FLAGGED(sub_ci_sat, U32, U32, U32, NONE, (a - b + flag) & ~borrow_of(a, b, a - b + flag), borrow_of(a, b, a - b + flag))
FLAGGED(mad_sat_u64, PAIR, U32, U32, PAIR, saturated_sum_u64(product(a, b), c), pair_below(pair_add(product(a, b), c), c))
FLAGGED(mad_sat_i64, PAIR, U32, U32, PAIR, saturated_sum_i64(signed_product(a, b), c), signed_sum_is_negative(signed_product(a, b), c))
TERNARY(mad_sat_u24, U32, min_u64((uint64_t)u24(a) * u24(b) + c, UINT32_MAX))
TERNARY(mad_sat_i24, I32, saturate_i32((int64_t)(int32_t)i24(a) * (int32_t)i24(b) + c))

BINARY(pack_sat_u16, U32, (a < 0xffff ? a : 0xffff) | (b < 0xffff ? b : 0xffff) << 16)
BINARY(pack_sat_i16, I32, (MEDIAN(a, INT16_MIN, INT16_MAX) & 0xffff) | (uint32_t)MEDIAN(b, INT16_MIN, INT16_MAX) << 16)
UNARY(pack_sat_u8, I32, MEDIAN((int16_t)a, 0, 255) | MEDIAN(a >> 16, 0, 255) << 8)
TERNARY(sar_pack_u8, I32, MEDIAN(a >> (c & 31), 0, 255) | MEDIAN(b >> (c & 31), 0, 255) << 8)
TERNARY(sar_pack_i8, I32, (MEDIAN(a >> (c & 31), -128, 127) & 255) | (MEDIAN(b >> (c & 31), -128, 127) & 255) << 8)

BINARY(sad_u8, U32, sum_of_differences(a, b, 8, false))
BINARY(sad_hi_u8, U32, sum_of_differences(a, b, 8, false) << 16)
BINARY(msad_u8, U32, sum_of_differences(a, b, 8, true))
BINARY(sad_u16, U32, sum_of_differences(a, b, 16, false))
BINARY(sad_u32, U32, a > b ? a - b : b - a)
TERNARY(lerp_u8, U32, (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101))
/* Bits 0 and 1 of c say whether a and b are signed. */
TERNARY(dot2, U32, integer_dot(a, b, 16, c))
TERNARY(dot8, U32, integer_dot(a, b, 4, c))
TERNARY(dot2_sat_u16, U32, min_u64((uint64_t)(a & 0xffff) * (b & 0xffff) + (uint64_t)(a >> 16) * (b >> 16) + c, UINT32_MAX))
TERNARY(dot2_sat_i16, I32, saturate_i32((int64_t)(int16_t)a * (int16_t)b + (int64_t)(a >> 16) * (b >> 16) + c))

