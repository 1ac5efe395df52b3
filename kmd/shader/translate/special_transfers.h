/* Loads and stores that are a plain one with something added. */
#pragma once

#include "kmd/shader/translate/translator.h"

/*
 * Translates t->instruction as the plain load or store that name is, skip words further on in
 * memory and in its registers. Returns the access, for the caller to change.
 */
struct ir_op *emit_plain_transfer(struct translator *t, const char *name, unsigned skip);
