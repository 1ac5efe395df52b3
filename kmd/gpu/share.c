#include "kmd/gpu/share.h"

#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Added to a dma-buf's position, to keep read and write on it away from the heap's contents. */
#define POSITION_BASE ((uint64_t)1 << 62)
#define PID_BITS 22

struct record {
    uint64_t id; /* random; reads as 0 once the buffer is freed */
    uint64_t pages_offset;
    struct buffer_description description;
};

struct share {
    struct range id; /* in system.shared_buffers */
    struct heap_block record;
    struct buffer *buffer;
    struct buffer *next_lingering;
    bool lingers;
};

static bool lock_record(int fd, uint64_t offset, short type)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)offset, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static bool read_record(int fd, uint64_t offset, struct record *record)
{
    return syscall(SYS_pread64, fd, record, sizeof *record, offset) == sizeof *record && record->id;
}

/* Returns a descriptor of the heap at path that keeps the record's buffer alive. */
static int hold_record(const char *path, uint64_t offset, int open_flags)
{
    /* A stale handle may lead to any file, and opening some has effects. */
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? -EINVAL : -errno;
    if (!heap_is_marked(&status) || offset >= (uint64_t)status.st_size)
        return -EINVAL;

    int fd = open(path, O_RDWR | open_flags);
    if (fd < 0)
        return -errno;
    if (!lock_record(fd, offset, F_RDLCK)) {
        close(fd);
        return -EINVAL;
    }
    return fd;
}

static int hold_own_record(int fd, uint64_t offset, int open_flags)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    return fd < 0 ? fd : hold_record(path, offset, open_flags);
}

/* From here on the buffer's description is the record's. Frees the record if it fails. */
static int attach_share(struct buffer *buffer, uint64_t id, struct heap_block *record)
{
    struct gpu_system *system = buffer->gpu->system;
    struct share *share = malloc(sizeof *share);
    if (share)
        *share = (struct share){.id = {id, 1}, .record = *record, .buffer = buffer};
    if (!share || range_map_insert(&system->shared_buffers, &share->id)) {
        heap_free(&system->heap, record);
        free(share);
        return -ENOMEM;
    }
    buffer->share = share;
    free(buffer->description);
    buffer->description = &((struct record *)record->host)->description;
    return 0;
}

static int ensure_share(struct buffer *buffer)
{
    if (buffer->share)
        return 0;
    if (buffer->kind != BUFFER_VRAM && buffer->kind != BUFFER_GTT)
        return -EPERM;

    uint64_t id;
    struct heap_block block;
    if (getrandom(&id, sizeof id, 0) != sizeof id || !buffer_describe(buffer) ||
        heap_allocate(&buffer->gpu->system->heap, GPU_PAGE_SIZE, &block))
        return -ENOMEM;
    id = id >> 1 | 1;
    *(struct record *)block.host = (struct record){id, buffer->pages.offset, *buffer->description};
    return attach_share(buffer, id, &block);
}

int share_export_fd(struct buffer *buffer, int open_flags)
{
    int error = ensure_share(buffer);
    if (error)
        return error;
    const struct heap_block *record = &buffer->share->record;
    int fd = hold_own_record(heap_block_fd(record), record->offset, open_flags & O_CLOEXEC);
    if (fd >= 0)
        syscall(SYS_lseek, fd, POSITION_BASE + record->offset, SEEK_SET);
    return fd;
}

int share_export_handle(struct buffer *buffer, uint32_t handle[4])
{
    int error = ensure_share(buffer);
    int fd = error ? error : heap_block_fd(&buffer->share->record);
    if (fd < 0)
        return fd;
    uint64_t page = buffer->share->record.offset / GPU_PAGE_SIZE;
    handle[0] = (uint32_t)getpid() | (uint32_t)(page >> 32) << PID_BITS;
    handle[1] = (uint32_t)fd;
    handle[2] = (uint32_t)page;
    handle[3] = (uint32_t)buffer->share->id.start;
    return 0;
}

static bool fits_file(int fd, const struct record *record)
{
    struct stat status;
    const struct buffer_description *description = &record->description;
    return fstat(fd, &status) == 0 && description->size && description->size % GPU_PAGE_SIZE == 0 &&
           record->pages_offset < (uint64_t)status.st_size &&
           description->size <= (uint64_t)status.st_size - record->pages_offset &&
           description->kind <= BUFFER_GTT;
}

/* Takes over fd, which holds the record. */
static int attach_foreign(struct gpu *gpu, int fd, uint64_t offset, const struct record *record,
                          struct buffer **buffer)
{
    struct heap_block pages;
    struct heap_block record_page;
    int second_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (second_fd < 0) {
        close(fd);
        return -EMFILE;
    }
    int error = heap_attach(fd, record->pages_offset, record->description.size, &pages);
    if (!error)
        error = buffer_attach(gpu, record->description.kind, &pages, buffer);
    if (error) {
        close(second_fd);
        return error;
    }
    error = heap_attach(second_fd, offset, GPU_PAGE_SIZE, &record_page);
    if (!error)
        error = attach_share(*buffer, record->id, &record_page);
    if (error)
        buffer_put(*buffer);
    return error;
}

/* Takes over fd, which holds the record. id_bits is the low half of its id, or 0 for any. */
static int import(struct gpu_system *system, int fd, uint64_t offset, uint32_t id_bits,
                  struct buffer **buffer)
{
    if (fd < 0)
        return fd;
    struct record record;
    if (!read_record(fd, offset, &record) || (id_bits && id_bits != (uint32_t)record.id) ||
        !fits_file(fd, &record)) {
        close(fd);
        return -EINVAL;
    }
    struct range *known = range_map_find(&system->shared_buffers, record.id, 1);
    struct gpu *gpu = gpu_by_id(system, record.description.gpu_id);
    if (!known && gpu)
        return attach_foreign(gpu, fd, offset, &record, buffer);

    close(fd);
    if (!known) {
        log_error("cannot import a buffer of GPU %u: both processes need the same profile",
                  record.description.gpu_id);
        return -EINVAL;
    }
    *buffer = buffer_get(CONTAINER_OF(known, struct share, id)->buffer);
    return 0;
}

/* Returns the offset of the record that a dma-buf names. */
static int64_t record_of_dmabuf(int fd)
{
    struct stat status;
    if (syscall(SYS_fstat, fd, &status) < 0)
        return -EBADF;
    int64_t position = heap_is_marked(&status) ? syscall(SYS_lseek, fd, 0, SEEK_CUR) : 0;
    return position >= (int64_t)POSITION_BASE ? position - (int64_t)POSITION_BASE : -EINVAL;
}

int share_import_fd(struct gpu_system *system, int fd, struct buffer **buffer)
{
    int64_t offset = record_of_dmabuf(fd);
    if (offset < 0)
        return (int)offset;
    return import(system, hold_own_record(fd, offset, O_CLOEXEC), offset, 0, buffer);
}

int share_import_handle(struct gpu_system *system, const uint32_t handle[4], struct buffer **buffer)
{
    if (!handle[3])
        return -EINVAL;
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", bits(handle[0], PID_BITS - 1, 0), handle[1]);
    uint64_t offset = join_u64(handle[2], handle[0] >> PID_BITS) * GPU_PAGE_SIZE;
    return import(system, hold_record(path, offset, O_CLOEXEC), offset, handle[3], buffer);
}

static void destroy(struct buffer *buffer)
{
    struct gpu_system *system = buffer->gpu->system;
    range_map_remove(&system->shared_buffers, &buffer->share->id);
    heap_free(&system->heap, &buffer->share->record);
    free(buffer->share);
    buffer->description = NULL;
    buffer_destroy(buffer);
}

/* The write lock keeps an importer out until the record is gone. */
static bool destroy_if_unheld(struct buffer *buffer)
{
    int fd = heap_block_fd(&buffer->share->record);
    uint64_t offset = buffer->share->record.offset;
    if (fd >= 0 && !lock_record(fd, offset, F_WRLCK))
        return false;
    destroy(buffer);
    if (fd >= 0)
        lock_record(fd, offset, F_UNLCK);
    return true;
}

void share_release(struct buffer *buffer)
{
    struct gpu_system *system = buffer->gpu->system;
    if (buffer->imported) {
        destroy(buffer);
    } else if (!buffer->share->lingers && !destroy_if_unheld(buffer)) {
        buffer->share->lingers = true;
        buffer->share->next_lingering = system->lingering;
        system->lingering = buffer;
    }
}

void share_collect(struct gpu_system *system)
{
    for (struct buffer **link = &system->lingering; *link;) {
        struct buffer *buffer = *link;
        struct buffer *next = buffer->share->next_lingering;
        if (buffer->references) {
            buffer->share->lingers = false;
            *link = next;
        } else if (destroy_if_unheld(buffer)) {
            *link = next;
        } else {
            link = &buffer->share->next_lingering;
        }
    }
}

bool dmabuf_extent(int fd, struct range *extent)
{
    int saved_errno = errno;
    struct record record;
    int64_t offset = record_of_dmabuf(fd);
    bool is_dmabuf = offset >= 0 && read_record(fd, offset, &record);
    if (is_dmabuf)
        *extent = (struct range){record.pages_offset, record.description.size};
    errno = saved_errno;
    return is_dmabuf;
}
