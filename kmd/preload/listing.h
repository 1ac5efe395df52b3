/* The entries of the directories that the kernel alone would list wrongly. */
#pragma once

#include <dirent.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Stands beside a real DIR, whose entries it replaces. */
struct listing {
    struct listing *next;
    DIR *_Atomic stream; /* NULL while this one is free for reuse */
    struct dirent *entries;
    size_t count;
    size_t position;
    int error; /* why the entries are incomplete, reported after the last one */
};

/* Gives stream a listing if it needs one. Keeps errno. */
void listing_attach(DIR *stream);

/* opendir, for a path that needs a route. */
DIR *listing_open(int dirfd, const char *path);

/* NULL for most streams. Takes no lock. */
struct listing *listing_of(DIR *stream);

void listing_detach(struct listing *listing);

static inline size_t directory_entry_size(const struct dirent *entry)
{
    return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}
