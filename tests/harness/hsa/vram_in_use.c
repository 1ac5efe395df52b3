/* Prints the first card's VRAM in use, as sysfs shows it, around an allocation of 1 GiB. */
#include "tests/harness/hsa/client.h"

static void print_used(void)
{
    FILE *file = fopen("/sys/class/drm/card0/device/mem_info_vram_used", "r");
    char line[32];
    CHECK(file && fgets(line, sizeof line, file));
    fputs(line, stdout);
    fclose(file);
}

int main(void)
{
    CHECK_HSA(hsa_init());
    hsa_amd_memory_pool_t vram = first_pool(first_agent(HSA_DEVICE_TYPE_GPU),
                                            HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    void *memory;
    print_used();
    CHECK_HSA(hsa_amd_memory_pool_allocate(vram, 1 << 30, 0, &memory));
    print_used();
    CHECK_HSA(hsa_amd_memory_pool_free(memory));
    print_used();
    CHECK_HSA(hsa_shut_down());
    return 0;
}
