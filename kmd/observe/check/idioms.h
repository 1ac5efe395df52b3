/* Tells atomic loads and stores by the code around them, where their encoding is a plain one's. */
#pragma once

#include "kmd/shader/wave/wave.h"

/* Whether a branch after the load at pc can lead straight to another of the same address. */
bool is_polling_load(struct wave *wave, uint64_t pc);

/* Whether an interrupt follows the store at pc: then it fills the mailbox of a signal. */
bool is_mailbox_store(struct wave *wave, uint64_t pc);
