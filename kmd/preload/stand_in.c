/* System calls are made directly here, as the wrappers disguise these very objects. */
#include "kmd/preload/stand_in.h"

#include "kmd/base/files.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/watch.h"

#include <limits.h>
#include <string.h>

/* The name for the directory /dev/dri is "libkmd-d|dev|dri|", and then whatever mkdtemp adds. */
#define PREFIX "libkmd-"
#define SEPARATOR '|'
#define MEMFD "/memfd:"
#define REMOVED " (deleted)"

static const char type_letters[] = {
    [ENTRY_DIRECTORY] = 'd', [ENTRY_FILE] = 'f', [ENTRY_DEVICE] = 'c', [ENTRY_LINK] = 'l'};

struct name {
    char text[sizeof PREFIX + SYSFS_PATH_MAX + 1];
};

static void replace(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

static struct name name_for(const char *path, enum entry_type type)
{
    struct name name;
    snprintf(name.text, sizeof name.text, PREFIX "%c%s/", type_letters[type], path);
    replace(name.text, '/', SEPARATOR);
    return name;
}

/* Another user may rename and remove a working directory, and must not redirect it on the host. */
static bool may_be_working_directory(const char *path)
{
    struct stat status;
    enum path_owner owner = path_is_plain(path) ? emulated_path_owner(path) : PATH_HOST;
    return owner == PATH_TREE || (owner == PATH_MERGED && host_lstat(path, &status) < 0);
}

bool stand_in_from_link(const char *target, struct stand_in *stand_in)
{
    bool is_memfd = strncmp(target, MEMFD, strlen(MEMFD)) == 0;
    const char *name = is_memfd ? target + strlen(MEMFD) : basename(target);
    const char *end = strrchr(name, SEPARATOR);
    if (!end || strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !strstr(end, REMOVED))
        return false;
    const char *letter = memchr(type_letters, name[strlen(PREFIX)], sizeof type_letters);
    const char *path = name + strlen(PREFIX) + 1;
    if (!letter || *path != SEPARATOR || end <= path || end - path >= SYSFS_PATH_MAX)
        return false;
    stand_in->type = (enum entry_type)(letter - type_letters);
    *(char *)mempcpy(stand_in->path, path, end - path) = '\0';
    replace(stand_in->path, SEPARATOR, '/');
    return is_memfd || may_be_working_directory(stand_in->path);
}

SLOW_PATH static bool read_name(int fd, struct stand_in *stand_in)
{
    char target[PATH_MAX];
    return host_link_of(fd, target, sizeof target) && stand_in_from_link(target, stand_in);
}

bool stand_in_of(int fd, struct stand_in *stand_in)
{
    int saved_errno = errno;
    struct stat status;
    char root[2];
    bool may_be = fd == AT_FDCWD ? syscall(SYS_getcwd, root, sizeof root) < 0 && errno == ENOENT
                                 : host_stat(fd, "", &status, AT_EMPTY_PATH) == 0 &&
                                       stand_in_is_marked(status.st_mode, status.st_nlink);
    bool is_one = may_be && read_name(fd, stand_in);
    errno = saved_errno;
    return is_one;
}

static int close_and_fail(int fd, int error)
{
    syscall(SYS_close, fd);
    return fail_with(error);
}

/* A memfd counts against the limit on file size. A pipe does not, but it can only be read. */
static int open_pipe(const void *data, size_t size, int flags)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK | (flags & O_CLOEXEC)) < 0)
        return -1;
    bool is_whole = syscall(SYS_write, ends[1], data, size) == (long)size;
    syscall(SYS_close, ends[1]);
    return is_whole ? ends[0] : close_and_fail(ends[0], EFBIG);
}

int stand_in_open(const char *path, enum entry_type type, const void *data, size_t size, int flags)
{
    int saved_errno = errno;
    int fd = create_memfd(name_for(path, type).text,
                          MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    if (fd < 0)
        return fail_with(-fd);
    ssize_t written = size ? write_within_limit(fd, data, size) : 0;
    if (written < 0 && errno != EFBIG)
        return close_and_fail(fd, errno);
    if (written != (ssize_t)size) {
        syscall(SYS_close, fd);
        errno = saved_errno;
        return open_pipe(data, size, flags);
    }
    off_t start = type == ENTRY_DIRECTORY ? FIRST_ENTRY_OFFSET : 0;
    if (syscall(SYS_lseek, fd, start, SEEK_SET) < 0 || syscall(SYS_fchmod, fd, STAND_IN_MARK) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return close_and_fail(fd, errno);
    return fd;
}

/*
 * Another user may be able to rename entries of parent. But a removed directory keeps its name and
 * stays empty for ever, so one look after the removal shows whether anyone interfered.
 */
static int open_removed_directory(const char *parent, const char *path)
{
    char real[PATH_MAX];
    snprintf(real, sizeof real, "%s/%sXXXXXX", parent, name_for(path, ENTRY_DIRECTORY).text);
    if (!mkdtemp(real))
        return -1;
    int fd =
        (int)syscall(SYS_openat, AT_FDCWD, real, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int error = errno;
    syscall(SYS_unlinkat, AT_FDCWD, real, AT_REMOVEDIR);
    if (fd < 0)
        return fail_with(error);
    struct stand_in found;
    bool is_intact =
        read_name(fd, &found) && found.type == ENTRY_DIRECTORY && strcmp(found.path, path) == 0;
    return is_intact ? fd : close_and_fail(fd, EACCES);
}

int stand_in_open_working_directory(const char *path)
{
    int saved_errno = errno;
    const char *const parents[] = {secure_getenv("TMPDIR"), P_tmpdir, "/dev/shm"};
    for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
        int fd = parents[i] && *parents[i] ? open_removed_directory(parents[i], path) : -1;
        if (fd >= 0) {
            errno = saved_errno;
            return fd;
        }
    }
    log_error(
        "cannot make %s the working directory: that needs /proc, and one of $TMPDIR, " P_tmpdir
        " and /dev/shm to be writable",
        path);
    return -1;
}
