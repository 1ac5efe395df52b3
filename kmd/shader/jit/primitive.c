#include "kmd/shader/jit/primitive.h"

#include "kmd/shader/ir/operations/words.h"

bool is_test(enum primitive primitive)
{
    return primitive == PRIMITIVE_equal || primitive == PRIMITIVE_greater ||
           primitive == PRIMITIVE_below ||
           (primitive >= PRIMITIVE_f_equal && primitive <= PRIMITIVE_f_unordered) ||
           primitive >= PRIMITIVE_d_equal;
}

/* Sums and products of floats are not, as the first NaN comes through. */
bool is_commutative(enum primitive primitive)
{
    switch (primitive) {
    case PRIMITIVE_add:
    case PRIMITIVE_mul:
    case PRIMITIVE_mul_high:
    case PRIMITIVE_and:
    case PRIMITIVE_or:
    case PRIMITIVE_xor:
    case PRIMITIVE_min_unsigned:
    case PRIMITIVE_max_unsigned:
    case PRIMITIVE_min_signed:
    case PRIMITIVE_max_signed:
    case PRIMITIVE_equal:
    case PRIMITIVE_dot_of_halves:
    case PRIMITIVE_f_equal:
    case PRIMITIVE_f_unordered:
        return true;
    default:
        return false;
    }
}

bool has_scalar_form(enum primitive primitive)
{
    return primitive <= PRIMITIVE_below || primitive == PRIMITIVE_pick;
}

uint64_t evaluate_primitive(enum primitive primitive, uint64_t a, uint64_t b, uint64_t c)
{
    switch (primitive) {
#define CASE(name, value)                                                                          \
    case PRIMITIVE_##name:                                                                         \
        return value;
#define FLOAT_1(name, ...) CASE(name, name((word)a))
#define INTEGER_2(name, ...) CASE(name, name((word)a, (word)b))
#define INTEGER_3(name, ...) CASE(name, name((word)a, (word)b, (word)c))
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_3
#define DOUBLE_1(name, ...) CASE(name, bits_f64(name(as_f64(a))))
#define DOUBLE_2(name, ...) CASE(name, bits_f64(name(as_f64(a), as_f64(b))))
#define DOUBLE_3(name, ...) CASE(name, bits_f64(name(as_f64(a), as_f64(b), as_f64(c))))
#define DOUBLE_TEST(name, ...) CASE(name, name(as_f64(a), as_f64(b)))
#include "kmd/shader/ir/operations/primitives.inc"
    }
    return 0;
}
