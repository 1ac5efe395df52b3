/* The step of buffer loads and stores that convert, which goes lane by lane. */
#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/memory/copy.h"
#include "kmd/shader/steps/components.h"
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/device.h"

static struct element_type type_of(const struct wave *wave, const struct ir_op *op)
{
    const struct isa *isa = wave->device->isa;
    uint32_t word = wave->scalar[op->src[ACCESS_BASE].index + 3];
    if (op->typed.format < 0)
        return element_type_of(isa, buffer_format_of(isa, descriptor_format(isa, word)), word);
    struct buffer_format format = buffer_format_of(isa, (unsigned)op->typed.format);
    return element_type_of(isa, format, plain_selects(format));
}

unsigned typed_element_size(const struct wave *wave, const struct ir_op *op)
{
    return type_of(wave, op).size;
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
    struct element_type type = type_of(wave, op);
    struct buffer_view buffer = open_buffer(wave, op);
    bool stores = op->typed.access.transfer == TRANSFER_STORE;
    struct component_registers registers = {
        .row = stores ? op->src[ACCESS_DATA].index : op->dst.index,
        .mask = (1U << op->typed.components) - 1,
        .is_half = op->typed.is_half,
        .is_high = op->typed.is_high,
    };
    FOR_EACH_LANE_IN (lane, active_lanes(wave, op)) {
        uint32_t item[4] = {0}, components[4];
        if (stores) {
            read_components(wave, &registers, &type, (unsigned)lane, components);
            pack_element(&type, components, item);
        }
        if (!copy_element(wave, step, &buffer, (unsigned)lane, type.size, item))
            return NULL;
        if (!stores) {
            unpack_element(&type, item, components);
            write_components(wave, &registers, &type, (unsigned)lane, components);
        }
    }
    return next_step(wave, step);
}
