/*
 * Emulated open files and the real descriptors that stand for them.
 *
 * Each open is a memfd of its own, and a file is found by that memfd's inode, not by a descriptor
 * number. So duplicates share a file however they were made, and a reused number matches nothing.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct device_file;

/* The arguments of mmap. The handler leaves the result in address. */
struct map_request {
    void *address;
    size_t length;
    int protection;
    int flags;
    uint64_t offset;
};

/* Handlers return 0 or a negative errno. Any thread may call them at any time. */
struct device_operations {
    int (*ioctl)(struct device_file *file, unsigned request, uint64_t argument);
    int (*mmap)(struct device_file *file, struct map_request *request);
    /* Frees the file, after its last descriptor is closed and its last reference is put. */
    void (*release)(struct device_file *file);
};

/* The counterpart of the kernel's struct file; drivers embed it. */
struct device_file {
    const struct device_operations *operations;
    dev_t device; /* the character device that fstat reports, or 0 for an anonymous file */
    atomic_uint references;
};

/*
 * Returns a new descriptor for file, or a negative errno. It takes over the caller's reference
 * either way. open_flags are those of open(2).
 */
int descriptor_install(struct device_file *file, int open_flags);

/* Returns the file behind fd with a new reference, or NULL if fd is not one of ours. */
struct device_file *descriptor_get(int fd);

void device_file_put(struct device_file *file);
