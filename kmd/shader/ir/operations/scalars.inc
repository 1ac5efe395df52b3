/*
 * Every scalar operation, once.
 *
 *   SCALAR(name, mnemonics, its use of SCC, types of d, a and b, d, the new SCC)
 *
 * In SOP1, b is the destination's old value. In SOPK, a is that and b is the immediate.
 */
#include "kmd/shader/ir/operations/scalars_in_primitives.inc"
#ifndef ONLY_IN_PRIMITIVES
#include "kmd/shader/ir/operations/scalars_in_c.inc"
#endif
