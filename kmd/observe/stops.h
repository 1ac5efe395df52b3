/* Where the waves of a dispatch are, once it has failed or the watchdog has stopped it. */
#pragma once

#include "kmd/observe/report/finding.h"

enum {
    MAX_STOP_PLACES = 8
};

struct stop_report {
    struct finding finding;
    char address[160]; /* what a faulting address is near to, or empty */
    unsigned place_count;
    struct stop_place {
        struct place place;
        struct call_stack stack;
        bool is_at_barrier;
        uint64_t waves;
    } places[MAX_STOP_PLACES];
    uint64_t other_waves;
};

void describe_failure(struct stop_report *report, const struct kernel_identity *kernel,
                      struct shader_dispatch *dispatch, const struct shader_result *result);
void describe_timeout(struct stop_report *report, const struct kernel_identity *kernel,
                      struct shader_dispatch *dispatch);

/* After the line that says why the queue has stopped, which is message. */
void print_stop_report(const struct stop_report *report, const char *message);
