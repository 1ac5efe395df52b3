/* Directory streams for emulated and merged directories. The program holds one as its DIR. */
#pragma once

#include "kmd/preload/route.h"

#include <dirent.h>
#include <stddef.h>
#include <string.h>

struct listing {
    int fd;
    bool is_merged;
    struct dirent *entries;
    size_t count;
    size_t position;
    int error; /* why the entries are incomplete, reported after the last one */
    char path[];
};

/* opendir, for a path that needs a route. The result may be libc's own kind of stream. */
DIR *listing_open(int dirfd, const char *path);

/* fdopendir, for a descriptor that needs a route. Likewise. */
DIR *listing_adopt(int fd);

/* NULL for libc's streams. Takes no lock. */
struct listing *listing_of(DIR *stream);

/* Reads the directory again, and goes to its start. Keeps errno. */
void listing_rewind(struct listing *listing);

/* Frees it, and returns its descriptor. */
int listing_free(struct listing *listing);

static inline size_t directory_entry_size(const struct dirent *entry)
{
    return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}
