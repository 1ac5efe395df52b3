#include "kmd/observe/counters/kernel_counters.h"

#include <stdlib.h>
#include <string.h>

struct kernel_counters counters_of_launch(const struct hardware *hardware,
                                          const struct measurement *measurement)
{
    struct kernel_counters kernel = {
        .of = {
            [FIELD_LAUNCHES] = 1,
            [FIELD_SAMPLED_LAUNCHES] = !measurement->is_exact,
            [FIELD_WORKGROUPS] = measurement->workgroups,
            [FIELD_INSTRUCTIONS] = count_instructions(&measurement->counts),
            [FIELD_TIME] = nearest_count(measurement->nanoseconds),
            [FIELD_MEMORY_BYTES] = measurement->memory_bytes,
            [FIELD_RESIDENT_WAVES] =
                measurement->occupancy.workgroups * measurement->waves_per_workgroup,
            [FIELD_WAVE_SLOTS] = hardware->waves_per_simd * SIMDS_PER_UNIT,
            [FIELD_OCCUPANCY_LIMIT] = measurement->occupancy.limit,
            [FIELD_VGPRS] = measurement->vgprs,
            [FIELD_LDS_BYTES] = measurement->lds_bytes,
            [FIELD_SCRATCH_BYTES] = measurement->scratch_bytes,
        }};
    memcpy(kernel.of, measurement->counts.of, sizeof(measurement->counts.of));
    kernel.of[COUNT_L2_BYTES] = measurement->l2_bytes;
    for (enum bound bound = 0; bound < BOUNDS; bound++)
        kernel.of[FIRST_BOUND_FIELD + bound] = nearest_count(measurement->nanoseconds_of[bound]);
    return kernel;
}

static int compare_kernels(const struct kernel_counters *a, const struct kernel_counters *b)
{
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : strcmp(a->target, b->target);
}

/* The first that does not come before it. */
static size_t place_of(const struct kernel_list *list, const struct kernel_counters *kernel)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_kernels(&list->items[middle], kernel) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const struct kernel_list *list, size_t place,
                  const struct kernel_counters *kernel)
{
    return place < list->count && compare_kernels(&list->items[place], kernel) == 0;
}

const struct kernel_counters *kernel_list_find(const struct kernel_list *list,
                                               const struct kernel_counters *kernel)
{
    size_t place = place_of(list, kernel);
    return is_at(list, place, kernel) ? &list->items[place] : NULL;
}

/* Ties go by the other resources, so that the order of launches makes no difference. */
static bool is_more_limited(const struct kernel_counters *a, const struct kernel_counters *b)
{
    for (unsigned i = FIRST_RESOURCE_FIELD; i < FIELD_KINDS; i++)
        if (a->of[i] != b->of[i])
            return (a->of[i] < b->of[i]) == (i == FIELD_RESIDENT_WAVES);
    return false;
}

static void free_texts(struct kernel_counters *kernel)
{
    free(kernel->symbol);
    free(kernel->target);
    free(kernel->name);
}

static bool insert(struct kernel_list *list, size_t place, const struct kernel_counters *kernel)
{
    struct kernel_counters added = {strdup(kernel->symbol),
                                    strdup(kernel->target),
                                    strdup(kernel->name),
                                    {[FIELD_RESIDENT_WAVES] = UINT64_MAX}};
    struct kernel_counters *items = reallocarray(list->items, list->count + 1, sizeof(*items));
    if (items)
        list->items = items;
    if (!items || !added.symbol || !added.target || !added.name) {
        free_texts(&added);
        return false;
    }
    memmove(&items[place + 1], &items[place], (list->count++ - place) * sizeof(*items));
    items[place] = added;
    return true;
}

bool kernel_list_add(struct kernel_list *list, const struct kernel_counters *kernel)
{
    size_t place = place_of(list, kernel);
    if (!is_at(list, place, kernel) && !insert(list, place, kernel))
        return false;
    struct kernel_counters *sum = &list->items[place];
    bool takes_resources = is_more_limited(kernel, sum);
    for (unsigned i = 0; i < FIRST_RESOURCE_FIELD; i++)
        sum->of[i] = min_u64(sum->of[i] + kernel->of[i], MAX_COUNTER);
    for (unsigned i = FIRST_RESOURCE_FIELD; takes_resources && i < FIELD_KINDS; i++)
        sum->of[i] = kernel->of[i];
    return true;
}

void kernel_list_clear(struct kernel_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_texts(&list->items[i]);
    free(list->items);
    *list = (struct kernel_list){0};
}

enum bound bound_of(const struct kernel_counters *kernel)
{
    double times[BOUNDS];
    for (enum bound bound = 0; bound < BOUNDS; bound++)
        times[bound] = (double)kernel->of[FIRST_BOUND_FIELD + bound];
    return tightest_bound(times);
}
