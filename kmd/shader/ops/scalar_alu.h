#pragma once

enum simple_scalar {
#define SIMPLE_SCC(name, ...) SIMPLE_##name,
#define SIMPLE SIMPLE_SCC
#include "kmd/shader/ops/simple_scalars.inc"
#undef SIMPLE_SCC
#undef SIMPLE
};
