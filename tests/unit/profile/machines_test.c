/* What good profiles resolve to. */
#include "tests/unit/profile/support.h"

#include <unistd.h>

static char *printed(struct machine *machine)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    profile_print(machine, out);
    fclose(out);
    machine_free(machine);
    return text;
}

static void every_builtin_loads_again_as_printed(void **state)
{
    (void)state;
    for (unsigned i = 0; profile_builtin_name(i); i++) {
        char *first = printed(load_builtin(profile_builtin_name(i), 3));
        struct profile_error error = {0};
        struct machine *machine = profile_load_on(&two_socket_host, "again", first, 0, &error);
        assert_string_equal(error.message, "");
        char *second = printed(machine);
        assert_string_equal(first, second);
        free(first);
        free(second);
    }
}

static void saved_forms_are_one_profile(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "{'version':1,'extends':'mi210','vram':17179869184,'device_id':29708}",
        ("\xef\xbb\xbf{\r\n\t'device_id': '0x740C',\r\n\t'vram': '16GiB',\r\n\t'extends': 'MI210',"
         "\r\n\t'version': 1.0\r\n}\r\n\r\n"),
        "{'version':1,'gpus':[{'extends':'Mi210','vram':'16384 mib','device_id':'29708'}]}",
        /* As in release 0.1.0, the first of two spellings of a key counts. */
        "{'version':1,'extends':'mi210','vram':'16GiB','\\u0076ram':'8GiB','device_id':29708}",
    };
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        struct machine *machine = load_text(forms[i], 0);
        assert_int_equal(machine->gpus[0].vram_size, 16 * GIB);
        assert_int_equal(machine->gpus[0].card.device_id, 0x740c);
        assert_int_equal(machine->gpus[0].simd_count, 104 * 4);
        machine_free(machine);
    }
}

static void names_stay_text(void **state)
{
    (void)state;
    char *text = printed(load_text("{'version':1,'extends':'mi210','name':'a\\', \\\\ %s'}", 0));
    assert_contains(text, "\"name\": \"a\\\", \\\\ %s\",\n");
    free(text);
}

static void overrides(void **state)
{
    (void)state;
    struct machine *machine =
        load_text("{'version':1,'extends':'mi300x','compute_units':500,'large_bar':false,"
                  "'xnack':true,'kfd_version':'1.10','unique_id':'18446744073709551615'}",
                  0);
    const struct machine_gpu *gpu = machine->gpus;
    unsigned active = 0;
    for (unsigned array = 0; array < gpu->array_count; array++)
        active += __builtin_popcount(machine_cu_mask(gpu, array));
    assert_int_equal(active, 500);
    assert_int_equal(gpu->cu_per_simd_array, 16);
    assert_int_equal(gpu->visible_vram_size, 256 * MIB);
    assert_int_equal(gpu->card.unique_id, UINT64_MAX);
    assert_int_equal(machine->kfd_minor_version, 10);
    assert_true(machine->xnack);
    machine_free(machine);
}

static void a_new_target_drops_the_old_chip(void **state)
{
    (void)state;
    struct machine *machine =
        load_text("{'version':1,'gpus':[{'extends':'mi210','target':'gfx1100'},"
                  "{'extends':'mi300x','target':'gfx950'},"
                  "{'extends':'mi300x','target':'gfx90a'}]}",
                  0);
    const struct machine_gpu *gpus = machine->gpus;
    assert_int_not_equal(gpus[0].card.device_id, 0x740f);
    assert_int_equal(gpus[0].simd_count, 104 * 2);
    assert_int_equal(gpus[0].max_waves_per_simd, 16);
    assert_int_equal(gpus[1].num_xcc, 8);
    assert_int_equal(gpus[1].lds_size_in_kb, 160);
    assert_int_equal(gpus[2].num_xcc, 1);
    assert_int_equal(gpus[2].simd_count, 304 * 4);
    machine_free(machine);
}

static void assert_distinct(const struct machine *machine)
{
    for (const struct machine_gpu *a = machine->gpus; a < machine->gpus + machine->gpu_count; a++) {
        assert_in_range(a->drm_render_minor, 128, 191);
        for (const struct machine_gpu *b = machine->gpus; b < a; b++) {
            bool same_card = a->card_index == b->card_index;
            assert_int_not_equal(a->gpu_id, b->gpu_id);
            assert_int_not_equal(a->drm_render_minor, b->drm_render_minor);
            assert_int_equal(a->card.pci_address == b->card.pci_address, same_card);
            assert_int_equal(a->card.unique_id == b->card.unique_id, same_card);
        }
    }
}

static void sixty_four_nodes(void **state)
{
    (void)state;
    struct machine *whole = load_builtin("mi300x", 64);
    struct machine *split = load_builtin("mi300x-cpx", 8);
    assert_int_equal(whole->gpu_count, 64);
    assert_int_equal(split->gpu_count, 64);
    assert_distinct(whole);
    assert_distinct(split);
    assert_int_equal(whole->gpus[0].hive_id, whole->gpus[7].hive_id);
    assert_int_not_equal(whole->gpus[7].hive_id, whole->gpus[8].hive_id);
    assert_int_equal(split->gpus[0].hive_id, split->gpus[63].hive_id);
    machine_free(whole);
    machine_free(split);
}

static void a_list_is_repeated_around_given_ids(void **state)
{
    (void)state;
    struct machine *machine =
        load_text("{'version':1,'vram':'1 GiB','gpus':[{'extends':'mi210','count':2},"
                  "{'extends':'r9700','vram':'2 GiB','render_minor':128,'unique_id':'9',"
                  "'pci_address':'0000:05:00.0'}]}",
                  6);
    assert_distinct(machine);
    for (unsigned i = 0; i < 6; i++) {
        assert_int_equal(machine->gpus[i].gfx_target_version, i % 3 < 2 ? 90010 : 120001);
        assert_int_equal(machine->gpus[i].vram_size, i % 3 < 2 ? GIB : 2 * GIB);
        assert_int_equal(machine->gpus[i].hive_id != 0, i % 3 < 2);
    }
    assert_int_equal(machine->gpus[2].drm_render_minor, 128);
    assert_int_equal(machine->gpus[5].card.unique_id, 10);
    machine_free(machine);
}

static void the_host_is_described_and_avoided(void **state)
{
    (void)state;
    write_file("sys/devices/system/node/online", "0-1,3\n");
    write_file("sys/devices/system/node/node0/cpulist", "0-1,4-5\n");
    write_file("sys/devices/system/node/node0/meminfo", "Node 0 MemTotal:    1024 kB\n");
    write_file("sys/devices/system/node/node0/distance", "10 50 21\n");
    write_file("sys/devices/system/node/node1/cpulist", "\n");
    write_file("sys/devices/system/node/node3/cpulist", "2,3\n");
    write_file("sys/class/pci_bus/0000:05/cpuaffinity", "");
    write_file("proc/cpuinfo", "processor\t: 0\napicid\t\t: 0\n\nprocessor\t: 2\napicid\t\t: 64\n");
    struct host host;
    host_read(".", &host);
    assert_int_equal(host.node_count, 2);
    assert_int_equal(host.nodes[0].core_count, 4);
    assert_int_equal(host.nodes[0].memory_size, MIB);
    assert_int_equal(host.nodes[0].distances[1], 21);
    assert_int_equal(host.nodes[1].first_apic_id, 64);

    /* arm64 has no APIC ids. */
    write_file("proc/cpuinfo", "processor\t: 0\nBogoMIPS\t: 50.00\n\nprocessor\t: 2\n");
    host_read(".", &host);
    assert_int_equal(host.nodes[1].first_apic_id, 2);

    struct profile_error error;
    struct machine *machine = profile_load_on(&host, "mi210", NULL, 0, &error);
    assert_int_equal(machine->gpus[0].node_id, 2);
    assert_string_equal(pci_name(machine->gpus[0].card.pci_address).text, "0000:08:00.0");
    machine_free(machine);

    host_read("/nonexistent", &host);
    assert_int_equal(host.node_count, 1);
    assert_int_equal(host.nodes[0].core_count, sysconf(_SC_NPROCESSORS_ONLN));
}

static void assert_selected(uint32_t target, unsigned count)
{
    struct profile_error error = {0};
    struct machine *machine = profile_load_selected(&error);
    assert_string_equal(error.message, "");
    assert_int_equal(machine->gpus[0].gfx_target_version, target);
    assert_int_equal(machine->gpu_count, count);
    machine_free(machine);
}

static void assert_selection_refused(const char *expected)
{
    struct profile_error error;
    assert_null(profile_load_selected(&error));
    assert_contains(error.message, expected);
}

static void the_environment_selects(void **state)
{
    (void)state;
    const char *variables[] = {"KMD_PROFILE", "KMD_GPUS", "RJ_CONFIG", "ROCJITSU_RUNTIME_DIR"};
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        setenv(variables[i], "", 1);
    assert_selected(90402, 1);

    setenv("ROCJITSU_RUNTIME_DIR", "run", 1);
    assert_selection_refused("ROCJITSU_RUNTIME_DIR: run/config_path: No such file");
    write_file("run/config_path", "my config.json\n");
    write_file("my config.json", "{'vm':{'gpu':{'num_gpus':2,'device':{'gfx_target_version':90500,"
                                 "'simd_count':64,'local_mem_size':1073741824}}}}");
    assert_selected(90500, 2);

    write_file("other.json", "{'vm':{'gpu':{'device':{'gfx_target_version':90008,"
                             "'simd_count':64,'local_mem_size':1073741824}}}}");
    setenv("RJ_CONFIG", "other.json", 1);
    assert_selected(90008, 1);
    setenv("KMD_PROFILE", "RX7600", 1);
    setenv("KMD_GPUS", "3", 1);
    assert_selected(110002, 3);

    const char *bad_counts[] = {"0", "65", "-1", "2x", "4294967297"};
    for (size_t i = 0; i < ARRAY_SIZE(bad_counts); i++) {
        setenv("KMD_GPUS", bad_counts[i], 1);
        assert_selection_refused("KMD_GPUS: expected a whole number from 1 to 64");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_builtin_loads_again_as_printed),
        cmocka_unit_test(saved_forms_are_one_profile),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(overrides),
        cmocka_unit_test(a_new_target_drops_the_old_chip),
        cmocka_unit_test(sixty_four_nodes),
        cmocka_unit_test(a_list_is_repeated_around_given_ids),
        SCRATCH_TEST(the_host_is_described_and_avoided),
        SCRATCH_TEST(the_environment_selects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
