/*
 * Buffers shared between processes, with no daemon.
 *
 * An exported buffer gets a record, the page after its own, which describes it. Whoever holds the
 * buffer from outside holds the heap's memfd, opened anew, with a read lock on that page; a dma-buf
 * is such a descriptor, whose file position names the record. Linux drops these locks however
 * their holder ends, and the owner frees the buffer once there are none.
 */
#pragma once

#include "kmd/gpu/memory/buffer.h"

/* These need the system lock. Imports return a new reference. */

/* Returns a dma-buf descriptor. open_flags may have O_CLOEXEC. */
int share_export_fd(struct buffer *buffer, int open_flags);
int share_import_fd(struct memory_manager *manager, int fd, struct buffer **buffer);

/* The same with 16 bytes that any process of this user can redeem while the buffer is held. */
int share_export_handle(struct buffer *buffer, uint32_t handle[4]);
int share_import_handle(struct memory_manager *manager, const uint32_t handle[4],
                        struct buffer **buffer);

/* Called when a shared buffer loses its last reference. */
void share_release(struct buffer *buffer);

/* Frees the exported buffers whose last outside holder has gone. */
void share_collect(struct memory_manager *manager);

struct dmabuf {
    struct range extent; /* where the buffer lies in the descriptor's file */
    uint64_t id;         /* the same for every export of the buffer, in every process */
};

/* For the libc wrappers, with no lock. False if fd is not a dma-buf. Keeps errno. */
bool dmabuf_describe(int fd, struct dmabuf *dmabuf);
