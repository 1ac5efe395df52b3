#include "kmd/shader/ir/float_atomics.h"

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/isa/number_formats.h"

struct float_bits {
    uint64_t sign, infinity, quiet;
};

static const struct float_bits F16_BITS = {0x8000, 0x7c00, 0x200},
                               BF16_BITS = {0x8000, 0x7f80, 0x40},
                               F32_BITS = {SIGN_32, INFINITY_32, QUIET_32},
                               F64_BITS = {1ULL << 63, 0x7ffULL << 52, 1ULL << 51};

void choose_float_atomic_rules(const struct isa *isa, uint32_t mode, struct access *access)
{
    bool adds_halves = access->atomic == ATOMIC_ADD_F16S || access->atomic == ATOMIC_ADD_BF16S;
    bool is_f32 = access->size == 4 && !adds_halves;
    unsigned all = DENORMAL_INPUTS | DENORMAL_OUTPUTS;
    unsigned by_mode = ~mode >> (MODE_DENORMAL_SHIFT + (is_f32 ? 0 : 2)) & all;
    bool in_lds = access->space == SPACE_LDS;
    if (access->atomic == ATOMIC_FADD && is_f32 && !in_lds)
        access->flushes = isa->id == ISA_GFX908 || isa->id == ISA_GFX90A ? all : 0;
    else if (access->atomic == ATOMIC_FADD || adds_halves)
        access->flushes = in_lds && access->size == 4 ? by_mode : 0;
    else
        access->flushes = in_lds || isa->generation == 10 || isa->generation == 11 ? by_mode : 0;
    access->signalling_wins = isa->generation < 12;
}

static bool is_nan(const struct float_bits *format, uint64_t value)
{
    return (value & ~format->sign) > format->infinity;
}

static bool is_signalling(const struct float_bits *format, uint64_t value)
{
    return is_nan(format, value) && !(value & format->quiet);
}

static uint64_t flush_if(const struct float_bits *format, uint64_t value, bool flushes)
{
    return flushes && !(value & format->infinity) ? value & format->sign : value;
}

static double value_of(const struct float_bits *format, uint64_t bits)
{
    return format == &F64_BITS ? as_f64(bits) : as_f32((uint32_t)bits);
}

static uint64_t add_numbers(const struct float_bits *format, uint64_t a, uint64_t b)
{
    if (format == &F64_BITS)
        return bits_f64(as_f64(a) + as_f64(b));
    uint32_t x = (uint32_t)a, y = (uint32_t)b;
    return format == &F32_BITS   ? bits_f32(as_f32(x) + as_f32(y))
           : format == &F16_BITS ? f32_to_f16(f16_to_f32(x) + f16_to_f32(y))
                                 : f32_to_bf16(bf16_to_f32(x) + bf16_to_f32(y));
}

static uint64_t add(const struct access *access, const struct float_bits *format, uint64_t first,
                    uint64_t second)
{
    if (is_nan(format, first) || is_nan(format, second))
        return (is_nan(format, first) ? first : second) | format->quiet;
    bool flushes_inputs = access->flushes & DENORMAL_INPUTS;
    uint64_t sum = add_numbers(format, flush_if(format, first, flushes_inputs),
                               flush_if(format, second, flushes_inputs));
    if (is_nan(format, sum)) /* of opposite infinities */
        return format->sign | format->infinity | format->quiet;
    return flush_if(format, sum, access->flushes & DENORMAL_OUTPUTS);
}

/* -0 is less than +0. */
static uint64_t extreme(const struct access *access, const struct float_bits *format,
                        uint64_t first, uint64_t second)
{
    if (access->signalling_wins && (is_signalling(format, first) || is_signalling(format, second)))
        return (is_signalling(format, first) ? first : second) | format->quiet;
    if (is_nan(format, first) && is_nan(format, second))
        return first | format->quiet;
    first = flush_if(format, first, access->flushes & DENORMAL_INPUTS);
    second = flush_if(format, second, access->flushes & DENORMAL_INPUTS);
    double a = value_of(format, first), b = value_of(format, second);
    bool greatest = access->atomic == ATOMIC_FMAX;
    if (a == b)
        return greatest ? first & second : first | second;
    return isnan(a) || (greatest ? b > a : b < a) ? second : first;
}

/* Flushing is only for the comparison, whatever the manuals say. */
static bool compares_equal(const struct access *access, const struct float_bits *format, uint64_t a,
                           uint64_t b)
{
    bool flushes = access->flushes & DENORMAL_INPUTS;
    return value_of(format, flush_if(format, a, flushes)) ==
           value_of(format, flush_if(format, b, flushes));
}

uint64_t float_atomic_result(const struct access *access, uint64_t old, uint64_t data,
                             uint64_t second)
{
    const struct float_bits *format = access->size == 8 ? &F64_BITS : &F32_BITS;
    if (access->atomic == ATOMIC_FCMPSWAP)
        return compares_equal(access, format, old, second) ? data : old;

    /* Of two NaNs, LDS keeps the new one. */
    uint64_t a = access->space == SPACE_LDS ? data : old;
    uint64_t b = access->space == SPACE_LDS ? old : data;
    if (access->atomic == ATOMIC_FADD)
        return add(access, format, a, b);
    if (access->atomic == ATOMIC_FMIN || access->atomic == ATOMIC_FMAX)
        return extreme(access, format, a, b);
    format = access->atomic == ATOMIC_ADD_F16S ? &F16_BITS : &BF16_BITS;
    return add(access, format, a & 0xffff, b & 0xffff) | add(access, format, a >> 16, b >> 16)
                                                             << 16;
}
