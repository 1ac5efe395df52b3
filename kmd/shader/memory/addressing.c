#include "kmd/shader/memory/addressing.h"

#include "kmd/shader/wave/device.h"

struct buffer_view open_buffer(const struct wave *wave, const struct ir_op *op)
{
    struct buffer_use use = {.scalar_offset = scalar_source_word(wave, op, ACCESS_SCALAR_OFFSET),
                             .has_index = op->access.has_index,
                             .is_typed = op->kind == IR_TYPED_ACCESS};
    return view_buffer(wave->device->isa, &wave->scalar[op->src[ACCESS_BASE].index], use);
}

static enum space space_of(const struct wave *wave, const struct access *access, uint32_t upper)
{
    return access->space == SPACE_FLAT ? space_of_flat_address(wave->launch, upper) : access->space;
}

static struct window buffer_window(struct wave *wave, const struct ir_op *op, struct site site,
                                   uint32_t address, uint32_t index)
{
    struct buffer_view buffer = open_buffer(wave, op);
    uint64_t offset = (uint64_t)op->access.offset;
    uint64_t end = min_u64(buffer.offset_limit, 4 * GIB);
    if (buffer.element_size || buffer.adds_lane || index >= buffer.index_limit || offset >= end ||
        address >= end - offset)
        return (struct window){0};
    return span_window(wave, &op->access, site,
                       buffer.base + (uint64_t)index * buffer.stride + offset, address,
                       end - offset, index);
}

struct window open_window(struct wave *wave, const struct ir_op *op, struct site site,
                          unsigned lane)
{
    const struct access *access = &op->access;
    uint32_t address = source_row(wave, op, ACCESS_ADDRESS)[lane],
             upper = source_row(wave, op, ACCESS_UPPER)[lane];
    switch (space_of(wave, access, upper)) {
    case SPACE_LDS:
        return lds_window(wave, access, upper);
    case SPACE_GLOBAL:
        return global_window(wave, op, site, address, upper);
    case SPACE_BUFFER:
        return buffer_window(wave, op, site, address, upper);
    default:
        return (struct window){0};
    }
}

static struct location locate_in_buffer(const struct wave *wave, const struct buffer_view *buffer,
                                        unsigned lane, uint32_t index, uint64_t offset,
                                        uint32_t size)
{
    uint32_t own_index = index;
    index += buffer->adds_lane ? lane : 0;
    if ((buffer->checks_lane ? index : own_index) >= buffer->index_limit ||
        offset + (buffer->checks_start ? 1 : size) > buffer->offset_limit)
        return (struct location){LOCATION_NOWHERE, 0};
    uint64_t element = buffer->element_size, width = buffer->index_stride;
    if (!element)
        return (struct location){LOCATION_MEMORY,
                                 buffer->base + (uint64_t)index * buffer->stride + offset};

    uint64_t in_element = offset & (element - 1), in_group = index & (width - 1);
    bool by_lane = buffer->adds_lane && index == lane && element == 4 && width == wave->lanes;
    return (struct location){by_lane ? LOCATION_INTERLEAVED : LOCATION_MEMORY,
                             buffer->base + (index - in_group) * buffer->stride +
                                 (offset - in_element) * width + in_group * element + in_element};
}

struct location locate(struct wave *wave, const struct ir_op *op, const struct buffer_view *buffer,
                       unsigned lane, uint32_t skip, uint32_t size)
{
    const struct access *access = &op->access;
    uint32_t address = source_row(wave, op, ACCESS_ADDRESS)[lane],
             upper = source_row(wave, op, ACCESS_UPPER)[lane];
    /* Later words do not wrap: Tensile turns a lane off with the offset -1. */
    uint64_t offset = (uint64_t)(address + (uint32_t)access->offset) + skip;
    switch (space_of(wave, access, upper)) {
    case SPACE_LDS:
        return (struct location){offset + size <= wave->lds_size ? LOCATION_LDS : LOCATION_NOWHERE,
                                 offset};
    case SPACE_BUFFER:
        return locate_in_buffer(wave, buffer, lane, upper, offset, size);
    case SPACE_SCRATCH:
        offset += scalar_source_word(wave, op, ACCESS_SCALAR_OFFSET);
        return (struct location){LOCATION_INTERLEAVED,
                                 scalar_source_pair(wave, op, ACCESS_BASE) +
                                     interleaved((uint32_t)offset, wave->lanes, lane)};
    default:
        return (struct location){LOCATION_MEMORY,
                                 global_origin(wave, op) + join_u64(address, upper) + skip};
    }
}
