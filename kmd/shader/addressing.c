#include "kmd/shader/addressing.h"

#define UNLIMITED UINT64_MAX

/* GFX10's OOB_SELECT. GFX9 chooses among the same checks by how the buffer is used. */
enum range_check {
    CHECK_INDEX_AND_STRIDE,
    CHECK_INDEX,
    CHECK_EMPTY,
    CHECK_BYTES,
    CHECK_NOTHING
};

struct buffer_view open_buffer(const struct wave *wave, const struct access *access)
{
    static const uint8_t stride_scales[] = {1, 4, 8, 32};
    const uint32_t *words = &wave->scalar[access->base];
    unsigned generation = wave->engine->core->isa->generation;
    uint32_t scalar_offset = wave->scalar[access->scalar_offset];
    uint32_t records = words[2];
    struct buffer_view buffer = {
        .base = join_u64(words[0], bits(words[1], 15, 0)) + scalar_offset,
        .stride =
            bits(words[1], 29, 16) * (generation >= 12 ? stride_scales[bits(words[3], 19, 18)] : 1),
        .index_stride = 8U << bits(words[3], 22, 21),
        .adds_lane = bits(words[3], 23, 23),
        .index_limit = UNLIMITED,
        .offset_limit = UNLIMITED,
    };
    if (generation >= 11 && bits(words[1], 31, 30))
        buffer.element_size = 2U << bits(words[1], 31, 30);
    else if (bits(words[1], 31, 31))
        buffer.element_size = 4;

    enum range_check check = bits(words[3], 29, 28);
    if (generation == 9 && access->has_index)
        check = buffer.stride ? CHECK_INDEX : CHECK_BYTES;
    else if (generation == 9)
        check = buffer.adds_lane ? CHECK_NOTHING : CHECK_BYTES;
    else if (check == CHECK_BYTES && buffer.element_size && buffer.stride)
        check = CHECK_INDEX_AND_STRIDE;

    if (check == CHECK_INDEX_AND_STRIDE)
        buffer.offset_limit = buffer.stride;
    if (check <= CHECK_INDEX || (check == CHECK_EMPTY && records == 0))
        buffer.index_limit = records;
    if (check == CHECK_BYTES)
        buffer.offset_limit = records - min_u64(records, scalar_offset);
    return buffer;
}

/* A flat address is in LDS or scratch if its upper half is that aperture's. */
static enum space space_of(const struct wave *wave, const struct access *access, uint32_t upper)
{
    if (access->space != SPACE_FLAT)
        return access->space;
    const struct shader_launch *launch = wave->engine->dispatch->launch;
    if (launch->shared_aperture && upper == launch->shared_aperture >> 32)
        return SPACE_LDS;
    if (launch->private_aperture && upper == launch->private_aperture >> 32)
        return SPACE_SCRATCH;
    return SPACE_GLOBAL;
}

static struct window buffer_window(struct wave *wave, struct access *access, uint32_t address,
                                   uint32_t index)
{
    struct buffer_view buffer = open_buffer(wave, access);
    uint64_t offset = (uint64_t)access->offset;
    uint64_t end = min_u64(buffer.offset_limit, 4 * GIB);
    if (buffer.element_size || buffer.adds_lane || index >= buffer.index_limit || offset >= end ||
        address >= end - offset)
        return (struct window){0};
    return span_window(wave, access, buffer.base + (uint64_t)index * buffer.stride + offset,
                       address, end - offset, index);
}

struct window open_window(struct wave *wave, struct step *step, unsigned lane)
{
    struct access *access = &step->access;
    uint32_t address = row_at(wave, step->src[0])[lane], upper = row_at(wave, access->upper)[lane];
    switch (space_of(wave, access, upper)) {
    case SPACE_LDS:
        return lds_window(wave, access, upper);
    case SPACE_GLOBAL:
        return global_window(wave, access, address, upper);
    case SPACE_BUFFER:
        return buffer_window(wave, access, address, upper);
    default:
        return (struct window){0};
    }
}

static struct place locate_in_buffer(const struct wave *wave, const struct buffer_view *buffer,
                                     unsigned lane, uint32_t index, uint64_t offset, uint32_t size)
{
    index += buffer->adds_lane ? lane : 0;
    if (index >= buffer->index_limit || offset + size > buffer->offset_limit)
        return (struct place){PLACE_NOWHERE, 0};
    uint64_t element = buffer->element_size, width = buffer->index_stride;
    if (!element)
        return (struct place){PLACE_MEMORY,
                              buffer->base + (uint64_t)index * buffer->stride + offset};

    uint64_t in_element = offset & (element - 1), in_group = index & (width - 1);
    bool by_lane = buffer->adds_lane && index == lane && element == 4 && width == wave->lanes;
    return (struct place){by_lane ? PLACE_INTERLEAVED : PLACE_MEMORY,
                          buffer->base + (index - in_group) * buffer->stride +
                              (offset - in_element) * width + in_group * element + in_element};
}

static uint64_t scratch_base(const struct wave *wave)
{
    bool in_registers = wave->engine->core->isa->generation == 9;
    return scalar_pair(wave, in_registers ? CODE_FLAT_SCRATCH : SCALAR_SCRATCH_BASE);
}

struct place locate(struct wave *wave, const struct step *step, const struct buffer_view *buffer,
                    unsigned lane, uint32_t skip, uint32_t size)
{
    const struct access *access = &step->access;
    uint32_t address = row_at(wave, step->src[0])[lane], upper = row_at(wave, access->upper)[lane];
    /* Later words do not wrap: Tensile turns a lane off with the offset -1. */
    uint64_t offset = (uint64_t)(address + (uint32_t)access->offset) + skip;
    switch (space_of(wave, access, upper)) {
    case SPACE_LDS:
        return (struct place){offset + size <= wave->lds_size ? PLACE_LDS : PLACE_NOWHERE, offset};
    case SPACE_BUFFER:
        return locate_in_buffer(wave, buffer, lane, upper, offset, size);
    case SPACE_SCRATCH:
        offset += wave->scalar[access->scalar_offset];
        return (struct place){PLACE_INTERLEAVED,
                              scratch_base(wave) +
                                  interleaved((uint32_t)offset, wave->lanes, lane)};
    default:
        return (struct place){PLACE_MEMORY, scalar_pair(wave, access->base) +
                                                join_u64(address, upper) +
                                                (uint64_t)access->offset + skip};
    }
}
