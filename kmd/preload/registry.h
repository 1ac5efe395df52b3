/*
 * What the library keeps beside an object of the program's, found by the object's address. It takes
 * no lock, so a fork never finds it held. All zero is an empty registry.
 */
#pragma once

#include <stdbool.h>

struct registry {
    struct registry_slot *_Atomic slots;
};

/* Neither key nor value may be NULL. A key may have several values. False if out of memory. */
bool registry_add(struct registry *registry, const void *key, void *value);

/* Both return NULL if key has no value. */
void *registry_find(const struct registry *registry, const void *key);
void *registry_take(struct registry *registry, const void *key);
