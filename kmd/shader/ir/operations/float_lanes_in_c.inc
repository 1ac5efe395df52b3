/* The longer floating-point lane operations, in plain C. Operations on f16 use those for f32, which is wide enough to round twice. */

/* For min and max, c is an enum nan_rule. */
#define REAL_OPERATIONS(T, t)                                                                      \
    TERNARY(fma_##t, T, fused_##t(a, b, c))                                                        \
    OPERATION(min_##t, T, T, T, U32, least_##t(a, b, c))                                           \
    OPERATION(max_##t, T, T, T, U32, greatest_##t(a, b, c))                                        \
    BINARY(minimum_##t, T, first_nan_or_##t(least_##t(a, b, NAN_LOSES), a, b))                     \
    BINARY(maximum_##t, T, first_nan_or_##t(greatest_##t(a, b, NAN_LOSES), a, b))                  \
    BINARY(restore_nan_##t, T, restored_nan_##t(a, b))                                             \
    BINARY(omod_##t, T, scaled_output_##t(a, b))                                                   \
    UNARY(fract_##t, T, fraction_##t(a, below_one_##t()))                                          \
    UNARY(frexp_mant_##t, T, significand_##t(a))                                                   \
    CONVERT(frexp_exp_##t, I32, T, binary_exponent_##t(a))                                         \
    FLAGGED(div_scale_##t, T, T, T, T, division_operand_##t(a, b, c), division_is_scaled_##t(b, c)) \
    TERNARY(div_fmas_##t, T, last_division_step_##t(a, b, c, flag, true))                          \
    TERNARY(div_fmas_directed_##t, T, last_division_step_##t(a, b, c, flag, false))                \
    TERNARY(div_fixup_##t, T, fix_quotient_##t(a, b, c, 2, two_to_##t(-100)))                      \
    TERNARY(div_fixup_flushing_##t, T, fix_quotient_##t(a, b, c, 2, 0))                            \
    /* c is the smallest normal number. */                                                         \
    FLAGGED(class_##t, NONE, T, U32, T, 0, (class_bit_##t(a, c) & b) != 0)

REAL_OPERATIONS(F32, f32)
REAL_OPERATIONS(F64, f64)
#undef REAL_OPERATIONS

BINARY(mul_legacy, F32, legacy_product(a, b))
TERNARY(mad_legacy, F32, as_f32(f_add(f_flush(bits_f32(legacy_product(a, b))), bits_f32(c))))
TERNARY(fma_legacy, F32, a == 0 || b == 0 ? fused_f32(0, 0, c) : fused_f32(a, b, c))
TERNARY(mullit, F32, !(b > -FLT_MAX) || !(c > 0) ? -FLT_MAX : legacy_product(a, b))
TERNARY(med3_f32, F32, median_f32(a, b, c, NAN_LOSES))
TERNARY(med3_num, F32, median_f32(a, b, c, NAN_LOSES_QUIETLY))
TERNARY(med3_ieee, F32, median_f32(a, b, c, NAN_WINS_IF_SIGNALLING))
/* An overflow is left finite, for the narrowing to round. */
TERNARY(div_fixup_f16, F32, fix_quotient_f32(a, b, c, 1, 0))
/* An infinite a becomes the greatest number, unless b is infinite too. */
BINARY(finite_unless, F32, fabs(a) == INFINITY && fabs(b) < INFINITY ? copysign(FLT_MAX, a) : a)
/* As flush_tiny_f32. */
BINARY(flush_tiny_f64, F64, GREATER(fabs(b), fabs(a)) < 0x1p-1021 ? copysign(0, a) : a)
UNARY(fract_f16, F32, fraction_f32(a, 1 - 0x1p-11F))
TERNARY(cube_id, F32, cube_face(a, b, c).id)
TERNARY(cube_s, F32, quieted_f32(cube_face(a, b, c).s))
TERNARY(cube_t, F32, quieted_f32(cube_face(a, b, c).t))
TERNARY(cube_major, F32, twice_major_axis(cube_face(a, b, c).major))

UNARY(sin_f32, F32, a == 0 ? a : sine_of_turns(a, 0))
UNARY(cos_f32, F32, sine_of_turns(a, 0.25))
/* b says whether NaN becomes zero. */
OPERATION(clamp_f64, F64, F64, U32, NONE, a > 1 ? 1 : a > 0 || (a != a && !b) ? a : 0)
OPERATION(ldexp_f64, F64, F64, I32, NONE, scale_f64(a, b))
UNARY(floor_f64, F64, quieted_f64(floor(a)))
UNARY(ceil_f64, F64, quieted_f64(ceil(a)))
UNARY(trunc_f64, F64, quieted_f64(trunc(a)))
UNARY(rndne_f64, F64, quieted_f64(rint(a)))
OPERATION(trig_preop, F64, F64, U32, NONE, segment_of_two_over_pi(a, b))

CONVERT(f64_to_i32, I32, F64, a >= 0x1p31 ? INT32_MAX : a > -0x1p31 ? (int32_t)a : a == a ? INT32_MIN : 0)
CONVERT(f64_to_u32, U32, F64, a >= 0x1p32 ? UINT32_MAX : a > 0 ? (uint32_t)a : 0)
CONVERT(i32_to_f64, F64, I32, a)
CONVERT(u32_to_f64, F64, U32, a)
CONVERT(f64_to_f32, F32, F64, a)
CONVERT(f32_to_f64, F64, F32, a)
CONVERT(f32_to_f64_exactly, F64, F32, widen_exactly(a))
/* b is the shift to the half. A signalling NaN stays one. */
OPERATION(f16_to_f32_exactly, F32, U32, U32, NONE, f16_to_f32(a >> b))
CONVERT(f32_to_f16_exactly, U32, F32, f32_to_f16_as(a, F16_KEEPS_SIGNALLING))
OPERATION(f32_to_f16_as, U32, F32, U32, NONE, f32_to_f16_as(a, b))
OPERATION(fp8_to_f32, F32, U32, U32, NONE, fp8_to_f32(a, b))
OPERATION(f32_to_fp8, U32, F32, U32, NONE, f32_to_fp8(a, b, false, 0))
OPERATION(f32_to_fp8_at_random, U32, F32, U32, U32, f32_to_fp8(a, c, true, b))
CONVERT(f32_to_u16, U32, F32, (int32_t)within(a, 0, UINT16_MAX))
CONVERT(f32_to_i16, I32, F32, (int32_t)within(a, INT16_MIN, INT16_MAX))
CONVERT(f32_to_unorm16, U32, F32, (int32_t)rint(within(a, 0, 1) * (double)UINT16_MAX))
CONVERT(f32_to_snorm16, I32, F32, (int32_t)rint(within(a, -1, 1) * (double)INT16_MAX))
CONVERT(round_half_up, F32, F32, floor(a) + (float)(a - floor(a) >= 0.5F))
CONVERT(i4_to_f32, F32, U32, (float)(int32_t)sign_extend(a, 4) / 16)
OPERATION(f32_into_byte, U32, F32, U32, U32, (c & ~(0xffU << b % 4 * 8)) | (uint32_t)(int32_t)rint(within(a, 0, 255)) << b % 4 * 8)
