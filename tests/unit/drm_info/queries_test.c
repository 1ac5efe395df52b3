#include "kmd/drm/info.h"
#include "kmd/drm/info_device.h"
#include "tests/unit/profile/support.h"

#include <errno.h>

static struct machine *machine;
static const struct live_readings live = {{.vram = 3 * MIB, .gtt = 5 * MIB}, .timestamp = 77};

static int ask(unsigned gpu, struct drm_amdgpu_info query, void *result, size_t size)
{
    query.return_pointer = (uintptr_t)result;
    query.return_size = size;
    return drm_answer_info(machine, &machine->gpus[gpu], &live, &query);
}

#define QUERY(name, ...) ((struct drm_amdgpu_info){.query = AMDGPU_INFO_##name, __VA_ARGS__})

#define ASSERT_SAME_PLACE(field)                                                                   \
    assert_int_equal(offsetof(struct device_info, field),                                          \
                     offsetof(struct drm_amdgpu_info_device, field))

static void device_info_has_the_kernels_layout(void **state)
{
    (void)state;
    ASSERT_SAME_PLACE(max_engine_clock);
    ASSERT_SAME_PLACE(cu_bitmap);
    ASSERT_SAME_PLACE(ids_flags);
    ASSERT_SAME_PLACE(vram_type);
    ASSERT_SAME_PLACE(wave_front_size);
    ASSERT_SAME_PLACE(cu_ao_bitmap);
    ASSERT_SAME_PLACE(high_va_max);
    ASSERT_SAME_PLACE(tcc_disabled_mask);
    assert_int_equal(sizeof(struct device_info), 448); /* in Linux 7.2 */
}

static void answers_are_cut_to_the_callers_size(void **state)
{
    (void)state;
    uint32_t words[3] = {0, 0, 0xdead};
    assert_int_equal(ask(0, QUERY(DEV_INFO), words, 8), 0);
    assert_int_equal(words[0], 0x744c);
    assert_int_equal(words[2], 0xdead);
    words[1] = 0xdead;
    assert_int_equal(ask(0, QUERY(ACCEL_WORKING), words, sizeof words), 0);
    assert_int_equal(words[0], 1);
    assert_int_equal(words[1], 0xdead);
}

static void memory_and_readings(void **state)
{
    (void)state;
    struct drm_amdgpu_memory_info memory;
    assert_int_equal(ask(1, QUERY(MEMORY), &memory, sizeof memory), 0);
    assert_int_equal(memory.vram.total_heap_size, 8 * GIB);
    assert_int_equal(memory.vram.heap_usage, 3 * MIB);
    assert_int_equal(memory.cpu_accessible_vram.total_heap_size, 256 * MIB);
    assert_int_equal(memory.gtt.total_heap_size, two_socket_host.memory_size / 2);
    assert_int_equal(memory.gtt.heap_usage, 5 * MIB);

    uint64_t wide;
    assert_int_equal(ask(0, QUERY(TIMESTAMP), &wide, sizeof wide), 0);
    assert_int_equal(wide, 77);
    uint32_t value;
    assert_int_equal(ask(1, QUERY(SENSOR, .sensor_info = {AMDGPU_INFO_SENSOR_GPU_TEMP}), &value, 4),
                     0);
    assert_int_equal(value, 51000);
    assert_int_equal(ask(0, QUERY(READ_MMR_REG, .read_mmr_reg = {0x263e, 1, ~0u, 0}), &value, 4),
                     0);
    assert_int_equal(value, 0x545);
}

static void errors_are_the_drivers(void **state)
{
    (void)state;
    const struct drm_amdgpu_info invalid[] = {
        {.query = 0x999},
        QUERY(HW_IP_INFO, .query_hw_ip = {99, 0}),
        QUERY(HW_IP_INFO, .query_hw_ip = {AMDGPU_HW_IP_GFX, 1}),
        QUERY(FW_VERSION, .query_fw = {AMDGPU_INFO_FW_GFX_MEC, 1, 0, 0}),
        QUERY(FW_VERSION, .query_fw = {AMDGPU_INFO_FW_SDMA, 0, 2, 0}),
        QUERY(READ_MMR_REG, .read_mmr_reg = {0x263e, 129, ~0u, 0}),
        QUERY(READ_MMR_REG, .read_mmr_reg = {0x263e, 1, 4, 0}),
        QUERY(SENSOR, .sensor_info = {0x99}),
        QUERY(RAS_ENABLED_FEATURES),
    };
    uint64_t result;
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        assert_int_equal(ask(0, invalid[i], &result, sizeof result), -EINVAL);
    assert_int_equal(ask(0, QUERY(DEV_INFO), NULL, 8), -EINVAL);
    assert_int_equal(ask(0, QUERY(DEV_INFO), &result, 0), -EINVAL);
    assert_int_equal(ask(0, QUERY(DEV_INFO), (void *)8, 8), -EFAULT);
    assert_int_equal(ask(0, QUERY(READ_MMR_REG, .read_mmr_reg = {1, 1, ~0u, 0}), &result, 4),
                     -EFAULT);
}

/* The values are those of amdgpu_ring.c, gfx_v11_0.c and sdma_v6_0.c. */
static void limits_of_rings_and_user_queues(void **state)
{
    (void)state;
    uint32_t words[10];
    assert_int_equal(ask(0, (struct drm_amdgpu_info){.query = 0x22}, words, sizeof words), 0);
    assert_memory_equal(words, ((uint32_t[]){192, 125, 49, 49, 49, 49, 49, 49, 16, 49}), 40);

    const uint32_t areas[][4] = {{73728, 256, 484, 256}, {2048, 256, 0, 0}, {32, 4, 0, 0}};
    struct drm_amdgpu_info query = {.query = 0x24};
    for (; query.query_hw_ip.type < ARRAY_SIZE(areas); query.query_hw_ip.type++) {
        assert_int_equal(ask(0, query, words, sizeof words), 0);
        assert_memory_equal(words, areas[query.query_hw_ip.type], sizeof *areas);
        assert_int_equal(ask(1, query, words, sizeof words), -EOPNOTSUPP);
    }
    assert_int_equal(ask(0, query, words, sizeof words), -EINVAL);
}

static void no_video_codec_is_valid(void **state)
{
    (void)state;
    struct drm_amdgpu_info_video_caps caps;
    for (uint32_t type = 0; type < 2; type++) {
        memset(&caps, 1, sizeof caps);
        assert_int_equal(ask(0, QUERY(VIDEO_CAPS, .video_cap = {type}), &caps, sizeof caps), 0);
        assert_memory_equal(&caps, &(struct drm_amdgpu_info_video_caps){0}, sizeof caps);
    }
    assert_int_equal(ask(0, QUERY(VIDEO_CAPS, .video_cap = {2}), &caps, sizeof caps), -EINVAL);
}

static int load(void **state)
{
    (void)state;
    machine = load_text("{'version':1,'gpus':['rx7900xtx',{'extends':'mi210','vram':'8 GiB',"
                        "'large_bar':false,'idle_temperature_c':51}]}",
                        0);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_info_has_the_kernels_layout),
        cmocka_unit_test(answers_are_cut_to_the_callers_size),
        cmocka_unit_test(memory_and_readings),
        cmocka_unit_test(errors_are_the_drivers),
        cmocka_unit_test(limits_of_rings_and_user_queues),
        cmocka_unit_test(no_video_codec_is_valid),
    };
    return cmocka_run_group_tests(tests, load, NULL);
}
