/* CDNA4's conversions between wide floats and those of 8, 6 or 4 bits, scaled by a power of two. */
#include "kmd/shader/ir/scaled_conversion.h"
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/modifiers.h"

static const struct real_format formats[] = {
    {"f32", 32, 23, 127, true, 0x7f7fffff}, {"bf16", 16, 7, 127, true, 0x7f7f},
    {"f16", 16, 10, 15, true, 0x7bff},      {"fp8", 8, 3, 7, false, 0x7e},
    {"bf8", 8, 2, 15, true, 0x7b},          {"fp6", 6, 3, 1, false, 0x1f},
    {"bf6", 6, 2, 3, false, 0x1f},          {"fp4", 4, 1, 1, false, 0x7},
};

/* The rows of source n, which has count values. Only a lone wide value takes abs and neg. */
static struct operand source_rows(struct translator *t, unsigned n, unsigned count, unsigned width)
{
    const struct instruction *instruction = t->instruction;
    unsigned words = (unsigned)div_round_up((uint64_t)count * width, 32);
    bool has_abs = instruction->abs >> n & 1, has_neg = instruction->neg >> n & 1;
    if ((has_abs || has_neg) && (count > 1 || width < 16))
        reject(t, "is not implemented with abs or neg on a packed source");
    if (words > 1)
        return in_rows(vector_rows(t, instruction->src[n], words), words);
    struct operand value = fetch_source(t, n, instruction->src[n], width == 16 ? H16 : B32);
    uint32_t signs = width == 16 ? 0x80008000 : SIGN_32;
    value = has_abs ? compute2(t, LANE_and, value, constant(~signs)) : value;
    return in_row(as_rows(t, has_neg ? compute2(t, LANE_xor, value, constant(signs)) : value, 1));
}

/* Where bits of this size lie in a register: a byte is chosen by two bits, and a half by one. */
static uint8_t part_shift(unsigned size, unsigned byte, unsigned half)
{
    return (uint8_t)(size == 8 ? 8 * byte : size == 16 ? 16 * half : 0);
}

static void emit_conversion(struct translator *t, struct scaled_conversion *conversion)
{
    const struct instruction *instruction = t->instruction;
    unsigned op_sel = instruction->op_sel, each = conversion->count / conversion->source_count;
    unsigned n = 0, dst_size = conversion->count * conversion->to->width;
    unsigned dst_words = (unsigned)div_round_up(dst_size, 32);
    struct operand sources[MAX_SOURCES] = {{0}};
    for (; n < conversion->source_count; n++)
        sources[CONVERSION_VALUES + n] = source_rows(t, n, each, conversion->from->width);
    sources[CONVERSION_RANDOM] =
        conversion->is_stochastic ? source_rows(t, n++, 1, 32) : NO_OPERAND;
    sources[CONVERSION_SCALE] = conversion->has_scale ? source_rows(t, n, 1, 32) : NO_OPERAND;
    sources[CONVERSION_OLD] = in_rows(vector_rows(t, instruction->dst, dst_words), dst_words);
    conversion->source_shift = part_shift(each * conversion->from->width, op_sel & 3, op_sel & 1);
    conversion->dst_shift = part_shift(dst_size, op_sel >> 2, op_sel >> 3);

    struct ir_op *op = emit_with_table(t, IR_CONVERT_SCALED, conversion, sizeof(*conversion));
    op->mask = in_mask(t, CODE_EXEC);
    op->dst = sources[CONVERSION_OLD];
    memcpy(op->src, sources, sizeof(sources));
}

/* The names are cvt_[scalef32_][sr_][pk_, pk32_ or 2xpk16_]TO_FROM. */
bool translate_scaled_conversion(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    struct scaled_conversion conversion = {
        .has_scale = take_word(&name, "scalef32"),
        .is_stochastic = take_word(&name, "sr"),
    };
    if (!take_word(&name, "cvt") || !(conversion.has_scale || conversion.is_stochastic))
        return false;
    bool interleaves = take_word(&name, "2xpk16");
    conversion.count =
        interleaves || take_word(&name, "pk32") ? MAX_CONVERTED_VALUES : 1 + take_word(&name, "pk");
    char *second = strchr(name.text, '_');
    *second++ = '\0';
    const struct real_format *to = conversion.to = FIND_ROW(t, formats, name.text);
    const struct real_format *from = conversion.from = FIND_ROW(t, formats, second);

    bool is_pair = conversion.count == 2 && from->width == 32 && !conversion.is_stochastic;
    conversion.source_count = interleaves || is_pair ? 2 : 1;
    conversion.saturates = to->width < 8 || (t->mode & MODE_FP16_OVERFLOW && to->bias != 127);
    conversion.flushes_source = from->width == 32 && !keeps_denormals(t, F32, DENORMAL_INPUTS);
    conversion.flushes_result = to->width == 32 && !keeps_denormals(t, F32, DENORMAL_OUTPUTS);
    emit_conversion(t, &conversion);
    return true;
}
