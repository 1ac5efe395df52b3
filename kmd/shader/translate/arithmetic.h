/* Which arithmetic each target is known to have. */
#pragma once

#include "kmd/shader/ir/sum_rule.h"
#include "kmd/shader/translate/alu_table.h"

/*
 * These two give the card's rule for the floating-point instruction at hand, and say whether the
 * instruction is to follow it. Where it is not, and the rule is other than SUM_FUSED, fused sums
 * can overflow where the card's do not: the rule is then for those that have.
 */
bool find_matrix_rule(const struct translator *t, const struct matrix_shape *shape,
                      struct sum_rule *rule);
bool find_dot_rule(const struct translator *t, const enum element factors[2], enum element result,
                   struct sum_rule *rule);

/* The row itself, or for a transcendental function in the exact mode one that gives the card's. */
struct alu_row row_in_arithmetic(const struct translator *t, const struct alu_row *row);
