#include "kmd/gpu/packets/aql_dispatch.h"

#include "kmd/base/util.h"
#include "kmd/gpu/packets/aql_scratch.h"
#include "kmd/gpu/packets/dispatch.h"
#include "kmd/gpu/queue/access.h"

#include <string.h>

/* A field in the last word of a buffer descriptor. */
#define INDEX_STRIDE_MASK (3u << 21)
#define INDEX_STRIDE_32 (2u << 21)
#define INDEX_STRIDE_64 (3u << 21)

static bool set_user_data(struct queue *queue, const struct aql_packet *packet, uint64_t address,
                          const struct kernel_descriptor *kernel, struct aql_queue *state,
                          struct shader_launch *launch)
{
    /* The runtime cannot know the wave size, which is the stride of the scratch buffer. */
    uint32_t *scratch_buffer = state->scratch_resource_descriptor;
    scratch_buffer[3] &= ~INDEX_STRIDE_MASK;
    scratch_buffer[3] |= launch->wave32 ? INDEX_STRIDE_32 : INDEX_STRIDE_64;

    uint64_t queue_address = aql_queue_address(queue);
    uint64_t dispatch_id = queue->read_index;
    uint32_t private_size = (uint32_t)round_up(packet->dispatch.private_segment_size, 4);
    const struct {
        enum kernel_property property;
        unsigned dwords;
        const void *value;
    } inputs[] = {
        {KERNEL_PRIVATE_SEGMENT_BUFFER, 4, scratch_buffer},
        {KERNEL_DISPATCH_POINTER, 2, &address},
        {KERNEL_QUEUE_POINTER, 2, &queue_address},
        {KERNEL_KERNARG_POINTER, 2, &packet->kernarg_address},
        {KERNEL_DISPATCH_ID, 2, &dispatch_id},
        {KERNEL_FLAT_SCRATCH_INIT, 2, &launch->scratch_base},
        {KERNEL_PRIVATE_SEGMENT_SIZE, 1, &private_size},
    };
    unsigned used = 0;
    for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
        if (kernel->code_properties & inputs[i].property) {
            memcpy(&launch->user_data[used], inputs[i].value, inputs[i].dwords * sizeof(uint32_t));
            used += inputs[i].dwords;
        }
    }

    unsigned preloaded = bits(kernel->kernarg_preload, 6, 0);
    if (used + preloaded > SHADER_MAX_USER_DATA)
        return queue_fail(queue, QUEUE_BAD_REGISTERS, "a kernel asks for %u user SGPRs",
                          used + preloaded);
    /* The first 256 bytes load the arguments by hand, for firmware that cannot. */
    if (preloaded)
        launch->entry += 256;
    uint64_t first =
        packet->kernarg_address + bits(kernel->kernarg_preload, 15, 7) * sizeof(uint32_t);
    launch->preloaded_arguments =
        (uint32_t)(first - packet->kernarg_address) + preloaded * sizeof(uint32_t);
    return queue_read(queue, first, &launch->user_data[used], preloaded * sizeof(uint32_t));
}

bool aql_dispatch(struct queue *queue, const struct aql_packet *packet, uint64_t address)
{
    const struct aql_dispatch *dispatch = &packet->dispatch;
    queue_trace(queue, "AQL KERNEL_DISPATCH kernel=%#lx kernarg=%#lx lds=%u scratch=%u",
                packet->kernel_object, packet->kernarg_address, dispatch->group_segment_size,
                dispatch->private_segment_size);
    unsigned dimensions = bits(packet->setup, 1, 0);
    if (!dimensions)
        return queue_fail(queue, QUEUE_BAD_DIMENSIONS,
                          "packet %lu dispatches a grid of 0 dimensions", queue->read_index);
    if (!packet->kernel_object)
        return queue_fail(queue, QUEUE_BAD_CODE, "packet %lu dispatches a null kernel",
                          queue->read_index);

    struct kernel_descriptor kernel;
    if (!queue_read(queue, packet->kernel_object, &kernel, sizeof kernel))
        return false;
    struct shader_launch launch = {
        .entry = packet->kernel_object + (uint64_t)kernel.code_entry_byte_offset,
        .pgm_rsrc1 = kernel.pgm_rsrc1,
        .pgm_rsrc2 = kernel.pgm_rsrc2,
        .pgm_rsrc3 = kernel.pgm_rsrc3,
        .wave32 = kernel.code_properties & KERNEL_WAVE32 && gfx_major(queue->vm->gpu) >= 10,
        .lds_size = dispatch->group_segment_size,
        .packet = address,
        .arguments = packet->kernarg_address,
        .private_size = dispatch->private_segment_size,
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        launch.workgroup_size[axis] = axis < dimensions ? dispatch->workgroup_size[axis] : 1;
        launch.grid_size[axis] = axis < dimensions ? dispatch->grid_size[axis] : 1;
    }

    struct aql_queue state;
    return dispatch_check(queue, &launch) &&
           aql_acquire_scratch(queue, dispatch->private_segment_size, &state, &launch) &&
           set_user_data(queue, packet, address, &kernel, &state, &launch) &&
           dispatch_run(queue, &launch, packet->kernel_object);
}
