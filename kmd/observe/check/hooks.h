/* The observer that runs the checks. A dispatch's observer_state is its struct checked_dispatch. */
#pragma once

#include "kmd/shader/steps/observer.h"

struct check_observer {
    struct shader_observer base;
    unsigned checks;
};

void check_observer_init(struct check_observer *observer, unsigned checks);
