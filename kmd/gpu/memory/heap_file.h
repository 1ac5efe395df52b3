/*
 * The sparse memfds of a heap.
 *
 * A file only grows, so no offset is used twice. When the next part would take it past the limit
 * on file size (ulimit -f), a new file takes over, and the old one is closed with its last part.
 * All but heap_files_touched_bytes need the system lock.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct heap_file {
    struct heap_file *_Atomic next; /* single stores leave the list whole for a forked child */
    _Atomic int fd;                 /* see heap_file_descriptor */
    ino_t inode;
    bool attached;         /* it is another process's */
    bool keeps_descriptor; /* other processes reach it that way */
    uint64_t size;
    uint64_t live_bytes; /* kept by the heap */
    unsigned references;
};

struct heap_files {
    pthread_mutex_t lock; /* a leaf, held to change the list or to walk it with no system lock */
    struct heap_file *_Atomic list;
    struct heap_file *growing;
};

/*
 * Adds size bytes to the end of a file that stays within limit. Returns a new reference to it, or
 * NULL after one line.
 */
struct heap_file *heap_files_extend(struct heap_files *files, uint64_t size, uint64_t limit);

/* Another process's file, with one reference, or NULL. Takes over fd. */
struct heap_file *heap_files_attach(struct heap_files *files, int fd);

void heap_files_put(struct heap_files *files, struct heap_file *file);

/* -1 if the program has closed it, or if it was given up because there were too many. */
int heap_file_descriptor(const struct heap_file *file);

/* How much of the machine's memory this process's own files take. */
uint64_t heap_files_touched_bytes(struct heap_files *files);

/* Closes the descriptors, in a forked child. */
void heap_files_abandon(struct heap_files *files);

/* Whether an unedited stat result is that of some process's heap. */
bool heap_mode_is_marked(mode_t mode, nlink_t links);
