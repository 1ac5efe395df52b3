/* Lookups and listings, which run only the makers that a path needs, and the files that change. */
#include "kmd/profile/text.h"
#include "kmd/sysfs/tree.h"
#include "tests/unit/profile/support.h"

#include <dirent.h>
#include <ftw.h>
#include <unistd.h>

#define FIRST_CARD "/sys/devices/pci0000:05/0000:05:00.0"
#define PROCESSES KFD_DIRECTORY "/proc"
#define KNOWN_PID 4321

static struct tree tree;

static void assert_text(const char *path, const char *expected)
{
    struct tree_file file;
    if (!sysfs_tree_find(tree, path, &file))
        fail_msg("%s is missing", path);
    assert_int_equal(file.size, strlen(expected));
    assert_memory_equal(file.data, expected, file.size);
}

static bool exists(const char *path)
{
    struct tree_file file;
    return sysfs_tree_find(tree, path, &file);
}

/* Each name once, with a slash on both sides. */
struct names {
    unsigned count;
    char text[8192];
};

static bool has_name(const struct names *names, const char *name)
{
    char wanted[NAME_MAX + 3];
    snprintf(wanted, sizeof wanted, "/%s/", name);
    return strstr(names->text, wanted);
}

static void add_name(const char *name, enum entry_type type, void *context)
{
    (void)type;
    struct names *names = context;
    if (has_name(names, name))
        return;
    size_t length = strlen(names->text);
    snprintf(names->text + length, sizeof names->text - length, "%s/", name);
    names->count++;
}

static struct names list(const char *path)
{
    struct names names = {0, "/"};
    sysfs_tree_list(tree, path, add_name, &names);
    return names;
}

static void compare_directory(const char *real, const char *path)
{
    struct names names = list(path);
    DIR *directory = opendir(real);
    assert_non_null(directory);
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] != '.' && !has_name(&names, entry->d_name))
            fail_msg("%s does not list %s", path, entry->d_name);
        count += entry->d_name[0] != '.';
    }
    closedir(directory);
    assert_int_equal(names.count, count);
}

static int compare_entry(const char *real, const struct stat *status, int type, struct FTW *place)
{
    const char *path = real + strlen("t");
    struct tree_file file;
    if (place->level == 0)
        return 0;
    if (!sysfs_tree_find(tree, path, &file))
        fail_msg("%s is exported but not found", path);
    assert_int_equal(file.type == ENTRY_DIRECTORY, type == FTW_D);
    assert_int_equal(file.type == ENTRY_LINK, type == FTW_SL);
    if (type == FTW_D) {
        compare_directory(real, path);
        return 0;
    }
    assert_int_equal(file.size, status->st_size);
    char target[SYSFS_PAGE];
    char *text =
        type == FTW_F ? read_file(real, SYSFS_PAGE, NULL, &(struct profile_error){0}) : NULL;
    assert_true(text || readlink(real, target, sizeof target) > 0);
    assert_memory_equal(file.data, text ? text : target, file.size);
    free(text);
    return 0;
}

/* An export skips nothing, so it shows whether a lookup skips too much. */
static void lookups_agree_with_an_export(void **state)
{
    (void)state;
    struct machine *machine = load_text("{'version':1,'gpus':['mi308x-cpx','780m','mi50']}", 0);
    tree = (struct tree){machine, NULL};
    assert_true(sysfs_tree_export(machine, "t", &(struct profile_error){0}));
    assert_int_equal(nftw("t", compare_entry, 16, FTW_PHYS), 0);

    assert_true(exists(KFD_DIRECTORY "/topology/nodes/0/mem_banks/0"));
    static const char *const wrong_numbers[] = {"00", "+0", " 0", "-1", "0x", "4294967296", "9999"};
    for (size_t i = 0; i < ARRAY_SIZE(wrong_numbers); i++) {
        char path[SYSFS_PATH_MAX];
        snprintf(path, sizeof path, KFD_DIRECTORY "/topology/nodes/0/mem_banks/%s",
                 wrong_numbers[i]);
        assert_false(exists(path));
        snprintf(path, sizeof path, KFD_DIRECTORY "/topology/nodes/%s/name", wrong_numbers[i]);
        assert_false(exists(path));
    }
    assert_false(exists(FIRST_CARD "/vend"));
    assert_false(exists(FIRST_CARD "/vendor/vendor"));
    machine_free(machine);
}

static struct memory_usage usage_by_index(unsigned gpu_index)
{
    return (struct memory_usage){.vram = 1000 + gpu_index, .gtt = 1};
}

static bool read_process(const struct machine *machine, pid_t pid, struct process_status *status)
{
    (void)machine;
    *status = (struct process_status){
        .memory = {[1].vram = 5 * GIB},
        .queues = {[3] = {4096, true, STATUS_QUEUE_SDMA, 1}, [4] = {4096, true, 0, 999}},
    };
    return pid == KNOWN_PID;
}

static void list_processes(const struct machine *machine, void (*visit)(pid_t pid, void *context),
                           void *context)
{
    (void)machine;
    visit(KNOWN_PID, context);
}

static const struct readings readings = {usage_by_index, read_process, list_processes};

static void memory_in_use_is_the_sum_of_a_cards_partitions(void **state)
{
    (void)state;
    struct machine *machine = load_builtin("mi308x-cpx", 2);
    tree = (struct tree){machine, &readings};
    assert_text(FIRST_CARD "/mem_info_vram_used", "4006\n");
    assert_text(FIRST_CARD "/mem_info_gtt_used", "4\n");
    assert_text("/sys/devices/pci0000:08/0000:08:00.0/mem_info_vis_vram_used", "4022\n");
    machine_free(machine);
}

/* The names and formats are those of kfd_process.c. */
static void a_process_has_the_drivers_files(void **state)
{
    (void)state;
    struct machine *machine = load_text("{'version':1,'gpus':[{'extends':'mi210','gpu_id':11},"
                                        "{'extends':'rx7600','gpu_id':22}]}",
                                        0);
    tree = (struct tree){machine, &readings};
    assert_string_equal(list(PROCESSES).text, "/4321/");
    assert_false(exists(PROCESSES "/4322"));
    assert_string_equal(list(PROCESSES "/4321").text,
                        "/pasid/vram_11/sdma_11/stats_11/counters_11/"
                        "vram_22/sdma_22/stats_22/counters_22/queues/");
    assert_text(PROCESSES "/4321/vram_11", "0\n");
    assert_text(PROCESSES "/4321/vram_22", "5368709120\n");
    assert_string_equal(list(PROCESSES "/4321/stats_11").text, "/evicted_ms/cu_occupancy/");
    assert_string_equal(list(PROCESSES "/4321/stats_22").text, "/evicted_ms/");
    assert_string_equal(list(PROCESSES "/4321/queues").text, "/3/");
    assert_text(PROCESSES "/4321/queues/3/gpuid", "22");
    assert_text(PROCESSES "/4321/queues/3/type", "1");
    assert_text(PROCESSES "/4321/queues/3/size", "4096");
    machine_free(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(lookups_agree_with_an_export),
        cmocka_unit_test(memory_in_use_is_the_sum_of_a_cards_partitions),
        SCRATCH_TEST(a_process_has_the_drivers_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
