/*
 * Where the CPU has buffers and register pages mapped. The set holds each place where one has been,
 * and Linux is asked whether it is still there. Each function needs the system lock.
 */
#pragma once

#include "kmd/base/range_map.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

struct device_mappings {
    struct range_map places;
    /* Some place is not in the set, so Linux is always asked. Needs no lock. */
    atomic_bool is_incomplete;
};

/* The places of one buffer, so that they go with it. All zero is an empty list. */
LIST_HEAD(device_mapping_list, device_mapping);

void device_mappings_add(struct device_mappings *mappings, struct range pages,
                         struct device_mapping_list *owner);
void device_mappings_remove(struct device_mappings *mappings, struct device_mapping_list *owner);

bool device_mappings_overlap(struct device_mappings *mappings, struct range pages);
