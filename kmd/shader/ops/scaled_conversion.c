/* CDNA4's conversions between wide floats and those of 8, 6 or 4 bits, scaled by a power of two. */
#include "kmd/shader/formats.h"
#include "kmd/shader/ops/families.h"
#include "kmd/shader/ops/modifiers.h"

enum {
    MAX_VALUES = 32
};

/* Codes above largest are infinity, if the format has one, and then NaN. */
struct real_format {
    char names[8];
    uint8_t width, mantissa_bits, bias;
    bool has_infinity;
    uint32_t largest;
};

static const struct real_format formats[] = {
    {"f32", 32, 23, 127, true, 0x7f7fffff}, {"bf16", 16, 7, 127, true, 0x7f7f},
    {"f16", 16, 10, 15, true, 0x7bff},      {"fp8", 8, 3, 7, false, 0x7e},
    {"bf8", 8, 2, 15, true, 0x7b},          {"fp6", 6, 3, 1, false, 0x1f},
    {"bf6", 6, 2, 3, false, 0x1f},          {"fp4", 4, 1, 1, false, 0x7},
};

struct conversion {
    const struct real_format *to, *from;
    uint32_t sources[2]; /* rows; with two, the values alternate between them */
    uint32_t scale, random, dst;
    uint8_t source_count, count;
    uint8_t source_shift, dst_shift;
    bool has_scale, is_stochastic, saturates, flushes_source, flushes_result;
};

static uint32_t sign_of(const struct real_format *format)
{
    return 1U << (format->width - 1);
}

static uint32_t flushed(const struct real_format *format, uint32_t code)
{
    return (code & ~sign_of(format)) >> format->mantissa_bits ? code : code & sign_of(format);
}

static double value_of(const struct real_format *format, uint32_t code)
{
    uint32_t size = code & ~sign_of(format);
    uint32_t exponent = (uint32_t)max_u64(size >> format->mantissa_bits, 1);
    double value = ldexp(size - ((exponent - 1) << format->mantissa_bits),
                         (int)exponent - format->bias - format->mantissa_bits);
    if (size > format->largest)
        value = format->has_infinity && size == format->largest + 1 ? INFINITY : NAN;
    return size == code ? value : -value;
}

static uint32_t code_of(const struct conversion *conversion, double value, uint32_t random)
{
    const struct real_format *format = conversion->to;
    uint32_t sign = signbit(value) ? sign_of(format) : 0;
    if (isnan(value))
        return sign | (sign_of(format) - 1);
    if (isinf(value) && format->width >= 16)
        return sign | (format->largest + 1);
    double size = fmin(fabs(value), 0x1p129);
    int exponent = ilogb(fmax(size, ldexp(1, 1 - format->bias)));
    double units = ldexp(size, format->mantissa_bits - exponent);
    uint64_t code = (uint64_t)(conversion->is_stochastic ? units + random * 0x1p-32 : rint(units)) +
                    ((uint64_t)(exponent + format->bias - 1) << format->mantissa_bits);
    return sign | (uint32_t)min_u64(code, format->largest + !conversion->saturates);
}

/* A lane's registers are one string of bits, in which a field may straddle two of them. */
static uint32_t read_field(const struct wave *wave, const uint32_t *lane, unsigned at,
                           unsigned width)
{
    const uint32_t *low = lane + (size_t)(at / 32) * wave->lanes;
    return bits(join_u64(*low, at % 32 + width > 32 ? low[wave->lanes] : 0), at % 32 + width - 1,
                at % 32);
}

static void write_bits(const struct wave *wave, uint32_t *lane, unsigned at, unsigned width,
                       uint32_t value)
{
    uint64_t mask = (((uint64_t)1 << width) - 1) << at % 32, field = (uint64_t)value << at % 32;
    for (uint32_t *word = lane + (size_t)(at / 32) * wave->lanes; mask; word += wave->lanes) {
        *word = (*word & ~(uint32_t)mask) | (uint32_t)field;
        mask >>= 32;
        field >>= 32;
    }
}

static void convert_lane(struct wave *wave, const struct conversion *conversion, size_t lane)
{
    const struct real_format *from = conversion->from, *to = conversion->to;
    uint32_t exponent =
        conversion->has_scale ? bits(row_at(wave, conversion->scale)[lane], 30, 23) : 127;
    double scale = exponent == 255 ? NAN : ldexp(1, (int)exponent - 127);
    uint32_t random = row_at(wave, conversion->random)[lane], codes[MAX_VALUES];
    for (unsigned i = 0; i < conversion->count; i++) {
        uint32_t code = read_field(
            wave, row_at(wave, conversion->sources[i % conversion->source_count]) + lane,
            conversion->source_shift + i / conversion->source_count * from->width, from->width);
        double value = value_of(from, conversion->flushes_source ? flushed(from, code) : code);
        code = code_of(conversion, to->width > from->width ? value * scale : value / scale, random);
        codes[i] = conversion->flushes_result ? flushed(to, code) : code;
        random = random << 1 ^ (random >> 31 ? 197 : 0); /* as v_prng_b32 */
    }
    for (unsigned i = 0; i < conversion->count; i++)
        write_bits(wave, row_at(wave, conversion->dst) + lane,
                   conversion->dst_shift + i * to->width, to->width, codes[i]);
}

static struct step *convert(struct wave *wave, struct step *step)
{
    const struct conversion *conversion = step_data(step);
    FOR_EACH_LANE_IN(lane, lane_mask(wave, CODE_EXEC))
    {
        convert_lane(wave, conversion, lane);
    }
    return next_step(wave, step + DATA_STEPS(sizeof *conversion));
}

/* The rows of source n, which has count values. Only a lone wide value takes abs and neg. */
static uint32_t source_rows(struct translator *t, unsigned n, unsigned count, unsigned width)
{
    const struct instruction *instruction = t->instruction;
    unsigned words = (unsigned)div_round_up((uint64_t)count * width, 32);
    bool has_abs = instruction->abs >> n & 1, has_neg = instruction->neg >> n & 1;
    if ((has_abs || has_neg) && (count > 1 || width < 16))
        reject(t, "is not implemented with abs or neg on a packed source");
    if (words > 1)
        return vector_rows(t, instruction->src[n], words);
    struct operand value = fetch_source(t, n, instruction->src[n], width == 16 ? H16 : B32);
    uint32_t signs = width == 16 ? 0x80008000 : SIGN_32;
    value = has_abs ? compute2(t, KERNEL_and, value, constant(~signs)) : value;
    return as_rows(t, has_neg ? compute2(t, KERNEL_xor, value, constant(signs)) : value, 1);
}

/* Where bits of this size lie in a register: a byte is chosen by two bits, and a half by one. */
static uint8_t part_shift(unsigned size, unsigned byte, unsigned half)
{
    return (uint8_t)(size == 8 ? 8 * byte : size == 16 ? 16 * half : 0);
}

static void take_operands(struct translator *t, struct conversion *conversion)
{
    const struct instruction *instruction = t->instruction;
    unsigned op_sel = instruction->op_sel, each = conversion->count / conversion->source_count;
    unsigned n = 0, dst_size = conversion->count * conversion->to->width;
    for (; n < conversion->source_count; n++)
        conversion->sources[n] = source_rows(t, n, each, conversion->from->width);
    conversion->random = conversion->is_stochastic ? source_rows(t, n++, 1, 32) : ROW_ZERO;
    conversion->scale = conversion->has_scale ? source_rows(t, n, 1, 32) : ROW_ZERO;
    conversion->dst = vector_rows(t, instruction->dst, (unsigned)div_round_up(dst_size, 32));
    conversion->source_shift = part_shift(each * conversion->from->width, op_sel & 3, op_sel & 1);
    conversion->dst_shift = part_shift(dst_size, op_sel >> 2, op_sel >> 3);
}

/* The names are cvt_[scalef32_][sr_][pk_, pk32_ or 2xpk16_]TO_FROM. */
bool translate_scaled_conversion(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    struct conversion conversion = {
        .has_scale = take_word(&name, "scalef32"),
        .is_stochastic = take_word(&name, "sr"),
    };
    if (!take_word(&name, "cvt") || !(conversion.has_scale || conversion.is_stochastic))
        return false;
    bool interleaves = take_word(&name, "2xpk16");
    conversion.count =
        interleaves || take_word(&name, "pk32") ? MAX_VALUES : 1 + take_word(&name, "pk");
    char *second = strchr(name.text, '_');
    *second++ = '\0';
    const struct real_format *to = conversion.to = FIND_ROW(t, formats, name.text);
    const struct real_format *from = conversion.from = FIND_ROW(t, formats, second);

    bool is_pair = conversion.count == 2 && from->width == 32 && !conversion.is_stochastic;
    conversion.source_count = interleaves || is_pair ? 2 : 1;
    conversion.saturates = to->width < 8 || (t->mode & MODE_FP16_OVERFLOW && to->bias != 127);
    conversion.flushes_source = from->width == 32 && !keeps_denormals(t, F32, DENORMAL_INPUTS);
    conversion.flushes_result = to->width == 32 && !keeps_denormals(t, F32, DENORMAL_OUTPUTS);
    take_operands(t, &conversion);
    emit(t, convert);
    emit_data(t, &conversion, sizeof conversion);
    return true;
}
