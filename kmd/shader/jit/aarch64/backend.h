#pragma once

#include "kmd/shader/jit/backend.h"

extern const struct backend neon_backend;
