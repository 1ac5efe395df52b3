#pragma once

#include "kmd/shader/translate/translator.h"

/* Sets the bits of MODE under mask, for the wave and for the rest of the block. */
void change_mode(struct translator *t, uint32_t mask, uint32_t value);
