/*
 * Emulated open files and the real descriptors that stand for them.
 *
 * Each open is a memfd of its own, and a file is found by that memfd's inode, not by a descriptor
 * number. So duplicates share a file however they were made, and a reused number matches nothing.
 *
 * On any other descriptor these functions cost one fstat, take no lock and keep errno, so they are
 * safe in signal handlers and vfork children. The table's lock is a leaf: only
 * descriptor_release_closed and the last device_file_put call into a driver.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Permission bits that no program would give a file of its own. */
#define DESCRIPTOR_MARK (S_ISVTX | S_IRUSR | S_IWUSR | S_IWGRP | S_IROTH)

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

/* The counterpart of Linux's struct file; drivers embed it. */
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

/* The same, but NULL for a file with other operations. */
struct device_file *descriptor_get_kind(int fd, const struct device_operations *operations);

void device_file_put(struct device_file *file);

/* Whether an unedited stat result is that of an emulated file, this process's or inherited. */
static inline bool descriptor_is_marked(mode_t mode, nlink_t links)
{
    return mode == (S_IFREG | DESCRIPTOR_MARK) && links == 0;
}

/* The character device that fd stands for, also if it was inherited across exec; else 0. */
dev_t descriptor_device(int fd);

/* The same, from the target of a descriptor's link under /proc. */
dev_t descriptor_device_in_link(const char *target);

/* Makes file the one behind an inherited fd, unless it has one. Takes over the reference. */
int descriptor_adopt(int fd, struct device_file *file);

/*
 * Call before closing or replacing fd, or with -1 before closing a range. If it returns true, call
 * descriptor_release_closed afterwards.
 */
bool descriptor_prepare_close(int fd);

/* Drops the files that have no descriptor left in this process, however they were closed. */
void descriptor_release_closed(void);
