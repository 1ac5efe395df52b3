/*
 * A lane's item moves as one host access. On a card an aligned item of 8 or 16 bytes does not tear,
 * and kernels pass a value with its flag in one. The compiler may split a memcpy into words.
 */
#pragma once

#include <string.h>

#include "kmd/base/util.h"

typedef uint64_t loose_pair __attribute__((aligned(1), may_alias));
typedef uint32_t loose_quad __attribute__((vector_size(16), aligned(1), may_alias));

#ifdef __aarch64__
/* Arm promises that for a pair of general registers, from Armv8.4 on, and not for a vector. */
ALWAYS_INLINE void load_quad(void *item, const void *memory)
{
    loose_pair *halves = item;
    __asm__ volatile("ldp %0, %1, %2"
                     : "=r"(halves[0]), "=r"(halves[1])
                     : "Q"(*(const loose_quad *)memory));
}

ALWAYS_INLINE void store_quad(void *memory, const void *item)
{
    const loose_pair *halves = item;
    __asm__ volatile("stp %1, %2, %0"
                     : "=Q"(*(loose_quad *)memory)
                     : "r"(halves[0]), "r"(halves[1]));
}
#else
ALWAYS_INLINE void load_quad(void *item, const void *memory)
{
    *(loose_quad *)item = *(const volatile loose_quad *)memory;
}

ALWAYS_INLINE void store_quad(void *memory, const void *item)
{
    *(volatile loose_quad *)memory = *(const loose_quad *)item;
}
#endif

ALWAYS_INLINE void load_untorn(void *item, const void *memory, size_t size)
{
    if (size == sizeof(loose_quad))
        load_quad(item, memory);
    else if (size == sizeof(loose_pair))
        *(loose_pair *)item = *(const volatile loose_pair *)memory;
    else if (size == sizeof(uint32_t))
        memcpy(item, memory, sizeof(uint32_t));
    else
        memcpy(item, memory, size);
}

ALWAYS_INLINE void store_untorn(void *memory, const void *item, size_t size)
{
    if (size == sizeof(loose_quad))
        store_quad(memory, item);
    else if (size == sizeof(loose_pair))
        *(volatile loose_pair *)memory = *(const loose_pair *)item;
    else if (size == sizeof(uint32_t))
        memcpy(memory, item, sizeof(uint32_t));
    else
        memcpy(memory, item, size);
}
