/*
 * Lets a child process leave its parent's state behind, however it was made.
 *
 * A raw clone or _Fork runs no pthread_atfork handler, and leaves malloc locked if another thread
 * was inside it. Such a child is recognised by a page that Linux wipes. A vfork child shares
 * its parent's memory, and counts as the parent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Only children made after the first call are recognised. */
void fork_watch(void);

/* Has reset run in each child; it must not allocate or lock. Adding it again changes nothing. */
void fork_add_reset(void (*reset)(void));

/* Runs the resets if they are due. Call it before using what they reset. Makes no system call. */
void fork_catch_up(void);

/* Whether this process is a child for which no handler ran, so that malloc may never return. */
bool is_raw_child(void);

/* For such a child: zeroed memory that is never freed, or NULL. */
void *raw_child_allocate(size_t size);
