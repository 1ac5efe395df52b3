/*
 * The real objects that Linux holds in place of emulated files. An open file is a sealed
 * memfd, and a working directory is a directory that has been removed.
 *
 * Each has the emulated path in its name, which /proc shows. So it is recognised after dup, fork
 * and exec, and there is nothing to keep track of or to clean up.
 */
#pragma once

#include "kmd/sysfs/tree.h"

#include <sys/stat.h>

/* Permission bits that no program would give a file of its own. */
#define STAND_IN_MARK (S_ISVTX | S_IRUSR | S_IRGRP | S_IROTH)

/* A directory's offset counts entries down from here, where read fails as it must. */
#define FIRST_ENTRY_OFFSET INT64_MAX

struct stand_in {
    enum entry_type type;
    char path[SYSFS_PATH_MAX];
};

/* Both return a descriptor, or -1 with errno set. Only O_CLOEXEC counts in flags. */
int stand_in_open(const char *path, enum entry_type type, const void *data, size_t size, int flags);
int stand_in_open_working_directory(const char *path);

/* Whether an unedited stat result may be that of a memfd of this kind. */
static inline bool stand_in_is_marked(mode_t mode, nlink_t links)
{
    return mode == (S_IFREG | STAND_IN_MARK) && links == 0;
}

/* Whether the target of a link under /proc names a stand-in. */
bool stand_in_from_link(const char *target, struct stand_in *stand_in);

/*
 * Whether fd, or the working directory for AT_FDCWD, is a stand-in. Any other costs one system
 * call. Keeps errno.
 */
bool stand_in_of(int fd, struct stand_in *stand_in);

static inline bool is_stand_in(int fd)
{
    struct stand_in stand_in;
    return stand_in_of(fd, &stand_in);
}
