/* What an observer wants to know of a wave's addresses at a glance. */
#include "kmd/shader/steps/lanes/simd.h"

struct address_range WIDE(find_address_range)(const struct lane_addresses *addresses)
{
    uint32_t least = UINT32_MAX, greatest = 0, upper_differences = 0;
    uint32_t upper = addresses->high[__builtin_ctzll(addresses->active)];
    for (size_t first = 0; first < addresses->lanes; first += HALF_LANES) {
        const uint32_t *low = addresses->low + first, *high = addresses->high + first;
        uint32_t mask = (uint32_t)(addresses->active >> first);
        FOR_HALF (i) {
            uint32_t is_active = spread_bit(mask, i);
            uint32_t as_least = low[i] | ~is_active, as_greatest = low[i] & is_active;
            least = as_least < least ? as_least : least;
            greatest = as_greatest > greatest ? as_greatest : greatest;
            upper_differences |= (high[i] ^ upper) & is_active;
        }
    }
    return (struct address_range){least, greatest, upper, !upper_differences};
}

/* Each lane is compared with the next. After the last comes another row, whose word is left out. */
struct address_runs WIDE(find_address_runs)(const struct lane_addresses *addresses, uint32_t stride)
{
    struct address_runs runs = {0};
    for (size_t first = 0; first < addresses->lanes; first += HALF_LANES) {
        const uint32_t *low = addresses->low + first, *high = addresses->high + first;
        uint32_t steps[HALF_LANES], repeats[HALF_LANES];
        FOR_HALF (i) {
            uint32_t is_near =
                (high[i + 1] == high[i] ? UINT32_MAX : 0) & (low[i + 1] >= low[i] ? UINT32_MAX : 0);
            steps[i] = is_near & (low[i + 1] - low[i] == stride ? UINT32_MAX : 0);
            repeats[i] = is_near & (low[i + 1] == low[i] ? UINT32_MAX : 0);
        }
        runs.steps |= (uint64_t)pack_flags(steps) << first;
        runs.repeats |= (uint64_t)pack_flags(repeats) << first;
    }
    uint64_t pairs = addresses->active & addresses->active >> 1;
    return (struct address_runs){runs.steps & pairs, runs.repeats & pairs};
}
