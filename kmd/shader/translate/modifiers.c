#include "kmd/shader/translate/modifiers.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/cross_lane.h"
#include "kmd/shader/translate/indexing.h"

enum {
    SDWA_WORD_0 = 4,
    SDWA_DWORD = 6
};
enum {
    UNUSED_PAD,
    UNUSED_SIGN_EXTEND,
    UNUSED_PRESERVE
};
enum {
    TRUE16_HIGH = 0x80,
    FIRST_VOP3_ONLY = 0x1c0
};

/* f32 has mode fields of its own, and f16 shares f64's. */
static unsigned mode_field(const struct translator *t, unsigned shift, enum type type)
{
    return t->mode >> (shift + (type == F32 ? 0 : 2)) & 3;
}

enum rounding rounding_of(const struct translator *t, enum type type)
{
    return mode_field(t, MODE_ROUND_SHIFT, type);
}

void begin_rounding(struct translator *t, enum rounding rounding)
{
    if (rounding != ROUND_NEAREST)
        emit(t, IR_SET_ROUNDING)->rounding = rounding;
}

void end_rounding(struct translator *t, enum rounding rounding)
{
    if (rounding != ROUND_NEAREST)
        emit(t, IR_SET_ROUNDING)->rounding = ROUND_NEAREST;
}

bool keeps_denormals(const struct translator *t, enum type type, unsigned direction)
{
    return mode_field(t, MODE_DENORMAL_SHIFT, type) & direction;
}

bool quiets_nan(const struct translator *t)
{
    return t->mode & MODE_IEEE || t->isa->generation >= 12;
}

bool flushes(const struct translator *t, enum type type, enum denormals denormals,
             unsigned direction)
{
    if (!is_real(type) || denormals != DENORMALS_BY_MODE)
        return is_real(type) && denormals == DENORMALS_FLUSHED;
    return !keeps_denormals(t, type, direction);
}

static uint64_t sign_bit(enum type type)
{
    return type == H16 ? 0x8000 : words_in(type) == 2 ? join_u64(0, SIGN_32) : SIGN_32;
}

struct operand flush(struct translator *t, struct operand operand, enum type type)
{
    if (!is_constant(operand))
        return compute1(t,
                        type == F64   ? LANE_flush_f64
                        : type == F32 ? LANE_flush_f32
                                      : LANE_flush_f16,
                        operand);
    double value = type == F64 ? as_f64(operand.constant) : as_f32((uint32_t)operand.constant);
    double smallest = type == F64 ? 0x1p-1022 : type == F32 ? 0x1p-126 : 0x1p-14;
    return fabs(value) < smallest ? constant(operand.constant & sign_bit(type)) : operand;
}

struct operand fetch_source(struct translator *t, unsigned n, unsigned code, enum type type)
{
    static const enum operand_kind kinds[] = {
        [F16] = KIND_F16, [H16] = KIND_F16, [F64] = KIND_F64, [U64] = KIND_U64, [I64] = KIND_I64};
    enum extension extension = t->instruction->extension;
    struct operand operand = source_operand(t, code, kinds[type]);
    if (is_row(operand) && is_indexed(t, n))
        operand = read_indexed(t, code, words_in(type));
    if (n == 0 && (extension == EXTENSION_DPP16 || extension == EXTENSION_DPP8))
        operand = apply_dpp(t, operand, words_in(type));
    return operand;
}

struct operand extract(struct translator *t, struct operand operand, unsigned shift, unsigned width,
                       bool is_signed)
{
    if (is_constant(operand)) {
        uint32_t sign = (uint32_t)is_signed << (width - 1);
        return constant((bits(operand.constant, shift + width - 1, shift) ^ sign) - sign);
    }
    return compute(t, is_signed ? LANE_bfe_i32 : LANE_bfe_u32, operand, constant(shift),
                   constant(width));
}

struct operand unpack(struct translator *t, struct operand operand, enum type type, unsigned shift,
                      enum denormals denormals)
{
    bool keeps_signalling = t->keeps_signalling || !quiets_nan(t);
    if (type == F16 && is_constant(operand))
        operand = constant(bits_f32(f16_to_f32((uint32_t)operand.constant >> shift)));
    else if (type == F16)
        operand = compute2(t, keeps_signalling ? LANE_f16_to_f32_exactly : LANE_f16_to_f32, operand,
                           constant(shift));
    else if (is_16_bit(type))
        operand = extract(t, operand, shift, 16, type == I16);
    return flush_source(t, operand, type, denormals);
}

struct operand flush_source(struct translator *t, struct operand operand, enum type type,
                            enum denormals denormals)
{
    return flushes(t, type, denormals, DENORMAL_INPUTS) ? flush(t, operand, type) : operand;
}

struct operand absolute(struct translator *t, struct operand operand, enum type type)
{
    if (is_constant(operand))
        return constant(operand.constant & ~sign_bit(type));
    return compute2(t, words_in(type) == 2 ? LANE_and64 : LANE_and, operand,
                    constant(~sign_bit(type)));
}

struct operand negate(struct translator *t, struct operand operand, enum type type)
{
    if (!is_constant(operand))
        return words_in(type) == 2 ? compute1(t, LANE_negate_f64, operand)
                                   : compute2(t, LANE_xor, operand, constant(sign_bit(type)));
    operand.constant ^= sign_bit(type);
    return operand;
}

/* From GFX11 on, the short encodings choose a half by the top bit of the register's number. */
static unsigned half_shift(const struct translator *t, unsigned n, unsigned *code)
{
    enum format format = t->instruction->format;
    bool is_short = format == FORMAT_VOP1 || format == FORMAT_VOP2 || format == FORMAT_VOPC;
    if (!is_short || t->isa->generation < 11 || *code < CODE_VGPR)
        return t->instruction->op_sel >> n & 1 ? 16 : 0;
    bool high = *code & TRUE16_HIGH;
    *code &= ~TRUE16_HIGH;
    return high ? 16 : 0;
}

struct sdwa_field {
    unsigned shift, width;
};

static struct sdwa_field sdwa_field(unsigned select)
{
    if (select >= SDWA_DWORD)
        return (struct sdwa_field){0, 32};
    return select >= SDWA_WORD_0 ? (struct sdwa_field){select % 2 * 16, 16}
                                 : (struct sdwa_field){select * 8, 8};
}

struct operand read_source(struct translator *t, unsigned n, unsigned code, enum type type,
                           enum denormals denormals)
{
    const struct instruction *instruction = t->instruction;
    unsigned shift = is_16_bit(type) ? half_shift(t, n, &code) : 0;
    struct operand operand = fetch_source(t, n, code, type);
    if (instruction->extension == EXTENSION_SDWA && n < 2) {
        struct sdwa_field field = sdwa_field(instruction->sdwa.src_select[n]);
        if (words_in(type) == 2)
            reject(t, "cannot have SDWA");
        else if (is_16_bit(type) && field.width >= 16)
            shift = field.shift;
        else if (field.width < 32)
            operand = extract(t, operand, field.shift, field.width,
                              instruction->sdwa.sign_extend >> n & 1);
    }
    return unpack(t, operand, type, shift, denormals);
}

struct operand read_modified(struct translator *t, unsigned n, enum type type,
                             enum denormals denormals)
{
    struct operand operand = read_source(t, n, t->instruction->src[n], type, denormals);
    operand = t->instruction->abs >> n & 1 ? absolute(t, operand, type) : operand;
    return t->instruction->neg >> n & 1 ? negate(t, operand, type) : operand;
}

static void write_registers(struct translator *t, unsigned code, struct operand value,
                            unsigned words)
{
    if (is_indexed(t, DESTINATION))
        write_indexed(t, code, value, words);
    else
        write_rows(t, vector_rows(t, code, words), value, words);
}

void write_field(struct translator *t, unsigned code, struct operand value, uint32_t mask)
{
    struct operand old = fetch_source(t, DESTINATION, code, B32);
    write_registers(t, code, compute(t, LANE_insert, value, old, constant(mask)), 1);
}

/* On GFX9, the 16-bit instructions that it inherited clear the other half. */
static bool keeps_other_half(const struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    if (t->isa->generation >= 10 ||
        has_name("v_mac_f16 v_madak_f16 v_madmk_f16", instruction->name))
        return true;
    return instruction->format == FORMAT_VOP3 && instruction->opcode >= FIRST_VOP3_ONLY &&
           !strstr(instruction->name, "legacy");
}

static void write_sdwa(struct translator *t, struct operand value)
{
    const struct instruction *instruction = t->instruction;
    struct sdwa_field field = sdwa_field(instruction->sdwa.dst_select);
    if (field.width < 32 && instruction->sdwa.dst_unused == UNUSED_PRESERVE) {
        write_field(t, instruction->dst, value, ((1U << field.width) - 1) << field.shift);
        return;
    }
    if (field.width < 32)
        value =
            extract(t, value, 0, field.width, instruction->sdwa.dst_unused == UNUSED_SIGN_EXTEND);
    if (field.shift)
        value = compute2(t, LANE_shl, value, constant(field.shift));
    write_registers(t, instruction->dst, value, 1);
}

void write_result(struct translator *t, struct operand value, enum type type)
{
    bool has_sdwa = t->instruction->extension == EXTENSION_SDWA;
    unsigned code = t->instruction->dst;
    if (is_16_bit(type) && !has_sdwa && keeps_other_half(t)) {
        unsigned shift = half_shift(t, DESTINATION, &code);
        write_field(t, code, value, 0xffffU << shift);
        return;
    }
    if (is_16_bit(type) && type != F16)
        value = extract(t, value, 0, 16, false);
    if (has_sdwa && words_in(type) == 1)
        write_sdwa(t, value);
    else
        write_registers(t, code, value, words_in(type));
}
