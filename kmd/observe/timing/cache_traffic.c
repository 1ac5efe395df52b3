/*
 * The caches are taken to be as an earlier launch of the same kernel left them, which is how a
 * tuner runs it. So a launch takes the same time whatever ran before it.
 */
#include "kmd/observe/timing/cache_traffic.h"

#include <math.h>

#define LINK_LATENCY_NS 1000

/* How much of so many bytes a cache keeps from one pass over them to the next. */
static double kept_share(double bytes, uint64_t capacity)
{
    return capacity ? fmin(fmax(1.5 - bytes / (double)capacity, 0), 1) : 0;
}

/*
 * Each XCC fetches a shared line for itself. An array that does not fit is fetched again for each
 * set of resident workgroups. As in a tiled product, about the root of their number share a line.
 */
static double fetched_bytes(const struct hardware *hardware, const struct workload *workload,
                            const struct array_use *array)
{
    double resident = fmin((double)workload->workgroups,
                           (double)hardware->units * workload->occupancy.workgroups);
    double once = fmin(array->touched, array->distinct * hardware->xccs);
    double again = array->touched / sqrt(fmax(resident / hardware->xccs, 1));
    double kept = kept_share(array->distinct, hardware->l2_bytes);
    return kept * once + (1 - kept) * fmax(array->distinct, again);
}

struct cache_traffic find_cache_traffic(const struct hardware *hardware,
                                        const struct workload *workload)
{
    struct cache_traffic traffic = {0};
    double touched = 0, distinct = 0, fetched = 0;
    for (unsigned i = 0; i < workload->array_count; i++) {
        const struct array_use *array = &workload->arrays[i];
        double bytes = fetched_bytes(hardware, workload, array);
        touched += array->touched;
        traffic.atomic_lines += array->is_atomic ? array->distinct / hardware->line_bytes : 0;
        if (array->place == PLACE_LOCAL) {
            distinct += array->distinct;
            fetched += bytes;
        } else {
            traffic.bytes_of[array->place] += bytes;
        }
    }
    /* With several XCCs, the L2 caches are invalidated between kernels. */
    double warm = hardware->xccs > 1 ? 0 : kept_share(distinct, hardware->l2_bytes);
    traffic.past_l2 = fetched * (1 - warm);
    double from_memory = hardware->l3_bytes
                             ? distinct * (1 - kept_share(distinct, hardware->l3_bytes))
                             : traffic.past_l2;
    traffic.bytes_of[PLACE_LOCAL] = from_memory = fmin(from_memory, traffic.past_l2);

    double remote = traffic.bytes_of[PLACE_HOST] + traffic.bytes_of[PLACE_PEER];
    double l2 = hardware->l2_latency;
    double beyond_l2 = (traffic.past_l2 - from_memory) * (hardware->l3_latency - l2) +
                       from_memory * (hardware->memory_latency - l2) +
                       remote * ns_to_cycles(hardware, LINK_LATENCY_NS);
    traffic.latency = l2 + beyond_l2 / fmax(touched, 1);
    return traffic;
}
