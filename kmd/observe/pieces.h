/* The bytes that one access touches, in as few runs as its lanes allow. */
#pragma once

#include "kmd/shader/steps/address_tools.h"
#include "kmd/shader/wave/operands.h"

enum region {
    REGION_GLOBAL,
    REGION_LDS,
    REGION_SCRATCH, /* addresses count from the start of the wave's, where lanes are interleaved */
};

/* The same part of the data of neighbouring lanes. A scalar access has one lane. */
struct piece {
    uint64_t address;
    uint32_t size; /* of the run */
    uint8_t region;
    uint8_t first_lane, lane_count;
    uint8_t skip, item_size; /* which bytes of a lane's data */
    bool is_broadcast;       /* all its lanes have one address */
};

enum {
    MAX_LANE_BYTES = 16,
    /* A word of interleaved memory that is not aligned falls in two. */
    MAX_PIECES = MAX_LANES * (MAX_LANE_BYTES / 4) * 2,
};

struct pieces {
    unsigned count;
    unsigned regions;  /* a bit for each */
    bool is_converted; /* a format lies between these bytes and the registers */
    struct piece items[MAX_PIECES];
};

#define FOR_EACH_PIECE(each, pieces)                                                               \
    for (const struct piece *each = (pieces)->items; (each) < (pieces)->items + (pieces)->count;   \
         (each)++)

/* Of the texels that a lane samples, it gives the first. */
void find_pieces(const struct address_tools *tools, struct wave *wave, const struct ir_op *op,
                 struct pieces *pieces);

void find_lds_pieces(const struct address_tools *tools, const struct lane_addresses *addresses,
                     uint32_t offset, unsigned size, struct pieces *pieces);

static inline struct lane_addresses addresses_of(struct wave *wave, const struct ir_op *op)
{
    return (struct lane_addresses){source_row(wave, op, ACCESS_ADDRESS),
                                   source_row(wave, op, ACCESS_UPPER), wave->lanes,
                                   active_lanes(wave, op)};
}

/* Where the part of the piece's nth lane lies. */
static inline uint64_t item_address(const struct piece *piece, unsigned n)
{
    return piece->address + (piece->is_broadcast ? 0 : n * piece->item_size);
}

/* The lane that has this address; of a broadcast, the first. */
static inline unsigned lane_at(const struct piece *piece, uint64_t address)
{
    return piece->first_lane + (unsigned)((address - piece->address) / piece->item_size);
}
