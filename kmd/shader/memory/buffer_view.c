#include "kmd/shader/memory/buffer_view.h"

#include "kmd/base/util.h"

#define UNLIMITED UINT64_MAX

/* GFX10's OOB_SELECT. GFX9 chooses among the same checks by how the buffer is used. */
enum range_check {
    CHECK_INDEX_AND_STRIDE,
    CHECK_INDEX,
    CHECK_EMPTY,
    CHECK_BYTES,
    CHECK_NOTHING
};

/* The fields of a descriptor. */
struct descriptor {
    uint64_t base;
    uint32_t stride, records;
    uint32_t format; /* on GFX9, the data format alone */
    uint32_t swizzle;
    uint32_t index_stride;
    bool add_tid;
    enum range_check check;
    uint32_t type; /* zero for a buffer */
};

static struct descriptor read_descriptor(unsigned generation, const uint32_t words[4])
{
    static const uint8_t stride_scales[] = {1, 4, 8, 32};
    return (struct descriptor){
        .base = join_u64(words[0], bits(words[1], 15, 0)),
        .stride =
            bits(words[1], 29, 16) * (generation >= 12 ? stride_scales[bits(words[3], 19, 18)] : 1),
        .records = words[2],
        .format = bits(words[3], generation >= 11 ? 17 : 18, generation == 9 ? 15 : 12),
        .swizzle = bits(words[1], 31, generation >= 11 ? 30 : 31),
        .index_stride = 8U << bits(words[3], 22, 21),
        .add_tid = bits(words[3], 23, 23),
        .check = bits(words[3], 29, 28),
        .type = bits(words[3], 31, 30),
    };
}

/* Under ADD_TID, an untyped access on GFX9 takes the format for the top of the stride. */
static bool format_is_stride(const struct isa *isa, const struct descriptor *descriptor,
                             struct buffer_use use)
{
    return isa->generation == 9 && descriptor->add_tid && !use.is_typed;
}

static void choose_layout(const struct isa *isa, const struct descriptor *descriptor,
                          struct buffer_use use, struct buffer_view *buffer)
{
    bool swizzles = descriptor->swizzle;
    buffer->adds_lane = descriptor->add_tid;
    if (isa->generation >= 11) {
        swizzles &= descriptor->add_tid || use.has_index;
        buffer->adds_lane &= !use.has_index;
    } else if (isa->traits & TRAIT_SWIZZLES_BY_LANE) {
        swizzles &= descriptor->add_tid;
        buffer->adds_lane &= swizzles || !use.has_index;
    }
    buffer->element_size = !swizzles ? 0 : descriptor->swizzle == 3 ? 16 : 4;
    buffer->index_stride = descriptor->index_stride;
    buffer->stride = descriptor->stride;
    if (buffer->adds_lane && format_is_stride(isa, descriptor, use))
        buffer->stride |= descriptor->format << 14;
}

static enum range_check choose_check(const struct isa *isa, const struct descriptor *descriptor,
                                     struct buffer_use use, bool swizzles)
{
    if (isa->generation == 9 && use.has_index)
        return descriptor->stride ? CHECK_INDEX : CHECK_BYTES;
    if (isa->generation == 9)
        return descriptor->add_tid ? CHECK_NOTHING : CHECK_BYTES;
    bool has_records = descriptor->check == CHECK_BYTES && swizzles && descriptor->stride;
    return has_records ? CHECK_INDEX_AND_STRIDE : descriptor->check;
}

static void choose_limits(const struct isa *isa, const struct descriptor *descriptor,
                          struct buffer_use use, struct buffer_view *buffer)
{
    enum range_check check = choose_check(isa, descriptor, use, buffer->element_size);
    uint32_t records = descriptor->records;
    if (check == CHECK_BYTES || (isa->generation >= 10 && descriptor->check == CHECK_BYTES))
        records -= (uint32_t)min_u64(records, use.scalar_offset);

    buffer->checks_lane = isa->generation >= 10;
    buffer->checks_bytes = check == CHECK_BYTES;
    buffer->checks_start = isa->generation == 10 && descriptor->check == CHECK_INDEX_AND_STRIDE;
    bool checks_index = check <= CHECK_INDEX || (check == CHECK_EMPTY && records == 0);
    buffer->index_limit = checks_index ? records : UNLIMITED;
    buffer->offset_limit = check == CHECK_BYTES              ? records
                           : check == CHECK_INDEX_AND_STRIDE ? descriptor->stride
                                                             : UNLIMITED;
}

struct buffer_view view_buffer(const struct isa *isa, const uint32_t descriptor[4],
                               struct buffer_use use)
{
    struct descriptor fields = read_descriptor(isa->generation, descriptor);
    struct buffer_view buffer = {.base = fields.base + use.scalar_offset};
    choose_layout(isa, &fields, use, &buffer);
    choose_limits(isa, &fields, use, &buffer);
    /* All of an unbound descriptor is out of range. From GFX11 on, so is one of an image. */
    bool is_unbound = fields.format == 0 && !format_is_stride(isa, &fields, use);
    if (is_unbound || (isa->generation >= 11 && fields.type))
        buffer.index_limit = 0;
    return buffer;
}
