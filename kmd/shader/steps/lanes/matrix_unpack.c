/* From the registers of A and B to dense arrays. */
#include "kmd/shader/steps/lanes/matrix.h"

/* Left to itself, GCC unrolls so short a loop first and then fails to vectorise it. */
#define FOR_PIECE(lane) _Pragma("GCC unroll 1") for (size_t lane = 0; lane < PIECE_LANES; lane++)

/* The 6-bit and 4-bit formats, in which every code is a number. */
ALWAYS_INLINE float tiny_to_f32(uint32_t code, int exponent_bits, int mantissa_bits)
{
    int bias = (1 << (exponent_bits - 1)) - 1, sign_bit = exponent_bits + mantissa_bits;
    int32_t size = (int32_t)code & ((1 << sign_bit) - 1);
    float normal = as_f32((size << (23 - mantissa_bits)) + ((127 - bias) << 23));
    float denormal = (float)size / (float)(1 << (bias - 1 + mantissa_bits));
    return as_f32(bits_f32(size >> mantissa_bits ? normal : denormal) | code >> sign_bit << 31);
}

ALWAYS_INLINE float integer_to_f32(uint32_t code, unsigned size, bool is_signed)
{
    int32_t sign = is_signed << (size - 1);
    return (float)((((int32_t)code & ((1 << size) - 1)) ^ sign) - sign);
}

/* Of the low bits of code. */
ALWAYS_INLINE float element_to_f32(uint32_t code, enum element element, struct matrix_factor factor)
{
    switch (element) {
    case ELEMENT_XF32:
        return as_f32(code & 0xffffe000);
    case ELEMENT_F16:
        return f16_to_f32(code);
    case ELEMENT_BF16:
        return bf16_to_f32(code);
    case ELEMENT_FP8:
    case ELEMENT_BF8: {
        uint32_t format = element == ELEMENT_BF8 ? FP8_E5M2 : 0;
        return factor.has_unsigned_zero ? fp8_to_f32(code, format | FP8_UNSIGNED_ZERO)
                                        : fp8_to_f32(code, format);
    }
    case ELEMENT_FP6:
        return tiny_to_f32(code, 2, 3);
    case ELEMENT_BF6:
        return tiny_to_f32(code, 3, 2);
    case ELEMENT_FP4:
        return tiny_to_f32(code, 2, 1);
    case ELEMENT_I8:
    case ELEMENT_I4:
        return integer_to_f32(code, element_bits(element), factor.is_signed);
    default:
        return as_f32(code);
    }
}

struct unpacking {
    struct matrix_factor factor;
    const union matrix_part *parts;
    const uint32_t *registers;
    size_t lanes, width;
    union dense_matrix *dense;
};

ALWAYS_INLINE void unpack_piece(const struct unpacking *u, enum element element,
                                const uint32_t *restrict words, float *restrict dense)
{
#ifdef WIDENED_LANES
    if (element == ELEMENT_F16) {
        for (size_t lane = 0; lane < PIECE_LANES; lane += WIDENED_LANES)
            widen_halves(words + lane, dense + lane, dense + u->width + lane);
        return;
    }
#endif
    size_t size = element_bits(element);
    for (size_t k = 0; k < piece_depth(element); k++, dense += u->width) {
        const uint32_t *low = words + k * size / 32 * u->lanes;
        /* Only a 6-bit element can reach into the next register. */
        const uint32_t *high = words + (k * size + size - 1) / 32 * u->lanes;
        unsigned shift = k * size % 32;
        FOR_PIECE (lane) {
            uint32_t code = low[lane] >> shift | (size == 6 ? high[lane] << 1 << (31 - shift) : 0);
            dense[lane] = element_to_f32(code, element, u->factor);
        }
    }
}

ALWAYS_INLINE void unpack_as(const struct unpacking *u, enum element element)
{
    for (size_t n = 0; n < u->factor.piece_count; n++) {
        struct piece piece = u->parts[n].piece;
        const uint32_t *words = u->registers + piece.word;
        if (element == ELEMENT_F64)
            FOR_PIECE (lane)
                u->dense->f64[piece.dense + lane] =
                    as_f64(join_u64(words[lane], words[u->lanes + lane]));
        else
            unpack_piece(u, element, words, u->dense->f32 + piece.dense);
    }
}

ALWAYS_INLINE void unpack(const struct unpacking *u)
{
    switch (u->factor.element) {
#define CASE(element)                                                                              \
    case element:                                                                                  \
        unpack_as(u, element);                                                                     \
        break
        CASE(ELEMENT_F64);
        CASE(ELEMENT_F32);
        CASE(ELEMENT_XF32);
        CASE(ELEMENT_F16);
        CASE(ELEMENT_BF16);
        CASE(ELEMENT_BF8);
        CASE(ELEMENT_FP8);
        CASE(ELEMENT_FP6);
        CASE(ELEMENT_BF6);
        CASE(ELEMENT_FP4);
        CASE(ELEMENT_I8);
        CASE(ELEMENT_I4);
    }
    if (u->factor.flushes) {
        float *values = u->dense->f32;
        flush_below(u->factor.element == ELEMENT_F16 ? 0x1p-14F : FLT_MIN, values, values,
                    u->factor.depth * u->width);
    }
}

/* Each element of a sparse A has two bits, in its own lane, that place it among four. */
static void unpack_choices(const struct unpacking *u, const uint32_t *restrict indices,
                           unsigned first_bit, uint32_t *restrict choices)
{
    uint32_t depth = piece_depth(u->factor.element), lanes = u->lanes, width = u->width;
    for (size_t n = 0; n < u->factor.piece_count; n++) {
        struct piece piece = u->parts[n].piece;
        const uint32_t *words = indices + piece.word % lanes;
        uint32_t first_item = piece.word / lanes * depth, first_k = piece.dense / width;
        for (uint32_t i = 0; i < depth; i++) {
            uint32_t shift = first_bit + 2 * (first_item + i), first_row = (first_k + i) / 2 * 4;
            uint32_t *row = choices + piece.dense + i * width;
            FOR_PIECE (lane)
                row[lane] = (first_row + (words[lane] >> shift & 3)) * width;
        }
    }
}

void WIDE(unpack_factors)(struct wave *wave, const struct ir_op *op, struct dense_factors *dense)
{
    const struct matrix_plan *plan = op->table.bytes;
    const union matrix_part *parts = plan->parts;
    for (unsigned n = 0; n < 2; n++) {
        const struct unpacking u = {plan->factors[n], parts,       source_row(wave, op, n),
                                    wave->lanes,      plan->width, &dense->values[n]};
        unpack(&u);
        if (n == FACTOR_A && plan->tile_kind == TILE_SPARSE)
            unpack_choices(&u, source_row(wave, op, MATRIX_FIELDS + n), plan->field_shifts[n],
                           dense->choices);
        parts += u.factor.piece_count;
    }
}
