/* The primitives of ir/operations/primitives.inc, by number. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum primitive {
#define INTEGER_2(name, ...) PRIMITIVE_##name,
#define INTEGER_3 INTEGER_2
#define FLOAT_1 INTEGER_2
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_2
#define DOUBLE_1 INTEGER_2
#define DOUBLE_2 INTEGER_2
#define DOUBLE_3 INTEGER_2
#define DOUBLE_TEST INTEGER_2
#include "kmd/shader/ir/operations/primitives.inc"
};

/* Whether it gives all ones or zero. */
bool is_test(enum primitive primitive);
bool is_commutative(enum primitive primitive);
/* Whether a back end does it in general registers too. */
bool has_scalar_form(enum primitive primitive);

static inline bool takes_doubles(enum primitive primitive)
{
    return primitive >= PRIMITIVE_d_reciprocal;
}

static inline bool is_logic(enum primitive primitive)
{
    return primitive == PRIMITIVE_and || primitive == PRIMITIVE_or || primitive == PRIMITIVE_xor ||
           primitive == PRIMITIVE_and_not;
}

static inline bool is_shift(enum primitive primitive)
{
    return primitive == PRIMITIVE_shl || primitive == PRIMITIVE_shr || primitive == PRIMITIVE_sar;
}

/* Of one lane. A word is in the low half of its number. */
uint64_t evaluate_primitive(enum primitive primitive, uint64_t a, uint64_t b, uint64_t c);
