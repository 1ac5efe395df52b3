#include "kmd/observe/coverage/names.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/base/hash.h"

static char **find_slot(const struct names *names, const char *text)
{
    size_t i = scramble(hash_bytes(1, text, strlen(text)));
    while (names->slots[i %= names->capacity] && strcmp(names->slots[i], text) != 0)
        i++;
    return &names->slots[i];
}

static bool make_room(struct names *names)
{
    if (2 * names->count < names->capacity)
        return true;
    struct names larger = {.count = names->count, .capacity = 4 * names->count + 64};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i])
            *find_slot(&larger, names->slots[i]) = names->slots[i];
    free(names->slots);
    *names = larger;
    return true;
}

/* lcov has no way to quote. A line break would start a record, and a comma ends a function. */
static const char *keep(struct names *names, const char *text, char comma)
{
    char *copy = make_room(names) ? strdup(text) : NULL;
    if (!copy)
        return NULL;
    for (char *letter = copy; *letter; letter++) {
        if ((unsigned char)*letter < ' ')
            *letter = '?';
        else if (*letter == ',')
            *letter = comma;
    }
    char **slot = find_slot(names, copy);
    if (*slot) {
        free(copy);
        return *slot;
    }
    names->count++;
    return *slot = copy;
}

const char *keep_path(struct names *names, const char *path)
{
    return keep(names, path, ',');
}

const char *keep_function_name(struct names *names, const char *name)
{
    return keep(names, name, ';');
}

void names_clear(struct names *names)
{
    for (size_t i = 0; i < names->capacity; i++)
        free(names->slots[i]);
    free(names->slots);
    *names = (struct names){0};
}
