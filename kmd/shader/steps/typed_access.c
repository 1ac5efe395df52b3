/* The step of buffer loads and stores that convert, which goes lane by lane. */
#include "kmd/shader/isa/buffer_formats.h"
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/memory/copy.h"
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/device.h"

enum {
    SELECT_ONE = 1,
    SELECT_X = 4,
};

struct element {
    struct buffer_format format;
    unsigned size; /* bytes */
    unsigned components;
    unsigned selects; /* three bits for each register */
};

static struct element element_of(const struct wave *wave, const struct ir_op *op)
{
    const struct isa *isa = wave->device->isa;
    uint32_t word = wave->scalar[op->src[ACCESS_BASE].index + 3];
    bool in_descriptor = op->typed.format < 0;
    struct element element = {
        .format = buffer_format_of(isa, in_descriptor ? descriptor_format(isa, word)
                                                      : (unsigned)op->typed.format),
        .selects = in_descriptor ? word : 0,
    };
    for (unsigned i = 0; i < 4 && element.format.widths[i]; i++) {
        element.size += element.format.widths[i];
        element.components++;
        element.selects |= in_descriptor ? 0 : (SELECT_X + i) << 3 * i;
    }
    element.size /= 8;
    return element;
}

static uint32_t *register_of(struct wave *wave, const struct ir_op *op, unsigned lane, unsigned i)
{
    return row_at(wave, op->typed.access.transfer == TRANSFER_STORE ? op->src[ACCESS_DATA].index
                                                                    : op->dst.index) +
           (size_t)(op->typed.is_half ? i / 2 : i) * wave->lanes + lane;
}

static unsigned shift_of(const struct ir_op *op, unsigned i)
{
    return 16 * (i % 2 + op->typed.is_high);
}

static void unpack_element(struct wave *wave, const struct ir_op *op, const struct element *element,
                           unsigned lane, const uint32_t item[4])
{
    enum number_format number = element->format.number;
    uint32_t choices[8] = {[SELECT_ONE] = is_integer_format(number) ? 1 : bits_f32(1)};
    for (unsigned i = 0, at = 0; i < element->components; at += element->format.widths[i++]) {
        unsigned width = element->format.widths[i];
        choices[SELECT_X + i] =
            component_to_register(number, width, bits(item[at / 32], at % 32 + width - 1, at % 32));
    }
    bool clears = wave->device->isa->traits & TRAIT_SRAM_ECC;
    for (unsigned i = 0; i < op->typed.components; i++) {
        uint32_t value = choices[element->selects >> 3 * i & 7];
        uint32_t *target = register_of(wave, op, lane, i);
        if (op->typed.is_half && !is_integer_format(number))
            value = f32_to_f16_as(as_f32(value),
                                  number == NUMBER_FLOAT ? ROUND_TOWARD_ZERO : ROUND_NEAREST);
        uint32_t mask = op->typed.is_half ? 0xffffU << shift_of(op, i) : UINT32_MAX;
        uint32_t kept = clears && i % 2 == 0 ? 0 : *target & ~mask;
        *target = kept | (value << __builtin_ctz(mask) & mask);
    }
}

/* A component that no register is given for is zero, and from GFX12 on the first one again. */
static void pack_element(struct wave *wave, const struct ir_op *op, const struct element *element,
                         unsigned lane, uint32_t item[4])
{
    enum number_format number = element->format.number;
    bool repeats = wave->device->isa->generation >= 12;
    for (unsigned i = 0, at = 0; i < element->components; at += element->format.widths[i++]) {
        unsigned from = i < op->typed.components ? i : 0;
        uint32_t value = from == i || repeats ? *register_of(wave, op, lane, from) : 0;
        if (op->typed.is_half) {
            value = value >> shift_of(op, from) & 0xffff;
            value = number == NUMBER_SINT   ? (uint32_t)(int16_t)value
                    : number == NUMBER_UINT ? value
                                            : bits_f32(f16_to_f32(value));
        }
        item[at / 32] |= component_from_register(number, element->format.widths[i], value)
                         << at % 32;
    }
}

/* An element is in range as a whole, or not at all. One of no format is never in range. */
static bool copy_element(struct wave *wave, struct step *step, const struct buffer_view *buffer,
                         unsigned lane, unsigned size, uint32_t item[4])
{
    if (locate(wave, &step->op, buffer, lane, 0, size).kind == LOCATION_NOWHERE)
        return true;
    for (unsigned done = 0; done < size; done += 4) {
        uint32_t part = (uint32_t)min_u64(size - done, 4);
        uint64_t address = locate(wave, &step->op, buffer, lane, done, part).address;
        if (!copy_memory(wave, step->site, address, &item[done / 4], part))
            return false;
    }
    return true;
}

struct step *run_typed_access(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    wave->pc = op->pc;
    struct element element = element_of(wave, op);
    struct buffer_view buffer = open_buffer(wave, op);
    bool stores = op->typed.access.transfer == TRANSFER_STORE;
    FOR_EACH_LANE_IN(lane, active_lanes(wave, op))
    {
        uint32_t item[4] = {0};
        if (stores)
            pack_element(wave, op, &element, (unsigned)lane, item);
        if (!copy_element(wave, step, &buffer, (unsigned)lane, element.size, item))
            return NULL;
        if (!stores)
            unpack_element(wave, op, &element, (unsigned)lane, item);
    }
    return next_step(wave, step);
}
