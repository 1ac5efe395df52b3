/* What the mnemonic of a load, store or atomic says. */
#pragma once

#include "kmd/shader/translate/translator.h"

/*
 * Fills in transfer, size and atomic from a name such as "load_dwordx2" or "atomic_add_u32". False
 * if it is no such name.
 */
bool parse_transfer(struct translator *t, struct name name, struct access *access);
