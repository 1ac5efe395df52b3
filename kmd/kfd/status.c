/* System calls are made directly here, as the wrappers call this file to resolve paths. */
#include "kmd/kfd/status.h"

#include "kmd/base/files.h"
#include "kmd/base/util.h"
#include "kmd/kfd/process.h"
#include "kmd/kfd/queues.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct memfd_name {
    char text[64];
};

/* The pid tells a process's own status from one that it inherited. */
static struct memfd_name status_name(const struct machine *machine, pid_t pid)
{
    /* Only a process with the same layout and the same GPUs has the same hash. */
    uint64_t hash = sizeof(struct process_status);
    for (const struct machine_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count;
         gpu++)
        hash = (hash ^ join_u64(gpu->gpu_id, gpu->card.device_id)) * 0x100000001b3 + gpu->vram_size;
    struct memfd_name name;
    snprintf(name.text, sizeof name.text, "libkmd-process-%d-%016" PRIx64, pid, hash);
    return name;
}

static struct queue_status describe_queue(const struct kfd_queue *queue)
{
    if (!queue)
        return (struct queue_status){0};
    const struct machine_gpu *gpu = queue->gpu->gpu->info;
    enum status_queue_type type = STATUS_QUEUE_COMPUTE;
    if (queue->base.kind == QUEUE_SDMA)
        type =
            queue->sdma_engine < gpu->num_sdma_engines ? STATUS_QUEUE_SDMA : STATUS_QUEUE_SDMA_XGMI;
    return (struct queue_status){queue->base.ring_size, true, type, gpu->index};
}

/* Leaves alone the queue ids that the process has never used. */
static void describe_process(const struct kfd_process *process, struct process_status *status)
{
    const struct gpu *gpus = process->system->gpus;
    for (unsigned i = 0; i < process->system->machine->gpu_count; i++)
        status->memory[i] = (struct memory_usage){gpus[i].vram_used, gpus[i].gtt_used};
    for (uint32_t id = 0; id < min_u64(process->queues.count, STATUS_MAX_QUEUES); id++)
        status->queues[id] = describe_queue(handle_table_get(&process->queues, id));
}

/* The descriptor is never used again here, so the program may close it and only goes unlisted. */
static struct process_status *share_status(const struct machine *machine)
{
    const size_t size = sizeof(struct process_status);
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) < 0 || file_size.rlim_cur < size)
        return NULL;
    int fd = create_memfd(status_name(machine, getpid()).text, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return NULL;
    bool is_sized = ftruncate(fd, size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    void *status =
        is_sized ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (status != MAP_FAILED)
        return status;
    syscall(SYS_close, fd);
    return NULL;
}

void kfd_status_publish(const struct kfd_process *process)
{
    /* A forked child has another kfd_process, and must not write to its parent's status. */
    static const struct kfd_process *owner;
    static struct process_status *shared;
    if (owner != process) {
        owner = process;
        shared = share_status(process->system->machine);
    }
    if (shared)
        describe_process(process, shared);
}

static bool read_own_status(struct process_status *status)
{
    struct gpu_system *system = gpu_system_current();
    if (!system)
        return false;
    memset(status, 0, sizeof *status);
    gpu_system_lock(system);
    const struct kfd_process *process = system->kfd;
    if (process)
        describe_process(process, status);
    gpu_system_unlock(system);
    return process;
}

/* Reads the entries of a directory under /proc whose names are numbers. */
struct number_reader {
    int directory;
    size_t position, size;
    _Alignas(struct dirent64) char buffer[1024];
};

static const char *next_number(struct number_reader *reader)
{
    for (;;) {
        if (reader->position == reader->size) {
            long size =
                syscall(SYS_getdents64, reader->directory, reader->buffer, sizeof reader->buffer);
            if (size <= 0)
                return NULL;
            reader->position = 0;
            reader->size = size;
        }
        const struct dirent64 *entry = (void *)(reader->buffer + reader->position);
        reader->position += entry->d_reclen;
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return entry->d_name;
    }
}

static int open_to_read(int directory, const char *path)
{
    return (int)syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Root could look into any process, but must not believe what another user's says. */
static bool is_this_users(int fd)
{
    struct stat status;
    return syscall(SYS_fstat, fd, &status) == 0 && status.st_uid == geteuid();
}

static int open_status(int descriptors, struct memfd_name name)
{
    char wanted[sizeof name.text + 32], target[sizeof wanted];
    int length = snprintf(wanted, sizeof wanted, "/memfd:%s (deleted)", name.text);
    struct number_reader reader = {.directory = descriptors};
    for (const char *fd; (fd = next_number(&reader));) {
        if (syscall(SYS_readlinkat, descriptors, fd, target, sizeof target) == length &&
            memcmp(target, wanted, length) == 0)
            return open_to_read(descriptors, fd);
    }
    return -1;
}

bool kfd_status_read(const struct machine *machine, pid_t pid, struct process_status *status)
{
    if (pid == getpid())
        return read_own_status(status);

    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    int descriptors = open_to_read(AT_FDCWD, path);
    if (descriptors < 0)
        return false;
    int fd = is_this_users(descriptors) ? open_status(descriptors, status_name(machine, pid)) : -1;
    syscall(SYS_close, descriptors);
    if (fd < 0)
        return false;
    bool is_read =
        is_this_users(fd) && syscall(SYS_read, fd, status, sizeof *status) == sizeof *status;
    syscall(SYS_close, fd);
    return is_read;
}

void kfd_status_list(const struct machine *machine, void (*visit)(pid_t pid, void *context),
                     void *context)
{
    struct process_status status;
    if (read_own_status(&status))
        visit(getpid(), context);

    struct number_reader reader = {.directory = open_to_read(AT_FDCWD, "/proc")};
    if (reader.directory < 0)
        return;
    for (const char *name; (name = next_number(&reader));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid != getpid() && kfd_status_read(machine, pid, &status))
            visit(pid, context);
    }
    syscall(SYS_close, reader.directory);
}
