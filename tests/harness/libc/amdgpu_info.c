/* Prints what the first render node says about itself, as JSON with the kernel's field names. */
#include "tests/harness/check.h"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define PRINT(field) printf("\"" #field "\": %llu, ", (unsigned long long)device.field)

static void ask(int fd, struct drm_amdgpu_info query, void *result, uint32_t size)
{
    query.return_pointer = (uintptr_t)result;
    query.return_size = size;
    CHECK(ioctl(fd, DRM_IOCTL_AMDGPU_INFO, &query) == 0);
}

int main(void)
{
    int fd = open("/dev/dri/renderD128", O_RDWR);
    CHECK(fd >= 0);
    struct drm_amdgpu_info_device device = {0};
    ask(fd, (struct drm_amdgpu_info){.query = AMDGPU_INFO_DEV_INFO}, &device, sizeof device);
    printf("{");
    PRINT(device_id);
    PRINT(chip_rev);
    PRINT(external_rev);
    PRINT(family);
    PRINT(num_shader_engines);
    PRINT(num_shader_arrays_per_engine);
    PRINT(num_cu_per_sh);
    PRINT(cu_active_number);
    PRINT(wave_front_size);
    PRINT(num_shader_visible_vgprs);
    PRINT(virtual_address_max);
    PRINT(high_va_offset);
    PRINT(pte_fragment_size);
    PRINT(vram_type);
    PRINT(vram_bit_width);

    printf("\"cu_bitmap\": [");
    for (unsigned row = 0; row < 4; row++) {
        const uint32_t *masks = device.cu_bitmap[row];
        printf("%s[%u, %u, %u, %u]", row ? ", " : "", masks[0], masks[1], masks[2], masks[3]);
    }
    uint32_t address_config = 0;
    ask(fd,
        (struct drm_amdgpu_info){.query = AMDGPU_INFO_READ_MMR_REG,
                                 .read_mmr_reg = {0x263e, 1, UINT32_MAX, 0}},
        &address_config, sizeof address_config);
    printf("], \"gb_addr_config\": %u}\n", address_config);
    return 0;
}
