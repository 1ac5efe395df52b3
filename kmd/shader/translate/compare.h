#pragma once

#include "kmd/shader/translate/translator.h"

/* s_cmp on floats. False for any other instruction. */
bool translate_scalar_compare(struct translator *t);
