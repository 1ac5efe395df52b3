/* Instructions from GPU memory. */
#pragma once

#include "kmd/shader/memory/spans.h"
#include "kmd/shader/translate/translator.h"

/*
 * Translates from t->pc until the block ends. An instruction that cannot be run ends the block
 * before it, as no wave may ever get there. If that is the first, it returns false with failure
 * filled in.
 */
bool translate_block(struct translator *t, struct span_cache *spans, struct shader_result *failure);

/* Puts the name and encoding of the instruction at failure->pc in its detail. */
void describe_instruction(const struct isa *isa, struct span_cache *spans,
                          struct shader_result *failure);
