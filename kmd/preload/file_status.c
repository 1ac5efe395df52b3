#include "kmd/preload/file_status.h"

#include "kmd/base/hash.h"
#include "kmd/base/util.h"
#include "kmd/preload/next.h"
#include "kmd/preload/stand_in.h"

#include <string.h>

ino_t tree_inode(const char *path)
{
    uint64_t hash = hash_bytes(0xcbf29ce484222325, path, strlen(path));
    /* Above the host's numbers, and still exact for programs that hold it in a double. */
    return hash >> 12 | (uint64_t)1 << 52;
}

static mode_t mode_of(enum entry_type type)
{
    return type == ENTRY_DIRECTORY ? S_IFDIR | 0755
           : type == ENTRY_LINK    ? S_IFLNK | 0777
                                   : S_IFREG | 0444;
}

/* The status at hand rules out nearly every other descriptor with no system call. */
static bool find_stand_in(int fd, mode_t mode, nlink_t links, struct stand_in *stand_in)
{
    return (fd == AT_FDCWD || stand_in_is_marked(mode, links)) && stand_in_of(fd, stand_in);
}

static void describe(const char *path, enum entry_type type, size_t size, struct stat *status)
{
    status->st_ino = tree_inode(path);
    status->st_mode = mode_of(type);
    status->st_nlink = 1; /* tells find that subdirectories are not counted */
    status->st_uid = status->st_gid = 0;
    status->st_size = type == ENTRY_DIRECTORY ? 0 : (off_t)size;
    /* With fewer, cp would look for holes. */
    status->st_blocks = (blkcnt_t)div_round_up(status->st_size, S_BLKSIZE);
}

static void describe_x(const char *path, enum entry_type type, size_t size, struct statx *extended)
{
    struct stat status;
    describe(path, type, size, &status);
    extended->stx_ino = status.st_ino;
    extended->stx_mode = status.st_mode;
    extended->stx_nlink = status.st_nlink;
    extended->stx_uid = status.st_uid;
    extended->stx_gid = status.st_gid;
    extended->stx_size = status.st_size;
    extended->stx_blocks = status.st_blocks;
    extended->stx_attributes = 0; /* the mount point's say that it is one */
}

void describe_route(const struct route *route, struct stat *status)
{
    describe(route->path, route->file.type, route->file.size, status);
}

void describe_route_x(const struct route *route, struct statx *status)
{
    describe_x(route->path, route->file.type, route->file.size, status);
}

void describe_if_stand_in(int fd, struct stat *status)
{
    struct stand_in file;
    if (!find_stand_in(fd, status->st_mode, status->st_nlink, &file))
        return;
    size_t size = status->st_size;
    NEXT(stat)(present_mount_point(file.path), status);
    describe(file.path, file.type, size, status);
}

void describe_if_stand_in_x(int fd, struct statx *status)
{
    struct stand_in file;
    if (!find_stand_in(fd, status->stx_mode, status->stx_nlink, &file))
        return;
    size_t size = status->stx_size;
    NEXT(statx)(AT_FDCWD, present_mount_point(file.path), 0, STATX_BASIC_STATS, status);
    describe_x(file.path, file.type, size, status);
}
