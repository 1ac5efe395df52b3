/* Allocates N GB of VRAM, uses both ends, and prints how many KiB of resident memory that took. */
#include "tests/harness/hsa/client.h"

#include <string.h>

static long resident_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    long total = 0;
    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmPTE:", 6) == 0)
            total += strtol(line + 6, NULL, 10);
    }
    fclose(status);
    return total;
}

static void round_trip(char *device, uint64_t value)
{
    uint64_t copy = 0;
    CHECK_HSA(hsa_memory_copy(device, &value, sizeof value));
    CHECK_HSA(hsa_memory_copy(&copy, device, sizeof copy));
    CHECK(copy == value);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    size_t size = strtoull(argv[1], NULL, 10) << 30;
    CHECK_HSA(hsa_init());
    hsa_amd_memory_pool_t vram = first_pool(first_agent(HSA_DEVICE_TYPE_GPU),
                                            HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    /* The first copy makes the runtime's queues, which are not the allocation's cost. */
    char *memory;
    CHECK_HSA(hsa_amd_memory_pool_allocate(vram, 4096, 0, (void **)&memory));
    round_trip(memory, 1);

    long before = resident_kib();
    CHECK_HSA(hsa_amd_memory_pool_allocate(vram, size, 0, (void **)&memory));
    round_trip(memory, 0x0123456789abcdef);
    round_trip(memory + size - sizeof(uint64_t), 0xfedcba9876543210);
    printf("%ld\n", resident_kib() - before);

    /* The sizes tested are over half of the card, so a second one fits only after a free. */
    void *second;
    CHECK(hsa_amd_memory_pool_allocate(vram, size, 0, &second) ==
          HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    CHECK_HSA(hsa_amd_memory_pool_free(memory));
    CHECK_HSA(hsa_amd_memory_pool_allocate(vram, size, 0, &second));
    CHECK_HSA(hsa_shut_down());
    return 0;
}
