#pragma once

#include "agents.h"

/* Loads a code object on each GPU that it suits, checks what arrived, and fills in `entry`. */
void probe_code_object(const char *path, const struct gpus *gpus, cJSON *entry);
