#include "kmd/gpu/memory/heap.h"

#include "kmd/base/address_limit.h"
#include "kmd/base/host_pages.h"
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
#define FEWEST_BLOCKS_IN_SHARED_ARENA 4
#define RECORD_SIZE host_page_size()

struct arena {
    struct heap_file *file;
    uint8_t *view;
    uint64_t offset, size, used;
    unsigned references;
    bool attached; /* the pages belong to another process */
};

void heap_init(struct heap *heap)
{
    *heap = (struct heap){0};
    pthread_mutex_init(&heap->files.lock, NULL);
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* Takes over the reference to file, which may be NULL. */
static struct arena *map_arena(struct heap *heap, struct heap_file *file, uint64_t offset,
                               uint64_t size)
{
    if (!file)
        return NULL;
    struct arena *arena = malloc(sizeof *arena);
    void *view = arena ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                              file->fd, (off_t)offset)
                       : MAP_FAILED;
    if (view == MAP_FAILED) {
        if (!blame_address_limit(size))
            log_error_once("mmap of %lu KiB of GPU memory failed: %m", size / KIB);
        free(arena);
        heap_files_put(&heap->files, file);
        return NULL;
    }
    madvise(view, size, MADV_DONTFORK);
    madvise(view, size, MADV_DONTDUMP);
    *arena = (struct arena){
        .file = file, .view = view, .offset = offset, .size = size, .attached = file->attached};
    return arena;
}

static struct arena *grow(struct heap *heap, uint64_t size, uint64_t file_limit)
{
    struct heap_file *file = heap_files_extend(&heap->files, size, file_limit);
    return map_arena(heap, file, file ? file->size - size : 0, size);
}

static void put_arena(struct heap *heap, struct arena *arena)
{
    if (--arena->references)
        return;
    /* A stale CPU mapping may have touched freed blocks again. */
    if (!arena->attached)
        madvise(arena->view, arena->size, MADV_REMOVE);
    munmap(arena->view, arena->size);
    heap_files_put(&heap->files, arena->file);
    free(arena);
}

static void carve(struct arena *arena, uint64_t size, struct heap_block *block)
{
    *block =
        (struct heap_block){arena, arena->offset + arena->used, size, arena->view + arena->used};
    arena->used += size + RECORD_SIZE;
    arena->references++;
}

/* change is a size or, as unsigned arithmetic allows, its negation. */
static void account(struct heap *heap, struct heap_file *file, uint64_t change)
{
    file->live_bytes += change;
    heap->live_bytes += change;
    memory_watch_update(&heap->watch, &heap->files, heap->live_bytes);
}

/* One small block keeps all of its arena's addresses, so under ulimit -v arenas are small. */
static uint64_t shared_arena_size(uint64_t file_limit)
{
    uint64_t allowed = min_u64(file_limit / 4, soft_limit(RLIMIT_AS) / 256);
    return min_u64(SHARED_ARENA_SIZE, allowed & -host_page_size());
}

static struct arena *arena_with_room(struct heap *heap, uint64_t size, uint64_t file_limit)
{
    uint64_t shared_size = shared_arena_size(file_limit);
    if (size > shared_size / FEWEST_BLOCKS_IN_SHARED_ARENA)
        return grow(heap, size + RECORD_SIZE, file_limit);
    if (heap->filling && heap->filling->size - heap->filling->used >= size + RECORD_SIZE)
        return heap->filling;

    struct arena *arena = grow(heap, shared_size, file_limit);
    if (arena) {
        if (heap->filling)
            put_arena(heap, heap->filling);
        heap->filling = arena;
        arena->references++;
    }
    return arena;
}

int heap_allocate(struct heap *heap, uint64_t size, struct heap_block *block)
{
    uint64_t file_limit = soft_limit(RLIMIT_FSIZE);
    if (heap->live_bytes + size + RECORD_SIZE > file_limit) {
        /* Runtimes try a failed allocation again in other ways, and one line is enough. */
        if (!heap->has_reported_limit)
            log_error("GPU memory is kept in sparse files, and the limit on file size (ulimit -f) "
                      "of %lu KiB leaves no room for %lu KiB beside the %lu KiB in use",
                      file_limit / KIB, size / KIB, heap->live_bytes / KIB);
        heap->has_reported_limit = true;
        return -ENOMEM;
    }
    struct arena *arena = arena_with_room(heap, size, file_limit);
    if (!arena)
        return -ENOMEM;
    carve(arena, size, block);
    account(heap, arena->file, size);
    return 0;
}

int heap_attach(struct heap *heap, int fd, uint64_t offset, uint64_t size, struct heap_block *block)
{
    struct arena *arena =
        map_arena(heap, heap_files_attach(&heap->files, fd), offset, size + RECORD_SIZE);
    if (!arena)
        return -ENOMEM;
    carve(arena, size, block);
    return 0;
}

/* The two calls do the same, and a sandbox may allow only one. */
static void discard_pages(const struct heap_block *block)
{
    uint64_t size = block->size + RECORD_SIZE;
    if (madvise(block->host, size, MADV_REMOVE) < 0 &&
        fallocate(heap_file_descriptor(block->arena->file),
                  FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)block->offset,
                  (off_t)size) < 0)
        log_error_once("madvise(MADV_REMOVE) and fallocate failed: %m; freed GPU memory is not "
                       "given back to the machine");
}

void heap_free(struct heap *heap, struct heap_block *block)
{
    if (!block->arena)
        return;
    if (!block->arena->attached) {
        discard_pages(block);
        account(heap, block->arena->file, -block->size);
    }
    put_arena(heap, block->arena);
    *block = (struct heap_block){0};
}

int heap_block_fd(const struct heap_block *block)
{
    block->arena->file->keeps_descriptor = true;
    return heap_file_descriptor(block->arena->file);
}

/* With no descriptor: mremap from a length of 0 makes a second mapping of a view's pages. */
static void *duplicate_view(const struct heap_block *block, const struct map_request *request)
{
    if (!(request->flags & MAP_SHARED)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    size_t length = request->length;
    int placement = (request->flags & ~MAP_TYPE) | MAP_PRIVATE | MAP_ANONYMOUS;
    void *address = mmap(request->address, length, PROT_NONE, placement, -1, 0);
    if (address == MAP_FAILED)
        return MAP_FAILED;
    if (mremap(block->host, 0, length, MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED ||
        mprotect(address, length, request->protection) < 0) {
        munmap(address, length);
        return MAP_FAILED;
    }
    madvise(address, length, MADV_DOFORK);
    return address;
}

int heap_map(const struct heap_block *block, struct map_request *request)
{
    if (request->length > block->size)
        return -EINVAL;
    int fd = heap_file_descriptor(block->arena->file);
    void *address = fd < 0 ? duplicate_view(block, request)
                           : mmap(request->address, request->length, request->protection,
                                  request->flags, fd, (off_t)block->offset);
    if (address == MAP_FAILED)
        return -errno;
    /* As with device memory; a core file would otherwise fault in every page. */
    madvise(address, request->length, MADV_DONTDUMP);
    request->address = address;
    return 0;
}
