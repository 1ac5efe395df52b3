/* Small jobs for the first GPU that check their own results. */
#pragma once

#include "tests/harness/hsa/client.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t vram, host_memory;

static inline void start_runtime(void)
{
    CHECK_HSA(hsa_init());
    gpu = first_agent(HSA_DEVICE_TYPE_GPU);
    vram = first_pool(gpu, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    host_memory =
        first_pool(first_agent(HSA_DEVICE_TYPE_CPU), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
}

static inline void *allocate(hsa_amd_memory_pool_t pool, size_t size)
{
    void *memory;
    CHECK_HSA(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
    CHECK_HSA(hsa_amd_agents_allow_access(1, &gpu, NULL, memory));
    return memory;
}

static inline hsa_signal_t create_signal(void)
{
    hsa_signal_t signal;
    CHECK_HSA(hsa_signal_create(1, 0, NULL, &signal));
    return signal;
}

static inline void await_and_destroy(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) > 0) {
    }
    CHECK(hsa_signal_load_relaxed(signal) == 0);
    CHECK_HSA(hsa_signal_destroy(signal));
}

/* Reads VRAM back through the GPU. */
static inline void check_filled(const void *memory, uint32_t value, size_t count)
{
    uint32_t *copy = allocate(host_memory, count * sizeof *copy);
    hsa_signal_t done = create_signal();
    CHECK_HSA(hsa_amd_memory_async_copy(copy, first_agent(HSA_DEVICE_TYPE_CPU), memory, gpu,
                                        count * sizeof *copy, 0, NULL, done));
    await_and_destroy(done);
    for (size_t i = 0; i < count; i++)
        CHECK(copy[i] == value);
    CHECK_HSA(hsa_amd_memory_pool_free(copy));
}

/* The runtime fills with a kernel and copies with SDMA. */
static inline void fill_and_check(uint32_t value)
{
    void *memory = allocate(vram, 4096);
    CHECK_HSA(hsa_amd_memory_fill(memory, value, 1024));
    check_filled(memory, value, 1024);
    CHECK_HSA(hsa_amd_memory_pool_free(memory));
}

typedef void queue_callback(hsa_status_t status, hsa_queue_t *queue, void *data);

static inline hsa_queue_t *create_queue(queue_callback *on_error, void *data)
{
    hsa_queue_t *queue;
    CHECK_HSA(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, on_error, data, UINT32_MAX,
                               UINT32_MAX, &queue));
    return queue;
}

/* The queue must have room. */
static inline void submit(hsa_queue_t *queue, const void *packet)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    uint32_t *slot = (uint32_t *)queue->base_address + index % queue->size * 16;
    uint32_t header;
    memcpy(&header, packet, sizeof header);
    memcpy(slot + 1, (const char *)packet + sizeof header, 60);
    __atomic_store_n(slot, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

/* Runs a function in a forked child, which must succeed. */
static inline void run_in_child(void (*function)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        function();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* The first number in a file. */
static inline long read_number(const char *path)
{
    char text[32] = "";
    int fd = open(path, O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    return strtol(text, NULL, 10);
}

static inline long vram_in_use(void)
{
    return read_number("/sys/class/drm/card0/device/mem_info_vram_used");
}
