/*
 * Every lane operation, once.
 *
 *   OPERATION(name, result type, types of a, b and c, value)
 *   FLAGGED(the same, and then a flag for the lane's bit of a scalar mask)
 *
 * An expression can also use lane, its number, and flag, which is all ones if its bit of an incoming
 * mask is set.
 */
#define OPERATION(...) FLAGGED(__VA_ARGS__, NO_FLAG)
#define UNARY(name, T, value) OPERATION(name, T, T, NONE, NONE, value)
#define BINARY(name, T, value) OPERATION(name, T, T, T, NONE, value)
#define TERNARY(name, T, value) OPERATION(name, T, T, T, T, value)
#define CONVERT(name, To, From, value) OPERATION(name, To, From, NONE, NONE, value)
#define COMPARE(name, T, test) FLAGGED(name, NONE, T, T, NONE, 0, test)

#include "kmd/shader/ir/operations/lanes_in_primitives.inc"
#ifndef ONLY_IN_PRIMITIVES
#include "kmd/shader/ir/operations/integer_lanes_in_c.inc"
#include "kmd/shader/ir/operations/float_lanes_in_c.inc"
/* b is an enum transcendental. */
BINARY(approximate_as_measured, U32, approximate_as_measured(a, b))
#endif

#undef OPERATION
#undef UNARY
#undef BINARY
#undef TERNARY
#undef CONVERT
#undef COMPARE
