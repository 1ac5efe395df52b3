/* Most loads can be passed by the range of their addresses, with no look at each lane. */
#pragma once

#include "kmd/shader/steps/step.h"

struct checked_wave;

/* The checks that have nothing more to do for a load, as a bit for each. Needs fresh zones. */
unsigned pass_load_quickly(struct checked_wave *checked, const struct step *step);
