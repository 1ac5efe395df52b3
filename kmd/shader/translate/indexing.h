/* GFX9's indexing mode, in which M0 is added to the register numbers of chosen operands. */
#pragma once

#include "kmd/shader/translate/translator.h"

/* n is a source's number, or 3 for the destination. */
static inline bool is_indexed(const struct translator *t, unsigned n)
{
    return t->isa->generation == 9 && t->mode & MODE_INDEXING &&
           t->mode >> (MODE_INDEXED_SHIFT + n) & 1;
}

struct operand read_indexed(struct translator *t, unsigned code, unsigned words);
void write_indexed(struct translator *t, unsigned code, struct operand value, unsigned words);
