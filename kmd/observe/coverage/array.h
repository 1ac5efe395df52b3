/* Arrays that grow. One that is all zero is empty, and its items are to free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* An index always fits in 32 bits. Returns items, with *capacity as it was, if memory is short. */
static inline void *array_grow(void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? 2 * *capacity : 16;
    void *moved = larger <= UINT32_MAX ? realloc(items, larger * item_size) : NULL;
    if (!moved)
        return items;
    *capacity = larger;
    return moved;
}

/* The item is given as an initialiser's members. False if memory is short. */
#define APPEND(array, ...)                                                                         \
    (((array)->count < (array)->capacity ||                                                        \
      ((array)->items = array_grow((array)->items, &(array)->capacity, sizeof *(array)->items),    \
       (array)->count < (array)->capacity)) &&                                                     \
     ((array)->items[(array)->count] = (__typeof__(*(array)->items)){__VA_ARGS__},                 \
      ++(array)->count))

#define SORT(array, compare)                                                                       \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
