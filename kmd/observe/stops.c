#include "kmd/observe/stops.h"

#include <stdio.h>
#include <string.h>

#include "kmd/observe/check/allocations.h"
#include "kmd/observe/checker.h"
#include "kmd/observe/report/findings.h"

#define BARRIER_SIZE 4 /* bytes */

static void keep_stack(struct stop_place *stop, const struct shader_wave *wave)
{
    const struct call_stack *stack = checked_call_stack(wave->observer_state);
    if (stack)
        stop->stack = *stack;
}

static void find_failed_wave(const struct shader_wave *wave, void *context)
{
    struct stop_report *report = context;
    const struct shader_work_item *item = &report->finding.place.item;
    if (wave->index == item->wave &&
        memcmp(wave->workgroup_id, item->workgroup_id, sizeof item->workgroup_id) == 0)
        keep_stack(&report->places[0], wave);
}

void describe_failure(struct stop_report *report, const struct kernel_identity *kernel,
                      struct shader_dispatch *dispatch, const struct shader_result *result)
{
    *report = (struct stop_report){
        .finding = {.check = CHECK_FAULT,
                    .kernel = kernel,
                    .place = {result->pc, &report->places[0].stack,
                              result->has_work_item ? PLACE_OF_THREAD : PLACE_OF_CODE,
                              result->work_item}}};
    shader_dispatch_visit_waves(dispatch, find_failed_wave, report);
    char where[128];
    if (result->status == SHADER_MEMORY_FAULT &&
        describe_address(result->fault_address, where, sizeof where))
        snprintf(report->address, sizeof report->address, "the address is %s", where);
}

static void count_wave(const struct shader_wave *wave, void *context)
{
    struct stop_report *report = context;
    uint64_t pc = wave->pc - (wave->is_at_barrier ? BARRIER_SIZE : 0);
    struct stop_place *stop = report->places, *end = report->places + report->place_count;
    while (stop < end && (stop->place.pc != pc || stop->is_at_barrier != wave->is_at_barrier))
        stop++;
    if (stop == report->places + MAX_STOP_PLACES) {
        report->other_waves++;
        return;
    }
    if (stop == end) {
        report->place_count++;
        stop->place = (struct place){pc, &stop->stack, PLACE_OF_WAVE, {.wave = wave->index}};
        memcpy(stop->place.item.workgroup_id, wave->workgroup_id, sizeof wave->workgroup_id);
        stop->is_at_barrier = wave->is_at_barrier;
        keep_stack(stop, wave);
    }
    stop->waves++;
}

void describe_timeout(struct stop_report *report, const struct kernel_identity *kernel,
                      struct shader_dispatch *dispatch)
{
    *report = (struct stop_report){.finding = {.check = CHECK_WATCHDOG, .kernel = kernel}};
    shader_dispatch_visit_waves(dispatch, count_wave, report);
    /* A wave at a barrier only waits for one that is stuck elsewhere. */
    for (unsigned i = report->place_count; i--;)
        if (!report->places[i].is_at_barrier || !report->finding.place.pc)
            report->finding.place = report->places[i].place;
}

void print_stop_report(const struct stop_report *report, const char *message)
{
    const struct kernel_identity *kernel = report->finding.kernel;
    struct finding finding = report->finding;
    finding.other_role = report->address[0] ? report->address : NULL;
    report_stop(&finding, message, report->place_count == 0);

    char text[128];
    for (const struct stop_place *stop = report->places;
         stop < report->places + report->place_count; stop++) {
        snprintf(text, sizeof text, "%lu wave%s %s", stop->waves,
                 stop->waves == 1 ? " is" : "s are",
                 stop->is_at_barrier ? "waiting at a barrier" : "running");
        report_place(kernel, text, &stop->place);
    }
    if (report->other_waves) {
        snprintf(text, sizeof text, "%lu more are elsewhere", report->other_waves);
        report_place(kernel, text, &(struct place){0});
    }
}
