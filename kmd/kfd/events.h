/* KFD events: what a thread sleeps on until a GPU interrupt or another thread sets it. */
#pragma once

#include "kmd/abi/kfd.h"
#include "kmd/base/handle_table.h"
#include "kmd/gpu/memory/buffer.h"
#include "kmd/gpu/system.h"

struct event_table {
    pthread_mutex_t lock; /* guards all of this, and the events and their waiters */
    struct handle_table signals;
    struct handle_table others;

    /* A slot for each signal event, which the GPU writes before it interrupts. */
    struct buffer *page;
    uint32_t usable_slots;
    uint64_t page_handle; /* if the process supplied the page */

    struct smi_client *smi_clients;
};

bool events_init(struct event_table *table);

/* No thread may be using the table. */
void events_destroy(struct event_table *table);

int events_map_page(struct event_table *table, struct map_request *request);

/* These take only the table's lock, so queue threads may call them. */

/* An interrupt whose payload may be an event's id. */
void events_interrupt(struct event_table *table, uint32_t id);

/* Sets a signal event as the CPU does. */
int events_set(struct event_table *table, uint32_t id);

/* Sets every event of an exception type. */
void events_raise(struct event_table *table, enum kfd_event_type type,
                  union kfd_event_payload payload);
