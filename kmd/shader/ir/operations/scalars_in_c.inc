/* The rarer scalar operations, in plain C. The new SCC is the low bit of its expression. */
SCALAR(wqm32, "wqm_b32", WRITES_SCC, U32, U32, NONE, any_in_quad(a) * 15, d != 0)
SCALAR(wqm64, "wqm_b64", WRITES_SCC, U64, U64, NONE, any_in_quad(a) * 15, d != 0)
SCALAR(quadmask32, "quadmask_b32", WRITES_SCC, U32, U32, NONE, quad_mask(a), d != 0)
SCALAR(quadmask64, "quadmask_b64", WRITES_SCC, U64, U64, NONE, quad_mask(a), d != 0)

SCALAR(bfm64, "bfm_b64", IGNORES_SCC, U64, U32, U32, ~(UINT64_MAX << a % 64) << b % 64, scc)
SCALAR(bfe_u64, "bfe_u64", WRITES_SCC, U64, U64, U32, field_of(a, b), d != 0)

SCALAR(replicate, "bitreplicate_b64_b32", IGNORES_SCC, U64, U32, NONE, doubled_bits(a), scc)
SCALAR(zeros32, "bcnt0_i32_b32", WRITES_SCC, U32, U32, NONE, __builtin_popcount(~a), d != 0)
SCALAR(zeros64, "bcnt0_i32_b64", WRITES_SCC, U32, U64, NONE, __builtin_popcountll(~a), d != 0)
SCALAR(first_zero32, "ff0_i32_b32", IGNORES_SCC, U32, U32, NONE, first_one(~a), scc)
SCALAR(first_zero64, "ff0_i32_b64", IGNORES_SCC, U32, U64, NONE, first_one(~a), scc)
SCALAR(cls32, "flbit_i32 cls_i32", IGNORES_SCC, U32, I32, NONE, zeros_above((uint32_t)(a ^ a >> 31), 32), scc)
SCALAR(cls64, "flbit_i32_i64 cls_i32_i64", IGNORES_SCC, U32, I64, NONE, zeros_above((uint64_t)(a ^ a >> 63), 64), scc)
SCALAR(clear_bit64, "bitset0_b64", IGNORES_SCC, U64, U32, U64, b & ~((uint64_t)1 << a % 64), scc)
SCALAR(set_bit64, "bitset1_b64", IGNORES_SCC, U64, U32, U64, b | (uint64_t)1 << a % 64, scc)

SCALAR(bit_clear64, "bitcmp0_b64", WRITES_SCC, NONE, U64, U32, 0, ~a >> b % 64 & 1)
SCALAR(bit_set64, "bitcmp1_b64", WRITES_SCC, NONE, U64, U32, 0, a >> b % 64 & 1)
