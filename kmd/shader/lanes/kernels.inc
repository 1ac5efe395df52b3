/*
 * Every lane operation, once.
 *
 *   KERNEL(name, variants, result type, types of a, b and c, value)
 *   FLAGGED(the same, and then a flag for the lane's bit of a scalar mask)
 *
 * An expression can also use lane, its number, and flag, which is all ones if its bit of an incoming
 * mask is set. The variants say which sources can be scalars; any other is first copied to a row:
 *
 *   ROWS              none, which fusion makes up for where it matters
 *   ANY1 to ANY3      any of that many sources, as long as one is left in a row
 *   ANY_C, ANY_BC     any of those sources
 *   FIXED_B, FIXED_C  that source is always a scalar, and no other
 *   ANY2_FIXED_C      c always, and a or b
 */
#define KERNEL(...) FLAGGED(__VA_ARGS__, NO_FLAG)
#define UNARY(name, variants, T, value) KERNEL(name, variants, T, T, NONE, NONE, value)
#define BINARY(name, variants, T, value) KERNEL(name, variants, T, T, T, NONE, value)
#define TERNARY(name, variants, T, value) KERNEL(name, variants, T, T, T, T, value)
#define CONVERT(name, To, From, value) KERNEL(name, ROWS, To, From, NONE, NONE, value)
#define COMPARE(name, variants, T, test) FLAGGED(name, variants, NONE, T, T, NONE, 0, test)

#include "kmd/shader/lanes/simple_kernels.inc"
#ifndef ONLY_SIMPLE_KERNELS
#include "kmd/shader/lanes/integer_kernels.inc"
#include "kmd/shader/lanes/float_kernels.inc"
#endif

#undef KERNEL
#undef UNARY
#undef BINARY
#undef TERNARY
#undef CONVERT
#undef COMPARE
