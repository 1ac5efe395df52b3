/* The primitives and shuffles, in NEON. */
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/jit/aarch64/operations.h"

enum shape {
    ONE_SOURCE,
    TWO_SOURCES,
    EXCHANGED_SOURCES,
    ARITHMETIC, /* its NaNs must be mended */
    SHIFT,
    WIDENING, /* the products of lower and of upper halves, which a second instruction joins */
    EXTREME,
    UNORDERED,
    OWN_CODE
};

struct form {
    enum shape shape;
    uint32_t opcode;
    uint32_t second; /* of a shift, the instruction for a constant count */
};

/* It has no default, so a primitive that is left out does not compile. */
static struct form form_of(enum primitive primitive)
{
    /* clang-format off */
    switch (primitive) {
#define FORM(name, shape, opcode, second) case PRIMITIVE_##name: return (struct form){shape, opcode, second}
    FORM(add,           TWO_SOURCES,       NEON_ADD,      0);
    FORM(sub,           TWO_SOURCES,       NEON_SUB,      0);
    FORM(mul,           TWO_SOURCES,       NEON_MUL,      0);
    FORM(mul_high,      WIDENING,          NEON_UMULL_2D, NEON_UZP2);
    FORM(and,           TWO_SOURCES,       NEON_AND,      0);
    FORM(or,            TWO_SOURCES,       NEON_ORR,      0);
    FORM(xor,           TWO_SOURCES,       NEON_EOR,      0);
    FORM(and_not,       TWO_SOURCES,       NEON_BIC,      0);
    FORM(shl,           SHIFT,             NEON_USHL,     NEON_SHL);
    FORM(shr,           SHIFT,             NEON_USHL,     NEON_USHR);
    FORM(sar,           SHIFT,             NEON_SSHL,     NEON_SSHR);
    FORM(min_unsigned,  TWO_SOURCES,       NEON_UMIN,     0);
    FORM(max_unsigned,  TWO_SOURCES,       NEON_UMAX,     0);
    FORM(min_signed,    TWO_SOURCES,       NEON_SMIN,     0);
    FORM(max_signed,    TWO_SOURCES,       NEON_SMAX,     0);
    FORM(equal,         TWO_SOURCES,       NEON_CMEQ,     0);
    FORM(greater,       TWO_SOURCES,       NEON_CMGT,     0);
    FORM(below,         EXCHANGED_SOURCES, NEON_CMHI,     0);
    FORM(sar_halves,    OWN_CODE,          NEON_SSHR,     0);
    FORM(dot_of_halves, WIDENING,          NEON_SMULL,    NEON_ADDP);
    FORM(pick,          OWN_CODE,          NEON_BSL,      0);
    FORM(f_add,         ARITHMETIC,        NEON_FADD,     0);
    FORM(f_sub,         ARITHMETIC,        NEON_FSUB,     0);
    FORM(f_mul,         ARITHMETIC,        NEON_FMUL,     0);
    FORM(f_div,         ARITHMETIC,        NEON_FDIV,     0);
    FORM(f_sqrt,        ARITHMETIC,        NEON_FSQRT,    0);
    FORM(f_lesser,      EXTREME,           NEON_FCMGT,    0);
    FORM(f_greater,     EXTREME,           NEON_FCMGT,    0);
    FORM(f_fma,         ARITHMETIC,        NEON_FMLA,     0);
    FORM(f_fnma,        ARITHMETIC,        NEON_FMLS,     0);
    FORM(f_fms,         ARITHMETIC,        NEON_FMLA,     0);
    FORM(f_equal,       TWO_SOURCES,       NEON_FCMEQ,    0);
    FORM(f_less,        EXCHANGED_SOURCES, NEON_FCMGT,    0);
    FORM(f_at_most,     EXCHANGED_SOURCES, NEON_FCMGE,    0);
    FORM(f_unordered,   UNORDERED,         NEON_FMAX,     NEON_FCMEQ);
    FORM(f_floor,       ONE_SOURCE,        NEON_FRINTM,   0);
    FORM(f_ceil,        ONE_SOURCE,        NEON_FRINTP,   0);
    FORM(f_trunc,       ONE_SOURCE,        NEON_FRINTZ,   0);
    FORM(f_rint,        ONE_SOURCE,        NEON_FRINTN,   0);
    FORM(f_from_signed, ONE_SOURCE,        NEON_SCVTF,    0);
    FORM(f_to_signed,   OWN_CODE,          NEON_FCVTZS,   0);
    FORM(f_from_half,   OWN_CODE,          NEON_FCVTL,    0);
    FORM(f_to_half,     OWN_CODE,          NEON_FCVTN,    0);
    FORM(d_reciprocal,  OWN_CODE,          NEON_FDIV,     0);
    FORM(d_sqrt,        ARITHMETIC,        NEON_FSQRT,    0);
    FORM(d_negate,      ONE_SOURCE,        NEON_FNEG,     0);
    FORM(d_add,         ARITHMETIC,        NEON_FADD,     0);
    FORM(d_mul,         ARITHMETIC,        NEON_FMUL,     0);
    FORM(d_fma,         ARITHMETIC,        NEON_FMLA,     0);
    FORM(d_equal,       TWO_SOURCES,       NEON_FCMEQ,    0);
    FORM(d_less,        EXCHANGED_SOURCES, NEON_FCMGT,    0);
    FORM(d_at_most,     EXCHANGED_SOURCES, NEON_FCMGE,    0);
    FORM(d_unordered,   UNORDERED,         NEON_FMAX,     NEON_FCMEQ);
    }
    /* clang-format on */
    __builtin_unreachable();
}

static void shift_by_constant(struct machine_code *code, uint32_t opcode, struct vector_pair result,
                              struct place a, unsigned element_bits, uint32_t count)
{
    if (count == 0) {
        load_pair(code, result, a);
    } else if (count >= element_bits && opcode != NEON_SSHR) {
        on_halves(code, NEON_EOR, result, result, result);
    } else {
        struct vector_pair source = in_pair(code, a, FIRST_SCRATCH);
        FOR_HALVES (half)
            neon_shift(code, opcode, result.halves[half], source.halves[half], element_bits,
                       (unsigned)min_u64(count, element_bits - 1));
    }
}

/* NEON reads only the low byte of a count, and shifts right if that is negative. */
static void shift_by_lanes(struct machine_code *code, struct form form, struct vector_pair result,
                           struct vector_pair a, struct vector_pair counts)
{
    struct place limit = {PLACE_IMMEDIATE, CLASS_VECTOR, .immediate = 32};
    on_halves(code, NEON_UMIN, SECOND_SCRATCH, counts, in_pair(code, limit, RESULT_SCRATCH));
    if (form.second != NEON_SHL)
        on_halves(code, NEON_NEG, SECOND_SCRATCH, SECOND_SCRATCH, NO_PAIR);
    on_halves(code, form.opcode, result, a, SECOND_SCRATCH);
}

static void multiply_widening(struct machine_code *code, struct form form,
                              struct vector_pair result, struct vector_pair a, struct vector_pair b)
{
    unsigned lower = RESULT_SCRATCH.halves[0], upper = RESULT_SCRATCH.halves[1];
    FOR_HALVES (half) {
        a64_write(code, form.opcode, lower, a.halves[half], b.halves[half]);
        a64_write(code, form.opcode | NEON_UPPER, upper, a.halves[half], b.halves[half]);
        a64_write(code, form.second, result.halves[half], lower, upper);
    }
}

/* Only the signs of the choice count. */
static void pick(struct machine_code *code, struct place result, const struct place sources[3])
{
    struct vector_pair to = pair_at(result), if_set = in_pair(code, sources[1], FIRST_SCRATCH),
                       if_clear = in_pair(code, sources[2], SECOND_SCRATCH);
    bool has_set = is_same_register(result, sources[1]),
         has_clear = is_same_register(result, sources[2]);
    struct vector_pair mask = has_set || has_clear ? RESULT_SCRATCH : to;
    on_halves(code, NEON_CMLT_ZERO, mask, in_pair(code, sources[0], RESULT_SCRATCH), NO_PAIR);
    if (has_set)
        on_halves(code, NEON_BIF, to, if_clear, mask);
    else if (has_clear)
        on_halves(code, NEON_BIT, to, if_set, mask);
    else
        on_halves(code, NEON_BSL, to, if_set, if_clear);
}

/* NEON saturates, where the primitive gives the least integer. */
static void convert_to_signed(struct machine_code *code, struct vector_pair result, struct place a)
{
    unsigned constant = SECOND_SCRATCH.halves[0];
    struct vector_pair source = in_pair(code, a, FIRST_SCRATCH), constants = {{constant, constant}},
                       is_in_range = RESULT_SCRATCH;
    neon_fill(code, constant, bits_f32(0x1p31F));
    on_halves(code, NEON_FACGT, is_in_range, constants, source);
    on_halves(code, NEON_FCVTZS, result, source, NO_PAIR);
    neon_fill(code, constant, SIGN_32);
    on_halves(code, NEON_BIF, result, constants, is_in_range);
}

unsigned neon_narrow_to_halves(struct machine_code *code, struct place words)
{
    struct vector_pair source = in_pair(code, words, FIRST_SCRATCH);
    a64_write(code, NEON_UZP1_8H, FIRST_SCRATCH.halves[0], source.halves[0], source.halves[1]);
    return FIRST_SCRATCH.halves[0];
}

void neon_widen(struct machine_code *code, uint32_t opcode, struct vector_pair to, unsigned from)
{
    a64_write(code, opcode | NEON_UPPER, to.halves[1], from, 0);
    a64_write(code, opcode, to.halves[0], from, 0);
}

static void own_code(struct machine_code *code, enum primitive primitive, struct place result,
                     const struct place sources[3])
{
    struct vector_pair to = pair_at(result);
    unsigned scratch = SECOND_SCRATCH.halves[0];
    if (primitive == PRIMITIVE_pick) {
        pick(code, result, sources);
    } else if (primitive == PRIMITIVE_sar_halves && sources[1].kind == PLACE_IMMEDIATE) {
        shift_by_constant(code, NEON_SSHR, to, sources[0], 16, sources[1].immediate % 16);
    } else if (primitive == PRIMITIVE_f_to_signed) {
        convert_to_signed(code, to, sources[0]);
    } else if (primitive == PRIMITIVE_f_from_half) {
        neon_widen(code, NEON_FCVTL, to, neon_narrow_to_halves(code, sources[0]));
    } else if (primitive == PRIMITIVE_f_to_half) {
        struct vector_pair source = in_pair(code, sources[0], FIRST_SCRATCH);
        a64_write(code, NEON_FCVTN, scratch, source.halves[0], 0);
        a64_write(code, NEON_FCVTN | NEON_UPPER, scratch, source.halves[1], 0);
        neon_widen(code, NEON_UXTL, to, scratch);
    } else if (primitive == PRIMITIVE_d_reciprocal) {
        neon_load_constant(code, scratch, (double[]){1, 1});
        on_halves(code, NEON_FDIV | NEON_DOUBLES, to, (struct vector_pair){{scratch, scratch}},
                  in_pair(code, sources[0], FIRST_SCRATCH));
    } else {
        code->has_failed = true;
    }
}

void neon_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                    const struct place sources[3])
{
    struct form form = form_of(primitive);
    struct vector_pair to = pair_at(result), apart = apart_from(result, sources);
    if (form.shape == OWN_CODE) {
        own_code(code, primitive, result, sources);
        return;
    }
    if (form.shape == SHIFT && sources[1].kind == PLACE_IMMEDIATE) {
        shift_by_constant(code, form.second, to, sources[0], 32, sources[1].immediate);
        return;
    }
    uint32_t precision = takes_doubles(primitive) ? NEON_DOUBLES : 0,
             opcode = form.opcode | precision;
    struct vector_pair a = in_pair(code, sources[0], FIRST_SCRATCH),
                       b = sources[1].kind == PLACE_NONE
                               ? NO_PAIR
                               : in_pair(code, sources[1], SECOND_SCRATCH);
    switch (form.shape) {
    case ARITHMETIC:
        if (sources[2].kind != PLACE_NONE)
            load_pair(code, apart, sources[2]);
        if (primitive == PRIMITIVE_f_fms)
            on_halves(code, NEON_FNEG, apart, apart, NO_PAIR);
        on_halves(code, opcode, apart, a, b);
        neon_mend_nans(code, precision, apart, sources);
        move_pair(code, to, apart);
        break;
    case SHIFT:
        shift_by_lanes(code, form, to, a, b);
        break;
    case WIDENING:
        multiply_widening(code, form, to, a, b);
        break;
    case EXTREME:
        on_halves(code, opcode, apart, primitive == PRIMITIVE_f_greater ? a : b,
                  primitive == PRIMITIVE_f_greater ? b : a);
        on_halves(code, NEON_BSL, apart, a, b);
        move_pair(code, to, apart);
        break;
    case UNORDERED: /* the maximum is a NaN if either is */
        on_halves(code, opcode, to, a, b);
        on_halves(code, form.second | precision, to, to, to);
        on_halves(code, NEON_NOT, to, to, NO_PAIR);
        break;
    case EXCHANGED_SOURCES:
        on_halves(code, opcode, to, b, a);
        break;
    default:
        on_halves(code, opcode, to, a, b);
    }
}

/* Looks up the lanes that table takes from source number which. The others are out of range, which
 * TBL clears and TBX leaves alone. */
static void look_up(struct machine_code *code, const uint32_t table[], unsigned which,
                    struct place source, struct vector_pair result)
{
    struct vector_pair from = source.kind == PLACE_REGISTER ? pair_at(source) : FIRST_SCRATCH;
    load_pair(code, from, source);
    FOR_HALVES (half) {
        uint8_t indices[NEON_BYTES];
        bool takes_any = false;
        for (unsigned byte = 0; byte < NEON_BYTES; byte++) {
            uint32_t lane = table[half * NEON_WORDS + byte / 4] - which * PAIR_LANES;
            takes_any |= lane < PAIR_LANES;
            indices[byte] = lane < PAIR_LANES ? (uint8_t)(4 * lane + byte % 4) : UINT8_MAX;
        }
        if (!takes_any)
            continue;
        neon_load_constant(code, SECOND_SCRATCH.halves[half], indices);
        a64_write(code, which ? NEON_TBX : NEON_TBL, result.halves[half], from.halves[0],
                  SECOND_SCRATCH.halves[half]);
    }
}

void neon_shuffle(struct machine_code *code, const uint32_t table[], struct place result,
                  const struct place sources[3])
{
    struct vector_pair apart = apart_from(result, sources);
    look_up(code, table, 0, sources[0], apart);
    if (sources[1].kind != PLACE_NONE)
        look_up(code, table, 1, sources[1], apart);
    move_pair(code, pair_at(result), apart);
}
