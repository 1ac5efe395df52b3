/*
 * The primitives as C functions, which is how steps run them. jit/recipes.c has the other way.
 */
#pragma once

#include "kmd/shader/isa/number_formats.h"

typedef uint32_t word;
#define W(constant) ((word)(constant))

/* GCC may load only the source that is chosen, and NEON has no masked load to vectorise that. */
ALWAYS_INLINE word by_sign(word choice, word if_set, word if_clear)
{
#ifdef __aarch64__
    return if_clear ^ ((if_set ^ if_clear) & (word)((int32_t)choice >> 31));
#else
    return (int32_t)choice < 0 ? if_set : if_clear;
#endif
}

#define INTEGER_2(name, value)                                                                     \
    ALWAYS_INLINE word name(word a, word b)                                                        \
    {                                                                                              \
        return (word)(value);                                                                      \
    }
#define INTEGER_3(name, value)                                                                     \
    ALWAYS_INLINE word name(word a, word b, word c)                                                \
    {                                                                                              \
        return value;                                                                              \
    }
#define FLOAT_1(name, value)                                                                       \
    ALWAYS_INLINE word name(word a)                                                                \
    {                                                                                              \
        __attribute__((unused)) float x = as_f32(a);                                               \
        return value;                                                                              \
    }
#define FLOAT_2(name, value)                                                                       \
    ALWAYS_INLINE word name(word a, word b)                                                        \
    {                                                                                              \
        float x = as_f32(a), y = as_f32(b);                                                        \
        return value;                                                                              \
    }
#define FLOAT_3(name, value)                                                                       \
    ALWAYS_INLINE word name(word a, word b, word c)                                                \
    {                                                                                              \
        float x = as_f32(a), y = as_f32(b), z = as_f32(c);                                         \
        return value;                                                                              \
    }
#define DOUBLE_1(name, value)                                                                      \
    ALWAYS_INLINE double name(double x)                                                            \
    {                                                                                              \
        return value;                                                                              \
    }
#define DOUBLE_2(name, value)                                                                      \
    ALWAYS_INLINE double name(double x, double y)                                                  \
    {                                                                                              \
        return value;                                                                              \
    }
#define DOUBLE_3(name, value)                                                                      \
    ALWAYS_INLINE double name(double x, double y, double z)                                        \
    {                                                                                              \
        return value;                                                                              \
    }
#define DOUBLE_TEST(name, test)                                                                    \
    ALWAYS_INLINE word name(double x, double y)                                                    \
    {                                                                                              \
        return (test) ? UINT32_MAX : 0;                                                            \
    }
#include "kmd/shader/ir/operations/primitives.inc"

/* Marks a word that a kernel seldom changes, so that machine code can be made for its value. */
ALWAYS_INLINE word steady(word a)
{
    return a;
}

#include "kmd/shader/ir/operations/composites.inc"
