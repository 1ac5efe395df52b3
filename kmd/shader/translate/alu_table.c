#include "kmd/shader/translate/alu_table.h"

#define K(name) LANE_##name
#define TYPES(To, ...) (To, {__VA_ARGS__})
#define FROM(To, From) TYPES(To, From)
#define UNARY(T) FROM(T, T)
#define BINARY(T) TYPES(T, T, T)
#define TERNARY(T) TYPES(T, T, T, T)
#define SCALED(T) TYPES(T, T, B32)
#define UNWRAP(...) __VA_ARGS__
#define ROW(text, shape, name, ...)                                                                \
    {                                                                                              \
        text, UNWRAP shape, .operation = K(name), __VA_ARGS__                                      \
    }

/* A row for each size of float. */
#define SMALL_REALS(stem, shape, name, ...)                                                        \
    ROW(stem "_f16", shape(F16), name##_f32, __VA_ARGS__),                                         \
        ROW(stem "_f32", shape(F32), name##_f32, __VA_ARGS__)
#define REALS(stem, shape, name, ...)                                                              \
    SMALL_REALS(stem, shape, name, __VA_ARGS__),                                                   \
        ROW(stem "_f64", shape(F64), name##_f64, __VA_ARGS__)

/* A row for each size and sign of integer. */
#define INTEGERS(stem, shape, name, second)                                                        \
    ROW(stem "_u16", shape(U16), name##_u32, .then = second(u32)),                                 \
        ROW(stem "_i16", shape(I16), name##_i32, .then = second(i32)),                             \
        ROW(stem "_u32", shape(B32), name##_u32, .then = second(u32)),                             \
        ROW(stem "_i32", shape(B32), name##_i32, .then = second(i32))
#define ALONE(type) 0
#define THEN_MIN(type) K(min_##type)
#define THEN_MAX(type) K(max_##type)

/* clang-format off */
static const struct alu_row rows[] = {
    ROW("mov_b32",                          UNARY(B32),   mov),
    ROW("mov_b16",                          UNARY(H16),   mov),
    ROW("mov_b64",                          UNARY(U64),   mov64),
    ROW("cndmask_b32",                      BINARY(B32),  select, .flags = FLAG_IN),
    ROW("cndmask_b16",                      BINARY(H16),  select, .flags = FLAG_IN),

    ROW("and_b32",                          BINARY(B32),  and),
    ROW("or_b32",                           BINARY(B32),  or),
    ROW("xor_b32",                          BINARY(B32),  xor),
    ROW("xnor_b32",                         BINARY(B32),  xnor),
    ROW("not_b32",                          UNARY(B32),   not),
    ROW("and_b16",                          BINARY(U16),  and),
    ROW("or_b16",                           BINARY(U16),  or),
    ROW("xor_b16",                          BINARY(U16),  xor),
    ROW("not_b16",                          UNARY(U16),   not),
    ROW("and_or_b32",                       TERNARY(B32), and_or),
    ROW("or3_b32",                          TERNARY(B32), or3),
    ROW("xor3_b32",                         TERNARY(B32), xor3),
    ROW("bfi_b32",                          TERNARY(B32), bfi),

    ROW("lshlrev_b32",                      BINARY(B32),  shl, .flags = REVERSED),
    ROW("lshrrev_b32",                      BINARY(B32),  shr, .flags = REVERSED),
    ROW("ashrrev_i32",                      BINARY(B32),  sar, .flags = REVERSED),
    ROW("lshlrev_b16",                      BINARY(U16),  shl16, .flags = REVERSED),
    ROW("lshrrev_b16",                      BINARY(U16),  sar16, .flags = REVERSED),
    ROW("ashrrev_i16",                      BINARY(I16),  sar16, .flags = REVERSED),
    ROW("lshlrev_b64",                      TYPES(U64, B32, U64), shl64, .flags = REVERSED),
    ROW("lshrrev_b64",                      TYPES(U64, B32, U64), shr64, .flags = REVERSED),
    ROW("ashrrev_i64",                      TYPES(I64, B32, I64), sar64, .flags = REVERSED),
    ROW("lshl_or_b32",                      TERNARY(B32), shl_or),
    ROW("alignbit_b32",                     TERNARY(B32), alignbit),
    ROW("alignbyte_b32",                    TERNARY(B32), alignbyte),
    ROW("bfe_u32",                          TERNARY(B32), bfe_u32),
    ROW("bfe_i32",                          TERNARY(B32), bfe_i32),
    ROW("bfm_b32",                          BINARY(B32),  bfm),
    ROW("perm_b32",                         TERNARY(B32), permute_bytes),
    ROW("bfrev_b32",                        UNARY(B32),   reverse),
    ROW("ffbh_u32 clz_i32_u32",             UNARY(B32),   leading_zeros),
    ROW("ffbh_i32 cls_i32",                 UNARY(B32),   leading_signs),
    ROW("ffbl_b32 ctz_i32_b32",             UNARY(B32),   trailing_zeros),
    ROW("bcnt_u32_b32",                     BINARY(B32),  count_bits),
    ROW("mbcnt_lo_u32_b32",                 BINARY(B32),  mbcnt_lo),
    ROW("mbcnt_hi_u32_b32",                 BINARY(B32),  mbcnt_hi),
    ROW("prng_b32",                         UNARY(B32),   lfsr),

    ROW("add_u32",                          BINARY(B32),  add, .saturating = K(add_sat_u32)),
    ROW("sub_u32",                          BINARY(B32),  sub, .saturating = K(sub_sat_u32)),
    ROW("subrev_u32",                       BINARY(B32),  sub, .saturating = K(sub_sat_u32), .flags = REVERSED),
    ROW("add_i32",                          BINARY(B32),  add, .saturating = K(add_sat_i32)),
    ROW("sub_i32",                          BINARY(B32),  sub, .saturating = K(sub_sat_i32)),
    ROW("add_u16",                          BINARY(U16),  add),
    ROW("sub_u16",                          BINARY(U16),  sub, .saturating = K(sub_sat_u32)),
    ROW("subrev_u16",                       BINARY(U16),  sub, .saturating = K(sub_sat_u32), .flags = REVERSED),
    ROW("add_i16",                          BINARY(I16),  add),
    ROW("sub_i16",                          BINARY(I16),  sub),
    ROW("add_co_u32",                       BINARY(B32),  add_co, .flags = FLAG_OUT, .saturating = K(add_co_sat)),
    ROW("sub_co_u32",                       BINARY(B32),  sub_co, .flags = FLAG_OUT, .saturating = K(sub_co_sat)),
    ROW("subrev_co_u32",                    BINARY(B32),  sub_co, .flags = FLAG_OUT | REVERSED, .saturating = K(sub_co_sat)),
    ROW("addc_co_u32 add_co_ci_u32",        BINARY(B32),  add_ci, .flags = FLAG_IN | FLAG_OUT, .saturating = K(add_ci_sat)),
    ROW("subb_co_u32 sub_co_ci_u32",        BINARY(B32),  sub_ci, .flags = FLAG_IN | FLAG_OUT, .saturating = K(sub_ci_sat)),
    ROW("subbrev_co_u32 subrev_co_ci_u32",  BINARY(B32),  sub_ci, .flags = FLAG_IN | FLAG_OUT | REVERSED, .saturating = K(sub_ci_sat)),
    ROW("add3_u32",                         TERNARY(B32), add3),
    ROW("lshl_add_u32",                     TERNARY(B32), shl_add),
    ROW("add_lshl_u32",                     TERNARY(B32), add_shl),
    ROW("xad_u32",                          TERNARY(B32), xor_add),
    ROW("lshl_add_u64",                     TYPES(U64, U64, B32, U64), shl_add64),

    ROW("mul_lo_u32 mul_lo_i32",            BINARY(B32),  mul),
    ROW("mul_lo_u16",                       BINARY(U16),  mul),
    ROW("mul_hi_u32",                       BINARY(B32),  mul_hi_u32),
    ROW("mul_hi_i32",                       BINARY(B32),  mul_hi_i32),
    ROW("mul_u32_u24",                      BINARY(B32),  mul_u24, .saturating = K(mad_sat_u24)),
    ROW("mul_i32_i24",                      BINARY(B32),  mul_i24, .saturating = K(mad_sat_i24)),
    ROW("mul_hi_u32_u24",                   BINARY(B32),  mul_hi_u24),
    ROW("mul_hi_i32_i24",                   BINARY(B32),  mul_hi_i24),
    ROW("mad_u32_u24",                      TERNARY(B32), mad_u24, .saturating = K(mad_sat_u24)),
    ROW("mad_i32_i24",                      TERNARY(B32), mad_i24, .saturating = K(mad_sat_i24)),
    ROW("mad_u16 mad_legacy_u16",           TERNARY(U16), mad),
    ROW("mad_i16 mad_legacy_i16",           TERNARY(I16), mad),
    ROW("mad_u32_u16",                      TYPES(B32, U16, U16, B32), mad, .saturating = K(mad_sat_u24)),
    ROW("mad_i32_i16",                      TYPES(B32, I16, I16, B32), mad, .saturating = K(mad_sat_i24)),
    ROW("mad_u64_u32 mad_co_u64_u32",       TYPES(U64, B32, B32, U64), mad_u64, .flags = FLAG_OUT, .saturating = K(mad_sat_u64)),
    ROW("mad_i64_i32 mad_co_i64_i32",       TYPES(I64, B32, B32, I64), mad_i64, .flags = FLAG_OUT, .saturating = K(mad_sat_i64)),

    INTEGERS("min",    BINARY,  min,  ALONE),
    INTEGERS("max",    BINARY,  max,  ALONE),
    INTEGERS("min3",   TERNARY, min,  THEN_MIN),
    INTEGERS("max3",   TERNARY, max,  THEN_MAX),
    INTEGERS("minmax", TERNARY, min,  THEN_MAX),
    INTEGERS("maxmin", TERNARY, max,  THEN_MIN),
    INTEGERS("med3",   TERNARY, med3, ALONE),

    ROW("sad_u8",                           TERNARY(B32), sad_u8,    .then = K(add), .saturating = K(add_sat_u32)),
    ROW("sad_hi_u8",                        TERNARY(B32), sad_hi_u8, .then = K(add), .saturating = K(add_sat_u32)),
    ROW("msad_u8",                          TERNARY(B32), msad_u8,   .then = K(add), .saturating = K(add_sat_u32)),
    ROW("sad_u16",                          TERNARY(B32), sad_u16,   .then = K(add), .saturating = K(add_sat_u32)),
    ROW("sad_u32",                          TERNARY(B32), sad_u32,   .then = K(add), .saturating = K(add_sat_u32)),
    ROW("lerp_u8",                          TERNARY(B32), lerp_u8),
    ROW("cvt_i32_i16",                      FROM(B32, I16), mov),
    ROW("cvt_u32_u16",                      FROM(B32, U16), mov),
    ROW("cvt_pk_u16_u32",                   BINARY(B32),  pack_sat_u16),
    ROW("cvt_pk_i16_i32",                   BINARY(B32),  pack_sat_i16),
    ROW("sat_pk_u8_i16",                    FROM(U16, B32), pack_sat_u8),
    ROW("ashr_pk_u8_i32",                   TYPES(U16, B32, B32, B32), sar_pack_u8),
    ROW("ashr_pk_i8_i32",                   TYPES(U16, B32, B32, B32), sar_pack_i8),

    REALS("add",             BINARY,  add, .flags = ROUNDS),
    REALS("mul",             BINARY,  mul, .flags = ROUNDS),
    SMALL_REALS("sub",       BINARY,  add, .flags = ROUNDS | SUBTRACTS),
    SMALL_REALS("subrev",    BINARY,  add, .flags = ROUNDS | SUBTRACTS | REVERSED),
    REALS("fma",             TERNARY, fma, .flags = ROUNDS),
    REALS("fmac",            TERNARY, fma, .flags = ROUNDS | ACCUMULATES),
    SMALL_REALS("fmamk",     TERNARY, fma, .flags = ROUNDS | LITERAL_B),
    SMALL_REALS("fmaak",     TERNARY, fma, .flags = ROUNDS | LITERAL_C),
    ROW("fma_legacy_f16",                   TERNARY(F16), fma_f32, .flags = ROUNDS),
    ROW("mad_f32",                          TERNARY(F32), mad_f32, .flags = ROUNDS | FLUSHES),
    ROW("mac_f32",                          TERNARY(F32), mad_f32, .flags = ROUNDS | FLUSHES | ACCUMULATES),
    ROW("madmk_f32",                        TERNARY(F32), mad_f32, .flags = ROUNDS | FLUSHES | LITERAL_B),
    ROW("madak_f32",                        TERNARY(F32), mad_f32, .flags = ROUNDS | FLUSHES | LITERAL_C),
    ROW("mad_f16 mad_legacy_f16",           TERNARY(F16), add_f32, .flags = ROUNDS | UNFUSED | FLUSHES),
    ROW("mac_f16",                          TERNARY(F16), add_f32, .flags = ROUNDS | UNFUSED | FLUSHES | ACCUMULATES),
    ROW("madmk_f16",                        TERNARY(F16), add_f32, .flags = ROUNDS | UNFUSED | FLUSHES | LITERAL_B),
    ROW("madak_f16",                        TERNARY(F16), add_f32, .flags = ROUNDS | UNFUSED | FLUSHES | LITERAL_C),
    ROW("mul_legacy_f32 mul_dx9_zero_f32",  BINARY(F32),  mul_legacy, .flags = ROUNDS),
    ROW("mad_legacy_f32",                   TERNARY(F32), mad_legacy, .flags = ROUNDS | FLUSHES),
    ROW("mac_legacy_f32",                   TERNARY(F32), mad_legacy, .flags = ROUNDS | FLUSHES | ACCUMULATES),
    ROW("fma_legacy_f32 fma_dx9_zero_f32",  TERNARY(F32), fma_legacy, .flags = ROUNDS | FLUSHES),
    ROW("fmac_legacy_f32 fmac_dx9_zero_f32", TERNARY(F32), fma_legacy, .flags = ROUNDS | FLUSHES | ACCUMULATES),
    ROW("mullit_f32",                       TERNARY(F32), mullit, .flags = ROUNDS),

    REALS("min",                   BINARY,  min, .flags = SELECTS),
    REALS("max",                   BINARY,  max, .flags = SELECTS),
    REALS("minimum",               BINARY,  minimum, .flags = SELECTS),
    REALS("maximum",               BINARY,  maximum, .flags = SELECTS),
    SMALL_REALS("min3",            TERNARY, min,     .then = K(min_f32), .flags = SELECTS),
    SMALL_REALS("max3",            TERNARY, max,     .then = K(max_f32), .flags = SELECTS),
    SMALL_REALS("minmax",          TERNARY, min,     .then = K(max_f32), .flags = SELECTS),
    SMALL_REALS("maxmin",          TERNARY, max,     .then = K(min_f32), .flags = SELECTS),
    SMALL_REALS("minimum3",        TERNARY, minimum, .then = K(minimum_f32), .flags = SELECTS),
    SMALL_REALS("maximum3",        TERNARY, maximum, .then = K(maximum_f32), .flags = SELECTS),
    SMALL_REALS("minimummaximum",  TERNARY, minimum, .then = K(maximum_f32), .flags = SELECTS),
    SMALL_REALS("maximumminimum",  TERNARY, maximum, .then = K(minimum_f32), .flags = SELECTS),
    SMALL_REALS("med3",            TERNARY, med3, .flags = SELECTS),

    REALS("floor",      UNARY, floor),
    REALS("ceil",       UNARY, ceil),
    REALS("trunc",      UNARY, trunc),
    REALS("rndne",      UNARY, rndne),
    REALS("frexp_mant", UNARY, frexp_mant),
    REALS("rcp",        UNARY, rcp, .flags = TRANSCENDENTAL),
    REALS("rsq",        UNARY, rsq, .flags = TRANSCENDENTAL),
    REALS("sqrt",       UNARY, sqrt, .flags = TRANSCENDENTAL),
    SMALL_REALS("exp",  UNARY, exp, .flags = TRANSCENDENTAL),
    SMALL_REALS("log",  UNARY, log, .flags = TRANSCENDENTAL),
    SMALL_REALS("sin",  UNARY, sin, .flags = TRANSCENDENTAL),
    SMALL_REALS("cos",  UNARY, cos, .flags = TRANSCENDENTAL),
    ROW("div_fixup_f16 div_fixup_legacy_f16", TERNARY(F16), div_fixup_f16, .flags = KEEPS_DENORMALS | QUIETS),
    ROW("div_fixup_f32",                    TERNARY(F32), div_fixup_f32, .flags = ROUNDS | KEEPS_DENORMALS | QUIETS),
    ROW("div_fixup_f64",                    TERNARY(F64), div_fixup_f64, .flags = ROUNDS | KEEPS_DENORMALS | QUIETS),
    ROW("div_scale_f32",                    TERNARY(F32), div_scale_f32, .flags = FLAG_OUT),
    ROW("div_scale_f64",                    TERNARY(F64), div_scale_f64, .flags = FLAG_OUT),
    ROW("div_fmas_f32",                     TERNARY(F32), div_fmas_f32, .flags = ROUNDS | READS_VCC | KEEPS_SOURCES | QUIETS),
    ROW("div_fmas_f64",                     TERNARY(F64), div_fmas_f64, .flags = ROUNDS | READS_VCC | KEEPS_SOURCES | QUIETS),
    ROW("rcp_iflag_f32",                    UNARY(F32),   rcp_f32, .flags = TRANSCENDENTAL),
    ROW("exp_legacy_f32",                   UNARY(F32),   exp_f32, .flags = TRANSCENDENTAL),
    ROW("log_legacy_f32",                   UNARY(F32),   log_f32, .flags = TRANSCENDENTAL),
    ROW("fract_f16",                        UNARY(F16),   fract_f16, .flags = ROUNDS),
    ROW("fract_f32",                        UNARY(F32),   fract_f32, .flags = ROUNDS),
    ROW("fract_f64",                        UNARY(F64),   fract_f64, .flags = ROUNDS),
    ROW("ldexp_f16",                        TYPES(F16, F16, I16), ldexp_f16),
    ROW("ldexp_f32",                        SCALED(F32),  ldexp_f32, .flags = ROUNDS),
    ROW("ldexp_f64",                        SCALED(F64),  ldexp_f64, .flags = ROUNDS),
    ROW("trig_preop_f64",                   SCALED(F64),  trig_preop),
    ROW("frexp_exp_i16_f16",                FROM(I16, F16), frexp_exp_f32),
    ROW("frexp_exp_i32_f32",                FROM(B32, F32), frexp_exp_f32),
    ROW("frexp_exp_i32_f64",                FROM(B32, F64), frexp_exp_f64),
    ROW("cubeid_f32",                       TERNARY(F32), cube_id, .flags = KEEPS_DENORMALS | ALWAYS_SCALES),
    ROW("cubesc_f32",                       TERNARY(F32), cube_s, .flags = KEEPS_DENORMALS | ALWAYS_SCALES),
    ROW("cubetc_f32",                       TERNARY(F32), cube_t, .flags = KEEPS_DENORMALS | ALWAYS_SCALES),
    ROW("cubema_f32",                       TERNARY(F32), cube_major, .flags = ROUNDS | KEEPS_DENORMALS | ALWAYS_SCALES),

    ROW("cvt_f32_f16",                      FROM(F32, F16), quiet),
    ROW("cvt_f16_f32",                      FROM(F16, F32), mov, .flags = QUIETS),
    ROW("cvt_f32_bf16",                     FROM(F32, H16), shl, .flags = WITH_CONSTANT | KEEPS_DENORMALS, .constant = 16),
    ROW("cvt_f32_f64",                      FROM(F32, F64), f64_to_f32, .flags = ROUNDS | QUIETS),
    ROW("cvt_f64_f32",                      FROM(F64, F32), f32_to_f64),
    ROW("cvt_f32_i32",                      FROM(F32, B32), i32_to_f32, .flags = ROUNDS),
    ROW("cvt_f32_u32",                      FROM(F32, B32), u32_to_f32, .flags = ROUNDS),
    ROW("cvt_f64_i32",                      FROM(F64, B32), i32_to_f64),
    ROW("cvt_f64_u32",                      FROM(F64, B32), u32_to_f64),
    ROW("cvt_f16_i16",                      FROM(F16, I16), i32_to_f32),
    ROW("cvt_f16_u16",                      FROM(F16, U16), i32_to_f32),
    ROW("cvt_i32_f32",                      FROM(B32, F32), f32_to_i32),
    ROW("cvt_u32_f32",                      FROM(B32, F32), f32_to_u32),
    ROW("cvt_i32_f64",                      FROM(B32, F64), f64_to_i32),
    ROW("cvt_u32_f64",                      FROM(B32, F64), f64_to_u32),
    ROW("cvt_i16_f16",                      FROM(I16, F16), f32_to_i16),
    ROW("cvt_u16_f16",                      FROM(U16, F16), f32_to_u16),
    ROW("cvt_norm_i16_f16",                 FROM(I16, F16), f32_to_snorm16),
    ROW("cvt_norm_u16_f16",                 FROM(U16, F16), f32_to_unorm16),
    ROW("cvt_flr_i32_f32 cvt_floor_i32_f32", FROM(B32, F32), floor_f32, .then = K(f32_to_i32_or_bound)),
    ROW("cvt_rpi_i32_f32 cvt_nearest_i32_f32", FROM(B32, F32), round_half_up, .then = K(f32_to_i32_or_bound)),
    ROW("cvt_off_f32_i4",                   FROM(F32, B32), i4_to_f32),
    ROW("cvt_f32_ubyte0",                   FROM(F32, B32), byte_to_f32, .flags = WITH_CONSTANT, .constant = 0),
    ROW("cvt_f32_ubyte1",                   FROM(F32, B32), byte_to_f32, .flags = WITH_CONSTANT, .constant = 8),
    ROW("cvt_f32_ubyte2",                   FROM(F32, B32), byte_to_f32, .flags = WITH_CONSTANT, .constant = 16),
    ROW("cvt_f32_ubyte3",                   FROM(F32, B32), byte_to_f32, .flags = WITH_CONSTANT, .constant = 24),
    ROW("cvt_pk_u8_f32",                    TYPES(B32, F32, B32, B32), f32_into_byte, .flags = ROUNDS),
    ROW("cvt_pkaccum_u8_f32",               TYPES(B32, F32, B32, B32), f32_into_byte, .flags = ROUNDS | ACCUMULATES),
    ROW("cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", TYPES(B32, F32, F32), f32_to_f16_as, .flags = PACKS, .constant = ROUND_TOWARD_ZERO),
    ROW("cvt_pk_f16_f32",                   TYPES(B32, F32, F32), f32_to_f16_as, .flags = PACKS, .constant = ROUND_NEAREST),
    ROW("cvt_pk_bf16_f32",                  TYPES(B32, F32, F32), f32_to_bf16, .flags = PACKS),
    ROW("cvt_pk_i16_f32",                   TYPES(B32, F32, F32), f32_to_i16, .flags = PACKS),
    ROW("cvt_pk_u16_f32",                   TYPES(B32, F32, F32), f32_to_u16, .flags = PACKS),
    ROW("cvt_pknorm_i16_f32 cvt_pk_norm_i16_f32", TYPES(B32, F32, F32), f32_to_snorm16, .flags = PACKS),
    ROW("cvt_pknorm_u16_f32 cvt_pk_norm_u16_f32", TYPES(B32, F32, F32), f32_to_unorm16, .flags = PACKS),
    ROW("cvt_pknorm_i16_f16 cvt_pk_norm_i16_f16", TYPES(B32, F16, F16), f32_to_snorm16, .flags = PACKS),
    ROW("cvt_pknorm_u16_f16 cvt_pk_norm_u16_f16", TYPES(B32, F16, F16), f32_to_unorm16, .flags = PACKS),
};
/* clang-format on */

const struct alu_row *find_alu_row(struct translator *t, struct name name)
{
    /* These mark what other generations leave unsaid: no carry, and that a number beats NaN. */
    take_word(&name, "nc");
    take_word(&name, "num");
    return FIND_ROW(t, rows, name.text);
}

const struct alu_row *mixed_fma_row(struct translator *t, enum type result)
{
    static const struct alu_row to_half =
        ROW("", TYPES(F16, F32, F32, F32), fma_mix, .flags = ROUNDS | QUIETS);
    return result == F16 ? &to_half : find_alu_row(t, (struct name){"fma_f32"});
}
