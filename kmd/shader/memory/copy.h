/* Accesses of a few bytes, which fail their wave if the memory is not there. */
#pragma once

#include "kmd/shader/memory/spans.h"
#include "kmd/shader/wave/wave.h"

/* Reads into bytes, or writes them, as the site does. False once the wave has failed. */
bool copy_memory(struct wave *wave, struct site site, uint64_t address, void *bytes, size_t size);

/* Where an atomic of size bytes works. NULL once the wave has failed. */
void *atomic_address(struct wave *wave, struct site site, uint64_t address, size_t size);
