#include "tests/unit/profile/support.h"

#define CONFIG(gpu_keys, device_keys, dies)                                                        \
    "{'max_ticks':1,'vm':{'arch':'cdna3','gpu':{" gpu_keys "'device':{'new_key':[],"               \
    "'local_mem_size':206158430208," device_keys "}}},'topology':{'root':{'name':'soc',"           \
    "'children':[{'name':'vram'},{'name':'xcd[0:" dies "]'}]}}}"

/* MIOpen changes the target and the SIMD count, and puts all units in one array. */
static void as_miopen_rewrites_them(void **state)
{
    (void)state;
    static const unsigned cases[][2] = {{90402, 304}, {90402, 228}, {90500, 256}, {90010, 104},
                                        {110000, 96}, {110001, 54}, {120000, 32}, {120001, 64}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        for (unsigned simds_per_cu = 2; simds_per_cu <= 4; simds_per_cu += 2) {
            unsigned units = cases[i][1];
            char text[1024];
            snprintf(text, sizeof text,
                     CONFIG("",
                            "'device_id':29711,'gfx_target_version':%u,'simd_count':%u,"
                            "'simd_per_cu':%u,'num_shader_engines':1,"
                            "'num_shader_arrays_per_engine':1,'num_cu_per_sh':%u",
                            "8"),
                     cases[i][0], units * simds_per_cu, simds_per_cu, units);
            struct machine *machine = load_text(text, 0);
            const struct machine_gpu *gpu = machine->gpus;
            assert_int_equal(gpu->gfx_target_version, cases[i][0]);
            assert_int_equal(gpu->simd_count / gpu->simd_per_cu, units);
            assert_int_equal(units % gpu->num_xcc, 0);
            assert_true(gpu->array_count * gpu->cu_per_simd_array >= units);
            assert_int_equal(gpu->card.device_id == 29711, cases[i][0] == 90010);
            machine_free(machine);
        }
    }
}

#define W7900(engines)                                                                             \
    CONFIG("",                                                                                     \
           "'gfx_target_version':110000,'simd_count':192,'simd_per_cu':2,'num_cu_per_sh':8,"       \
           "'num_shader_arrays_per_engine':2,'num_shader_engines':" engines,                       \
           "1")
#define MI300X(engines)                                                                            \
    CONFIG("",                                                                                     \
           "'gfx_target_version':90402,'simd_count':1216,'num_cu_per_sh':10,"                      \
           "'num_shader_engines':" engines,                                                        \
           "8")

static void old_and_new_engine_counts(void **state)
{
    (void)state;
    const char *configs[] = {W7900("12"), W7900("6"), MI300X("32"), MI300X("4")};
    for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
        struct machine *machine = load_text(configs[i], 0);
        assert_int_equal(machine->gpus[0].array_count, i < 2 ? 12 : 32);
        assert_int_equal(machine->gpus[0].num_xcc, i < 2 ? 1 : 8);
        machine_free(machine);
    }
}

static void defaults_and_several_gpus(void **state)
{
    (void)state;
    struct machine *machine = load_text(
        CONFIG("'num_gpus':3,",
               "'gfx_target_version':90500,'simd_count':1024,'gpu_id':38144,'drm_render_minor':140,"
               "'unique_id':5929628898254127105,'marketing_name':'Test'",
               "8"),
        0);
    assert_int_equal(machine->gpu_count, 3);
    for (unsigned i = 0; i < 3; i++) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        assert_int_equal(gpu->gpu_id, 38144 + i);
        assert_int_equal(gpu->drm_render_minor, 128 + i);
        assert_int_equal(gpu->card.unique_id, machine->gpus[0].card.unique_id + i);
        assert_true(gpu->hive_id && gpu->hive_id == machine->gpus[0].hive_id);
        assert_string_equal(gpu->card.name, "Test");
        assert_int_equal(gpu->card.clock_mhz, 2100);
        assert_int_equal(gpu->num_cp_queues, 128);
    }
    assert_int_equal(machine->gpus[0].card.pci_address, 768);
    machine_free(machine);
}

static void refusals(void **state)
{
    (void)state;
    assert_refused("{'vm':{'arch':'cdna3'}}", "vm.gpu.device");
    assert_refused("{'dbt_guest':{'enabled':true}}", "dbt_guest");
    assert_refused(CONFIG("", "'gfx_target_version':120500", "8"),
                   "vm.gpu.device: gfx_target_version: expected a target of a known generation");
    assert_refused(CONFIG("", "'gfx_target_version':90402,'simd_count':8,'simd_per_cu':0", "8"),
                   "simd_count / simd_per_cu: expected");
    assert_refused(CONFIG("'num_gpus':65,", "'gfx_target_version':90402,'simd_count':64", "8"),
                   "num_gpus: expected 1 to 64");
    assert_refused(
        CONFIG("", "'gfx_target_version':90402,'simd_count':64,'marketing_name':'a\\nb'", "8"),
        "marketing_name: expected text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(as_miopen_rewrites_them),
        cmocka_unit_test(old_and_new_engine_counts),
        cmocka_unit_test(defaults_and_several_gpus),
        cmocka_unit_test(refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
