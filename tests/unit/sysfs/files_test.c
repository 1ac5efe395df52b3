/* What the tree holds, and which paths it answers for. */
#include "kmd/profile/nodes.h"
#include "kmd/sysfs/paths.h"
#include "kmd/sysfs/tree.h"
#include "tests/unit/profile/support.h"

#include <ftw.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NODES "/sys/class/kfd/kfd/topology/nodes/"
#define FIRST_CARD "/sys/devices/pci0000:05/0000:05:00.0"

static void export_tree(struct machine *machine, const char *directory)
{
    struct profile_error error;
    if (!sysfs_tree_export(machine, directory, &error))
        fail_msg("%s", error.message);
}

static void assert_file_has(const char *path, const char *expected)
{
    char *text = read_file(path, RECORD_MAX_SIZE, NULL, &(struct profile_error){0});
    assert_contains(text, expected);
    free(text);
}

static const struct machine *walked_machine;

static int check_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    const char *absolute = path + strlen("tree");
    struct stat target;
    assert_int_equal(stat(path, &target), 0);
    assert_true(type != FTW_F || !(status->st_mode & S_IWOTH));
    if (place->level == 0 || strcmp(absolute, "/proc") == 0)
        return 0;
    enum path_owner owner = sysfs_path_owner(walked_machine, absolute);
    if (owner == PATH_HOST || (owner == PATH_MERGED && type != FTW_D))
        fail_msg("%s is in the tree but not routed to it", absolute);
    return 0;
}

static void every_entry_is_routed_and_every_link_resolves(void **state)
{
    (void)state;
    struct machine *machine = load_text("{'version':1,'gpus':['mi308x-cpx','780m','rx7600']}", 0);
    walked_machine = machine;
    export_tree(machine, "tree");
    assert_int_equal(nftw("tree", check_entry, 16, FTW_PHYS), 0);

    char target[256] = {0};
    assert_true(readlink("tree/sys/dev/char/226:128", target, sizeof target - 1) > 0);
    assert_string_equal(target, "../../devices/pci0000:05/0000:05:00.0/drm/renderD128");
    assert_file_has("tree/sys/class/drm/card1/device/uevent", "platform:amdgpu_xcp_0");
    assert_file_has("tree/sys/class/drm/card4/device/uevent", "PCI_SLOT_NAME=0000:08:00.0\n");

    struct profile_error error;
    assert_false(sysfs_tree_export(machine, "tree", &error));
    assert_contains(error.message, "not empty");
    machine_free(machine);
}

static void other_paths(void **state)
{
    (void)state;
    static const char *const hosts[] = {"/",
                                        "/dev/null",
                                        "/dev/kfd2",
                                        "/dev/drive",
                                        "/dev/dxg2",
                                        "/proc/maps",
                                        "/sys/class/net",
                                        "/sys/devices/system",
                                        "/sys/module/amdgpu2",
                                        "/sys/dev/char/2260:0",
                                        "/system"};
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
        assert_int_equal(sysfs_path_may_be_ours(hosts[i]), PATH_HOST);
    assert_int_equal(sysfs_path_may_be_ours("/dev/dri/renderD200"), PATH_TREE);
    assert_int_equal(sysfs_path_may_be_ours("/dev/dxg"), PATH_HIDDEN);

    struct machine *machine = load_builtin("mi210", 2);
    assert_int_equal(sysfs_path_owner(machine, "/sys/bus/pci/devices/ffff:05:00.0"), PATH_HOST);
    assert_int_equal(sysfs_path_owner(machine, "/sys/devices/pci0000:05"), PATH_MERGED);
    struct device_node node;
    assert_true(sysfs_device_node(machine, "/dev/dri/renderD129", &node));
    assert_ptr_equal(node.gpu, &machine->gpus[1]);
    assert_int_equal(node.number, makedev(226, 129));
    assert_false(sysfs_device_node(machine, "/dev/dri/renderD130", &node));
    assert_false(sysfs_device_node(machine, "/dev/dri/card01", &node));
    machine_free(machine);
}

static void a_small_bar_takes_away_links_to_the_card(void **state)
{
    (void)state;
    struct machine *machine =
        load_text("{'version':1,'extends':'rx7600','gpus':[{'large_bar':false},{}]}", 0);
    export_tree(machine, "t");
    assert_file_has("t" NODES "2/mem_banks/0/properties", "heap_type 2\n");
    assert_file_has("t" NODES "0/properties", "io_links_count 1\np2p_links_count 1\n");
    assert_file_has("t" NODES "2/p2p_links/1/properties", "node_to 3\nweight 72\n");
    assert_file_has("t" NODES "3/properties", "p2p_links_count 1\n");
    machine_free(machine);
}

/* The versions are those of the kernel's amdgpu_discovery.c and its tables of ASICs. */
static void ip_discovery_has_each_chips_versions(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"renderD128", "11", "9.4.2"},   {"renderD128", "SDMA0", "4.4.0"},
        {"renderD128", "NBIF", "7.4.4"}, {"renderD129", "GC", "11.0.2"},
        {"renderD129", "42", "6.0.2"},   {"renderD129", "108", "4.3.1"},
        {"renderD130", "GC", "12.0.0"},  {"renderD130", "NBIF", "6.3.1"},
    };
    struct machine *machine = load_text("{'version':1,'gpus':['mi210','rx7600',"
                                        "{'target':'gfx1200','compute_units':8,'vram':'1 GiB'}]}",
                                        0);
    export_tree(machine, "t");
    machine_free(machine);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        static const char *const parts[] = {"major", "minor", "revision"};
        char version[32] = "";
        for (size_t part = 0; part < ARRAY_SIZE(parts); part++) {
            char path[128];
            snprintf(path, sizeof path, "t/sys/class/drm/%s/device/ip_discovery/die/0/%s/0/%s",
                     cases[i][0], cases[i][1], parts[part]);
            char *text = read_file(path, 16, NULL, &(struct profile_error){0});
            assert_non_null(text);
            size_t length = strlen(version);
            snprintf(version + length, sizeof version - length, ".%lu", strtoul(text, NULL, 10));
            free(text);
        }
        assert_string_equal(version + 1, cases[i][2]);
    }
    assert_file_has("t" FIRST_CARD "/ip_discovery/die/0/GC/0/base_addr",
                    "0x00002000\n0x0000A000\n");
    assert_file_has("t/sys/module/amdgpu/parameters/pcie_p2p", "Y\n");
}

static void capture_to(const char *path, const char *root, bool with_serials)
{
    struct profile_error error;
    FILE *out = fopen(path, "w");
    if (!profile_capture(root, with_serials, out, &error))
        fail_msg("%s", error.message);
    fclose(out);
}

static void append(const char *path, const char *text)
{
    assert_int_equal(chmod(path, 0644), 0);
    FILE *file = fopen(path, "a");
    fputs(text, file);
    fclose(file);
}

static void a_capture_replays_until_it_is_changed(void **state)
{
    (void)state;
    struct machine *machine =
        load_text("{'version':1,'extends':'mi308x-cpx','unique_id':'18446744073709551557'}", 0);
    export_tree(machine, "real");
    machine_free(machine);
    const char *new_keys = "new_key 18446744073709551615\nquoted \"a\\\" 007\n";
    append("real" NODES "3/properties", new_keys);
    append("real" NODES "3/caches/1/properties", new_keys);
    capture_to("serials.json", "real", true);
    capture_to("plain.json", "real", false);

    machine = load_builtin("serials.json", 0);
    export_tree(machine, "serials");
    machine_free(machine);
    assert_file_has("serials" NODES "3/properties", "unique_id 18446744073709551557\n");

    machine = load_text("{'version':1,'extends':'plain.json','name':'Mine','xnack':true}", 1);
    export_tree(machine, "plain");
    assert_int_equal(machine->gpus[0].card.memory_partition, 4);
    machine_free(machine);
    assert_file_has("plain" NODES "3/properties", "unique_id 1\n");
    assert_file_has("plain" NODES "3/properties", new_keys);
    assert_file_has("plain" NODES "3/caches/1/properties", new_keys);

    machine = load_text("{'version':1,'extends':'plain.json','compute_units':40}", 2);
    export_tree(machine, "changed");
    machine_free(machine);
    assert_file_has("changed" NODES "9/properties", "simd_count 40\n");
    assert_file_has("changed" NODES "9/properties", "io_links_count 8\n");
}

static void bad_captures(void **state)
{
    (void)state;
    struct profile_error error;
    assert_false(profile_capture("absent", false, stdout, &error));
    assert_contains(error.message, "no KFD topology to capture at absent/sys/class/kfd");

#define CAPTURE(properties, lists)                                                                 \
    "{'version':1,'cpu_nodes':[{}],'gpus':[{'vram':'1 GiB','nodes':[{'properties':{"               \
    "'gfx_target_version':90010,'simd_count':16,'simd_per_cu':4,'array_count':1,"                  \
    "'simd_arrays_per_engine':1,'drm_render_minor':128" properties "}" lists "}]}]}"
    machine_free(load_text(CAPTURE("", ""), 0));
    assert_refused(CAPTURE(",'a':'1\\nsimd_count 9'", ""),
                   "nodes[0]: properties: a: expected text");
    assert_refused(CAPTURE(",'a 1\\nb':2", ""), "a key of one word");
    assert_refused(CAPTURE(",'hive_id':18446744073709551557", ""), "below 2^53");
    assert_refused(CAPTURE(",'num_sdma_engines':99", ""), "num_sdma_engines: expected");
    assert_refused(CAPTURE("", ",'io_links':[{'node_from':1,'node_to':2}]"), "node 1: io_links[0]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_entry_is_routed_and_every_link_resolves),
        cmocka_unit_test(other_paths),
        SCRATCH_TEST(a_small_bar_takes_away_links_to_the_card),
        SCRATCH_TEST(ip_discovery_has_each_chips_versions),
        SCRATCH_TEST(a_capture_replays_until_it_is_changed),
        SCRATCH_TEST(bad_captures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
