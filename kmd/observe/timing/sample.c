#include "kmd/observe/timing/sample.h"

#include <math.h>

/* A watched instruction costs some twenty compiled ones. These keep that a small part of a run. */
enum {
    WORKGROUPS_PER_SAMPLE = 32,
    ENOUGH_ALIKE = 4,                    /* workgroups, if they are all of one length */
    WATCHED_PER_WORKGROUP_OF_GRID = 512, /* instructions of a wave, as are the next two */
    LEAST_WATCHED = 1 << 11,
    MOST_WATCHED = 1 << 14,
    ENOUGH_WATCHED = 1 << 15, /* instructions of the sample, as is the next */
    ENOUGH_RUN = 1 << 22,
    ENDLESS = 1 << 30, /* instructions of a workgroup */
};

bool sample_init(struct sample *sample, const struct hardware *hardware,
                 const struct shader_core_config *model, continuation *may_continue, void *context)
{
    meter_run_init(&sample->meter_run, hardware);
    sample->meter_run.keeps_time = true;
    sample->meter_run.footprint = &sample->footprint;
    sample->footprint.memory = model->memory;
    sample->runner.may_continue = may_continue;
    sample->runner.context = context;
    return dry_runner_init(&sample->runner, hardware, model);
}

void sample_destroy(struct sample *sample)
{
    dry_runner_destroy(&sample->runner);
    meter_run_destroy(&sample->meter_run);
}

static void note_result(struct sample *sample, struct dry_result result)
{
    sample->dependence = (enum dependence)max_u64(sample->dependence, result.dependence);
    if (sample->failure == SHADER_DONE)
        sample->failure = result.status;
}

static uint64_t watched_length(const struct sampled_workgroup *workgroup)
{
    return count_instructions(&workgroup->reading.whole.counts);
}

static bool is_cut_short(const struct sampled_workgroup *workgroup)
{
    return count_instructions(&workgroup->reading.window.counts) != 0;
}

/* Returns the instructions that it has watched. Parked waves would go on in another order, so the
 * run cannot be stopped; it is short. */
static uint64_t watch(struct sample *sample, uint64_t index, bool stands_alone)
{
    for (unsigned i = 0; i < sample->count; i++)
        if (sample->workgroups[i].index == index)
            return 0;
    struct shader_launch launch = sample->launch;
    launch.meter_state = &sample->meter_run;
    launch.stop = NULL;
    note_result(sample, dry_run(&sample->runner, &launch, &sample->grid, index));
    struct sampled_workgroup *workgroup = &sample->workgroups[sample->count++];
    *workgroup =
        (struct sampled_workgroup){index, stands_alone, meter_run_read(&sample->meter_run)};
    return watched_length(workgroup);
}

/* The nth of a sequence that starts in the middle and spreads evenly over each axis of the grid. */
static uint64_t spread_index(const struct grid *grid, unsigned n)
{
    /* Powers of the root of x^4 = x + 1, as fractions of 2^32. */
    static const uint32_t strides[3] = {0xd1b54a32, 0xabc98388, 0x8cb92ba7};
    uint64_t index = 0;
    for (unsigned axis = 3; axis--;) {
        uint32_t fraction = INT32_MAX + n * strides[axis];
        index =
            index * grid->workgroups[axis] + ((uint64_t)fraction * grid->workgroups[axis] >> 32);
    }
    return index;
}

static double weight_of(const struct sample *sample, const struct sampled_workgroup *workgroup)
{
    unsigned alone = 0;
    for (unsigned i = 0; i < sample->count; i++)
        alone += sample->workgroups[i].stands_alone;
    return workgroup->stands_alone
               ? 1
               : (double)(sample->grid.workgroup_count - alone) / (sample->count - alone);
}

static void set_lengths(struct sample *sample, const uint64_t lengths[])
{
    sample->instructions = 0;
    sample->longest = 0;
    for (unsigned i = 0; i < sample->count; i++) {
        sample->instructions += weight_of(sample, &sample->workgroups[i]) * (double)lengths[i];
        sample->longest = max_u64(sample->longest, lengths[i]);
    }
}

/* The first and the last workgroup may differ. */
static bool are_alike(const struct sample *sample)
{
    for (unsigned i = 1; i < sample->count; i++)
        if (!sample->workgroups[i].stands_alone &&
            watched_length(&sample->workgroups[i]) != watched_length(sample->workgroups))
            return false;
    return true;
}

static void prepare_meter(struct sample *sample)
{
    struct meter_run *run = &sample->meter_run;
    const struct hardware *hardware = run->hardware;
    uint64_t count = sample->grid.workgroup_count;
    uint64_t resident = min_u64(sample->occupancy.workgroups, div_round_up(count, hardware->units));
    run->l1_lines = (unsigned)(hardware->l1_lines / div_round_up(resident, hardware->cus_per_unit));
    run->watched_instructions =
        max_u64(min_u64(count, MOST_WATCHED / WATCHED_PER_WORKGROUP_OF_GRID) *
                    WATCHED_PER_WORKGROUP_OF_GRID,
                LEAST_WATCHED);
    run->reads_clock = false;
    run->argument_bytes = (uint32_t)min_u64(sample->launch.preloaded_arguments, MAX_ARGUMENT_BYTES);
}

void sample_take(struct sample *sample, const struct shader_launch *launch)
{
    const struct hardware *hardware = sample->meter_run.hardware;
    struct shader_result refusal = {.status = SHADER_DONE};
    sample->launch = *launch;
    sample->count = sample->footprint.count = 0;
    sample->dependence = DEPENDS_ON_NOTHING;
    sample->length_limit = ENDLESS;
    measure_grid(&sample->grid, launch, hardware->isa, hardware->units * hardware->cus_per_unit,
                 &refusal);
    if ((sample->failure = refusal.status) != SHADER_DONE)
        return;
    sample->occupancy = find_occupancy(hardware, launch, &sample->grid);
    prepare_meter(sample);

    uint64_t count = sample->grid.workgroup_count;
    uint64_t watched = watch(sample, count == 3 ? 1 : spread_index(&sample->grid, 0), false);
    watched += watch(sample, 0, true);
    watched += watch(sample, count - 1, true);
    for (unsigned n = 1; n < min_u64(count / WORKGROUPS_PER_SAMPLE, MAX_SAMPLED - 2) &&
                         watched < ENOUGH_WATCHED && (n < ENOUGH_ALIKE || !are_alike(sample));
         n++)
        watched += watch(sample, spread_index(&sample->grid, n), false);

    uint64_t lengths[ARRAY_SIZE(sample->workgroups)];
    for (unsigned i = 0; i < sample->count; i++)
        lengths[i] = watched_length(&sample->workgroups[i]);
    set_lengths(sample, lengths);
}

/* Once enough has run, the workgroups that are left are taken to be as long as the first was. */
bool sample_find_lengths(struct sample *sample)
{
    uint64_t lengths[ARRAY_SIZE(sample->workgroups)], first = 0, run = 0;
    struct shader_launch launch = sample->launch;
    launch.instruction_limit = sample->length_limit;
    for (unsigned i = 0; i < sample->count; i++) {
        const struct sampled_workgroup *workgroup = &sample->workgroups[i];
        lengths[i] = is_cut_short(workgroup) ? first : watched_length(workgroup);
        if (!is_cut_short(workgroup) || run >= ENOUGH_RUN)
            continue;
        struct dry_result result =
            dry_run(&sample->runner, &launch, &sample->grid, workgroup->index);
        note_result(sample, result);
        run += lengths[i] = min_u64(result.instructions, sample->length_limit);
        first = first ? first : lengths[i];
    }
    set_lengths(sample, lengths);
    return sample->longest < sample->length_limit;
}

void sample_adopt_lengths(struct sample *sample, const struct shader_result *result)
{
    bool is_any_cut_short = false;
    for (unsigned i = 0; i < sample->count; i++)
        is_any_cut_short |= is_cut_short(&sample->workgroups[i]);
    /* A wait may lie beyond what was watched. */
    if (sample->dependence != WAITS_OR_RETRIES && is_any_cut_short && result->has_synchronized)
        sample_find_lengths(sample);
    if (sample->dependence == WAITS_OR_RETRIES)
        return;
    bool is_even = sample->dependence == SHARES_WORK;
    /* The sample has missed the workgroups that do the work. */
    if (!is_even && !is_any_cut_short && result->longest.instructions > 2 * sample->longest)
        watch(sample, result->longest.index, true);
    sample->instructions = (double)result->wave_instructions;
    sample->longest = is_even ? 0 : result->longest.instructions;
}

/* A stretch, summed over the grid. */
struct total {
    double counts[COUNT_KINDS], cycles[SOURCES], instructions;
};

static void add_stretch(struct total *total, const struct stretch *stretch, double weight)
{
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        total->counts[i] += weight * (double)stretch->counts.of[i];
    for (unsigned i = 0; i < SOURCES; i++)
        total->cycles[i] += weight * (double)stretch->length.cycle[i];
    total->instructions += weight * (double)count_instructions(&stretch->counts);
}

/* Estimates the instructions that were not watched, at the cost per instruction of the windows or,
 * with no window, of the longest workgroup. If the dispatch ran fewer instructions than the sample
 * predicts, the estimate is scaled down. */
static struct total unwatched_part(const struct sample *sample, const struct total *watched)
{
    struct total windows = {0}, longest = {0};
    const struct sampled_workgroup *found = sample->workgroups;
    for (const struct sampled_workgroup *each = found; each < sample->workgroups + sample->count;
         each++) {
        add_stretch(&windows, &each->reading.window, weight_of(sample, each));
        found = watched_length(each) > watched_length(found) ? each : found;
    }
    add_stretch(&longest, &found->reading.whole, 1);
    return sample->instructions < watched->instructions ? *watched
           : windows.instructions > 0                   ? windows
                                                        : longest;
}

void sample_scale_up(const struct sample *sample, struct workload *workload)
{
    struct total watched = {0};
    for (unsigned i = 0; i < sample->count; i++)
        add_stretch(&watched, &sample->workgroups[i].reading.whole,
                    weight_of(sample, &sample->workgroups[i]));
    struct total rest = unwatched_part(sample, &watched);
    double times = (sample->instructions - watched.instructions) / fmax(rest.instructions, 1);
    double workgroups = (double)sample->grid.workgroup_count;

    workload->workgroups = sample->grid.workgroup_count;
    workload->waves_per_workgroup = sample->grid.waves_per_workgroup;
    workload->occupancy = sample->occupancy;
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        workload->counts[i] = watched.counts[i] + times * rest.counts[i];
    workload->counts[COUNT_WAVES] = watched.counts[COUNT_WAVES];
    for (unsigned i = 0; i < SOURCES; i++)
        workload->cycles_alone[i] = (watched.cycles[i] + times * rest.cycles[i]) / workgroups;
    workload->longest =
        fmax((double)sample->longest * workgroups / fmax(sample->instructions, 1), 1);
    workload->array_count =
        footprint_find_arrays(&sample->footprint, watched.counts[COUNT_FIRST_TOUCHED_BYTES],
                              workload->counts[COUNT_FIRST_TOUCHED_BYTES], workload->arrays);
}
