#pragma once

#include "agents.h"

/* Loads and verifies each code object of the file that fits a GPU, and says why not the others. */
void probe_file(cJSON *report, const char *path, const struct gpus *gpus);
