/* File calls that a container may restrict. No wrapper sees them, and none can be cancelled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* memfd_create, but it returns a negative errno. If the call is denied, one line says so. */
int create_memfd(const char *name, unsigned flags);

/* write, but past the limit on file size it only fails with EFBIG, and raises no SIGXFSZ. */
ssize_t write_within_limit(int fd, const void *data, size_t size);

/* Reads as much of a file of /proc or /sys as fits, as a string. False if it is empty or absent. */
bool read_pseudo_file(const char *path, char *text, size_t capacity);
