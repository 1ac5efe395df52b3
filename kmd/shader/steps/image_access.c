/* The step of image instructions, which goes lane by lane. */
#include <stdio.h>

#include "kmd/shader/image/detail.h"
#include "kmd/shader/image/filter.h"
#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/memory/copy.h"
#include "kmd/shader/steps/components.h"
#include "kmd/shader/steps/fetch.h"
#include "kmd/shader/steps/functions.h"
#include "kmd/shader/wave/device.h"

static struct step *refuse(struct wave *wave, const char *feature)
{
    struct shader_result failure = {.status = SHADER_ILLEGAL_INSTRUCTION, .pc = wave->pc};
    describe_instruction(wave->device->isa, wave->spans, &failure);
    size_t used = strlen(failure.detail);
    snprintf(failure.detail + used, sizeof(failure.detail) - used, " is not implemented for %s",
             feature);
    return wave_fail(wave, wave->pc, failure);
}

static struct component_registers registers_of(const struct ir_op *op)
{
    const struct image_access *access = &op->image;
    unsigned mask = access->component_mask ? access->component_mask : 1;
    if (access->action == IMAGE_GATHER || access->action == IMAGE_GATHER_ROW)
        mask = 0xf;
    if (access->access.transfer == TRANSFER_ATOMIC)
        mask = (1U << op->dst.words) - 1;
    return (struct component_registers){
        .row = op->dst.words ? op->dst.index : op->src[ACCESS_DATA].index,
        .mask = mask,
        .is_half = access->has_half_data,
    };
}

static bool store_texel(struct wave *wave, struct step *step, const struct image_request *request,
                        unsigned lane, uint64_t address)
{
    const struct element_type *type = &request->image.texel;
    struct component_registers registers = registers_of(&step->op);
    uint32_t components[4], item[4];
    read_components(wave, &registers, type, lane, components);
    if (request->access->action == IMAGE_TRANSFER)
        pack_element(type, components, item);
    else
        memcpy(item, components, sizeof(item));
    return copy_memory(wave, step->site, address, item, type->size);
}

static uint64_t atomic_operand(struct wave *wave, struct operand rows, unsigned lane)
{
    const uint32_t *low = row_at(wave, rows.index) + lane;
    return join_u64(*low, rows.words == 2 ? low[wave->lanes] : 0);
}

static bool update_texel(struct wave *wave, struct step *step, unsigned lane, uint64_t address,
                         uint32_t old[4])
{
    const struct ir_op *op = &step->op;
    void *memory = atomic_address(wave, step->site, address, op->access.size);
    if (!memory)
        return false;
    uint64_t value =
        atomic_update(&op->access, memory, atomic_operand(wave, op->src[ACCESS_DATA], lane),
                      atomic_operand(wave, op->src[ACCESS_SECOND], lane));
    old[0] = (uint32_t)value;
    old[1] = (uint32_t)(value >> 32);
    return true;
}

/* A texel that is out of range reads as if its memory held zeros. */
static bool load_texels(struct wave *wave, struct step *step, const struct image_request *request,
                        const struct footprint *footprint, uint32_t components[4])
{
    const struct element_type *type = &request->image.texel;
    uint32_t items[MAX_TAPS][4];
    memset(items, 0, max_u64(footprint->count, 1) * sizeof(*items));
    for (unsigned n = 0; n < footprint->count; n++) {
        const struct tap *tap = &footprint->taps[n];
        if (!tap->is_border && !copy_memory(wave, step->site, tap->address, items[n], type->size))
            return false;
    }
    if (request->access->action == IMAGE_TRANSFER) {
        unpack_element(type, items[0], components);
    } else if (request->access->action == IMAGE_TRANSFER_PACKED) {
        bool extends = step->op.access.transfer == TRANSFER_LOAD_SIGNED && type->size < 4;
        uint32_t sign = extends ? 1U << (8 * type->size - 1) : 0;
        memcpy(components, items[0], sizeof(*items));
        components[0] = (components[0] ^ sign) - sign;
    } else {
        filter_texels(request, footprint, items, components);
    }
    return true;
}

static void describe_detail(const struct image_request *request, unsigned lane,
                            uint32_t components[4])
{
    struct sample_point point = read_sample_point(request, lane);
    struct detail detail = find_detail(request, lane, &point);
    components[0] =
        bits_f32((float)(detail.level - request->image.first_level + detail.next_weight));
    components[1] = bits_f32((float)detail.unclamped);
}

/* False once the wave has failed. */
static bool run_lane(struct wave *wave, struct step *step, const struct image_request *request,
                     unsigned lane, uint32_t components[4])
{
    if (request->access->action == IMAGE_GET_SIZE) {
        describe_image_size(&request->image, read_texel_index(request, lane).level, components);
        return true;
    }
    if (request->access->action == IMAGE_GET_DETAIL) {
        describe_detail(request, lane, components);
        return true;
    }
    struct footprint footprint;
    find_footprint(request, lane, &footprint);
    if (step->op.access.transfer < TRANSFER_STORE)
        return load_texels(wave, step, request, &footprint, components);
    if (!footprint.count)
        return true;
    return step->op.access.transfer == TRANSFER_STORE
               ? store_texel(wave, step, request, lane, footprint.taps[0].address)
               : update_texel(wave, step, lane, footprint.taps[0].address, components);
}

/* Results wait until the end, as they may replace an address that another lane of the quad needs.
 */
struct step *run_image_access(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    uint64_t lanes = active_lanes(wave, op);
    if (!lanes)
        return next_step(wave, step);
    wave->pc = op->pc;
    struct image_request request;
    const char *unemulated = open_image_request(wave, op, &request);
    if (unemulated)
        return refuse(wave, unemulated);

    uint32_t results[MAX_LANES][4] = {0};
    FOR_EACH_LANE_IN (lane, request.image.is_bound && op->image.component_mask ? lanes : 0)
        if (!run_lane(wave, step, &request, (unsigned)lane, results[lane]))
            return NULL;
    struct component_registers registers = registers_of(op);
    FOR_EACH_LANE_IN (lane, op->dst.words ? lanes : 0)
        write_components(wave, &registers, &request.image.texel, (unsigned)lane, results[lane]);
    return next_step(wave, step);
}
