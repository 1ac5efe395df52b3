#include "kmd/gpu/memory/share.h"

#include "kmd/base/host_pages.h"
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
    struct buffer_description description;
};

struct share {
    struct range id; /* in the manager's shared_buffers */
    struct buffer *buffer;
    struct buffer *next_lingering;
    bool lingers;
};

static struct record *record_of(const struct buffer *buffer)
{
    return (struct record *)(buffer->pages.host + buffer->pages.size);
}

static uint64_t record_offset(const struct buffer *buffer)
{
    return buffer->pages.offset + buffer->pages.size;
}

static bool lock_record(int fd, uint64_t offset, short type)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)offset, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

static bool read_record(int fd, uint64_t offset, struct record *record)
{
    const struct buffer_description *description = &record->description;
    return syscall(SYS_pread64, fd, record, sizeof *record, offset) == sizeof *record &&
           record->id && description->size && description->size <= offset &&
           (description->size | offset) % host_page_size() == 0 && description->kind <= BUFFER_GTT;
}

/* Returns the error for a descriptor's link under /proc that could not be followed. */
static int explain_unreachable(const char *path, int error)
{
    if (access("/proc/thread-self", F_OK) < 0)
        log_error_once("buffers cannot be shared without /proc, which is not mounted");
    else if (error == EACCES)
        log_error_once("cannot import a buffer from %s: its exporter must be dumpable, and run as "
                       "the same user",
                       path);
    return error == ENOENT ? -EINVAL : -error;
}

/* Returns a descriptor of the heap at path that keeps the record's buffer alive. */
static int hold_record(const char *path, uint64_t offset, int open_flags)
{
    /* A stale handle may lead to any file, and opening some has effects. */
    struct stat status;
    if (stat(path, &status) < 0)
        return explain_unreachable(path, errno);
    if (!heap_is_marked(&status) || offset >= (uint64_t)status.st_size)
        return -EINVAL;

    int fd = open(path, O_RDWR | open_flags);
    if (fd < 0)
        return -errno;
    if (!lock_record(fd, offset, F_RDLCK)) {
        if (errno != EAGAIN)
            log_error_once("fcntl(F_OFD_SETLK) failed: %m; buffers cannot be shared without it");
        close(fd);
        return -EINVAL;
    }
    return fd;
}

static int hold_own_record(int fd, uint64_t offset, int open_flags)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    return hold_record(path, offset, open_flags);
}

/* From here on the buffer's description is the record's. */
static int attach_share(struct buffer *buffer, uint64_t id)
{
    struct share *share = malloc(sizeof *share);
    if (share)
        *share = (struct share){.id = {id, 1}, .buffer = buffer};
    if (!share || range_map_insert(&buffer->gpu->memory->shared_buffers, &share->id)) {
        free(share);
        return -ENOMEM;
    }
    buffer->share = share;
    free(buffer->description);
    buffer->description = &record_of(buffer)->description;
    return 0;
}

static int write_record(struct buffer *buffer)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id) {
        log_error_once("getrandom failed: %m; buffers cannot be shared without it");
        return -ENOMEM;
    }
    if (!buffer_describe(buffer))
        return -ENOMEM;
    id = id >> 1 | 1;
    *record_of(buffer) = (struct record){id, *buffer->description};
    return attach_share(buffer, id);
}

/* Returns the heap's own descriptor of the file that has the buffer and its record. */
static int prepare_export(struct buffer *buffer)
{
    if (buffer->kind != BUFFER_VRAM && buffer->kind != BUFFER_GTT)
        return -EPERM;
    int fd = heap_block_fd(&buffer->pages);
    if (fd < 0) {
        log_error("cannot export a buffer whose descriptor is gone: the program closed it, or "
                  "ulimit -f and ulimit -n are both too low");
        return -EBADF;
    }
    int error = buffer->share ? 0 : write_record(buffer);
    return error ? error : fd;
}

int share_export_fd(struct buffer *buffer, int open_flags)
{
    int fd = prepare_export(buffer);
    if (fd >= 0)
        fd = hold_own_record(fd, record_offset(buffer), open_flags & O_CLOEXEC);
    if (fd >= 0)
        syscall(SYS_lseek, fd, POSITION_BASE + record_offset(buffer), SEEK_SET);
    return fd;
}

int share_export_handle(struct buffer *buffer, uint32_t handle[4])
{
    int fd = prepare_export(buffer);
    if (fd < 0)
        return fd;
    uint64_t page = record_offset(buffer) / GPU_PAGE_SIZE;
    handle[0] = (uint32_t)getpid() | (uint32_t)(page >> 32) << PID_BITS;
    handle[1] = (uint32_t)fd;
    handle[2] = (uint32_t)page;
    handle[3] = (uint32_t)buffer->share->id.start;
    return 0;
}

/* Takes over fd, which holds the record. */
static int attach_foreign(struct gpu *gpu, int fd, uint64_t offset, const struct record *record,
                          struct buffer **buffer)
{
    struct heap_block pages;
    uint64_t size = record->description.size;
    int error = heap_attach(&gpu->memory->heap, fd, offset - size, size, &pages);
    if (!error)
        error = buffer_attach(gpu, record->description.kind, &pages, buffer);
    if (error)
        return error;
    error = attach_share(*buffer, record->id);
    if (error)
        buffer_put(*buffer);
    return error;
}

/* Takes over fd, which holds the record. id_bits is the low half of its id, or 0 for any. */
static int import(struct memory_manager *manager, int fd, uint64_t offset, uint32_t id_bits,
                  struct buffer **buffer)
{
    if (fd < 0)
        return fd;
    struct record record;
    if (!read_record(fd, offset, &record) || (id_bits && id_bits != (uint32_t)record.id)) {
        close(fd);
        return -EINVAL;
    }
    struct range *known = range_map_find(&manager->shared_buffers, record.id, 1);
    struct gpu *gpu = gpu_find(manager->machine, manager->gpus, record.description.gpu_id);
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

int share_import_fd(struct memory_manager *manager, int fd, struct buffer **buffer)
{
    int64_t offset = record_of_dmabuf(fd);
    if (offset < 0)
        return (int)offset;
    return import(manager, hold_own_record(fd, offset, O_CLOEXEC), offset, 0, buffer);
}

int share_import_handle(struct memory_manager *manager, const uint32_t handle[4],
                        struct buffer **buffer)
{
    if (!handle[3])
        return -EINVAL;
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", bits(handle[0], PID_BITS - 1, 0), handle[1]);
    uint64_t offset = join_u64(handle[2], handle[0] >> PID_BITS) * GPU_PAGE_SIZE;
    return import(manager, hold_record(path, offset, O_CLOEXEC), offset, handle[3], buffer);
}

static void destroy(struct buffer *buffer)
{
    struct memory_manager *manager = buffer->gpu->memory;
    range_map_remove(&manager->shared_buffers, &buffer->share->id);
    free(buffer->share);
    buffer->description = NULL;
    buffer_destroy(buffer);
}

/* The write lock keeps an importer out until the record is gone. */
static bool destroy_if_unheld(struct buffer *buffer)
{
    int fd = heap_block_fd(&buffer->pages);
    if (fd >= 0) {
        if (!lock_record(fd, record_offset(buffer), F_WRLCK) && errno == EAGAIN)
            return false;
        record_of(buffer)->id = 0;
        lock_record(fd, record_offset(buffer), F_UNLCK);
    }
    destroy(buffer);
    return true;
}

void share_release(struct buffer *buffer)
{
    struct memory_manager *manager = buffer->gpu->memory;
    if (buffer->imported) {
        destroy(buffer);
    } else if (!buffer->share->lingers && !destroy_if_unheld(buffer)) {
        buffer->share->lingers = true;
        buffer->share->next_lingering = manager->lingering;
        manager->lingering = buffer;
    }
}

void share_collect(struct memory_manager *manager)
{
    for (struct buffer **link = &manager->lingering; *link;) {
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

bool dmabuf_describe(int fd, struct dmabuf *dmabuf)
{
    int saved_errno = errno;
    struct record record;
    int64_t offset = record_of_dmabuf(fd);
    bool is_dmabuf = offset >= 0 && read_record(fd, offset, &record);
    if (is_dmabuf) {
        uint64_t size = record.description.size;
        *dmabuf = (struct dmabuf){{(uint64_t)offset - size, size}, record.id};
    }
    errno = saved_errno;
    return is_dmabuf;
}
