/* Small numbers that stand for objects, in constant time. All zero is an empty table. */
#pragma once

#include <stdint.h>

struct handle_slot {
    void *object;
    uint32_t next_free; /* that slot's index + 1, or 0 */
};

struct handle_table {
    struct handle_slot *slots;
    uint32_t capacity;
    uint32_t count; /* every handle is below this */
    uint32_t first_free;
};

/* Returns a handle below limit, -ENOSPC or -ENOMEM. */
int handle_table_add(struct handle_table *table, void *object, uint32_t limit);

/* Both return NULL for a handle that is not in use. */
void *handle_table_get(const struct handle_table *table, uint32_t handle);
void *handle_table_take(struct handle_table *table, uint32_t handle);

void handle_table_free(struct handle_table *table);
