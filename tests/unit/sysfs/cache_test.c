/* Building, sharing and guarding the per-user tree. */
#include "kmd/sysfs/tree.h"
#include "tests/unit/profile/support.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LAST_FILE "/sys/class/drm/renderD128/device/vendor"
#define OTHER_USER 12345

static struct machine *machine;

static char *user_directory(void)
{
    static char name[32];
    snprintf(name, sizeof name, "libkmd-%u", geteuid());
    return name;
}

static size_t count_matches(const char *pattern)
{
    glob_t matches;
    size_t count = glob(pattern, 0, NULL, &matches) == 0 ? matches.gl_pathc : 0;
    globfree(&matches);
    return count;
}

static bool finds_tree(void)
{
    struct profile_error error;
    char *root = sysfs_tree_root(machine, &error);
    char path[4096];
    snprintf(path, sizeof path, "%s" LAST_FILE, root ? root : "none");
    free(root);
    return access(path, R_OK) == 0;
}

static void assert_no_tree(const char *expected)
{
    struct profile_error error;
    assert_null(sysfs_tree_root(machine, &error));
    assert_contains(error.message, expected);
    assert_contains(error.message, "set TMPDIR");
}

static void parallel_processes_share_one_tree(void **state)
{
    (void)state;
    int gate[2];
    assert_int_equal(pipe(gate), 0);
    for (unsigned i = 0; i < 32; i++) {
        if (fork() == 0) {
            close(gate[1]);
            _exit(read(gate[0], &(char){0}, 1) != 0 || !finds_tree());
        }
    }
    close(gate[0]);
    close(gate[1]);
    for (int i = 0, status; i < 32; i++) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    assert_int_equal(count_matches("libkmd-*/*"), 1);
}

static void another_machine_has_another_tree(void **state)
{
    (void)state;
    assert_true(finds_tree());
    machine->gpus[0].card.idle_temperature_c++;
    assert_true(finds_tree());
    machine->gpus[0].card.idle_temperature_c--;
    assert_true(finds_tree());
    assert_int_equal(count_matches("libkmd-*/*"), 2);
}

/* The limit on file size stands in for a full disk, or with SIGXFSZ left alone, for a kill. */
static int build_with_small_files(void (*on_overflow)(int))
{
    if (fork() == 0) {
        signal(SIGXFSZ, on_overflow);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){on_overflow == SIG_IGN ? 100 : 0, 100});
        struct profile_error error;
        _exit(sysfs_tree_root(machine, &error) || !strstr(error.message, "No space left"));
    }
    int status;
    assert_true(wait(&status) > 0);
    return status;
}

static void a_failed_build_leaves_nothing(void **state)
{
    (void)state;
    assert_int_equal(build_with_small_files(SIG_IGN), 0);
    assert_int_equal(count_matches("libkmd-*/*"), 0);

    assert_int_equal(WTERMSIG(build_with_small_files(SIG_DFL)), SIGXFSZ);
    assert_true(finds_tree());
    assert_int_equal(count_matches("libkmd-*/*"), 1);
}

static void an_old_tree_that_lost_a_file_is_rebuilt(void **state)
{
    (void)state;
    struct profile_error error;
    char *root = sysfs_tree_root(machine, &error);
    int directory = open(root, O_RDONLY);
    assert_int_equal(unlinkat(directory, &LAST_FILE[1], 0), 0);
    assert_int_equal(futimens(directory, (struct timespec[]){{0, 0}, {0, 0}}), 0);
    close(directory);
    free(root);
    assert_true(finds_tree());
}

static void a_build_removes_trees_unused_for_a_week(void **state)
{
    (void)state;
    const time_t idle_days[] = {8, 6, 0};
    char *roots[3];
    for (unsigned i = 0; i < 3; i++) {
        struct profile_error error;
        machine->gpus[0].card.idle_temperature_c += i;
        roots[i] = sysfs_tree_root(machine, &error);
        machine->gpus[0].card.idle_temperature_c -= i;
        struct timespec used = {time(NULL) - idle_days[i] * 24 * 3600, 0};
        assert_int_equal(utimensat(AT_FDCWD, roots[i], (struct timespec[]){used, used}, 0), 0);
    }
    for (unsigned i = 0; i < 3; i++) {
        assert_int_equal(access(roots[i], F_OK) == 0, idle_days[i] < 7);
        free(roots[i]);
    }
    assert_int_equal(count_matches("libkmd-*/*"), 2);
}

static void unsafe_places_are_refused(void **state)
{
    assert_int_equal(mkdir("elsewhere", 0700), 0);
    assert_int_equal(symlink("elsewhere", user_directory()), 0);
    assert_no_tree("only this user can write to");
    assert_int_equal(unlink(user_directory()), 0);

    assert_true(finds_tree());
    assert_int_equal(chmod(user_directory(), 0777), 0);
    assert_no_tree("only this user can write to");
    assert_int_equal(chmod(user_directory(), 0700), 0);

    assert_int_equal(chmod(*state, 0777), 0);
    assert_no_tree("not sticky");
    assert_int_equal(chmod(*state, 01777), 0);
    assert_true(finds_tree());
}

static void another_users_directory_is_refused(void **state)
{
    assert_true(finds_tree());
    if (chown(user_directory(), OTHER_USER, OTHER_USER) != 0)
        skip(); /* only root can give a file away */
    assert_no_tree("only this user can write to");
    assert_int_equal(chown(*state, OTHER_USER, OTHER_USER), 0);
    assert_no_tree("belongs to another user");
}

static void unusable_places_are_named(void **state)
{
    (void)state;
    setenv("TMPDIR", "absent", 1);
    assert_no_tree("in absent: No such file or directory");
    setenv("TMPDIR", "/proc", 1); /* read-only even to root */
    assert_no_tree("in /proc: ");
}

static int load(void **state)
{
    (void)state;
    machine = load_builtin("rx7600", 2);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(parallel_processes_share_one_tree),
        SCRATCH_TEST(another_machine_has_another_tree),
        SCRATCH_TEST(a_failed_build_leaves_nothing),
        SCRATCH_TEST(an_old_tree_that_lost_a_file_is_rebuilt),
        SCRATCH_TEST(a_build_removes_trees_unused_for_a_week),
        SCRATCH_TEST(unsafe_places_are_refused),
        SCRATCH_TEST(another_users_directory_is_refused),
        SCRATCH_TEST(unusable_places_are_named),
    };
    return cmocka_run_group_tests(tests, load, NULL);
}
