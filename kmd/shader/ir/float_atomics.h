/* The atomics on floats, whose NaNs and denormals follow other rules than the ALU's. */
#pragma once

#include "kmd/shader/ir/ir.h"

/* Fills in access->flushes and access->signalling_wins, from its space, size and atomic. */
void choose_float_atomic_rules(const struct isa *isa, uint32_t mode, struct access *access);

uint64_t float_atomic_result(const struct access *access, uint64_t old, uint64_t data,
                             uint64_t second);
