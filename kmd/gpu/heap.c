#include "kmd/gpu/heap.h"

#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Small blocks share a view, since a process may have only some 65,000 mappings. */
#define SHARED_ARENA_SIZE (256 * MIB)
#define LARGEST_SHARING_BLOCK (64 * MIB)
#define HEAP_MODE (S_ISVTX | S_IRUSR | S_IWUSR)

struct arena {
    struct backing_file file;
    bool attached; /* the pages belong to another process, and the descriptor to this arena */
    uint8_t *view;
    uint64_t offset, size, used;
    unsigned references;
    struct arena *next_retired;
};

bool heap_is_marked(const struct stat *status)
{
    return status->st_mode == (S_IFREG | HEAP_MODE) && status->st_nlink == 0;
}

static bool is_open(const struct backing_file *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && heap_is_marked(&status) && status.st_ino == file->inode;
}

static int checked_fd(const struct backing_file *file)
{
    if (is_open(file))
        return file->fd;
    log_error("the program closed descriptor %d, which holds its GPU memory", file->fd);
    return -EBADF;
}

static struct backing_file identify(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return (struct backing_file){fd, status.st_ino};
}

static int create_file(struct heap *heap)
{
    int fd = memfd_create("libkmd-memory", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    fchmod(fd, HEAP_MODE);
    heap->file = identify(fd);
    return fd;
}

static struct arena *map_arena(struct backing_file file, uint64_t offset, uint64_t size)
{
    struct arena *arena = malloc(sizeof *arena);
    void *view = arena ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                              file.fd, (off_t)offset)
                       : MAP_FAILED;
    if (view == MAP_FAILED) {
        free(arena);
        return NULL;
    }
    madvise(view, size, MADV_DONTFORK);
    madvise(view, size, MADV_DONTDUMP);
    *arena = (struct arena){.file = file, .view = view, .offset = offset, .size = size};
    return arena;
}

static struct arena *grow(struct heap *heap, uint64_t size)
{
    int fd = heap->file.inode ? checked_fd(&heap->file) : create_file(heap);
    if (fd < 0)
        return NULL;

    /* Growing past the limit would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && heap->file_size + size > limit.rlim_cur) {
        log_error("GPU memory is a sparse file, and the limit on file size (ulimit -f) is too low");
        return NULL;
    }
    if (ftruncate(fd, (off_t)(heap->file_size + size)) < 0)
        return NULL;
    struct arena *arena = map_arena(heap->file, heap->file_size, size);
    if (arena)
        heap->file_size += size;
    return arena;
}

/* Unmaps what was retired before the current epoch and starts a new one, if nobody is behind. */
static void collect(struct heap *heap)
{
    unsigned previous = !heap->epoch;
    if (heap->users[previous])
        return;
    while (heap->retired[previous]) {
        struct arena *arena = heap->retired[previous];
        heap->retired[previous] = arena->next_retired;
        if (!arena->attached)
            madvise(arena->view, arena->size, MADV_REMOVE);
        munmap(arena->view, arena->size);
        free(arena);
    }
    heap->epoch = previous;
}

static void put_arena(struct heap *heap, struct arena *arena)
{
    if (--arena->references)
        return;
    if (arena->attached && is_open(&arena->file))
        close(arena->file.fd);
    arena->next_retired = heap->retired[heap->epoch];
    heap->retired[heap->epoch] = arena;
    collect(heap);
    collect(heap);
}

static void carve(struct arena *arena, uint64_t size, struct heap_block *block)
{
    *block =
        (struct heap_block){arena, arena->offset + arena->used, size, arena->view + arena->used};
    arena->used += size;
    arena->references++;
}

int heap_allocate(struct heap *heap, uint64_t size, struct heap_block *block)
{
    bool shares = size <= LARGEST_SHARING_BLOCK;
    struct arena *arena = heap->filling;
    if (!shares || !arena || arena->size - arena->used < size)
        arena = grow(heap, shares ? SHARED_ARENA_SIZE : size);
    if (!arena)
        return -ENOMEM;

    if (shares && arena != heap->filling) {
        if (heap->filling)
            put_arena(heap, heap->filling);
        heap->filling = arena;
        arena->references++;
    }
    carve(arena, size, block);
    return 0;
}

int heap_attach(int fd, uint64_t offset, uint64_t size, struct heap_block *block)
{
    struct arena *arena = map_arena(identify(fd), offset, size);
    if (!arena) {
        close(fd);
        return -ENOMEM;
    }
    arena->attached = true;
    carve(arena, size, block);
    return 0;
}

void heap_free(struct heap *heap, struct heap_block *block)
{
    if (!block->arena)
        return;
    if (!block->arena->attached)
        madvise(block->host, block->size, MADV_REMOVE);
    put_arena(heap, block->arena);
    *block = (struct heap_block){0};
}

int heap_block_fd(const struct heap_block *block)
{
    return checked_fd(&block->arena->file);
}

int heap_map(const struct heap_block *block, struct map_request *request)
{
    if (request->length > block->size)
        return -EINVAL;
    int fd = heap_block_fd(block);
    if (fd < 0)
        return fd;
    void *address = mmap(request->address, request->length, request->protection, request->flags, fd,
                         (off_t)block->offset);
    if (address == MAP_FAILED)
        return -errno;
    /* As with device memory; a core file would otherwise fault in every page. */
    madvise(address, request->length, MADV_DONTDUMP);
    request->address = address;
    return 0;
}

unsigned heap_enter(struct heap *heap)
{
    unsigned ticket = heap->epoch;
    heap->users[ticket]++;
    return ticket;
}

void heap_leave(struct heap *heap, unsigned ticket)
{
    heap->users[ticket]--;
}

void heap_abandon(struct heap *heap)
{
    if (heap->file.inode && is_open(&heap->file))
        close(heap->file.fd);
}
