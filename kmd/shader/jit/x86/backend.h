#pragma once

#include "kmd/shader/jit/backend.h"

extern const struct backend avx2_backend, avx512_backend;
