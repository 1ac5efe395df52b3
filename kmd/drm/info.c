/*
 * After amdgpu_info_ioctl in amdgpu_kms.c. The emulated card has no display, video engine or BIOS
 * image, so queries about those fail, or report none, as on a card without them.
 */
#include "kmd/drm/info.h"

#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/drm/info_device.h"
#include "kmd/drm/info_fault.h"
#include "kmd/profile/capability.h"
#include "kmd/profile/target.h"

#include <errno.h>
#include <stdio.h>

/* Newer than some libdrm's headers. */
#define SENSOR_PEAK_GFX_CLOCK 0xa
#define SENSOR_PEAK_MEMORY_CLOCK 0xb
#define SENSOR_INPUT_POWER 0xc
#define LAST_FIRMWARE_TYPE 0x1c
#define HW_IP_TYPE_COUNT 10

#define REGISTER_GRBM_STATUS 0x2004
#define REGISTER_GB_ADDR_CONFIG 0x263e
#define GRBM_STATUS_IDLE 0x3028
#define MAX_REGISTERS 128
#define PAGE_TABLE_RESERVE (8 * MIB)

static int answer(const struct drm_amdgpu_info *query, const void *data, size_t size)
{
    return copy_to_user(query->return_pointer, data, min_u64(size, query->return_size));
}

static int answer_u32(const struct drm_amdgpu_info *query, uint32_t value)
{
    return answer(query, &value, sizeof value);
}

static int answer_u64(const struct drm_amdgpu_info *query, uint64_t value)
{
    return answer(query, &value, sizeof value);
}

static int answer_hw_ip(const struct machine_gpu *gpu, const struct drm_amdgpu_info *query)
{
    uint32_t type = query->query_hw_ip.type;
    if (type >= HW_IP_TYPE_COUNT ||
        query->query_hw_ip.ip_instance >= AMDGPU_HW_IP_INSTANCE_MAX_COUNT)
        return -EINVAL;
    struct target target = target_of(gpu->gfx_target_version);
    bool has_graphics = gpu->gfx_target_version >= TARGET_GFX10 || target.gc_version < 0x090401;
    bool is_sdma = type == AMDGPU_HW_IP_DMA;
    /* Linux's struct drm_amdgpu_info_hw_ip. */
    struct {
        uint32_t major, minor;
        uint64_t capabilities;
        uint32_t start_alignment, size_alignment, rings, discovery_version, user_queue_slots;
    } ip = {0};
    if (type == AMDGPU_HW_IP_GFX || type == AMDGPU_HW_IP_COMPUTE || is_sdma) {
        ip.discovery_version = is_sdma ? target.sdma_version : target.gc_version;
        ip.major = ip.discovery_version >> 16;
        ip.start_alignment = is_sdma ? 256 : 32;
        ip.size_alignment = is_sdma ? 4 : 32;
        ip.rings = is_sdma                    ? (1u << min_u64(gpu->num_sdma_engines, 2)) - 1
                   : type == AMDGPU_HW_IP_GFX ? has_graphics
                                              : 0xf;
    }
    return answer(query, &ip, offsetof(__typeof__(ip), user_queue_slots) + sizeof(uint32_t));
}

static int answer_hw_ip_count(const struct machine_gpu *gpu, const struct drm_amdgpu_info *query)
{
    switch (query->query_hw_ip.type) {
    case AMDGPU_HW_IP_GFX:
    case AMDGPU_HW_IP_COMPUTE:
        return answer_u32(query, gpu->num_xcc);
    case AMDGPU_HW_IP_DMA:
        return answer_u32(query, gpu->num_sdma_engines + gpu->num_sdma_xgmi_engines);
    default:
        return -EINVAL;
    }
}

/* Firmware that the profile does not name reads as 0, like firmware that a chip does not have. */
static int answer_firmware(const struct machine_gpu *gpu, const struct drm_amdgpu_info *query)
{
    const struct card *card = &gpu->card;
    uint32_t type = query->query_fw.fw_type;
    uint32_t index = query->query_fw.index;
    if (query->query_fw.ip_instance || !type || type > LAST_FIRMWARE_TYPE ||
        (type == AMDGPU_INFO_FW_GFX_MEC && index > 1) ||
        (type == AMDGPU_INFO_FW_SDMA && index >= card->sdma_engines + card->sdma_xgmi_engines))
        return -EINVAL;
    struct drm_amdgpu_info_firmware firmware = {
        .ver = type == AMDGPU_INFO_FW_GFX_MEC ? card->mec_firmware
               : type == AMDGPU_INFO_FW_SDMA  ? card->sdma_firmware
                                              : 0,
    };
    return answer(query, &firmware, sizeof firmware);
}

static struct drm_amdgpu_heap_info heap(uint64_t total, uint64_t usable, uint64_t used)
{
    return (struct drm_amdgpu_heap_info){total, usable, used, usable * 3 / 4};
}

static struct drm_amdgpu_memory_info describe_memory(const struct machine *machine,
                                                     const struct machine_gpu *gpu,
                                                     struct memory_usage used)
{
    uint64_t usable = gpu->vram_size - min_u64(PAGE_TABLE_RESERVE, gpu->vram_size / 2);
    uint64_t gtt = machine_gtt_size(machine);
    return (struct drm_amdgpu_memory_info){
        .vram = heap(gpu->vram_size, usable, used.vram),
        .cpu_accessible_vram = heap(gpu->visible_vram_size, min_u64(gpu->visible_vram_size, usable),
                                    gpu->card.large_bar ? used.vram : 0),
        .gtt = heap(gtt, gtt, used.gtt),
    };
}

static int answer_registers(const struct machine_gpu *gpu, const struct drm_amdgpu_info *query)
{
    uint32_t engine = bits(query->read_mmr_reg.instance, 7, 0);
    uint32_t array = bits(query->read_mmr_reg.instance, 15, 8);
    uint32_t count = query->read_mmr_reg.count;
    if ((engine != 0xff && engine >= 4) || (array != 0xff && array >= 2) || count > MAX_REGISTERS)
        return -EINVAL;
    uint32_t values[MAX_REGISTERS];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = query->read_mmr_reg.dword_offset + i;
        if (offset != REGISTER_GB_ADDR_CONFIG && offset != REGISTER_GRBM_STATUS)
            return -EFAULT;
        values[i] = offset == REGISTER_GRBM_STATUS ? GRBM_STATUS_IDLE : gpu->gb_addr_config;
    }
    return answer(query, values, count * sizeof *values);
}

static int answer_vbios(const struct card *card, const struct drm_amdgpu_info *query)
{
    if (query->vbios_info.type == AMDGPU_INFO_VBIOS_SIZE)
        return answer_u32(query, 0);
    if (query->vbios_info.type != AMDGPU_INFO_VBIOS_INFO)
        return -EINVAL;
    struct drm_amdgpu_info_vbios vbios = {0};
    snprintf((char *)vbios.name, sizeof vbios.name, "%s", card->name);
    snprintf((char *)vbios.vbios_pn, sizeof vbios.vbios_pn, "%s", card->vbios);
    return answer(query, &vbios, sizeof vbios);
}

static int answer_sensor(const struct card *card, const struct drm_amdgpu_info *query)
{
    switch (query->sensor_info.type) {
    case AMDGPU_INFO_SENSOR_GFX_SCLK:
        return answer_u32(query, card->idle_clock_mhz);
    case AMDGPU_INFO_SENSOR_GFX_MCLK:
        return answer_u32(query, card->idle_memory_clock_mhz);
    case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_SCLK:
    case SENSOR_PEAK_GFX_CLOCK:
        return answer_u32(query, card->clock_mhz);
    case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_MCLK:
    case SENSOR_PEAK_MEMORY_CLOCK:
        return answer_u32(query, card->memory_clock_mhz);
    case AMDGPU_INFO_SENSOR_GPU_TEMP:
        return answer_u32(query, card->idle_temperature_c * 1000);
    case AMDGPU_INFO_SENSOR_GPU_LOAD:
        return answer_u32(query, 0);
    case AMDGPU_INFO_SENSOR_GPU_AVG_POWER:
    case SENSOR_INPUT_POWER:
        return answer_u32(query, card->idle_power_w);
    default:
        return -EINVAL;
    }
}

static int answer_ras_features(const struct machine_gpu *gpu, const struct drm_amdgpu_info *query)
{
    uint32_t blocks = (gpu->capability & CAP_MEMORY_ECC ? AMDGPU_INFO_RAS_ENABLED_UMC : 0) |
                      (gpu->capability & CAP_SRAM_ECC ? AMDGPU_INFO_RAS_ENABLED_GFX : 0);
    return blocks ? answer_u64(query, join_u64(blocks, blocks)) : -EINVAL;
}

static int answer_video_codecs(const struct drm_amdgpu_info *query)
{
    static const struct drm_amdgpu_info_video_caps none;
    return query->video_cap.type <= AMDGPU_INFO_VIDEO_CAPS_ENCODE
               ? answer(query, &none, sizeof none)
               : -EINVAL;
}

/* How many indirect buffers one submission may have, for each kind of engine. */
static int answer_max_ibs(const struct drm_amdgpu_info *query)
{
    uint32_t limits[HW_IP_TYPE_COUNT];
    for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
        limits[i] = 49;
    limits[AMDGPU_HW_IP_GFX] = 192;
    limits[AMDGPU_HW_IP_COMPUTE] = 125;
    limits[AMDGPU_HW_IP_VCN_JPEG] = 16;
    return answer(query, limits, sizeof limits);
}

/* The size and alignment of each area that the firmware needs for a DRM user queue. */
static int answer_user_queue_areas(const struct machine_gpu *gpu,
                                   const struct drm_amdgpu_info *query)
{
    static const uint32_t areas[][4] = {
        [AMDGPU_HW_IP_GFX] = {73728, 256, 484, 256}, /* shadow registers, and context save */
        [AMDGPU_HW_IP_COMPUTE] = {2048, 256},        /* EOP */
        [AMDGPU_HW_IP_DMA] = {32, 4},                /* context save */
    };
    if (query->query_hw_ip.type >= ARRAY_SIZE(areas))
        return -EINVAL;
    if (gpu->gfx_target_version < TARGET_GFX11)
        return -EOPNOTSUPP;
    return answer(query, areas[query->query_hw_ip.type], sizeof *areas);
}

static int answer_fault(const struct machine_gpu *gpu, struct vm_fault fault,
                        const struct drm_amdgpu_info *query)
{
    struct fault_info info = describe_fault(gpu, fault);
    return answer(query, &info, sizeof info);
}

int drm_answer_info(const struct machine *machine, const struct machine_gpu *gpu,
                    const struct live_readings *live, const struct drm_amdgpu_info *query)
{
    if (!query->return_size || !query->return_pointer)
        return -EINVAL;
    struct drm_amdgpu_memory_info memory = describe_memory(machine, gpu, live->usage);
    switch (query->query) {
    case AMDGPU_INFO_ACCEL_WORKING:
        return answer_u32(query, 1);
    case AMDGPU_INFO_DEV_INFO: {
        struct device_info device;
        describe_device(gpu, &device);
        return answer(query, &device, sizeof device);
    }
    case AMDGPU_INFO_HW_IP_INFO:
        return answer_hw_ip(gpu, query);
    case AMDGPU_INFO_HW_IP_COUNT:
        return answer_hw_ip_count(gpu, query);
    case AMDGPU_INFO_FW_VERSION:
        return answer_firmware(gpu, query);
    case AMDGPU_INFO_TIMESTAMP:
        return answer_u64(query, live->timestamp);
    case AMDGPU_INFO_MEMORY:
        return answer(query, &memory, sizeof memory);
    case AMDGPU_INFO_VRAM_GTT: {
        struct drm_amdgpu_info_vram_gtt sizes = {memory.vram.usable_heap_size,
                                                 memory.cpu_accessible_vram.usable_heap_size,
                                                 memory.gtt.usable_heap_size};
        return answer(query, &sizes, sizeof sizes);
    }
    case AMDGPU_INFO_VRAM_USAGE:
        return answer_u64(query, memory.vram.heap_usage);
    case AMDGPU_INFO_VIS_VRAM_USAGE:
        return answer_u64(query, memory.cpu_accessible_vram.heap_usage);
    case AMDGPU_INFO_GTT_USAGE:
        return answer_u64(query, memory.gtt.heap_usage);
    case AMDGPU_INFO_NUM_BYTES_MOVED:
    case AMDGPU_INFO_NUM_EVICTIONS:
    case AMDGPU_INFO_NUM_VRAM_CPU_PAGE_FAULTS:
        return answer_u64(query, 0);
    case AMDGPU_INFO_VRAM_LOST_COUNTER:
        return answer_u32(query, 0);
    case AMDGPU_INFO_GDS_CONFIG: {
        struct drm_amdgpu_info_gds gds = {.gws_per_compute_partition = gpu->num_gws};
        return answer(query, &gds, sizeof gds);
    }
    case AMDGPU_INFO_READ_MMR_REG:
        return answer_registers(gpu, query);
    case AMDGPU_INFO_VBIOS:
        return answer_vbios(&gpu->card, query);
    case AMDGPU_INFO_SENSOR:
        return answer_sensor(&gpu->card, query);
    case AMDGPU_INFO_RAS_ENABLED_FEATURES:
        return answer_ras_features(gpu, query);
    case AMDGPU_INFO_VIDEO_CAPS:
        return answer_video_codecs(query);
    case INFO_MAX_IBS:
        return answer_max_ibs(query);
    case INFO_GPUVM_FAULT:
        return answer_fault(gpu, live->fault, query);
    case INFO_UQ_FW_AREAS:
        return answer_user_queue_areas(gpu, query);
    default:
        return -EINVAL;
    }
}
