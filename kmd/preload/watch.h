/*
 * The quick test that keeps nearly every call of a process away from path routing. It takes no
 * lock, allocates nothing, uses little stack and keeps errno.
 *
 * Every way to an emulated file passes /dev, /sys or /proc. So a path matters only if it names one
 * of them, starts from a descriptor or working directory that is "watched" for being there, or
 * starts from a stand-in, which the host refuses as a directory.
 */
#pragma once

#include <stdbool.h>

/*
 * For after a call that changed nothing has been tried on the host: Linux has then shown
 * whether path can be read at all. If that call failed, errno must still be its own.
 */
bool lookup_needs_route(int dirfd, const char *path, bool lookup_failed);

/* For before a call that would change the host. Costs a lookup of its own. */
bool change_needs_route(int dirfd, const char *path);

/* Whether path is absolute, with no doubled or final slash and no name that starts with a dot. */
bool path_is_plain(const char *path);

/* Whether path is plain and the host's on every machine. */
bool path_is_plainly_host(const char *path);

/* Whether a directory of this absolute, normal path must be watched. */
bool directory_needs_watch(const char *path);

/* Marks the open file, and so its duplicates too. */
void watch_descriptor(int fd);

/* Call after the working directory has changed. */
void watch_working_directory(void);

/* fd may be AT_FDCWD. A few that were never marked pass too. */
bool is_watched(int fd);
