/*
 * System calls are made directly here: the wrappers of fstat and readlink disguise the very memfds
 * that this file must recognise, and nothing under the lock may be a cancellation point.
 */
#include "kmd/base/descriptor.h"

#include "kmd/base/files.h"
#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Not /proc/self, which shows no descriptors once the main thread has exited. */
#define DESCRIPTOR_DIRECTORY "/proc/thread-self/fd"
#define MEMFD_NAME "libkmd-%u:%u"

struct record {
    struct record *_Atomic next;
    struct device_file *file;
    dev_t filesystem;
    ino_t inode;
    int last_seen_fd; /* -1 while it is being looked for */
    bool is_from_malloc;
};

/*
 * The list changes by single stores, so a forked child finds it whole and needs only a new lock.
 * That keeps this lock out of the order in which drivers take theirs for fork.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record *_Atomic records;
/* Only the owner releases files: a vfork child shares the list, and a raw child must not free. */
static _Atomic pid_t owner;

static void claim_records(void)
{
    if (!is_raw_child())
        owner = getpid();
}

static void reset_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    claim_records();
}

static void lock_records(void)
{
    fork_catch_up();
    pthread_mutex_lock(&lock);
}

static struct record *allocate_record(void)
{
    bool may_malloc = !is_raw_child();
    struct record *record =
        may_malloc ? malloc(sizeof *record) : raw_child_allocate(sizeof *record);
    if (record)
        *record = (struct record){.is_from_malloc = may_malloc};
    return record;
}

static void free_record(struct record *record)
{
    if (record && record->is_from_malloc)
        free(record);
}

static bool stat_marked(int fd, struct stat *status)
{
    int saved_errno = errno;
    bool marked = syscall(SYS_fstat, fd, status) == 0 &&
                  descriptor_is_marked(status->st_mode, status->st_nlink);
    errno = saved_errno;
    return marked;
}

static bool describes(const struct record *record, const struct stat *status)
{
    return record->inode == status->st_ino && record->filesystem == status->st_dev;
}

/* Needs the lock. */
static struct record *find_record(const struct stat *status)
{
    struct record *record = records;
    while (record && !describes(record, status))
        record = record->next;
    return record;
}

int descriptor_adopt(int fd, struct device_file *file)
{
    struct stat status;
    struct record *record = allocate_record();
    if (!record || !stat_marked(fd, &status)) {
        int error = record ? -EBADF : -ENOMEM;
        free_record(record);
        device_file_put(file);
        return error;
    }
    record->file = file;
    record->filesystem = status.st_dev;
    record->inode = status.st_ino;
    record->last_seen_fd = fd;

    fork_add_reset(reset_in_child);
    if (!owner)
        claim_records();
    lock_records();
    bool is_first = !find_record(&status);
    if (is_first) {
        record->next = records;
        records = record;
    }
    pthread_mutex_unlock(&lock);

    if (!is_first) {
        free_record(record);
        device_file_put(file);
    }
    return 0;
}

static int create_descriptor(dev_t device, int open_flags)
{
    char name[48];
    snprintf(name, sizeof name, MEMFD_NAME, major(device), minor(device));
    int fd = create_memfd(name, MFD_ALLOW_SEALING | (open_flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    if (fd < 0)
        return fd;

    /* At the last offset read and write fail with EINVAL, as on a device that has neither. */
    const char *failed = NULL;
    if (syscall(SYS_fchmod, fd, DESCRIPTOR_MARK) < 0)
        failed = "fchmod";
    else if (syscall(SYS_lseek, fd, INT64_MAX, SEEK_SET) < 0)
        failed = "lseek";
    else if (fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
             fcntl(fd, F_SETFL, open_flags & O_NONBLOCK) < 0)
        failed = "fcntl";
    if (failed) {
        int error = -errno;
        log_error_once("%s failed on a memfd: %m; devices cannot do without it", failed);
        syscall(SYS_close, fd);
        return error;
    }
    return fd;
}

int descriptor_install(struct device_file *file, int open_flags)
{
    int fd = create_descriptor(file->device, open_flags);
    if (fd < 0) {
        device_file_put(file);
        return fd;
    }
    int error = descriptor_adopt(fd, file);
    if (error)
        syscall(SYS_close, fd);
    return error ? error : fd;
}

struct device_file *descriptor_get(int fd)
{
    return descriptor_get_kind(fd, NULL);
}

struct device_file *descriptor_get_kind(int fd, const struct device_operations *operations)
{
    struct stat status;
    if (!records || !stat_marked(fd, &status))
        return NULL;

    lock_records();
    struct record *record = find_record(&status);
    struct device_file *file = record ? record->file : NULL;
    if (file && operations && file->operations != operations)
        file = NULL;
    if (file)
        atomic_fetch_add(&file->references, 1);
    pthread_mutex_unlock(&lock);
    return file;
}

void device_file_put(struct device_file *file)
{
    if (atomic_fetch_sub(&file->references, 1) == 1)
        file->operations->release(file);
}

dev_t descriptor_device_in_link(const char *target)
{
    unsigned major_number, minor_number;
    int fields = sscanf(target, "/memfd:" MEMFD_NAME, &major_number, &minor_number);
    return fields == 2 ? makedev(major_number, minor_number) : 0;
}

static dev_t device_in_memfd_name(int fd)
{
    char link[48];
    char target[64] = "";
    int saved_errno = errno;
    snprintf(link, sizeof link, DESCRIPTOR_DIRECTORY "/%d", fd);
    syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1);
    dev_t device = descriptor_device_in_link(target);
    errno = saved_errno;
    return device;
}

dev_t descriptor_device(int fd)
{
    struct stat status;
    if (!stat_marked(fd, &status))
        return 0;
    if (!records)
        return device_in_memfd_name(fd);

    lock_records();
    struct record *record = find_record(&status);
    dev_t device = record ? record->file->device : 0;
    pthread_mutex_unlock(&lock);
    return record ? device : device_in_memfd_name(fd);
}

bool descriptor_prepare_close(int fd)
{
    struct stat status;
    if (!records || (fd != -1 && !stat_marked(fd, &status)) || owner != getpid())
        return false;
    /* A search in progress may have passed a duplicate's number before the duplicate was made. */
    lock_records();
    pthread_mutex_unlock(&lock);
    return true;
}

/* Needs the lock. Returns whether any file is no longer where it was last seen. */
static bool forget_stale_numbers(void)
{
    bool any = false;
    for (struct record *record = records; record; record = record->next) {
        struct stat status;
        if (!stat_marked(record->last_seen_fd, &status) || !describes(record, &status)) {
            record->last_seen_fd = -1;
            any = true;
        }
    }
    return any;
}

/* Needs the lock. */
static void note_descriptor(int fd)
{
    struct stat status;
    struct record *record = stat_marked(fd, &status) ? find_record(&status) : NULL;
    if (record)
        record->last_seen_fd = fd;
}

/* Needs the lock. With no /proc to list them, poll tells which numbers are open, many at a time. */
static bool poll_descriptors(void)
{
    enum {
        BATCH = 256,
        USUAL_CEILING = 1 << 20 /* the default of fs.nr_open; some containers allow a billion */
    };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur == 0)
        return false;
    struct pollfd batch[BATCH];
    int count = (int)min_u64(BATCH, limit.rlim_cur);
    for (int first = 0; first < (int)min_u64(limit.rlim_max, USUAL_CEILING); first += count) {
        for (int i = 0; i < count; i++)
            batch[i] = (struct pollfd){.fd = first + i};
        if (syscall(SYS_ppoll, batch, count, &(struct timespec){0}, NULL, 0) < 0)
            return false;
        for (int i = 0; i < count; i++) {
            if (!(batch[i].revents & POLLNVAL))
                note_descriptor(batch[i].fd);
        }
    }
    return true;
}

/* Needs the lock. Returns whether it saw every descriptor of the process. */
static bool search_descriptors(void)
{
    int directory = (int)syscall(SYS_openat, AT_FDCWD, DESCRIPTOR_DIRECTORY, O_RDONLY | O_CLOEXEC);
    if (directory < 0)
        return poll_descriptors();

    _Alignas(struct dirent64) char buffer[2048];
    ssize_t length;
    while ((length = syscall(SYS_getdents64, directory, buffer, sizeof buffer)) > 0) {
        for (ssize_t offset = 0; offset < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
            if (entry->d_name[0] != '.')
                note_descriptor((int)strtol(entry->d_name, NULL, 10));
            offset += entry->d_reclen;
        }
    }
    syscall(SYS_close, directory);
    return length == 0;
}

/* Needs the lock. Returns the records that were not found, as a list of their own. */
static struct record *unlink_unseen(void)
{
    struct record *unseen = NULL;
    for (struct record *_Atomic *link = &records; *link;) {
        struct record *record = *link;
        if (record->last_seen_fd >= 0) {
            link = &record->next;
            continue;
        }
        *link = record->next;
        record->next = unseen;
        unseen = record;
    }
    return unseen;
}

void descriptor_release_closed(void)
{
    if (!records || owner != getpid())
        return;
    int saved_errno = errno;
    lock_records();
    struct record *closed = forget_stale_numbers() && search_descriptors() ? unlink_unseen() : NULL;
    pthread_mutex_unlock(&lock);

    while (closed) {
        struct record *next = closed->next;
        device_file_put(closed->file);
        free_record(closed);
        closed = next;
    }
    errno = saved_errno;
}
