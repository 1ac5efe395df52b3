/* The memory check: accesses and registers outside what the program asked for. */
#pragma once

#include "kmd/observe/check/registers.h"
#include "kmd/shader/steps/step.h"

struct checked_wave;

/* Returns the lanes that it has reported, and that would stop the queue if they went ahead. */
uint64_t check_bounds(struct checked_wave *checked, const struct step *step);

struct register_set undeclared_registers(const struct shader_launch *launch, const struct isa *isa);
void check_declared(struct checked_wave *checked, const struct ir_op *op,
                    const struct register_uses *uses);
