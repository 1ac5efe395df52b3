/* The longer floating-point kernels, in plain C. Operations on f16 use those for f32, which is wide enough to round twice. */

/* For minimum and maximum, c says whether a signalling NaN wins over a number. */
#define REAL_KERNELS(T, t, COMMON2, WITH_MODE)                                            \
    KERNEL(min_##t, WITH_MODE, T, T, T, U32, least_##t(a, b, c))                                   \
    KERNEL(max_##t, WITH_MODE, T, T, T, U32, greatest_##t(a, b, c))                                \
    BINARY(minimum_##t, ROWS, T, a != a || b != b ? a + b : least_##t(a, b, false))                \
    BINARY(maximum_##t, ROWS, T, a != a || b != b ? a + b : greatest_##t(a, b, false))             \
    UNARY(fract_##t, ROWS, T, fraction_##t(a, below_one_##t()))                                    \
    KERNEL(ldexp_##t, COMMON2, T, T, I32, NONE, scale_##t(a, b))                                   \
    UNARY(frexp_mant_##t, ROWS, T, significand_##t(a))                                             \
    CONVERT(frexp_exp_##t, I32, T, binary_exponent_##t(a))                                         \
    FLAGGED(div_scale_##t, ROWS, T, T, T, T, division_operand_##t(a, b, c), division_is_scaled_##t(b, c)) \
    TERNARY(div_fmas_##t, ROWS, T, last_division_step_##t(a, b, c, flag))                          \
    TERNARY(div_fixup_##t, ROWS, T, fix_quotient_##t(a, b, c))                                     \
    /* b says whether NaN becomes zero. */                                                         \
    KERNEL(clamp_##t, FIXED_B, T, T, U32, NONE, a > 1 ? 1 : a > 0 || (a != a && !b) ? a : 0)       \
    /* c is the smallest normal number. */                                                         \
    FLAGGED(class_##t, WITH_MODE, NONE, T, U32, T, 0, (class_bit_##t(a, c) & b) != 0)

REAL_KERNELS(F32, f32, ANY2, ANY2_FIXED_C)
REAL_KERNELS(F64, f64, ROWS, FIXED_C)
#undef REAL_KERNELS

TERNARY(mad_f32, ROWS, F32, flush_f32(a * b) + c)
TERNARY(fma_f16, ANY3, F32, fused_to_odd(a, b, c))
BINARY(mul_legacy, ROWS, F32, a == 0 || b == 0 ? 0 : a * b)
TERNARY(mad_legacy, ROWS, F32, (a == 0 || b == 0 ? 0 : flush_f32(a * b)) + c)
TERNARY(fma_legacy, ROWS, F32, a == 0 || b == 0 ? quieted_f32(c) : fused_f32(a, b, c))
TERNARY(mullit, ROWS, F32, !(b > -FLT_MAX) || !(c > 0) ? -FLT_MAX : a == 0 || b == 0 ? 0 : a * b)
TERNARY(med3_f32, ROWS, F32, median_f32(a, b, c, false))
TERNARY(med3_ieee, ROWS, F32, median_f32(a, b, c, true))
UNARY(quiet, ROWS, F32, quieted_f32(a))
UNARY(fract_f16, ROWS, F32, fraction_f32(a, 1 - 0x1p-11F))
UNARY(flush_f16, ROWS, F32, flush_f16(a))
BINARY(ldexp_f16, ROWS, U32, bits_f32(scale_f32(as_f32(a), MEDIAN((int32_t)b, -64, 64))))
TERNARY(cube_id, ROWS, F32, cube_face(a, b, c).id)
TERNARY(cube_s, ROWS, F32, cube_face(a, b, c).s)
TERNARY(cube_t, ROWS, F32, cube_face(a, b, c).t)
TERNARY(cube_major, ROWS, F32, 2 * cube_face(a, b, c).major)

/* These take and give no denormals, whatever the mode. */
UNARY(rcp_f32, ROWS, F32, flush_f32(1 / flush_f32(a)))
UNARY(sqrt_f32, ROWS, F32, sqrt(flush_f32(a)))
UNARY(rsq_f32, ROWS, F32, reciprocal_root(flush_f32(a)))
UNARY(exp_f32, ROWS, F32, power_of_two(a))
UNARY(log_f32, ROWS, F32, binary_logarithm(flush_f32(a)))

UNARY(sin_f32, ROWS, F32, a == 0 ? a : sine_of_turns(a, 0))
UNARY(cos_f32, ROWS, F32, sine_of_turns(a, 0.25))
UNARY(floor_f64, ROWS, F64, quieted_f64(floor(a)))
UNARY(ceil_f64, ROWS, F64, quieted_f64(ceil(a)))
UNARY(trunc_f64, ROWS, F64, quieted_f64(trunc(a)))
UNARY(rndne_f64, ROWS, F64, quieted_f64(rint(a)))
UNARY(rcp_f64, ROWS, F64, 1 / a)
UNARY(sqrt_f64, ROWS, F64, sqrt(a))
UNARY(rsq_f64, ROWS, F64, 1 / sqrt(a))
KERNEL(trig_preop, ROWS, F64, F64, U32, NONE, segment_of_two_over_pi(a, b))

COMPARE(eq_f64, ROWS, F64, a == b)
COMPARE(lt_f64, ROWS, F64, a < b)
COMPARE(le_f64, ROWS, F64, a <= b)
COMPARE(lg_f64, ROWS, F64, (a < b) | (a > b))
COMPARE(unordered_f64, ROWS, F64, isunordered(a, b))

CONVERT(f64_to_i32, I32, F64, a >= 0x1p31 ? INT32_MAX : a > -0x1p31 ? (int32_t)a : a == a ? INT32_MIN : 0)
CONVERT(f64_to_u32, U32, F64, a >= 0x1p32 ? UINT32_MAX : a > 0 ? (uint32_t)a : 0)
CONVERT(i32_to_f64, F64, I32, a)
CONVERT(u32_to_f64, F64, U32, a)
CONVERT(f64_to_f32, F32, F64, a)
CONVERT(f32_to_f64, F64, F32, a)
/* b is the shift to the half. */
KERNEL(f16_to_f32, FIXED_B, F32, U32, U32, NONE, f16_to_f32(a >> b))
CONVERT(f32_to_f16, U32, F32, f32_to_f16(a))
KERNEL(f32_to_f16_as, FIXED_B, U32, F32, U32, NONE, f32_to_f16_as(a, b))
CONVERT(f32_to_bf16, U32, F32, f32_to_bf16(a))
KERNEL(fp8_to_f32, FIXED_B, F32, U32, U32, NONE, fp8_to_f32(a, b))
KERNEL(f32_to_fp8, FIXED_B, U32, F32, U32, NONE, f32_to_fp8(a, b, false, 0))
KERNEL(f32_to_fp8_at_random, FIXED_C, U32, F32, U32, U32, f32_to_fp8(a, c, true, b))
CONVERT(f32_to_u16, U32, F32, (int32_t)within(a, 0, UINT16_MAX))
CONVERT(f32_to_i16, I32, F32, (int32_t)within(a, INT16_MIN, INT16_MAX))
CONVERT(f32_to_unorm16, U32, F32, (int32_t)rint(within(a, 0, 1) * (double)UINT16_MAX))
CONVERT(f32_to_snorm16, I32, F32, (int32_t)rint(within(a, -1, 1) * (double)INT16_MAX))
CONVERT(round_half_up, F32, F32, floor(a) + (float)(a - floor(a) >= 0.5F))
CONVERT(i4_to_f32, F32, U32, (float)(int32_t)sign_extend(a, 4) / 16)
KERNEL(f32_into_byte, ROWS, U32, F32, U32, U32, (c & ~(0xffU << b % 4 * 8)) | (uint32_t)(int32_t)rint(within(a, 0, 255)) << b % 4 * 8)
