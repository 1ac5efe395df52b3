/*
 * Says, once, when touched GPU memory has brought the process near its memory limit.
 *
 * Kernels, copies and the CPU all touch it with plain stores, so a thread has to poll. There is
 * one only while enough is allocated to matter, and it sleeps for as long as filling the rest
 * would take.
 */
#pragma once

#include "kmd/gpu/memory/heap_file.h"

#include <stdatomic.h>

struct memory_watch {
    struct heap_files *files;
    pthread_t thread;
    bool has_thread;
    atomic_uint stop_requests;
    atomic_bool is_over;   /* it has warned, or cannot have a thread */
    uint64_t threshold;    /* the live bytes from which to watch */
    uint64_t next_refresh; /* when to work that out again */
};

/* Call with the system lock, whenever the bytes that are allocated in the files have changed. */
void memory_watch_update(struct memory_watch *watch, struct heap_files *files, uint64_t live_bytes);
