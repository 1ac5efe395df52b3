/* The constants that lie before a trace's code. */
#pragma once

#include "kmd/shader/jit/backend.h"

/* Finds or adds a copy, aligned to its size, which is a power of two. */
const uint8_t *add_constant(struct machine_code *code, const void *bytes, size_t size);
