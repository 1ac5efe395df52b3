/* The primitives and shuffles, in AVX2 and AVX-512. */
#include "kmd/shader/jit/x86/operations.h"

enum shape {
    ONE_SOURCE,
    TWO_SOURCES,
    EXCHANGED_SOURCES,
    SHIFT,
    FUSED,
    DOUBLE_TEST,
    OWN_CODE
};

/* The immediates of comparisons, and of rounding with no exception. */
enum {
    EQUAL_QUIETLY = 0x00,
    LESS = 0x01,
    UNORDERED = 0x03,
    LESS_QUIETLY = 0x11,
    AT_MOST_QUIETLY = 0x12
};
enum {
    TO_NEAREST = 8,
    DOWNWARD,
    UPWARD,
    TOWARD_ZERO
};

/* The immediate of a shuffle within each four words. */
#define WORDS(first, second, third, fourth) ((first) | (second) << 2 | (third) << 4 | (fourth) << 6)

struct form {
    enum shape shape;
    enum x86_instruction instruction;
    int immediate; /* of a shift, the instruction for a constant count */
};

/* It has no default, so a primitive that is left out does not compile. */
static struct form form_of(enum primitive primitive, bool is_evex)
{
    enum x86_instruction round = is_evex ? X86_VRNDSCALEPS : X86_VROUNDPS;
    /* clang-format off */
    switch (primitive) {
#define FORM(name, shape, instruction, immediate) case PRIMITIVE_##name: return (struct form){shape, instruction, immediate}
    FORM(add,             TWO_SOURCES,       X86_VPADDD,       0);
    FORM(sub,             TWO_SOURCES,       X86_VPSUBD,       0);
    FORM(mul,             TWO_SOURCES,       X86_VPMULLD,      0);
    FORM(mul_high,        OWN_CODE,          X86_VPMULUDQ,     0);
    FORM(and,             TWO_SOURCES,       X86_VANDPS,       0);
    FORM(or,              TWO_SOURCES,       X86_VORPS,        0);
    FORM(xor,             TWO_SOURCES,       X86_VXORPS,       0);
    FORM(and_not,         EXCHANGED_SOURCES, X86_VANDNPS,      0);
    FORM(shl,             SHIFT,             X86_VPSLLVD,      X86_VPSLLD);
    FORM(shr,             SHIFT,             X86_VPSRLVD,      X86_VPSRLD);
    FORM(sar,             SHIFT,             X86_VPSRAVD,      X86_VPSRAD);
    FORM(min_unsigned,    TWO_SOURCES,       X86_VPMINUD,      0);
    FORM(max_unsigned,    TWO_SOURCES,       X86_VPMAXUD,      0);
    FORM(min_signed,      TWO_SOURCES,       X86_VPMINSD,      0);
    FORM(max_signed,      TWO_SOURCES,       X86_VPMAXSD,      0);
    FORM(equal,           TWO_SOURCES,       X86_VPCMPEQD,     0);
    FORM(greater,         TWO_SOURCES,       X86_VPCMPGTD,     0);
    FORM(below,           is_evex ? TWO_SOURCES : OWN_CODE, X86_VPCMPUD, LESS);
    FORM(sar_halves,      OWN_CODE,          X86_VPSRAW,       0);
    FORM(dot_of_halves,   TWO_SOURCES,       X86_VPMADDWD,     0);
    FORM(pick,            OWN_CODE,          X86_VPBLENDMD,    0);
    FORM(f_add,           TWO_SOURCES,       X86_VADDPS,       0);
    FORM(f_sub,           TWO_SOURCES,       X86_VSUBPS,       0);
    FORM(f_mul,           TWO_SOURCES,       X86_VMULPS,       0);
    FORM(f_div,           TWO_SOURCES,       X86_VDIVPS,       0);
    FORM(f_sqrt,          ONE_SOURCE,        X86_VSQRTPS,      0);
    FORM(f_lesser,        TWO_SOURCES,       X86_VMINPS,       0);
    FORM(f_greater,       TWO_SOURCES,       X86_VMAXPS,       0);
    FORM(f_fma,           FUSED,             X86_VFMADD132PS,  0);
    FORM(f_fnma,          FUSED,             X86_VFNMADD132PS, 0);
    FORM(f_fms,           FUSED,             X86_VFMSUB132PS,  0);
    FORM(f_equal,         TWO_SOURCES,       X86_VCMPPS,       EQUAL_QUIETLY);
    FORM(f_less,          TWO_SOURCES,       X86_VCMPPS,       LESS_QUIETLY);
    FORM(f_at_most,       TWO_SOURCES,       X86_VCMPPS,       AT_MOST_QUIETLY);
    FORM(f_unordered,     TWO_SOURCES,       X86_VCMPPS,       UNORDERED);
    FORM(f_floor,         ONE_SOURCE,        round,            DOWNWARD);
    FORM(f_ceil,          ONE_SOURCE,        round,            UPWARD);
    FORM(f_trunc,         ONE_SOURCE,        round,            TOWARD_ZERO);
    FORM(f_rint,          ONE_SOURCE,        round,            TO_NEAREST);
    FORM(f_from_signed,   ONE_SOURCE,        X86_VCVTDQ2PS,    0);
    FORM(f_to_signed,     ONE_SOURCE,        X86_VCVTTPS2DQ,   0);
    FORM(f_from_half,     OWN_CODE,          X86_VCVTPH2PS,    0);
    FORM(f_to_half,       OWN_CODE,          X86_VCVTPS2PH,    0);
    FORM(d_reciprocal,    OWN_CODE,          X86_VDIVPD,       0);
    FORM(d_sqrt,          ONE_SOURCE,        X86_VSQRTPD,      0);
    FORM(d_negate,        OWN_CODE,          X86_VXORPS,       0);
    FORM(d_add,           TWO_SOURCES,       X86_VADDPD,       0);
    FORM(d_mul,           TWO_SOURCES,       X86_VMULPD,       0);
    FORM(d_fma,           FUSED,             X86_VFMADD132PD,  0);
    FORM(d_equal,         DOUBLE_TEST,       X86_VCMPPD,       EQUAL_QUIETLY);
    FORM(d_less,          DOUBLE_TEST,       X86_VCMPPD,       LESS_QUIETLY);
    FORM(d_at_most,       DOUBLE_TEST,       X86_VCMPPD,       AT_MOST_QUIETLY);
    FORM(d_unordered,     DOUBLE_TEST,       X86_VCMPPD,       UNORDERED);
    }
    /* clang-format on */
    __builtin_unreachable();
}

static void two_sources(struct machine_code *code, enum x86_instruction instruction, uint8_t result,
                        struct place a, struct place b, int immediate)
{
    uint8_t first = in_register(code, a, scratch_vector(code, 0));
    x86_write(code, instruction,
              (struct x86_fields){
                  .r = result, .v = first, .m = operand_at(code, b), .immediate = immediate});
}

static void shift_by_constant(struct machine_code *code, enum x86_instruction instruction,
                              uint8_t result, struct place a, uint32_t count)
{
    x86_write(code, instruction,
              (struct x86_fields){.v = result,
                                  .m = x86_register(in_register(code, a, scratch_vector(code, 0))),
                                  .immediate = (int32_t)min_u64(count, 32)});
}

/* Each form keeps the factors in their order, so that the first NaN comes through. */
static void fused(struct machine_code *code, enum x86_instruction over_first_factor,
                  struct place result, const struct place sources[3])
{
    enum x86_instruction over_second_factor = over_first_factor + 1,
                         over_addend = over_first_factor + 2;
    struct place a = sources[0], b = sources[1], addend = sources[2];
    uint8_t to = register_at(result);
    if (is_same_register(result, a)) {
        two_sources(code, over_first_factor, to, addend, b, 0);
    } else if (is_same_register(result, b)) {
        two_sources(code, over_second_factor, to, a, addend, 0);
    } else {
        load_into(code, to, addend);
        two_sources(code, over_addend, to, a, b, 0);
    }
}

static void multiply_high(struct machine_code *code, uint8_t result, struct place a, struct place b)
{
    uint8_t even = scratch_vector(code, 0), odd = scratch_vector(code, 1);
    X86(code, VMOVSHDUP, .r = even, .m = operand_at(code, a));
    X86(code, VMOVSHDUP, .r = odd, .m = operand_at(code, b));
    X86(code, VPMULUDQ, .r = odd, .v = even, .m = x86_register(odd));
    two_sources(code, X86_VPMULUDQ, even, a, b, 0);
    X86(code, VSHUFPS, .r = even, .v = even, .m = x86_register(odd),
        .immediate = WORDS(1, 3, 1, 3));
    X86(code, VPSHUFD, .r = result, .m = x86_register(even), .immediate = WORDS(0, 2, 1, 3));
}

static void below_in_avx2(struct machine_code *code, uint8_t result, struct place a, struct place b)
{
    uint8_t scratch = scratch_vector(code, 0);
    two_sources(code, X86_VPMAXUD, scratch, a, b, 0);
    X86(code, VPCMPEQD, .r = scratch, .v = scratch, .m = operand_at(code, a));
    X86(code, VXORPS, .r = result, .v = scratch, .m = vector_of_words(code, UINT32_MAX));
}

static void pick(struct machine_code *code, uint8_t result, struct place choice, struct place a,
                 struct place b)
{
    enum {
        REGISTER_IN_IMMEDIATE = 4
    };
    if (!has_evex(code)) {
        two_sources(code, X86_VBLENDVPS, result, b, a,
                    in_register(code, choice, scratch_vector(code, 1)) << REGISTER_IN_IMMEDIATE);
        return;
    }
    uint8_t mask = in_register(code, choice, SCRATCH_MASK);
    if (is_immediate(b, 0))
        X86(code, VMOVUPS, .r = result, .m = operand_at(code, a), .mask = mask, .zeroes = true);
    else
        X86(code, VPBLENDMD, .r = result, .v = in_register(code, b, scratch_vector(code, 0)),
            .m = operand_at(code, a), .mask = mask);
}

uint8_t x86_narrow_to_halves(struct machine_code *code, struct place words)
{
    static const uint8_t low_halves[32] = {
        0, 1, 4, 5, 8, 9, 12, 13, [16] = 0, 1, 4, 5, 8, 9, 12, 13};
    uint8_t halves = scratch_vector(code, 0), source = in_register(code, words, halves);
    if (has_evex(code)) {
        X86(code, VPMOVDW, .r = source, .m = x86_register(halves));
    } else {
        X86(code, VPSHUFB, .r = halves, .v = source,
            .m = x86_constant(code, low_halves, sizeof(low_halves)));
        X86(code, VPERMQ, .r = halves, .m = x86_register(halves), .immediate = WORDS(0, 2, 0, 0));
    }
    return halves;
}

static void own_code(struct machine_code *code, enum primitive primitive, uint8_t result,
                     const struct place sources[3])
{
    static const double ones[MAX_CHUNK_LANES / 2] = {1, 1, 1, 1, 1, 1, 1, 1};
    static const double signs[MAX_CHUNK_LANES / 2] = {-0.0, -0.0, -0.0, -0.0,
                                                      -0.0, -0.0, -0.0, -0.0};
    uint8_t scratch = scratch_vector(code, 0);
    if (primitive == PRIMITIVE_mul_high) {
        multiply_high(code, result, sources[0], sources[1]);
    } else if (primitive == PRIMITIVE_below) {
        below_in_avx2(code, result, sources[0], sources[1]);
    } else if (primitive == PRIMITIVE_pick) {
        pick(code, result, sources[0], sources[1], sources[2]);
    } else if (primitive == PRIMITIVE_sar_halves && sources[1].kind == PLACE_IMMEDIATE) {
        shift_by_constant(code, X86_VPSRAW, result, sources[0], sources[1].immediate % 16);
    } else if (primitive == PRIMITIVE_f_from_half) {
        X86(code, VCVTPH2PS, .r = result,
            .m = x86_register(x86_narrow_to_halves(code, sources[0])));
    } else if (primitive == PRIMITIVE_f_to_half) {
        X86(code, VCVTPS2PH, .r = in_register(code, sources[0], scratch),
            .m = x86_register(scratch));
        X86(code, VPMOVZXWD, .r = result, .m = x86_register(scratch));
    } else if (primitive == PRIMITIVE_d_reciprocal) {
        X86(code, VMOVUPS, .r = scratch,
            .m = x86_constant(code, ones, code->backend->chunk_lanes * sizeof(uint32_t)));
        X86(code, VDIVPD, .r = result, .v = scratch, .m = operand_at(code, sources[0]));
    } else if (primitive == PRIMITIVE_d_negate) {
        X86(code, VXORPS, .r = result, .v = in_register(code, sources[0], scratch),
            .m = x86_constant(code, signs, code->backend->chunk_lanes * sizeof(uint32_t)));
    } else {
        code->has_failed = true;
    }
}

/* These take no operand from memory. If neither source has a register, the result's is free. */
static void mask_logic(struct machine_code *code, enum primitive primitive, uint8_t result,
                       struct place a, struct place b)
{
    uint8_t first = in_register(code, a, SCRATCH_MASK),
            second = in_register(code, b, first == SCRATCH_MASK ? result : SCRATCH_MASK);
    if (primitive == PRIMITIVE_and_not)
        X86(code, KANDNW, .r = result, .v = second, .m = x86_register(first));
    else
        x86_write(code,
                  primitive == PRIMITIVE_and  ? X86_KANDW
                  : primitive == PRIMITIVE_or ? X86_KORW
                                              : X86_KXORW,
                  (struct x86_fields){.r = result, .v = first, .m = x86_register(second)});
}

void x86_vector_primitive(struct machine_code *code, enum primitive primitive, struct place result,
                          const struct place sources[3])
{
    struct form form = form_of(primitive, has_evex(code));
    uint8_t to = register_at(result);
    bool exchanges = form.shape == EXCHANGED_SOURCES ||
                     (is_commutative(primitive) && sources[0].kind != PLACE_REGISTER);
    if (is_logic(primitive) && result.register_class == CLASS_MASK) {
        mask_logic(code, primitive, to, sources[0], sources[1]);
    } else if (form.shape == OWN_CODE) {
        own_code(code, primitive, to, sources);
    } else if (form.shape == FUSED) {
        fused(code, form.instruction, result, sources);
    } else if (form.shape == ONE_SOURCE) {
        x86_write(code, form.instruction,
                  (struct x86_fields){
                      .r = to, .m = operand_at(code, sources[0]), .immediate = form.immediate});
    } else if (form.shape == SHIFT && sources[1].kind == PLACE_IMMEDIATE) {
        shift_by_constant(code, (enum x86_instruction)form.immediate, to, sources[0],
                          sources[1].immediate);
    } else if (form.shape == DOUBLE_TEST && has_evex(code)) {
        two_sources(code, form.instruction, SCRATCH_MASK, sources[0], sources[1], form.immediate);
        X86(code, VPMOVM2Q, .r = to, .m = x86_register(SCRATCH_MASK));
    } else {
        two_sources(code, form.instruction, to, sources[exchanges], sources[!exchanges],
                    form.immediate);
    }
}

static void load_indices(struct machine_code *code, uint8_t to, const uint32_t table[])
{
    X86(code, VMOVUPS, .r = to,
        .m = x86_constant(code, table, code->backend->chunk_lanes * sizeof(*table)));
}

/* The lanes that table takes from source number which, each where it is wanted. to may be used. */
static struct x86_operand permuted(struct machine_code *code, const uint32_t table[],
                                   unsigned which, struct place source, uint8_t to)
{
    unsigned lanes = code->backend->chunk_lanes;
    bool is_in_place = true;
    for (unsigned lane = 0; lane < lanes; lane++)
        is_in_place &= table[lane] / lanes != which || table[lane] % lanes == lane;
    if (is_in_place)
        return operand_at(code, source);
    uint8_t indices = scratch_vector(code, which);
    load_indices(code, indices, table);
    X86(code, VPERMD, .r = to, .v = indices, .m = operand_at(code, source));
    return x86_register(to);
}

void x86_shuffle(struct machine_code *code, const uint32_t table[], struct place result,
                 const struct place sources[3])
{
    uint8_t to = register_at(result), scratch = scratch_vector(code, 0),
            other = scratch_vector(code, 1);
    if (sources[1].kind == PLACE_NONE) {
        load_indices(code, scratch, table);
        X86(code, VPERMD, .r = to, .v = scratch, .m = operand_at(code, sources[0]));
    } else if (has_evex(code) && !is_same_register(result, sources[1])) {
        load_indices(code, scratch, table);
        load_into(code, to, sources[0]);
        X86(code, VPERMT2D, .r = to, .v = scratch, .m = operand_at(code, sources[1]));
    } else if (has_evex(code)) {
        load_indices(code, other, table);
        two_sources(code, X86_VPERMI2D, other, sources[0], sources[1], 0);
        X86(code, VMOVUPS, .r = to, .m = x86_register(other));
    } else {
        int32_t from_second = 0;
        for (unsigned lane = 0; lane < code->backend->chunk_lanes; lane++)
            from_second |= (table[lane] / code->backend->chunk_lanes == 1) << lane;
        struct x86_operand first = permuted(code, table, 0, sources[0], scratch),
                           second = permuted(code, table, 1, sources[1], other);
        if (first.kind != X86_REGISTER)
            X86(code, VMOVUPS, .r = scratch, .m = first);
        X86(code, VPBLENDD, .r = to, .v = first.kind == X86_REGISTER ? first.number : scratch,
            .m = second, .immediate = from_second);
    }
}
