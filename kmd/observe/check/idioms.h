/* Tells atomic loads and stores by the code around them, where their encoding is a plain one's. */
#pragma once

#include "kmd/shader/wave/wave.h"

/* Whether the load at pc can be repeated for ever, with no other access between. */
bool is_polling_load(struct wave *wave, uint64_t pc);

/* Whether an interrupt follows the store at pc: then it fills the mailbox of a signal. */
bool is_mailbox_store(struct wave *wave, uint64_t pc);
