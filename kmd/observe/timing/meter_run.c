/* The meter's state: made as workgroups start, and summed up when they have ended. */
#include <stdlib.h>
#include <string.h>

#include "kmd/observe/timing/meter_state.h"

void meter_run_init(struct meter_run *run, const struct hardware *hardware)
{
    *run = (struct meter_run){.hardware = hardware, .tools = host_address_tools()};
    pthread_mutex_init(&run->lock, NULL);
}

void meter_run_destroy(struct meter_run *run)
{
    for (uint32_t slot = 0; slot < run->slot_count; slot++) {
        struct workgroup_meter *workgroup = run->slots[slot];
        if (!workgroup)
            continue;
        for (unsigned i = 0; i < MAX_WORKGROUP_WAVES && workgroup->waves[i]; i++) {
            free(workgroup->waves[i]->clock);
            free(workgroup->waves[i]);
        }
        line_history_destroy(&workgroup->lines);
        free(workgroup);
    }
    free(run->slots);
    pthread_mutex_destroy(&run->lock);
}

/* Needs the lock. */
static struct workgroup_meter *meter_of_slot(struct meter_run *run, uint32_t slot)
{
    if (slot >= run->slot_count) {
        uint32_t count = 2 * slot + 1;
        struct workgroup_meter **slots = reallocarray(run->slots, count, sizeof(void *));
        if (!slots)
            return NULL;
        memset(slots + run->slot_count, 0, (count - run->slot_count) * sizeof(void *));
        run->slots = slots;
        run->slot_count = count;
    }
    if (!run->slots[slot])
        run->slots[slot] = calloc(1, sizeof(struct workgroup_meter));
    return run->slots[slot];
}

static struct workgroup_meter *begin_workgroup(struct meter_run *run, uint32_t slot)
{
    pthread_mutex_lock(&run->lock);
    struct workgroup_meter *meter = meter_of_slot(run, slot);
    pthread_mutex_unlock(&run->lock);
    if (!meter || !run->keeps_time)
        return meter;
    if (!meter->lines.table && !line_history_init(&meter->lines))
        return NULL;
    line_history_clear(&meter->lines);
    memset(meter->barrier_full, 0, sizeof(meter->barrier_full));
    return meter;
}

bool meter_begin_wave(struct shader_observer *observer, struct wave *wave)
{
    (void)observer;
    struct meter_run *run = wave->launch->meter_state;
    unsigned index = wave->scalar[LAUNCH_WAVE_INDEX];
    if (index == 0)
        wave->workgroup->meter_state = begin_workgroup(run, wave->workgroup->slot);
    struct workgroup_meter *workgroup = wave->workgroup->meter_state;
    if (!workgroup || (!workgroup->waves[index] &&
                       !(workgroup->waves[index] = calloc(1, sizeof(struct wave_meter)))))
        return false;

    struct wave_meter *meter = wave->meter_state = workgroup->waves[index];
    if (run->keeps_time && !meter->clock && !(meter->clock = malloc(sizeof(*meter->clock))))
        return false;
    if (meter->clock)
        memset(meter->clock, 0, sizeof(*meter->clock));
    *meter = (struct wave_meter){meter->counts, run, workgroup, meter->clock,
                                 .next_pc = wave->launch->entry};
    meter->counts.of[COUNT_WAVES]++;
    return true;
}

static void read_wave(struct wave_meter *meter, struct meter_reading *reading)
{
    struct moment end = meter->clock ? meter->clock->now : (struct moment){0};
    meter->counts.of[COUNT_WAVE_CYCLES] = end.cycle[FROM_L2];
    meter->counts_before_window.of[COUNT_WAVE_CYCLES] = meter->window_start.cycle[FROM_L2];
    add_counts(&reading->whole.counts, &meter->counts);
    reading->whole.length = later_of(reading->whole.length, end);
    if (!meter->is_cut_short)
        return;
    struct moment length;
    for (unsigned source = 0; source < SOURCES; source++)
        length.cycle[source] = end.cycle[source] - meter->window_start.cycle[source];
    reading->window.length = later_of(reading->window.length, length);
    for (unsigned i = 0; i < COUNT_KINDS; i++)
        reading->window.counts.of[i] += meter->counts.of[i] - meter->counts_before_window.of[i];
}

struct meter_reading meter_run_read(struct meter_run *run)
{
    struct meter_reading reading = {0};
    for (uint32_t slot = 0; slot < run->slot_count; slot++) {
        struct workgroup_meter *workgroup = run->slots[slot];
        for (unsigned i = 0; workgroup && i < MAX_WORKGROUP_WAVES && workgroup->waves[i]; i++) {
            struct wave_meter *meter = workgroup->waves[i];
            if (meter->counts.of[COUNT_WAVES])
                read_wave(meter, &reading);
            meter->counts = (struct counts){0};
        }
    }
    return reading;
}

struct moment metered_time(const struct wave *wave)
{
    return ((const struct wave_meter *)wave->meter_state)->clock->now;
}
