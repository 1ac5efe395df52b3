#pragma once

#include "kmd/shader/translate/translator.h"

/*
 * The repacked result of a dot product with a name such as "dot2_f32_f16". False for other names.
 */
bool run_dot(struct translator *t, struct name name, struct operand *value);

/* Any dot product outside VOPD. */
bool translate_dot(struct translator *t);
