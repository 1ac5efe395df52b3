/*
 * Where trees are kept. One process at a time builds, under a fixed name that the next builder
 * clears, and publishes by renaming: parallel jobs share the work and a killed one leaks nothing.
 */
#include "kmd/sysfs/tree.h"

#include "kmd/sysfs/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STAGING "staging"
#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
/* Cleaners of temporary directories remove single files, but none that is younger than this. */
#define TRUSTED_SECONDS 3600
/* A tree goes once no process has started on it for this long. */
#define KEPT_SECONDS (7 * 24 * 3600)

/* Whoever may rename an entry of path or of a directory above it could swap the tree. */
static bool check_ancestors(char *path, struct profile_error *error)
{
    /* In a user namespace, the real root's files belong to some other number. */
    struct stat root;
    uid_t system_user = stat("/", &root) == 0 ? root.st_uid : 0;
    for (char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        struct stat status;
        *end = '\0';
        if (lstat(path, &status) != 0)
            return PROFILE_FAIL(error, "%s: %s", path, strerror(errno));
        bool shared =
            status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid != getegid());
        if (status.st_uid != 0 && status.st_uid != system_user && status.st_uid != geteuid())
            return PROFILE_FAIL(error, "%s belongs to another user", path);
        if (shared && !(status.st_mode & S_ISVTX))
            return PROFILE_FAIL(error, "other users may write to %s, and it is not sticky", path);
        *end = '/';
    }
    return true;
}

/* Returns a descriptor of this user's directory and fills its path, or -1. */
static int open_user_directory(const char *temporary, char *path, size_t size,
                               struct profile_error *error)
{
    char *base = realpath(temporary, NULL);
    if (!base) {
        profile_error_set(error, "%s", strerror(errno));
        return -1;
    }
    size_t length = snprintf(path, size, "%s/libkmd-%u", base[1] ? base : "", geteuid());
    free(base);
    if (length >= size) {
        profile_error_set(error, "%s", strerror(ENAMETOOLONG));
        return -1;
    }
    if (!check_ancestors(path, error))
        return -1;
    if (mkdir(path, 0700) != 0 && errno != EEXIST) {
        profile_error_set(error, "%s", strerror(errno));
        return -1;
    }
    int fd = open(path, OPEN_DIRECTORY);
    struct stat status;
    if (fd < 0 && errno != EACCES && errno != ENOTDIR && errno != ELOOP)
        profile_error_set(error, "%s", strerror(errno));
    else if (fd < 0 || fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
             status.st_mode & (S_IWGRP | S_IWOTH))
        profile_error_set(error, "%s is not a directory that only this user can write to", path);
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool is_trusted(int directory, const char *name)
{
    struct stat status;
    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode) &&
           labs(time(NULL) - status.st_mtime) < TRUSTED_SECONDS;
}

/* Needs the lock, as a builder may be about to remove an old tree. */
static bool renew_trust(const struct machine *machine, int directory, const char *name)
{
    int root = openat(directory, name, OPEN_DIRECTORY);
    if (root < 0)
        return false;
    bool is_complete = tree_is_complete(machine, root);
    if (is_complete)
        futimens(root, NULL);
    close(root);
    return is_complete;
}

static void remove_unused_trees(int directory)
{
    struct dirent **entries = NULL;
    int count = scandirat(directory, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        if (name[0] != '.' && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - status.st_mtime > KEPT_SECONDS &&
            renameat(directory, name, directory, STAGING) == 0)
            tree_remove(directory, STAGING); /* in place, it would look new and be trusted */
        free(entries[i]);
    }
    free(entries);
}

static int build(const struct machine *machine, int directory, const char *name)
{
    tree_remove(directory, STAGING);
    remove_unused_trees(directory);
    if (mkdirat(directory, STAGING, 0755) != 0)
        return errno;
    int root = openat(directory, STAGING, OPEN_DIRECTORY);
    int error = root < 0 ? errno : tree_write(machine, root);
    if (root >= 0)
        close(root);
    if (!error) {
        tree_remove(directory, name); /* a damaged one */
        error = renameat(directory, STAGING, directory, name) == 0 ? 0 : errno;
    }
    tree_remove(directory, STAGING);
    return error;
}

static int find_or_build(const struct machine *machine, int directory, const char *name)
{
    if (is_trusted(directory, name))
        return 0;
    if (TEMP_FAILURE_RETRY(flock(directory, LOCK_EX)) != 0)
        return errno;
    bool is_ready = is_trusted(directory, name) || renew_trust(machine, directory, name);
    int error = is_ready ? 0 : build(machine, directory, name);
    flock(directory, LOCK_UN); /* closing would not do if another thread has forked */
    return error;
}

char *sysfs_tree_root(const struct machine *machine, struct profile_error *error)
{
    const char *temporary = secure_getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : P_tmpdir;
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64, tree_hash(machine));

    /* Half, as the paths of the tree's files must fit after it. */
    char path[PATH_MAX / 2];
    char *root = NULL;
    int directory = open_user_directory(temporary, path, sizeof path, error);
    if (directory >= 0) {
        int cause = find_or_build(machine, directory, name);
        close(directory);
        if (!cause && asprintf(&root, "%s/%s", path, name) >= 0)
            return root;
        profile_error_set(error, "%s", strerror(cause ? cause : ENOMEM));
    }
    struct profile_error cause = *error;
    profile_error_set(error,
                      "cannot keep the emulated sysfs in %.300s: %.600s; set TMPDIR to "
                      "another directory",
                      temporary, cause.message);
    return NULL;
}

static bool is_empty(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    }
    return true;
}

bool sysfs_tree_export(const struct machine *machine, const char *directory,
                       struct profile_error *error)
{
    DIR *root = mkdir(directory, 0755) == 0 || errno == EEXIST ? opendir(directory) : NULL;
    if (!root)
        return PROFILE_FAIL(error, "cannot export to %s: %s", directory, strerror(errno));
    int cause = is_empty(root) ? tree_write(machine, dirfd(root)) : ENOTEMPTY;
    if (cause && cause != ENOTEMPTY) {
        tree_remove(dirfd(root), "sys");
        tree_remove(dirfd(root), "dev");
        tree_remove(dirfd(root), "proc");
    }
    closedir(root);
    return !cause || PROFILE_FAIL(error, "cannot export to %s: %s", directory, strerror(cause));
}
