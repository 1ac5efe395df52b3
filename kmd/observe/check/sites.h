/* Short numbers for the places that access memory, so that a history can name them. Any thread. */
#pragma once

#include <pthread.h>

#include "kmd/observe/report/finding.h"

enum {
    SITE_BITS = 13,
    MAX_SITES = 1 << SITE_BITS,
    UNKNOWN_SITE = 0, /* once the table is full */
};

struct access_site {
    uint64_t key, pc;
    struct call_stack stack;
    atomic_int polls; /* see idioms.h: negative until it is known */
};

struct site_table {
    pthread_mutex_t lock; /* for adding one */
    unsigned count;
    _Atomic uint16_t slots[2 * MAX_SITES];
    struct access_site sites[MAX_SITES];
};

/* No other thread may be using it. */
void site_table_clear(struct site_table *table);

unsigned site_number(struct site_table *table, uint64_t pc, const struct call_stack *stack);
