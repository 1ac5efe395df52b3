/* From operand codes to the IR's registers. */
#include "kmd/shader/translate/translator.h"

#define BAD_REGISTER "names a register that does not exist"

static const struct {
    uint16_t f16;
    uint32_t f32;
    uint64_t f64;
} inline_floats[CODE_LAST_FLOAT - CODE_FIRST_FLOAT + 1] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, /* 0.5 */
    {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, /* 1 */
    {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, /* 2 */
    {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, /* 4 */
    {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882}, /* 1 / 2pi */
};

uint32_t temporary_rows(struct translator *t, unsigned count)
{
    if (t->temporary_rows + count > TEMPORARY_ROWS) {
        reject(t, "takes too many operations");
        t->temporary_rows = 0;
    }
    uint32_t row = ROW_TEMPORARY + t->temporary_rows;
    t->temporary_rows += count;
    return row;
}

uint8_t temporary_pair(struct translator *t)
{
    if (SCALAR_TEMPORARY + t->temporary_scalars == LAUNCH_USER_DATA) {
        reject(t, "takes too many operations");
        t->temporary_scalars = 0;
    }
    t->temporary_scalars += 2;
    return (uint8_t)(SCALAR_TEMPORARY + t->temporary_scalars - 2);
}

uint32_t vector_rows(struct translator *t, unsigned code, unsigned count)
{
    if (code < CODE_VGPR || code + count > (code < CODE_AGPR ? CODE_AGPR : CODE_END)) {
        reject(t, BAD_REGISTER);
        code = CODE_VGPR;
    }
    return ROW_VGPR + code - CODE_VGPR;
}

static uint8_t scalar_registers(struct translator *t, unsigned code, unsigned count, uint8_t null)
{
    if (code == CODE_NULL)
        return null;
    if (code + count <= SCALAR_SCC)
        return (uint8_t)code;
    reject(t, BAD_REGISTER);
    return null;
}

uint8_t scalar_source(struct translator *t, unsigned code, unsigned count)
{
    return scalar_registers(t, code, count, SCALAR_ZERO);
}

uint8_t scalar_destination(struct translator *t, unsigned code, unsigned count)
{
    return scalar_registers(t, code, count, SCALAR_SINK);
}

unsigned scalar_in_vector_field(const struct translator *t)
{
    unsigned code = t->instruction->dst - CODE_VGPR;
    return code ^ (t->isa->generation >= 11 && (code == CODE_M0 || code == CODE_NULL));
}

/* The codes are the shared base and limit, then the private ones. */
static struct operand aperture(struct translator *t, unsigned code)
{
    unsigned number = code - CODE_SHARED_BASE;
    struct operand base = in_scalar(number < 2 ? LAUNCH_SHARED_APERTURE : LAUNCH_PRIVATE_APERTURE);
    return number % 2 ? compute_scalar(t, SCALAR_OP_or64, base, constant(UINT32_MAX)) : base;
}

static struct operand zero_test(struct translator *t, unsigned mask)
{
    struct operand answer = mask_is_zero(t, mask);
    emit_scalar_move(t, answer.index + 1, constant(0), 1); /* for a source of 64 bits */
    return answer;
}

static uint64_t inline_float(unsigned index, enum operand_kind kind)
{
    switch (kind) {
    case KIND_32:
        return inline_floats[index].f32;
    case KIND_F16:
        return inline_floats[index].f16;
    case KIND_BF16:
        return inline_floats[index].f32 >> 16;
    default:
        return inline_floats[index].f64;
    }
}

struct operand source_operand(struct translator *t, unsigned code, enum operand_kind kind)
{
    unsigned words = kind >= KIND_U64 ? 2 : 1;
    uint32_t literal = t->instruction->literal;
    if (code >= CODE_VGPR)
        return in_row(vector_rows(t, code, words));
    if (code < CODE_ZERO)
        return in_scalar(scalar_source(t, code, words));
    if (code <= CODE_LAST_POSITIVE)
        return constant(code - CODE_ZERO);
    if (code <= CODE_LAST_NEGATIVE)
        return constant((uint64_t)CODE_LAST_POSITIVE - code);
    if (code >= CODE_FIRST_FLOAT && code <= CODE_LAST_FLOAT)
        return constant(inline_float(code - CODE_FIRST_FLOAT, kind));
    if (code >= CODE_SHARED_BASE && code <= CODE_PRIVATE_LIMIT)
        return aperture(t, code);
    if (code == CODE_VCCZ || code == CODE_EXECZ)
        return zero_test(t, code == CODE_VCCZ ? CODE_VCC : CODE_EXEC);
    if (code == CODE_SCC)
        return in_scalar(SCALAR_SCC);
    if (code != CODE_LITERAL)
        reject(t, BAD_REGISTER);
    if (kind == KIND_I64)
        return constant((uint64_t)(int64_t)(int32_t)literal);
    return constant(kind == KIND_F64 ? join_u64(0, literal) : literal);
}

uint8_t mask_source(struct translator *t, unsigned code)
{
    struct operand mask = source_operand(t, code, t->lanes == MAX_LANES ? KIND_U64 : KIND_32);
    if (is_row(mask)) {
        reject(t, "takes a lane mask from a vector register");
        return SCALAR_ZERO;
    }
    if (mask.constant == 0)
        return (uint8_t)mask.index;
    uint8_t copy = temporary_pair(t);
    emit_scalar_move(t, copy, mask, 2);
    return copy;
}
