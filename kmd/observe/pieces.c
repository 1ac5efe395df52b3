#include "kmd/observe/pieces.h"

#include "kmd/shader/image/footprint.h"
#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/steps/functions.h"

ALWAYS_INLINE void add_item(struct pieces *pieces, enum region region, uint64_t address,
                            unsigned lane, unsigned skip, unsigned size)
{
    struct piece *last = &pieces->items[pieces->count ? pieces->count - 1 : 0];
    bool follows = pieces->count && last->first_lane + last->lane_count == lane &&
                   last->region == region && last->skip == skip && last->item_size == size;
    if (follows && address == last->address + last->size && !last->is_broadcast) {
        last->lane_count++;
        last->size += size;
    } else if (follows && address == last->address && last->size == size) {
        last->lane_count++;
        last->is_broadcast = true;
    } else {
        pieces->items[pieces->count++] = (struct piece){
            address, size, region, (uint8_t)lane, 1, (uint8_t)skip, (uint8_t)size, false};
        pieces->regions |= 1U << region;
    }
}

/* Each lane's address is origin plus its two words; in LDS that sum wraps around at 32 bits. */
ALWAYS_INLINE void add_runs(const struct address_tools *tools,
                            const struct lane_addresses *addresses, enum region region,
                            uint64_t origin, unsigned size, struct pieces *pieces)
{
    struct address_runs runs = tools->find_runs(addresses, size);
    struct piece *piece = pieces->items;
    for (uint64_t left = addresses->active; left; piece++) {
        unsigned first = (unsigned)__builtin_ctzll(left);
        bool is_broadcast = runs.repeats >> first & 1;
        unsigned more =
            (unsigned)__builtin_ctzll(~((is_broadcast ? runs.repeats : runs.steps) >> first));
        uint64_t address = origin + join_u64(addresses->low[first], addresses->high[first]);
        *piece = (struct piece){region == REGION_LDS ? (uint32_t)address : address,
                                size + (is_broadcast ? 0 : more * size),
                                region,
                                (uint8_t)first,
                                (uint8_t)(more + 1),
                                0,
                                (uint8_t)size,
                                is_broadcast};
        left &= UINT64_MAX << (first + more) << 1;
    }
    pieces->count = (unsigned)(piece - pieces->items);
    pieces->regions = 1U << region;
}

void find_lds_pieces(const struct address_tools *tools, const struct lane_addresses *addresses,
                     uint32_t offset, unsigned size, struct pieces *pieces)
{
    add_runs(tools, addresses, REGION_LDS, offset, size, pieces);
}

/* An access that goes through locate. */
struct walk {
    struct wave *wave;
    const struct ir_op *op;
    struct buffer_view buffer;
    uint64_t scratch_start;
    bool may_be_scratch;
    struct pieces *pieces;
};

static void find_word(struct walk *walk, unsigned lane, unsigned skip, unsigned size)
{
    for (unsigned part; size; skip += part, size -= part) {
        struct location location = locate(walk->wave, walk->op, &walk->buffer, lane, skip, size);
        bool is_interleaved = location.kind == LOCATION_INTERLEAVED;
        part = is_interleaved ? (unsigned)min_u64(size, 4 - location.address % 4) : size;
        if (is_interleaved && walk->may_be_scratch)
            add_item(walk->pieces, REGION_SCRATCH, location.address - walk->scratch_start, lane,
                     skip, part);
        else if (location.kind != LOCATION_NOWHERE)
            add_item(walk->pieces, REGION_GLOBAL, location.address, lane, skip, part);
    }
}

/* Word by word, so that the lanes of interleaved memory make one run. */
static void find_words(struct walk *walk, uint64_t lanes, unsigned size)
{
    for (unsigned skip = 0; skip < size; skip += 4)
        FOR_EACH_LANE_IN (lane, lanes)
            find_word(walk, (unsigned)lane, skip, (unsigned)min_u64(size - skip, 4));
}

static struct walk begin_walk(struct wave *wave, const struct ir_op *op, struct pieces *pieces)
{
    return (struct walk){
        .wave = wave,
        .op = op,
        .scratch_start = wave->launch->scratch_base + scalar_pair(wave, LAUNCH_SCRATCH_OFFSET),
        .may_be_scratch = true,
        .pieces = pieces,
    };
}

static void find_in_buffer(struct wave *wave, const struct ir_op *op, uint64_t lanes,
                           struct pieces *pieces)
{
    const struct shader_launch *launch = wave->launch;
    struct walk walk = begin_walk(wave, op, pieces);
    walk.buffer = open_buffer(wave, op);
    walk.may_be_scratch =
        walk.buffer.base - launch->scratch_base < launch->scratch_waves * launch->scratch_wave_size;
    bool is_typed = op->kind == IR_TYPED_ACCESS;
    unsigned size = is_typed ? typed_element_size(wave, op) : op->access.size;
    pieces->is_converted = is_typed;

    uint64_t in_parts = 0;
    FOR_EACH_LANE_IN (lane, size ? lanes : 0) {
        struct location whole = locate(wave, op, &walk.buffer, (unsigned)lane, 0, size);
        bool is_in_range = whole.kind != LOCATION_NOWHERE;
        if (is_in_range && !walk.buffer.element_size)
            add_item(pieces, REGION_GLOBAL, whole.address, (unsigned)lane, 0, size);
        else if (is_in_range || (!is_typed && size > 4))
            in_parts |= (uint64_t)1 << lane;
    }
    find_words(&walk, in_parts, size);
}

static void find_flat(struct wave *wave, const struct ir_op *op, uint64_t lanes,
                      struct pieces *pieces)
{
    const uint32_t *low = source_row(wave, op, ACCESS_ADDRESS),
                   *high = source_row(wave, op, ACCESS_UPPER);
    uint64_t in_scratch = 0;
    FOR_EACH_LANE_IN (lane, lanes) {
        enum space space = space_of_flat_address(wave->launch, high[lane]);
        if (space == SPACE_SCRATCH)
            in_scratch |= (uint64_t)1 << lane;
        else if (space == SPACE_LDS)
            add_item(pieces, REGION_LDS, low[lane] + (uint32_t)op->access.offset, (unsigned)lane, 0,
                     op->access.size);
        else
            add_item(pieces, REGION_GLOBAL,
                     global_origin(wave, op) + join_u64(low[lane], high[lane]), (unsigned)lane, 0,
                     op->access.size);
    }
    struct walk walk = begin_walk(wave, op, pieces);
    find_words(&walk, in_scratch, op->access.size);
}

static void find_texels(struct wave *wave, const struct ir_op *op, uint64_t lanes,
                        struct pieces *pieces)
{
    struct image_request request;
    pieces->is_converted = true;
    if (op->image.action == IMAGE_GET_SIZE || op->image.action == IMAGE_GET_DETAIL ||
        !op->image.component_mask || open_image_request(wave, op, &request) ||
        !request.image.is_bound)
        return;
    unsigned size =
        op->access.transfer == TRANSFER_ATOMIC ? op->access.size : request.image.texel.size;
    FOR_EACH_LANE_IN (lane, size ? lanes : 0) {
        struct footprint footprint;
        find_footprint(&request, (unsigned)lane, &footprint);
        if (footprint.count && !footprint.taps[0].is_border)
            add_item(pieces, REGION_GLOBAL, footprint.taps[0].address, (unsigned)lane, 0, size);
    }
}

void find_pieces(const struct address_tools *tools, struct wave *wave, const struct ir_op *op,
                 struct pieces *pieces)
{
    pieces->count = pieces->regions = 0;
    pieces->is_converted = false;
    if (op->kind == IR_SCALAR_ACCESS) {
        uint64_t address;
        uint32_t size = find_scalar_address(wave, op, &address);
        if (size)
            add_item(pieces, REGION_GLOBAL, address, 0, 0, size);
        return;
    }
    uint64_t lanes = active_lanes(wave, op);
    if (!lanes)
        return;
    struct lane_addresses addresses = addresses_of(wave, op);
    switch ((enum space)op->access.space) {
    case SPACE_GLOBAL:
        add_runs(tools, &addresses, REGION_GLOBAL, global_origin(wave, op), op->access.size,
                 pieces);
        break;
    case SPACE_LDS:
        find_lds_pieces(tools, &addresses, (uint32_t)op->access.offset, op->access.size, pieces);
        break;
    case SPACE_FLAT:
        find_flat(wave, op, lanes, pieces);
        break;
    case SPACE_BUFFER:
        find_in_buffer(wave, op, lanes, pieces);
        break;
    case SPACE_SCRATCH: {
        struct walk walk = begin_walk(wave, op, pieces);
        find_words(&walk, lanes, op->access.size);
        break;
    }
    case SPACE_IMAGE:
        find_texels(wave, op, lanes, pieces);
        break;
    }
}
