/*
 * Asks AVAILABLE_MEMORY as amd-smi does, from a child that a raw clone made and in which malloc
 * may be locked: `raw_child reads_sysfs|opens_kfd`. The argument says what the parent did before.
 */
#include "kmd/abi/kfd.h"
#include "tests/harness/check.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static volatile bool allocator_is_locked;

static void enter_allocator(void)
{
    if (allocator_is_locked)
        abort();
}

void *malloc(size_t size)
{
    enter_allocator();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    enter_allocator();
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    enter_allocator();
    return __libc_realloc(block, size);
}

void free(void *block)
{
    if (block)
        enter_allocator();
    __libc_free(block);
}

static uint32_t first_gpu_id(void)
{
    unsigned gpu_id = 0;
    for (int node = 0; !gpu_id; node++) {
        char path[80];
        snprintf(path, sizeof path, "/sys/class/kfd/kfd/topology/nodes/%d/gpu_id", node);
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%u", &gpu_id) == 1);
        fclose(file);
    }
    return gpu_id;
}

static void ask(uint32_t gpu_id)
{
    allocator_is_locked = true;
    struct kfd_available_memory query = {.gpu_id = gpu_id};
    int kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    CHECK(ioctl(kfd, KFD_REQUEST(AVAILABLE_MEMORY), &query) == 0 && query.available > 0);
    query.gpu_id = 1;
    CHECK(ioctl(kfd, KFD_REQUEST(AVAILABLE_MEMORY), &query) == -1);
    CHECK(close(kfd) == 0);

    /* Where malloc does work, so does the rest of the driver. */
    allocator_is_locked = false;
    struct kfd_create_event event = {0};
    kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    CHECK(ioctl(kfd, KFD_REQUEST(CREATE_EVENT), &event) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    uint32_t gpu_id = first_gpu_id();
    if (strcmp(argv[1], "opens_kfd") == 0)
        CHECK(open("/dev/kfd", O_RDWR) >= 0 && open("/dev/dri/renderD128", O_RDWR) >= 0);

    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, 0);
    if (child == 0) {
        ask(gpu_id);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
