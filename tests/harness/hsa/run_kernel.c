/*
 * run_kernel CODE_OBJECT WORK_ITEMS FILE runs one workgroup of the kernel named "kernel". Its one
 * argument points to the contents of FILE, which are written back afterwards.
 */
#include "tests/harness/hsa/client.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t load_kernel(hsa_agent_t gpu, const char *path)
{
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;
    uint64_t kernel;
    CHECK_HSA(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
    CHECK_HSA(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                        NULL, &executable));
    CHECK_HSA(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    CHECK_HSA(hsa_executable_freeze(executable, NULL));
    CHECK_HSA(hsa_executable_get_symbol_by_name(executable, "kernel.kd", &gpu, &symbol));
    CHECK_HSA(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
    return kernel;
}

static void *shared_memory(hsa_agent_t gpu, size_t size)
{
    hsa_amd_memory_pool_t pool =
        first_pool(first_agent(HSA_DEVICE_TYPE_CPU), HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
    void *memory;
    CHECK_HSA(hsa_amd_memory_pool_allocate(pool, size, 0, &memory));
    CHECK_HSA(hsa_amd_agents_allow_access(1, &gpu, NULL, memory));
    return memory;
}

static void launch(hsa_agent_t gpu, uint64_t kernel, uint16_t work_items, void *arguments)
{
    hsa_queue_t *queue;
    hsa_signal_t done;
    CHECK_HSA(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, 0, 0, &queue));
    CHECK_HSA(hsa_signal_create(1, 0, NULL, &done));
    *(hsa_kernel_dispatch_packet_t *)queue->base_address = (hsa_kernel_dispatch_packet_t){
        .header = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
        .setup = 1,
        .workgroup_size_x = work_items,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = work_items,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernel_object = kernel,
        .kernarg_address = arguments,
        .completion_signal = done,
    };
    hsa_queue_store_write_index_screlease(queue, 1);
    hsa_signal_store_screlease(queue->doorbell_signal, 0);
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED))
        continue;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    CHECK_HSA(hsa_init());
    hsa_agent_t gpu = first_agent(HSA_DEVICE_TYPE_GPU);
    int file = open(argv[3], O_RDWR);
    ssize_t size = lseek(file, 0, SEEK_END);
    CHECK(size > 0);
    void **arguments = shared_memory(gpu, sizeof(*arguments));
    *arguments = shared_memory(gpu, size);
    CHECK(pread(file, *arguments, size, 0) == size);
    launch(gpu, load_kernel(gpu, argv[1]), atoi(argv[2]), arguments);
    CHECK(pwrite(file, *arguments, size, 0) == size);
    return 0;
}
