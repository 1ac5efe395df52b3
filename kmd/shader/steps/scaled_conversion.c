/* The step of IR_CONVERT_SCALED, which goes lane by lane. */
#include "kmd/shader/ir/scaled_conversion.h"

#include <math.h>

#include "kmd/shader/steps/functions.h"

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

static uint32_t code_of(const struct scaled_conversion *conversion, double value, uint32_t random)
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

static void convert_lane(struct wave *wave, const struct ir_op *op, size_t lane)
{
    const struct scaled_conversion *conversion = op->table.bytes;
    const struct real_format *from = conversion->from, *to = conversion->to;
    uint32_t exponent =
        conversion->has_scale ? bits(source_row(wave, op, CONVERSION_SCALE)[lane], 30, 23) : 127;
    double scale = exponent == 255 ? NAN : ldexp(1, (int)exponent - 127);
    uint32_t random = source_row(wave, op, CONVERSION_RANDOM)[lane], codes[MAX_CONVERTED_VALUES];
    for (unsigned i = 0; i < conversion->count; i++) {
        uint32_t code = read_field(
            wave, source_row(wave, op, CONVERSION_VALUES + i % conversion->source_count) + lane,
            conversion->source_shift + i / conversion->source_count * from->width, from->width);
        double value = value_of(from, conversion->flushes_source ? flushed(from, code) : code);
        double scaled = to->width > from->width ? value * scale : value / scale;
        code = code_of(conversion, isnan(value) ? value : scaled, random);
        codes[i] = conversion->flushes_result ? flushed(to, code) : code;
        random = random << 1 ^ (random >> 31 ? 197 : 0); /* as v_prng_b32 */
    }
    for (unsigned i = 0; i < conversion->count; i++)
        write_bits(wave, result_row(wave, op) + lane, conversion->dst_shift + i * to->width,
                   to->width, codes[i]);
}

struct step *run_convert_scaled(struct wave *wave, struct step *step)
{
    FOR_EACH_LANE_IN (lane, active_lanes(wave, &step->op)) {
        convert_lane(wave, &step->op, lane);
    }
    return next_step(wave, step);
}
