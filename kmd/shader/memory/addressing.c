#include "kmd/shader/memory/addressing.h"

#include "kmd/shader/wave/device.h"

#define UNLIMITED UINT64_MAX

/* GFX10's OOB_SELECT. GFX9 chooses among the same checks by how the buffer is used. */
enum range_check {
    CHECK_INDEX_AND_STRIDE,
    CHECK_INDEX,
    CHECK_EMPTY,
    CHECK_BYTES,
    CHECK_NOTHING
};

struct buffer_view view_buffer(unsigned generation, const uint32_t descriptor[4],
                               uint32_t scalar_offset, bool has_index)
{
    static const uint8_t stride_scales[] = {1, 4, 8, 32};
    uint32_t records = descriptor[2];
    struct buffer_view buffer = {
        .base = join_u64(descriptor[0], bits(descriptor[1], 15, 0)) + scalar_offset,
        .stride = bits(descriptor[1], 29, 16) *
                  (generation >= 12 ? stride_scales[bits(descriptor[3], 19, 18)] : 1),
        .index_stride = 8U << bits(descriptor[3], 22, 21),
        .adds_lane = bits(descriptor[3], 23, 23),
        .index_limit = UNLIMITED,
        .offset_limit = UNLIMITED,
    };
    if (generation >= 11 && bits(descriptor[1], 31, 30))
        buffer.element_size = 2U << bits(descriptor[1], 31, 30);
    else if (bits(descriptor[1], 31, 31))
        buffer.element_size = 4;

    enum range_check check = bits(descriptor[3], 29, 28);
    if (generation == 9 && has_index)
        check = buffer.stride ? CHECK_INDEX : CHECK_BYTES;
    else if (generation == 9)
        check = buffer.adds_lane ? CHECK_NOTHING : CHECK_BYTES;
    else if (check == CHECK_BYTES && buffer.element_size && buffer.stride)
        check = CHECK_INDEX_AND_STRIDE;

    if (check == CHECK_INDEX_AND_STRIDE)
        buffer.offset_limit = buffer.stride;
    if (check <= CHECK_INDEX || (check == CHECK_EMPTY && records == 0))
        buffer.index_limit = records;
    buffer.checks_bytes = check == CHECK_BYTES;
    if (buffer.checks_bytes)
        buffer.offset_limit = records - min_u64(records, scalar_offset);
    return buffer;
}

struct buffer_view open_buffer(const struct wave *wave, const struct ir_op *op)
{
    return view_buffer(wave->device->isa->generation, &wave->scalar[op->src[ACCESS_BASE].index],
                       scalar_source_word(wave, op, ACCESS_SCALAR_OFFSET), op->access.has_index);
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
    index += buffer->adds_lane ? lane : 0;
    if (index >= buffer->index_limit || offset + size > buffer->offset_limit)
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
