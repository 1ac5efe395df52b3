/* Buffer loads and stores that convert, by the format in the instruction or in the descriptor. */
#include "kmd/shader/addressing.h"
#include "kmd/shader/buffer_formats.h"
#include "kmd/shader/formats.h"
#include "kmd/shader/ops/families.h"
#include "kmd/shader/ops/special_transfers.h"

enum {
    SELECT_ONE = 1,
    SELECT_X = 4,
};

struct typed_request {
    uint32_t rows;
    int16_t format; /* negative if it is the descriptor's */
    uint8_t count;  /* of components */
    bool is_half, is_high;
};

struct element {
    struct buffer_format format;
    unsigned size; /* bytes */
    unsigned components;
    unsigned selects; /* three bits for each register */
};

static struct element element_of(const struct wave *wave, const struct step *step,
                                 const struct typed_request *request)
{
    const struct isa *isa = wave->engine->core->isa;
    uint32_t word = wave->scalar[step->access.base + 3];
    bool in_descriptor = request->format < 0;
    struct element element = {
        .format = buffer_format_of(isa, in_descriptor ? descriptor_format(isa, word)
                                                      : (unsigned)request->format),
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

static uint32_t *register_of(struct wave *wave, const struct typed_request *request, unsigned lane,
                             unsigned i)
{
    return row_at(wave, request->rows) + (size_t)(request->is_half ? i / 2 : i) * wave->lanes +
           lane;
}

static unsigned shift_of(const struct typed_request *request, unsigned i)
{
    return 16 * (i % 2 + request->is_high);
}

static void unpack_element(struct wave *wave, const struct typed_request *request,
                           const struct element *element, unsigned lane, const uint32_t item[4])
{
    enum number_format number = element->format.number;
    uint32_t choices[8] = {[SELECT_ONE] = is_integer_format(number) ? 1 : bits_f32(1)};
    for (unsigned i = 0, at = 0; i < element->components; at += element->format.widths[i++]) {
        unsigned width = element->format.widths[i];
        choices[SELECT_X + i] =
            component_to_register(number, width, bits(item[at / 32], at % 32 + width - 1, at % 32));
    }
    bool clears = wave->engine->core->isa->traits & TRAIT_SRAM_ECC;
    for (unsigned i = 0; i < request->count; i++) {
        uint32_t value = choices[element->selects >> 3 * i & 7];
        uint32_t *target = register_of(wave, request, lane, i);
        if (request->is_half && !is_integer_format(number))
            value = f32_to_f16_as(as_f32(value),
                                  number == NUMBER_FLOAT ? ROUND_TOWARD_ZERO : ROUND_NEAREST);
        uint32_t mask = request->is_half ? 0xffffU << shift_of(request, i) : UINT32_MAX;
        uint32_t kept = clears && i % 2 == 0 ? 0 : *target & ~mask;
        *target = kept | (value << __builtin_ctz(mask) & mask);
    }
}

/* A component that no register is given for is zero, and from GFX12 on the first one again. */
static void pack_element(struct wave *wave, const struct typed_request *request,
                         const struct element *element, unsigned lane, uint32_t item[4])
{
    enum number_format number = element->format.number;
    bool repeats = wave->engine->core->isa->generation >= 12;
    for (unsigned i = 0, at = 0; i < element->components; at += element->format.widths[i++]) {
        unsigned from = i < request->count ? i : 0;
        uint32_t value = from == i || repeats ? *register_of(wave, request, lane, from) : 0;
        if (request->is_half) {
            value = value >> shift_of(request, from) & 0xffff;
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
    enum memory_access use = step->access.transfer == TRANSFER_STORE ? MEMORY_WRITE : MEMORY_READ;
    if (locate(wave, step, buffer, lane, 0, size).kind == PLACE_NOWHERE)
        return true;
    for (unsigned done = 0; done < size; done += 4) {
        uint32_t part = (uint32_t)min_u64(size - done, 4);
        uint64_t address = locate(wave, step, buffer, lane, done, part).address;
        if (!copy_memory(wave, step, address, &item[done / 4], part, use))
            return false;
    }
    return true;
}

static struct step *transfer_elements(struct wave *wave, struct step *step)
{
    const struct typed_request *request = step_data(step);
    struct element element = element_of(wave, step, request);
    struct buffer_view buffer = open_buffer(wave, &step->access);
    bool stores = step->access.transfer == TRANSFER_STORE;
    FOR_EACH_LANE_IN(lane, lane_mask(wave, CODE_EXEC))
    {
        uint32_t item[4] = {0};
        if (stores)
            pack_element(wave, request, &element, (unsigned)lane, item);
        if (!copy_element(wave, step, &buffer, (unsigned)lane, element.size, item))
            return NULL;
        if (!stores)
            unpack_element(wave, request, &element, (unsigned)lane, item);
    }
    return next_step(wave, step + DATA_STEPS(sizeof *request));
}

bool translate_typed_buffer(struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    struct name name = name_of(instruction->name);
    if (!take_word(&name, "format"))
        return false;
    struct typed_request request = {
        .format = (int16_t)(instruction->format == FORMAT_MTBUF ? instruction->memory.format : -1),
        .is_half = take_word(&name, "d16"),
        .is_high = take_word(&name, "hi"),
    };
    request.count = (uint8_t)strlen(strrchr(name.text, '_') + 1); /* x to xyzw */
    request.rows = vector_rows(t, instruction->dst,
                               request.is_half ? (request.count + 1U) / 2 : request.count);
    bool stores = take_word(&name, "store");
    emit_plain_transfer(t, stores ? "_store_b32" : "_load_b32", 0)->run = transfer_elements;
    emit_data(t, &request, sizeof request);
    return true;
}
