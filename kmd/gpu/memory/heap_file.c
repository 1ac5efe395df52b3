#include "kmd/gpu/memory/heap_file.h"

#include "kmd/base/files.h"
#include "kmd/base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HEAP_MODE (S_ISVTX | S_IRUSR | S_IWUSR)
/* The heap takes at most one in this many of the descriptors that ulimit -n allows. */
#define DESCRIPTOR_SHARE 8

bool heap_mode_is_marked(mode_t mode, nlink_t links)
{
    return mode == (S_IFREG | HEAP_MODE) && links == 0;
}

/* Not by fstat, whose wrapper would look for a dma-buf. */
static bool stat_file(const struct heap_file *file, struct stat *status)
{
    return syscall(SYS_fstat, file->fd, status) == 0 &&
           heap_mode_is_marked(status->st_mode, status->st_nlink) && status->st_ino == file->inode;
}

int heap_file_descriptor(const struct heap_file *file)
{
    struct stat status;
    return stat_file(file, &status) ? file->fd : -1;
}

static void close_descriptor(struct heap_file *file)
{
    int fd = heap_file_descriptor(file);
    file->fd = -1;
    if (fd >= 0)
        syscall(SYS_close, fd);
}

/* Takes over fd. */
static struct heap_file *add(struct heap_files *files, int fd, bool attached)
{
    struct stat status;
    struct heap_file *file = syscall(SYS_fstat, fd, &status) == 0 ? malloc(sizeof *file) : NULL;
    if (!file) {
        syscall(SYS_close, fd);
        return NULL;
    }
    *file = (struct heap_file){.next = files->list,
                               .fd = fd,
                               .inode = status.st_ino,
                               .attached = attached,
                               .references = 1};
    pthread_mutex_lock(&files->lock);
    files->list = file;
    pthread_mutex_unlock(&files->lock);
    return file;
}

struct heap_file *heap_files_attach(struct heap_files *files, int fd)
{
    return add(files, fd, true);
}

void heap_files_put(struct heap_files *files, struct heap_file *file)
{
    if (--file->references)
        return;
    close_descriptor(file);
    pthread_mutex_lock(&files->lock);
    struct heap_file *_Atomic *link = &files->list;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    pthread_mutex_unlock(&files->lock);
    free(file);
}

/*
 * A long run can leave one small buffer behind in each of many files. Views keep such a file
 * alive, so the one that holds least gives up its descriptor, and with it only the means to export.
 */
static void make_room_for_descriptor(struct heap_files *files)
{
    struct heap_file *emptiest = NULL;
    rlim_t count = 0;
    for (struct heap_file *file = files->list; file; file = file->next) {
        if (file->attached || file->fd < 0)
            continue;
        count++;
        if (!file->keeps_descriptor && (!emptiest || file->live_bytes < emptiest->live_bytes))
            emptiest = file;
    }
    struct rlimit limit;
    if (emptiest && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        count >= limit.rlim_cur / DESCRIPTOR_SHARE)
        close_descriptor(emptiest);
}

static struct heap_file *create(struct heap_files *files)
{
    make_room_for_descriptor(files);
    int fd = create_memfd("libkmd-memory", MFD_CLOEXEC);
    if (fd == -EMFILE)
        log_error_once("GPU memory needs a descriptor, and none is left (ulimit -n)");
    if (fd < 0)
        return NULL;
    if (syscall(SYS_fchmod, fd, HEAP_MODE) < 0) {
        log_error_once("fchmod failed on GPU memory: %m");
        syscall(SYS_close, fd);
        return NULL;
    }
    return add(files, fd, false);
}

struct heap_file *heap_files_extend(struct heap_files *files, uint64_t size, uint64_t limit)
{
    struct heap_file *file = files->growing;
    if (!file || file->size + size > limit || heap_file_descriptor(file) < 0) {
        if (file)
            heap_files_put(files, file);
        file = files->growing = create(files);
    }
    if (!file)
        return NULL;
    if (ftruncate(file->fd, (off_t)(file->size + size)) < 0) {
        log_error_once("ftruncate failed on GPU memory: %m");
        return NULL;
    }
    file->size += size;
    file->references++;
    return file;
}

uint64_t heap_files_touched_bytes(struct heap_files *files)
{
    uint64_t bytes = 0;
    pthread_mutex_lock(&files->lock);
    for (const struct heap_file *file = files->list; file; file = file->next) {
        struct stat status;
        if (!file->attached && stat_file(file, &status))
            bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
    }
    pthread_mutex_unlock(&files->lock);
    return bytes;
}

void heap_files_abandon(struct heap_files *files)
{
    for (struct heap_file *file = files->list; file; file = file->next)
        close_descriptor(file);
}
