/* kmd report FILE: a row for each kernel, the slowest first. */
#include "tools/kmd/report.h"

#include <stdlib.h>

struct cell {
    char text[24];
};

/* To three digits, with the unit for each power of a thousand. */
static struct cell scaled(uint64_t count, const char *const units[])
{
    double value = (double)count;
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, value < 999.5 ? "%.3g%s" : "%.0f%s", value, *units);
    return cell;
}

static struct cell share(uint64_t part, uint64_t whole)
{
    struct cell cell = {"-"};
    if (whole)
        snprintf(cell.text, sizeof cell.text, "%.0f%%", 100 * (double)part / (double)whole);
    return cell;
}

static void print_row(const struct kernel_list *list, const struct kernel_counters *kernel)
{
    static const char *const times[] = {" ns", " us", " ms", " s", NULL};
    static const char *const counts[] = {"", "k", "M", "G", "T", NULL};
    static const char *const sizes[] = {" B", " kB", " MB", " GB", " TB", NULL};
    const uint64_t *of = kernel->of;
    printf("%8s  %-10s %8lu %8s%c %6s %8s %10s %10s %8s %10s  ", scaled(of[FIELD_TIME], times).text,
           bound_name(bound_of(kernel)), of[FIELD_LAUNCHES],
           scaled(of[FIELD_INSTRUCTIONS], counts).text, of[FIELD_SAMPLED_LAUNCHES] ? '~' : ' ',
           share(of[COUNT_ACTIVE_LANES], of[COUNT_ALL_LANES]).text,
           scaled(of[COUNT_GLOBAL_READ] + of[COUNT_GLOBAL_WRITTEN], sizes).text,
           share(of[COUNT_IDEAL_GLOBAL_LINES], of[COUNT_GLOBAL_LINES]).text,
           share(of[COUNT_LDS_CONFLICT_CYCLES], of[COUNT_LDS_BANK_CYCLES]).text,
           scaled(of[COUNT_SCRATCH_READ] + of[COUNT_SCRATCH_WRITTEN], sizes).text,
           share(of[FIELD_RESIDENT_WAVES], of[FIELD_WAVE_SLOTS]).text);
    print_kernel_name(list, kernel);
    putchar('\n');
}

static int slowest_first(const void *a, const void *b, void *kernels)
{
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const struct kernel_counters *items = kernels;
    uint64_t first_time = items[first].of[FIELD_TIME], second_time = items[second].of[FIELD_TIME];
    if (first_time != second_time)
        return first_time > second_time ? -1 : 1;
    return first < second ? -1 : 1;
}

void print_counter_table(const struct kernel_list *kernels)
{
    size_t *order = calloc(kernels->count + 1, sizeof *order);
    if (!order)
        abort();
    bool has_samples = false;
    for (size_t i = 0; i < kernels->count; i++) {
        order[i] = i;
        has_samples |= kernels->items[i].of[FIELD_SAMPLED_LAUNCHES] != 0;
    }
    qsort_r(order, kernels->count, sizeof *order, slowest_first, kernels->items);
    printf("%8s  %-10s %8s %8s  %6s %8s %10s %10s %8s %10s  %s\n", "Time", "Bound", "Launches",
           "Instr.", "Lanes", "Global", "Coalesced", "Conflicts", "Scratch", "Occupancy", "Kernel");
    for (size_t i = 0; i < kernels->count; i++)
        print_row(kernels, &kernels->items[order[i]]);
    if (has_samples)
        puts("~ The row is scaled up from a sample of workgroups.");
    if (!kernels->count)
        puts("No kernel ran.");
    free(order);
}
