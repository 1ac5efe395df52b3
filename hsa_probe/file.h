#pragma once

#include <cJSON.h>
#include <stddef.h>

struct file {
    char *bytes;
    size_t size;
};

/* Maps a private copy of a regular file. Returns NULL, or why it cannot. */
const char *file_map(const char *path, struct file *file);
void file_unmap(struct file *file);
void add_sha256(cJSON *object, const struct file *file);
