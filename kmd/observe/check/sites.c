#include "kmd/observe/check/sites.h"

#include "kmd/base/util.h"

/* The slot that has the key, or else the empty one where it belongs. */
static _Atomic uint16_t *slot_for(struct site_table *table, uint64_t key)
{
    size_t index = (key >> 32) % ARRAY_SIZE(table->slots);
    for (unsigned number; (number = table->slots[index]) && table->sites[number].key != key;)
        index = (index + 1) % ARRAY_SIZE(table->slots);
    return &table->slots[index];
}

/* The latest first, so that each is still found. */
void site_table_clear(struct site_table *table)
{
    for (; table->count; table->count--)
        *slot_for(table, table->sites[table->count].key) = UNKNOWN_SITE;
}

unsigned site_number(struct site_table *table, uint64_t pc, const struct call_stack *stack)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    uint64_t key = pc * multiplier;
    for (unsigned i = 0; i < min_u64(stack->depth, MAX_CALLERS); i++)
        key = (key ^ key >> 29 ^ stack->calls[i]) * multiplier;
    unsigned number = *slot_for(table, key);
    if (number && table->sites[number].key == key)
        return number;

    pthread_mutex_lock(&table->lock);
    _Atomic uint16_t *slot = slot_for(table, key);
    if (!*slot && table->count + 1 < MAX_SITES) {
        table->sites[++table->count] = (struct access_site){key, pc, *stack, -1};
        *slot = (uint16_t)table->count;
    }
    number = *slot;
    pthread_mutex_unlock(&table->lock);
    return number;
}
