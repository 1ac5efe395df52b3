#include "kmd/base/handle_table.h"

#include <errno.h>
#include <stdlib.h>

int handle_table_add(struct handle_table *table, void *object, uint32_t limit)
{
    uint32_t handle = table->first_free ? table->first_free - 1 : table->count;
    if (handle >= limit)
        return -ENOSPC;

    if (handle == table->capacity) {
        uint32_t capacity = table->capacity ? 2 * table->capacity : 16;
        struct handle_slot *slots = reallocarray(table->slots, capacity, sizeof *slots);
        if (!slots)
            return -ENOMEM;
        table->slots = slots;
        table->capacity = capacity;
    }
    if (table->first_free)
        table->first_free = table->slots[handle].next_free;
    else
        table->count++;
    table->slots[handle].object = object;
    return (int)handle;
}

void *handle_table_get(const struct handle_table *table, uint32_t handle)
{
    return handle < table->count ? table->slots[handle].object : NULL;
}

void *handle_table_take(struct handle_table *table, uint32_t handle)
{
    void *object = handle_table_get(table, handle);
    if (object) {
        table->slots[handle] = (struct handle_slot){NULL, table->first_free};
        table->first_free = handle + 1;
    }
    return object;
}

void handle_table_free(struct handle_table *table)
{
    free(table->slots);
    *table = (struct handle_table){0};
}
