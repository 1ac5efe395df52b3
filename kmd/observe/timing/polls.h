/*
 * The observer that keeps a dry run from waiting. Its workgroup runs alone, so what it waits for
 * from another, or from the host, never comes. A wave that keeps reading the same value is ended.
 */
#pragma once

#include "kmd/shader/steps/observer.h"
#include "kmd/shader/wave/workgroup.h"

/* What other workgroups can change about one, from least to most. */
enum dependence {
    DEPENDS_ON_NOTHING,
    SHARES_WORK,     /* which work it gets, through a counter */
    WAITS_OR_RETRIES /* how many instructions the grid runs */
};

enum {
    POLLED_PLACES = 4
};

/* A launch's observer_state. It starts as zero. */
struct polls {
    enum dependence dependence;
    struct wave_polls {
        struct poll {
            uint64_t pc, address, value, lanes;
            unsigned repeats;
        } places[POLLED_PLACES];
        unsigned added;
    } waves[MAX_WORKGROUP_WAVES];
};

struct shader_observer poll_observer(void);
