#include "kmd/preload/registry.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Slots are reused and never freed, so the list can be searched while it changes. */
struct registry_slot {
    struct registry_slot *next;
    const void *_Atomic key; /* NULL while the slot is free */
    void *value;
};

bool registry_add(struct registry *registry, const void *key, void *value)
{
    struct registry_slot *slot;
    for (slot = registry->slots; slot; slot = slot->next) {
        const void *unused = NULL;
        if (atomic_compare_exchange_strong(&slot->key, &unused, key)) {
            slot->value = value;
            return true;
        }
    }
    slot = malloc(sizeof *slot);
    if (!slot)
        return false;
    *slot = (struct registry_slot){registry->slots, key, value};
    while (!atomic_compare_exchange_weak(&registry->slots, &slot->next, slot))
        continue;
    return true;
}

static struct registry_slot *slot_of(const struct registry *registry, const void *key)
{
    struct registry_slot *slot = key ? registry->slots : NULL;
    while (slot && slot->key != key)
        slot = slot->next;
    return slot;
}

void *registry_find(const struct registry *registry, const void *key)
{
    struct registry_slot *slot = slot_of(registry, key);
    return slot ? slot->value : NULL;
}

void *registry_take(struct registry *registry, const void *key)
{
    struct registry_slot *slot = slot_of(registry, key);
    if (!slot)
        return NULL;
    void *value = slot->value;
    slot->key = NULL;
    return value;
}
