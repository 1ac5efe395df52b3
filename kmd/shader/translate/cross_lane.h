#pragma once

#include "kmd/shader/translate/translator.h"

/* The instruction's first source as DPP moves it. Narrows t->write_mask to the lanes that it
 * writes. */
struct operand apply_dpp(struct translator *t, struct operand source, unsigned words);

/* What lane number member of each four holds, active or not. */
struct operand broadcast_in_quads(struct translator *t, struct operand source, unsigned member);
