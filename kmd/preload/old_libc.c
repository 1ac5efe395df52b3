#include "kmd/preload/old_libc.h"

#include "kmd/base/compat.h"
#include "kmd/preload/lookup.h"

/* Before glibc 2.33, stat and mknod are inline functions that pass these a version of the ABI. */
#define STAT_ABI_VERSION 0

static int (*next_xstat)(int version, const char *path, void *status);
static int (*next_lxstat)(int version, const char *path, void *status);
static int (*next_fxstat)(int version, int fd, void *status);
static int (*next_fxstatat)(int version, int dirfd, const char *path, void *status, int flags);
static int (*next_xmknod)(int version, const char *path, mode_t mode, dev_t *device);
static int (*next_xmknodat)(int version, int dirfd, const char *path, mode_t mode, dev_t *device);

#define DEFINE_STAT_FAMILY(suffix)                                                                 \
    static int old_stat##suffix(const char *path, struct stat##suffix *status)                     \
    {                                                                                              \
        return next_xstat(STAT_ABI_VERSION, path, status);                                         \
    }                                                                                              \
    static int old_lstat##suffix(const char *path, struct stat##suffix *status)                    \
    {                                                                                              \
        return next_lxstat(STAT_ABI_VERSION, path, status);                                        \
    }                                                                                              \
    static int old_fstat##suffix(int fd, struct stat##suffix *status)                              \
    {                                                                                              \
        return next_fxstat(STAT_ABI_VERSION, fd, status);                                          \
    }                                                                                              \
    static int old_fstatat##suffix(int dirfd, const char *path, struct stat##suffix *status,       \
                                   int flags)                                                      \
    {                                                                                              \
        return next_fxstatat(STAT_ABI_VERSION, dirfd, path, status, flags);                        \
    }

DEFINE_STAT_FAMILY()
DEFINE_STAT_FAMILY(64)

static int old_mknod(const char *path, mode_t mode, dev_t device)
{
    return next_xmknod(STAT_ABI_VERSION, path, mode, &device);
}

static int old_mknodat(int dirfd, const char *path, mode_t mode, dev_t device)
{
    return next_xmknodat(STAT_ABI_VERSION, dirfd, path, mode, &device);
}

static int old_close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

static void old_closefrom(int first)
{
    first = first < 0 ? 0 : first;
    if (old_close_range(first, ~0u, 0) == 0)
        return;
    for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
        syscall(SYS_close, fd);
}

void old_libc_fill_gaps(struct next_functions *functions)
{
#define FILL(name) functions->name = functions->name ? functions->name : old_##name
    if (!functions->stat || !functions->mknodat) {
        next_xstat = lookup_next_function("__xstat");
        next_lxstat = lookup_next_function("__lxstat");
        next_fxstat = lookup_next_function("__fxstat");
        next_fxstatat = lookup_next_function("__fxstatat");
        next_xmknod = lookup_next_function("__xmknod");
        next_xmknodat = lookup_next_function("__xmknodat");
    }
    FILL(stat);
    FILL(stat64);
    FILL(lstat);
    FILL(lstat64);
    FILL(fstat);
    FILL(fstat64);
    FILL(fstatat);
    FILL(fstatat64);
    FILL(mknod);
    FILL(mknodat);
    FILL(close_range);
    FILL(closefrom);
}
