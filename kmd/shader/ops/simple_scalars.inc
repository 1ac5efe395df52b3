/*
 * The common scalar operations, which are written in primitives so that they can be fused. They are
 * like scalar_operations.inc, except that scc and the new SCC are all ones or zero.
 */
#define LOGIC(name, names32, names64, value)                                                       \
    SIMPLE_SCC(name##32, names32, U32, U32, U32, value(a, b), nonzero(d))                          \
    SIMPLE_SCC(name##64, names64, PAIR, PAIR, PAIR, ON_HALVES(value, a, b), nonzero(or(d.low, d.high)))
#define NAND(a, b) not(and(a, b))
#define NOR(a, b) not(or(a, b))
#define XNOR(a, b) not(xor(a, b))
#define OR_NOT(a, b) or(a, not(b))
#define NOT(a, b) not(a)
#define COMPARISON(name, signed_test, unsigned_test)                                               \
    SIMPLE_SCC(name##_i32, "cmp_" #name "_i32 cmpk_" #name "_i32", NONE, U32, U32, a, signed_test) \
    SIMPLE_SCC(name##_u32, "cmp_" #name "_u32 cmpk_" #name "_u32", NONE, U32, U32, a, unsigned_test)

SIMPLE(mov32, "mov_b32", U32, U32, NONE, a)
SIMPLE(mov64, "mov_b64", PAIR, PAIR, NONE, a)
SIMPLE(movk, "movk_i32", U32, U32, U32, b)
SIMPLE(cmovk, "cmovk_i32", U32, U32, U32, pick(scc, b, a))
SIMPLE(select32, "cselect_b32 cmov_b32", U32, U32, U32, pick(scc, a, b))
SIMPLE(select64, "cselect_b64 cmov_b64", PAIR, PAIR, PAIR, pair_of(pick(scc, a.low, b.low), pick(scc, a.high, b.high)))

LOGIC(and, "and_b32", "and_b64", and)
LOGIC(or, "or_b32", "or_b64", or)
LOGIC(xor, "xor_b32", "xor_b64", xor)
LOGIC(nand, "nand_b32", "nand_b64", NAND)
LOGIC(nor, "nor_b32", "nor_b64", NOR)
LOGIC(xnor, "xnor_b32", "xnor_b64", XNOR)
LOGIC(not, "not_b32", "not_b64", NOT)
LOGIC(andn2, "andn2_b32 and_not1_b32", "andn2_b64 and_not1_b64", and_not)
LOGIC(orn2, "orn2_b32 or_not1_b32", "orn2_b64 or_not1_b64", OR_NOT)

SIMPLE_SCC(add_u32, "add_u32 add_co_u32", U32, U32, U32, add(a, b), below(d, a))
SIMPLE_SCC(sub_u32, "sub_u32 sub_co_u32", U32, U32, U32, sub(a, b), below(a, b))
SIMPLE_SCC(add_i32, "add_i32 add_co_i32 addk_i32 addk_co_i32", U32, U32, U32, add(a, b), sign_of(and(xor(d, a), xor(d, b))))
SIMPLE_SCC(sub_i32, "sub_i32 sub_co_i32", U32, U32, U32, sub(a, b), sign_of(and(xor(a, b), xor(d, a))))
SIMPLE_SCC(addc, "addc_u32 add_co_ci_u32", U32, U32, U32, sub(add(a, b), scc), carry_of(a, b, d))
SIMPLE_SCC(subb, "subb_u32 sub_co_ci_u32", U32, U32, U32, add(sub(a, b), scc), borrow_of(a, b, d))
SIMPLE(add_u64, "add_nc_u64", PAIR, PAIR, PAIR, pair_add(a, b))
SIMPLE(mul_i32, "mul_i32 mulk_i32", U32, U32, U32, mul(a, b))
SIMPLE(mul_hi_u32, "mul_hi_u32", U32, U32, U32, mul_high(a, b))
SIMPLE(mul_hi_i32, "mul_hi_i32", U32, U32, U32, mul_high_signed(a, b))
SIMPLE_SCC(min_i32, "min_i32", U32, U32, U32, min_signed(a, b), greater(b, a))
SIMPLE_SCC(min_u32, "min_u32", U32, U32, U32, min_unsigned(a, b), below(a, b))
SIMPLE_SCC(max_i32, "max_i32", U32, U32, U32, max_signed(a, b), not(greater(b, a)))
SIMPLE_SCC(max_u32, "max_u32", U32, U32, U32, max_unsigned(a, b), not(below(a, b)))

SIMPLE_SCC(shl32, "lshl_b32", U32, U32, U32, shl(a, mod32(b)), nonzero(d))
SIMPLE_SCC(shr32, "lshr_b32", U32, U32, U32, shr(a, mod32(b)), nonzero(d))
SIMPLE_SCC(sar32, "ashr_i32", U32, U32, U32, sar(a, mod32(b)), nonzero(d))
SIMPLE_SCC(shl64, "lshl_b64", PAIR, PAIR, U32, pair_shl(a, b), nonzero(or(d.low, d.high)))
SIMPLE_SCC(shr64, "lshr_b64", PAIR, PAIR, U32, pair_shr(a, b), nonzero(or(d.low, d.high)))
SIMPLE_SCC(sar64, "ashr_i64", PAIR, SIGNED_PAIR, U32, pair_sar(a, b), nonzero(or(d.low, d.high)))

COMPARISON(eq, equal(a, b), equal(a, b))
COMPARISON(lg, not(equal(a, b)), not(equal(a, b)))
COMPARISON(lt, greater(b, a), below(a, b))
COMPARISON(le, not(greater(a, b)), not(below(b, a)))
COMPARISON(gt, greater(a, b), below(b, a))
COMPARISON(ge, not(greater(b, a)), not(below(a, b)))
SIMPLE_SCC(eq_u64, "cmp_eq_u64", NONE, PAIR, PAIR, a.low, pair_equal(a, b))
SIMPLE_SCC(lg_u64, "cmp_lg_u64", NONE, PAIR, PAIR, a.low, not(pair_equal(a, b)))

#undef LOGIC
#undef NAND
#undef NOR
#undef XNOR
#undef OR_NOT
#undef NOT
#undef COMPARISON
