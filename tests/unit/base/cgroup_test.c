/* The files are as Documentation/admin-guide/cgroup-v2.rst and cgroup-v1/memory.rst describe them.
 */
#include "kmd/base/cgroup.h"
#include "kmd/base/util.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define MEMBERSHIP "/proc/self/cgroup"
#define TOP "/sys/fs/cgroup"
#define VERSION_1_UNLIMITED "9223372036854771712"

static char root[64];

__attribute__((format(printf, 2, 3))) static void put(const char *name, const char *format, ...)
{
    char path[256];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

static void put_machine(uint64_t total, uint64_t available)
{
    put("/proc/meminfo", "MemTotal:       %lu kB\nMemFree:        5 kB\nMemAvailable:   %lu kB",
        total / KIB, available / KIB);
}

static int make_root(void **state)
{
    (void)state;
    strcpy(root, "/tmp/cgroup-test-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_limit(uint64_t size, uint64_t left, const char *source)
{
    struct memory_limit limit;
    cgroup_memory_limit(root, &limit);
    assert_int_equal(limit.size, size);
    assert_int_equal(limit.left, left);
    assert_string_equal(limit.source + (*source ? strlen(root) : 0), source);
}

TEST(with_no_files_there_is_no_limit)
{
    assert_int_equal(cgroup_cpu_quota(root), UINT64_MAX);
    assert_limit(UINT64_MAX, UINT64_MAX, "");
}

TEST(a_quota_is_rounded_up)
{
    static const struct {
        const char *text;
        uint64_t cpus;
    } cases[] = {{"1000 100000", 1},       {"200000 100000", 2},       {"200001 100000", 3},
                 {"150000 50000", 3},      {"max 100000", UINT64_MAX}, {"", UINT64_MAX},
                 {"100000 0", UINT64_MAX}, {"100000", UINT64_MAX}};
    put(MEMBERSHIP, "0::/");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        put(TOP "/cpu.max", "%s", cases[i].text);
        assert_int_equal(cgroup_cpu_quota(root), cases[i].cpus);
    }
}

TEST(the_tightest_ancestor_gives_the_quota)
{
    put(MEMBERSHIP, "0::/pods/cri:pod 1/job");
    put(TOP "/pods/cpu.max", "800000 100000");
    put(TOP "/pods/cri:pod 1/cpu.max", "400000 100000");
    put(TOP "/pods/cri:pod 1/job/cpu.max", "max 100000");
    put(TOP "/pods/other/cpu.max", "100000 100000");
    assert_int_equal(cgroup_cpu_quota(root), 4);
}

TEST(a_container_may_have_only_the_end_of_its_path_mounted)
{
    put(MEMBERSHIP, "5:cpuset:/other\n4:cpuacct,cpu:/docker/4f2a/job\n0::/");
    put(TOP "/cpu/cpu.cfs_quota_us", "600000");
    put(TOP "/cpu/cpu.cfs_period_us", "100000");
    put(TOP "/cpu/other/cpu.cfs_quota_us", "100000");
    put(TOP "/cpu/other/cpu.cfs_period_us", "100000");
    assert_int_equal(cgroup_cpu_quota(root), 6);
    put(TOP "/cpu/job/cpu.cfs_quota_us", "-1");
    put(TOP "/cpu/job/cpu.cfs_period_us", "10000");
    assert_int_equal(cgroup_cpu_quota(root), 6);
    put(TOP "/cpu/job/cpu.cfs_quota_us", "25000");
    assert_int_equal(cgroup_cpu_quota(root), 3);
}

TEST(the_top_counts_without_proc_but_not_from_outside_its_namespace)
{
    put(TOP "/cpu.max", "200000 100000");
    assert_int_equal(cgroup_cpu_quota(root), 2);
    put(MEMBERSHIP, "0::/../elsewhere");
    assert_int_equal(cgroup_cpu_quota(root), UINT64_MAX);
}

TEST(the_machine_is_the_limit_if_it_has_least_left)
{
    put_machine(16 * GIB, 3 * GIB);
    put(MEMBERSHIP, "4:memory:/\n0::/");
    put(TOP "/memory.max", "max");
    put(TOP "/memory/memory.limit_in_bytes", VERSION_1_UNLIMITED);
    assert_limit(16 * GIB, 3 * GIB, "/proc/meminfo");
    put(TOP "/memory.max", "%lu", 8 * GIB);
    put(TOP "/memory.current", "%lu", GIB);
    assert_limit(16 * GIB, 3 * GIB, "/proc/meminfo");
}

TEST(the_page_cache_is_free_but_shared_memory_is_not)
{
    put_machine(16 * GIB, 15 * GIB);
    put(MEMBERSHIP, "0::/");
    put(TOP "/memory.max", "1000");
    put(TOP "/memory.current", "990");
    put(TOP "/memory.stat", "anon 80\nfile 900\nshmem 600\ninactive_file 200\nactive_file 100\n"
                            "slab_reclaimable 5\nslab_unreclaimable 5");
    assert_limit(1000, 315, TOP "/memory.max");
}

TEST(a_larger_limit_that_siblings_fill_is_the_tighter)
{
    put(MEMBERSHIP, "0::/pod/job");
    put(TOP "/pod/job/memory.max", "1000");
    put(TOP "/pod/job/memory.current", "100");
    put(TOP "/pod/memory.max", "2000");
    put(TOP "/pod/memory.current", "200");
    assert_limit(1000, 900, TOP "/pod/job/memory.max");
    put(TOP "/pod/memory.current", "2100");
    assert_limit(2000, 0, TOP "/pod/memory.max");
}

TEST(version_1_tells_of_ancestors_that_are_not_mounted)
{
    put(MEMBERSHIP, "4:memory:/kubepods/pod/4f2a");
    put(TOP "/memory/memory.limit_in_bytes", VERSION_1_UNLIMITED);
    put(TOP "/memory/memory.usage_in_bytes", "900");
    put(TOP "/memory/memory.kmem.usage_in_bytes", "20");
    put(TOP "/memory/memory.stat",
        "inactive_file 1\nactive_file 1\nhierarchical_memory_limit 1000\n"
        "total_cache 800\ntotal_inactive_file 200\ntotal_active_file 100");
    assert_limit(1000, 420, TOP "/memory/memory.stat");
}

#define CGROUP_TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CGROUP_TEST(with_no_files_there_is_no_limit),
        CGROUP_TEST(a_quota_is_rounded_up),
        CGROUP_TEST(the_tightest_ancestor_gives_the_quota),
        CGROUP_TEST(a_container_may_have_only_the_end_of_its_path_mounted),
        CGROUP_TEST(the_top_counts_without_proc_but_not_from_outside_its_namespace),
        CGROUP_TEST(the_machine_is_the_limit_if_it_has_least_left),
        CGROUP_TEST(the_page_cache_is_free_but_shared_memory_is_not),
        CGROUP_TEST(a_larger_limit_that_siblings_fill_is_the_tighter),
        CGROUP_TEST(version_1_tells_of_ancestors_that_are_not_mounted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
