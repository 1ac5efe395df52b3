/* Ways out of a block, for the families that need one. */
#pragma once

#include "kmd/shader/translate.h"

/* Goes on at an address, or in a mode, that is only known as the wave runs. */
struct step *jump_to(struct wave *wave, struct step *step, uint64_t pc);

/* Goes on at jump.target: at once, or after other waves have had a turn. */
step_function take_jump;
struct step *yield(struct wave *wave, struct step *step, enum wave_state state);

/* Gives up the wave's turn, to go on at pc. */
struct step *pause_at(struct wave *wave, struct step *step, enum wave_state state, uint64_t pc);

/* Adds a step whose jump.target is the next instruction, and ends the block there. */
struct step *emit_exit(struct translator *t, step_function *run);
