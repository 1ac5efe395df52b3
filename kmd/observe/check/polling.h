/* Tells a load that waits for a flag from one of data. In LDS their encodings are the same. */
#pragma once

#include "kmd/shader/wave/wave.h"

/* Whether a branch after the load at pc can lead straight to another of the same address. */
bool is_polling_load(struct wave *wave, uint64_t pc);
