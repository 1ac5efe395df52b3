#include "kmd/gpu/memory/device_mappings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAP_IN_MAPS "/memfd:libkmd-memory"
/* A program may map one buffer at new addresses for ever. */
#define MAX_PLACES_OF_BUFFER 16

struct device_mapping {
    struct range pages;
    struct device_mapping_list *owner;
    LIST_ENTRY(device_mapping) link;
};

static void insert(struct device_mappings *mappings, uint64_t start, uint64_t end,
                   struct device_mapping_list *owner)
{
    struct device_mapping *mapping = start < end ? malloc(sizeof *mapping) : NULL;
    if (!mapping)
        return;
    *mapping = (struct device_mapping){.pages = {start, end - start}, .owner = owner};
    if (range_map_insert(&mappings->places, &mapping->pages))
        free(mapping);
    else
        LIST_INSERT_HEAD(owner, mapping, link);
}

static void discard(struct device_mappings *mappings, struct device_mapping *mapping)
{
    range_map_remove(&mappings->places, &mapping->pages);
    LIST_REMOVE(mapping, link);
    free(mapping);
}

static void clear(struct device_mappings *mappings, struct range pages)
{
    for (struct range *found;
         (found = range_map_find(&mappings->places, pages.start, pages.size));) {
        struct device_mapping old = *(struct device_mapping *)found;
        discard(mappings, (struct device_mapping *)found);
        insert(mappings, old.pages.start, pages.start, old.owner);
        insert(mappings, range_end(&pages), range_end(&old.pages), old.owner);
    }
}

static bool is_full(const struct device_mapping_list *list)
{
    const struct device_mapping *mapping = LIST_FIRST(list);
    for (unsigned count = 0; mapping && count < MAX_PLACES_OF_BUFFER; count++)
        mapping = LIST_NEXT(mapping, link);
    return mapping;
}

void device_mappings_add(struct device_mappings *mappings, struct range pages,
                         struct device_mapping_list *owner)
{
    clear(mappings, pages);
    if (is_full(owner))
        mappings->is_incomplete = true;
    else
        insert(mappings, pages.start, range_end(&pages), owner);
}

void device_mappings_remove(struct device_mappings *mappings, struct device_mapping_list *owner)
{
    for (struct device_mapping *mapping = LIST_FIRST(owner), *next; mapping; mapping = next) {
        next = LIST_NEXT(mapping, link);
        discard(mappings, mapping);
    }
}

static bool maps_heap(struct range pages)
{
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, maps) > 0) {
        char *dash;
        uint64_t start = strtoull(line, &dash, 16);
        if (start >= range_end(&pages))
            break;
        found = strtoull(dash + 1, NULL, 16) > pages.start && strstr(line, HEAP_IN_MAPS);
    }
    free(line);
    fclose(maps);
    return found;
}

bool device_mappings_overlap(struct device_mappings *mappings, struct range pages)
{
    if (!mappings->is_incomplete && !range_map_find(&mappings->places, pages.start, pages.size))
        return false;
    if (maps_heap(pages))
        return true;
    clear(mappings, pages);
    return false;
}
