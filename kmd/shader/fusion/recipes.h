#pragma once

#include "kmd/shader/fusion/graph.h"

/* Adds what step does to graph. False, with nothing added, unless it is a simple step. */
bool add_recipe(struct graph *graph, const struct step *step);
