/* kmd report OLD NEW: each counter that differs, and whether it is past the threshold. */
#include "tools/kmd/report.h"

#include "tools/kmd/command.h"

#include <string.h>

/* Fewer resident waves are worse. Of every other counter, more is. */
static bool is_past_threshold(const struct gate *gate, unsigned field, uint64_t before,
                              uint64_t after)
{
    uint64_t worse_by = field == FIELD_RESIDENT_WAVES ? subtract_or_zero(before, after)
                                                      : subtract_or_zero(after, before);
    return gate->watches[field] && 100 * (double)worse_by > gate->percent * (double)before;
}

/* Returns whether it is past the threshold. */
static bool print_change(const struct gate *gate, const struct counter_key *key, uint64_t before,
                         uint64_t after)
{
    bool fails = is_past_threshold(gate, key->field, before, after);
    printf("  %-34s %14lu -> %-14lu", counter_name(key).text, before, after);
    if (before)
        printf(" %+8.2f%%", 100 * ((double)after - (double)before) / (double)before);
    else
        printf(" %9s", "new");
    puts(fails ? "  past the threshold" : "");
    return fails;
}

/* What each pipeline would take alone follows from the rest, and is shown only if it is watched. */
static bool is_shown(const struct gate *gate, unsigned field)
{
    return field - FIRST_BOUND_FIELD >= BOUNDS || gate->watches[field];
}

/* Returns how many are past the threshold. */
static unsigned print_kernel_changes(const struct gate *gate, const struct kernel_counters *before,
                                     const struct kernel_counters *after)
{
    unsigned failures = 0;
    struct counter_key key;
    for (unsigned i = 0; counter_key_at(i, &key); i++)
        if (before->of[key.field] != after->of[key.field] && is_shown(gate, key.field))
            failures += print_change(gate, &key, before->of[key.field], after->of[key.field]);
    if (bound_of(before) != bound_of(after))
        printf("  %-34s %14s -> %s\n", "model.bound", bound_name(bound_of(before)),
               bound_name(bound_of(after)));
    return failures;
}

static uint64_t total_of(const struct kernel_list *list, unsigned field)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++)
        sum = min_u64(sum + list->items[i].of[field], MAX_COUNTER);
    return sum;
}

/* A kernel that is new or renamed has nothing to be held to, but it counts here. */
static unsigned print_total_changes(const struct gate *gate, const struct kernel_list *before,
                                    const struct kernel_list *after)
{
    unsigned failures = 0;
    struct counter_key key;
    puts("All kernels");
    for (unsigned i = 0; counter_key_at(i, &key); i++)
        if (key.field == FIELD_TIME ||
            (gate->watches[key.field] && key.field < FIRST_RESOURCE_FIELD))
            failures +=
                print_change(gate, &key, total_of(before, key.field), total_of(after, key.field));
    return failures;
}

/* Returns how many there are. */
static unsigned print_unmatched(const char *title, const struct kernel_list *list,
                                const struct kernel_list *other)
{
    unsigned count = 0;
    for (const struct kernel_counters *kernel = list->items; kernel < list->items + list->count;
         kernel++) {
        if (kernel_list_find(other, kernel))
            continue;
        fputs(title, stdout);
        print_kernel_name(list, kernel);
        printf(", %lu ns\n", kernel->of[FIELD_TIME]);
        count++;
    }
    return count;
}

bool print_counter_changes(const struct kernel_list *before, const struct kernel_list *after,
                           const struct gate *gate)
{
    unsigned changed = 0, failures = 0;
    for (size_t i = 0; i < after->count; i++) {
        const struct kernel_counters *kernel = &after->items[i],
                                     *old = kernel_list_find(before, kernel);
        if (!old || memcmp(old->of, kernel->of, sizeof old->of) == 0)
            continue;
        print_kernel_name(after, kernel);
        putchar('\n');
        failures += print_kernel_changes(gate, old, kernel);
        changed++;
    }
    changed += print_unmatched("New: ", after, before);
    changed += print_unmatched("Gone: ", before, after);
    if (changed)
        failures += print_total_changes(gate, before, after);
    else
        puts("No counter has changed.");
    fflush(stdout);
    /* A program that crashed before its first kernel must not pass for a faster one. */
    if (gate->is_set && before->count && !after->count)
        return complain("no kernel ran in the second file");
    return !failures || complain("%u %s past the threshold of %g%%", failures,
                                 failures == 1 ? "change is" : "changes are", gate->percent);
}
