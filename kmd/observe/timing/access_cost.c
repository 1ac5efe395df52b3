#include "kmd/observe/timing/access_cost.h"

#include <string.h>

enum {
    QUAD = 4, /* lanes */
    BANK_BYTES = 4,
    MAX_BANKS = 64,
    MAX_PHASES = MAX_LANES * MAX_LANE_BYTES / (32 * BANK_BYTES),
};

static void add_line(struct line_list *lines, uint64_t number, uint64_t *greatest)
{
    if (lines->count && number <= *greatest) {
        for (unsigned i = lines->count; i--;)
            if (lines->numbers[i] == number)
                return;
    } else {
        *greatest = number;
    }
    lines->numbers[lines->count++] = number;
}

/*
 * The address unit takes a quad of lanes in a cycle, or two on RDNA. It takes four times as many if
 * each quad's addresses are equal or consecutive.
 */
static unsigned address_cycles(const struct hardware *hardware, unsigned wave_lanes,
                               bool is_by_quads)
{
    return wave_lanes / (QUAD << hardware->is_rdna) / (is_by_quads ? 4 : 1);
}

struct l1_cost find_l1_cost(const struct hardware *hardware, const struct pieces *pieces,
                            enum region region, unsigned wave_lanes, struct line_list *lines)
{
    unsigned shift = (unsigned)__builtin_ctz(hardware->line_bytes), bytes = 0, distinct_bytes = 0;
    uint64_t greatest = 0, started_quads = 0;
    bool is_by_quads = true;
    lines->count = 0;
    FOR_EACH_PIECE (piece, pieces) {
        if (piece->region != region)
            continue;
        bytes += (unsigned)piece->lane_count * piece->item_size;
        distinct_bytes += piece->size;
        unsigned first = piece->first_lane / QUAD,
                 last = (piece->first_lane + piece->lane_count - 1U) / QUAD;
        is_by_quads &= piece->skip || !(started_quads >> first & 1);
        started_quads |= (uint64_t)1 << last;
        for (uint64_t
                 line = piece->address >> shift,
                 end = line + ((piece->address % hardware->line_bytes + piece->size - 1) >> shift);
             line <= end; line++)
            add_line(lines, line, &greatest);
    }
    unsigned data_cycles = (unsigned)div_round_up(bytes, hardware->is_rdna ? 128 : 64);
    return (struct l1_cost){
        .bytes = bytes,
        .ideal_lines =
            (unsigned)min_u64(div_round_up(distinct_bytes, hardware->line_bytes), lines->count),
        .cycles = (unsigned)max_u64(max_u64(data_cycles, lines->count),
                                    address_cycles(hardware, wave_lanes, is_by_quads)),
    };
}

/* LDS serves as many lanes at once as could fill its banks. That is a phase. */
struct phases {
    unsigned lane_shift, bank_mask;
    bool pairs_quads;
    bool broadcasts; /* lanes that name one word share a cycle */
    uint8_t depths[MAX_PHASES][MAX_BANKS];
    uint8_t cycles[MAX_PHASES];
    uint32_t words[MAX_PHASES][MAX_BANKS][MAX_LANES];
};

/* ds_read_b128 serves lanes 0 to 3 with 20 to 23, 4 to 7 with 16 to 19, and so on. */
static unsigned phase_of(const struct phases *phases, unsigned lane)
{
    if (!phases->pairs_quads)
        return lane >> phases->lane_shift;
    unsigned quad = lane / QUAD % 8;
    return lane / HALF_LANES * 4 + (quad < 4 ? quad : (quad - 4) ^ 1);
}

static void add_word(struct phases *phases, unsigned phase, uint32_t word)
{
    unsigned bank = word & phases->bank_mask;
    uint8_t *depth = &phases->depths[phase][bank];
    uint32_t *words = phases->words[phase][bank];
    for (unsigned i = 0; phases->broadcasts && i < *depth; i++)
        if (words[i] == word)
            return;
    words[(*depth)++] = word;
    phases->cycles[phase] = (uint8_t)max_u64(phases->cycles[phase], *depth);
}

static void begin_phases(struct phases *phases, const struct hardware *hardware, unsigned item_size,
                         enum transfer transfer)
{
    unsigned banks = hardware->isa->traits & TRAIT_LARGE_LDS ? MAX_BANKS : MAX_BANKS / 2;
    unsigned item_words = item_size > 8 ? 4 : item_size > 4 ? 2 : 1;
    phases->lane_shift = (unsigned)__builtin_ctz(banks / item_words);
    phases->bank_mask = banks - 1;
    phases->pairs_quads = item_words == 4 && banks < MAX_BANKS && transfer < TRANSFER_STORE;
    phases->broadcasts = transfer != TRANSFER_ATOMIC;
    memset(phases->depths, 0, sizeof(phases->depths));
    memset(phases->cycles, 0, sizeof(phases->cycles));
}

/* The words of an aligned item lie in neighbouring banks, so its first stands for all. */
struct lds_cost find_lds_cost(const struct hardware *hardware, const struct pieces *pieces,
                              enum transfer transfer)
{
    struct phases phases;
    struct lds_cost cost = {0};
    FOR_EACH_PIECE (piece, pieces) {
        if (piece->region != REGION_LDS)
            continue;
        if (!cost.bytes)
            begin_phases(&phases, hardware, piece->item_size, transfer);
        cost.bytes += (unsigned)piece->lane_count * piece->item_size;
        for (unsigned n = 0; n < piece->lane_count; n++)
            add_word(&phases, phase_of(&phases, piece->first_lane + n),
                     (uint32_t)item_address(piece, n) / BANK_BYTES);
    }
    for (unsigned phase = 0; cost.bytes && phase < MAX_PHASES; phase++) {
        cost.cycles += phases.cycles[phase];
        cost.conflict_cycles += (unsigned)subtract_or_zero(phases.cycles[phase], 1);
    }
    return cost;
}

unsigned most_lanes_at_one_address(const struct pieces *pieces)
{
    unsigned most = 0;
    FOR_EACH_PIECE (piece, pieces) {
        unsigned lanes = 0;
        FOR_EACH_PIECE (other, pieces)
            if (other->region == REGION_GLOBAL && piece->address - other->address < other->size)
                lanes += other->is_broadcast ? other->lane_count : 1;
        most = (unsigned)max_u64(most, lanes);
    }
    return most;
}
