/*
 * The common scalar operations, which are written in primitives so that they can be compiled. In
 * these, scc and the new SCC are all ones or zero.
 */
#define PLAIN(name, names, ...) SCALAR(name, names, IGNORES_SCC, __VA_ARGS__, scc)
#define SELECTING(name, names, ...) SCALAR(name, names, READS_SCC, __VA_ARGS__, scc)
#define FLAGGING(name, names, ...) SCALAR(name, names, WRITES_SCC, __VA_ARGS__)
#define CARRYING(name, names, ...) SCALAR(name, names, READS_SCC | WRITES_SCC, __VA_ARGS__)
#define LOGIC(name, names32, names64, value)                                                       \
    FLAGGING(name##32, names32, U32, U32, U32, value(a, b), nonzero(d))                          \
    FLAGGING(name##64, names64, PAIR, PAIR, PAIR, ON_HALVES(value, a, b), nonzero(or(d.low, d.high)))
#define NAND(a, b) not(and(a, b))
#define NOR(a, b) not(or(a, b))
#define XNOR(a, b) not(xor(a, b))
#define OR_NOT(a, b) or(a, not(b))
#define NOT(a, b) not(a)
#define SHIFTED_ADD(n) FLAGGING(shl##n##_add, "lshl" #n "_add_u32", U32, U32, U32, add(shl(a, W(n)), b), or(nonzero(shr(a, W(32 - (n)))), below(d, b)))
#define BIT(n) shl(W(1), mod32(n))
#define FIELD_WIDTH and(shr(b, W(16)), W(127))
#define COMPARISON(name, signed_test, unsigned_test)                                               \
    FLAGGING(name##_i32, "cmp_" #name "_i32 cmpk_" #name "_i32", NONE, U32, U32, a, signed_test) \
    FLAGGING(name##_u32, "cmp_" #name "_u32 cmpk_" #name "_u32", NONE, U32, U32, a, unsigned_test)

PLAIN(mov32, "mov_b32", U32, U32, NONE, a)
PLAIN(mov64, "mov_b64", PAIR, PAIR, NONE, a)
PLAIN(movk, "movk_i32", U32, NONE, U32, b)
SELECTING(cmovk, "cmovk_i32", U32, U32, U32, pick(scc, b, a))
SELECTING(select32, "cselect_b32 cmov_b32", U32, U32, U32, pick(scc, a, b))
SELECTING(select64, "cselect_b64 cmov_b64", PAIR, PAIR, PAIR, pair_of(pick(scc, a.low, b.low), pick(scc, a.high, b.high)))

LOGIC(and, "and_b32", "and_b64", and)
LOGIC(or, "or_b32", "or_b64", or)
LOGIC(xor, "xor_b32", "xor_b64", xor)
LOGIC(nand, "nand_b32", "nand_b64", NAND)
LOGIC(nor, "nor_b32", "nor_b64", NOR)
LOGIC(xnor, "xnor_b32", "xnor_b64", XNOR)
LOGIC(not, "not_b32", "not_b64", NOT)
LOGIC(andn2, "andn2_b32 and_not1_b32", "andn2_b64 and_not1_b64", and_not)
LOGIC(orn2, "orn2_b32 or_not1_b32", "orn2_b64 or_not1_b64", OR_NOT)

FLAGGING(add_u32, "add_u32 add_co_u32", U32, U32, U32, add(a, b), below(d, a))
FLAGGING(sub_u32, "sub_u32 sub_co_u32", U32, U32, U32, sub(a, b), below(a, b))
FLAGGING(add_i32, "add_i32 add_co_i32 addk_i32 addk_co_i32", U32, U32, U32, add(a, b), sum_overflows(a, b, d))
FLAGGING(sub_i32, "sub_i32 sub_co_i32", U32, U32, U32, sub(a, b), difference_overflows(a, b, d))
CARRYING(addc, "addc_u32 add_co_ci_u32", U32, U32, U32, sub(add(a, b), scc), carry_of(a, b, d))
CARRYING(subb, "subb_u32 sub_co_ci_u32", U32, U32, U32, add(sub(a, b), scc), borrow_of(a, b, d))
PLAIN(add_u64, "add_nc_u64", PAIR, PAIR, PAIR, pair_add(a, b))
PLAIN(sub_u64, "sub_nc_u64", PAIR, PAIR, PAIR, pair_sub(a, b))
PLAIN(mul_u64, "mul_u64", PAIR, PAIR, PAIR, pair_mul(a, b))
SHIFTED_ADD(1)
SHIFTED_ADD(2)
SHIFTED_ADD(3)
SHIFTED_ADD(4)
FLAGGING(abs, "abs_i32", U32, U32, NONE, magnitude(a), nonzero(d))
FLAGGING(absdiff, "absdiff_i32", U32, U32, U32, magnitude(sub(a, b)), nonzero(d))
PLAIN(mul_i32, "mul_i32 mulk_i32", U32, U32, U32, mul(a, b))
PLAIN(mul_hi_u32, "mul_hi_u32", U32, U32, U32, mul_high(a, b))
PLAIN(mul_hi_i32, "mul_hi_i32", U32, U32, U32, mul_high_signed(a, b))
FLAGGING(min_i32, "min_i32", U32, U32, U32, min_signed(a, b), greater(b, a))
FLAGGING(min_u32, "min_u32", U32, U32, U32, min_unsigned(a, b), below(a, b))
FLAGGING(max_i32, "max_i32", U32, U32, U32, max_signed(a, b), not(greater(b, a)))
FLAGGING(max_u32, "max_u32", U32, U32, U32, max_unsigned(a, b), not(below(a, b)))

FLAGGING(shl32, "lshl_b32", U32, U32, U32, shl(a, mod32(b)), nonzero(d))
FLAGGING(shr32, "lshr_b32", U32, U32, U32, shr(a, mod32(b)), nonzero(d))
FLAGGING(sar32, "ashr_i32", U32, U32, U32, sar(a, mod32(b)), nonzero(d))
FLAGGING(shl64, "lshl_b64", PAIR, PAIR, U32, pair_shl(a, b), nonzero(or(d.low, d.high)))
FLAGGING(shr64, "lshr_b64", PAIR, PAIR, U32, pair_shr(a, b), nonzero(or(d.low, d.high)))
FLAGGING(sar64, "ashr_i64", PAIR, SIGNED_PAIR, U32, pair_sar(a, b), nonzero(or(d.low, d.high)))

PLAIN(bfm32, "bfm_b32", U32, U32, U32, shl(low_bits(mod32(a)), mod32(b)))
FLAGGING(bfe_u32, "bfe_u32", U32, U32, U32, and(shr(a, mod32(b)), low_bits(FIELD_WIDTH)), nonzero(d))
FLAGGING(bfe_i32, "bfe_i32", U32, U32, U32, sign_extend(sar(a, mod32(b)), FIELD_WIDTH), nonzero(d))
FLAGGING(bfe_i64, "bfe_i64", PAIR, SIGNED_PAIR, U32, pair_sign_extend(pair_sar(a, b), FIELD_WIDTH), nonzero(or(d.low, d.high)))
PLAIN(sext8, "sext_i32_i8", U32, U32, NONE, sign_extend(a, W(8)))
PLAIN(sext16, "sext_i32_i16", U32, U32, NONE, sign_extend(a, W(16)))
PLAIN(pack_ll, "pack_ll_b32_b16", U32, U32, U32, or(and(a, W(0xffff)), shl(b, W(16))))
PLAIN(pack_lh, "pack_lh_b32_b16", U32, U32, U32, blend_bits(W(0xffff), a, b))
PLAIN(pack_hl, "pack_hl_b32_b16", U32, U32, U32, or(shr(a, W(16)), shl(b, W(16))))
PLAIN(pack_hh, "pack_hh_b32_b16", U32, U32, U32, or(shr(a, W(16)), and(b, W(0xffff0000))))
PLAIN(reverse32, "brev_b32", U32, U32, NONE, reverse_bits(a))
PLAIN(reverse64, "brev_b64", PAIR, PAIR, NONE, pair_of(reverse_bits(a.high), reverse_bits(a.low)))
FLAGGING(ones32, "bcnt1_i32_b32", U32, U32, NONE, count_bits(a), nonzero(d))
FLAGGING(ones64, "bcnt1_i32_b64", U32, PAIR, NONE, add(count_bits(a.low), count_bits(a.high)), nonzero(d))
PLAIN(first_one32, "ff1_i32_b32 ctz_i32_b32", U32, U32, NONE, trailing_zeros(a))
PLAIN(first_one64, "ff1_i32_b64 ctz_i32_b64", U32, PAIR, NONE, min_unsigned(trailing_zeros(a.low), or(trailing_zeros(a.high), W(32))))
PLAIN(clz32, "flbit_i32_b32 clz_i32_u32", U32, U32, NONE, leading_zeros(a))
PLAIN(clz64, "flbit_i32_b64 clz_i32_u64", U32, PAIR, NONE, min_unsigned(leading_zeros(a.high), or(leading_zeros(a.low), W(32))))
PLAIN(clear_bit32, "bitset0_b32", U32, U32, U32, and_not(b, BIT(a)))
PLAIN(set_bit32, "bitset1_b32", U32, U32, U32, or(b, BIT(a)))
FLAGGING(bit_clear32, "bitcmp0_b32", NONE, U32, U32, a, equal(and(a, BIT(b)), W(0)))
FLAGGING(bit_set32, "bitcmp1_b32", NONE, U32, U32, a, nonzero(and(a, BIT(b))))

COMPARISON(eq, equal(a, b), equal(a, b))
COMPARISON(lg, not(equal(a, b)), not(equal(a, b)))
COMPARISON(lt, greater(b, a), below(a, b))
COMPARISON(le, not(greater(a, b)), not(below(b, a)))
COMPARISON(gt, greater(a, b), below(b, a))
COMPARISON(ge, not(greater(b, a)), not(below(a, b)))
FLAGGING(eq_u64, "cmp_eq_u64", NONE, PAIR, PAIR, a.low, pair_equal(a, b))
FLAGGING(lg_u64, "cmp_lg_u64", NONE, PAIR, PAIR, a.low, not(pair_equal(a, b)))

#undef LOGIC
#undef NAND
#undef NOR
#undef XNOR
#undef OR_NOT
#undef NOT
#undef COMPARISON
#undef SHIFTED_ADD
#undef BIT
#undef FIELD_WIDTH
#undef PLAIN
#undef SELECTING
#undef FLAGGING
#undef CARRYING
