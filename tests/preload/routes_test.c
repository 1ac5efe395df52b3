/* One file is the same through every function of libc and every spelling of its path. */
#include "tests/preload/support.h"

#include <linux/magic.h>
#include <spawn.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#define FOR_EACH(name, ...)                                                                        \
    for (const char *const *at_ = (const char *const[]){__VA_ARGS__, NULL}, *name; (name = *at_);  \
         at_++)

TEST(every_open)
{
    FOR_EACH (name, "open", "open64", "__open_2", "__open64_2")
        assert_reads(FUNCTION(name, int, const char *, int, ...)(INITSTATE, O_RDONLY), "live\n");

    int modules = open("/sys/module", O_RDONLY | O_DIRECTORY);
    FOR_EACH (name, "openat", "openat64", "__openat_2", "__openat64_2")
        assert_reads(
            FUNCTION(name, int, int, const char *, int, ...)(modules, "amdgpu/initstate", O_RDONLY),
            "live\n");
    close(modules);
}

TEST(every_fopen)
{
    char line[16];
    FOR_EACH (name, "fopen", "fopen64") {
        FILE *stream = FUNCTION(name, FILE *, const char *, const char *)(INITSTATE, "re");
        assert_string_equal(fgets(line, sizeof line, stream), "live\n");
        assert_int_equal(fcntl(fileno(stream), F_GETFD), FD_CLOEXEC);
        fclose(stream);
    }
    FOR_EACH (name, "freopen", "freopen64") {
        FILE *stream = fopen("/dev/zero", "r");
        assert_ptr_equal(
            FUNCTION(name, FILE *, const char *, const char *, FILE *)(INITSTATE, "r", stream),
            stream);
        assert_string_equal(fgets(line, sizeof line, stream), "live\n");
        assert_ptr_equal(freopen("/dev/kfd", "r+", stream), stream);
        assert_true(answers_as_kfd(fileno(stream)));
        fclose(stream);
    }
}

#define SYSTEM_PROPERTIES TOPOLOGY "/system_properties"

/* These streams have no descriptor at first. */
TEST(a_stream_in_the_topology_is_like_any_other)
{
    char line[32];
    FILE *stream = fopen(SYSTEM_PROPERTIES, "re");
    assert_string_equal(fgets(line, sizeof line, stream), "platform_oem 0\n");
    assert_int_equal(ftell(stream), strlen(line));
    assert_int_equal(fseek(stream, -6, SEEK_END), 0);
    assert_string_equal(fgets(line, sizeof line, stream), "rev 0\n");
    assert_int_equal(fgetc(stream), EOF);
    assert_int_equal(fseek(stream, -1000, SEEK_CUR), -1);
    assert_int_equal(fputc('x', stream), EOF);
    assert_int_equal(fclose(stream), 0);

    FOR_EACH (name, "fileno", "fileno_unlocked") {
        stream = fopen(SYSTEM_PROPERTIES, "re");
        int fd = FUNCTION(name, int, FILE *)(stream);
        assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
        assert_int_equal(read(fd, line, strlen("platform_")), strlen("platform_"));
        assert_string_equal(fgets(line, sizeof line, stream), "oem 0\n");
        assert_int_equal(fclose(stream), 0);
        assert_fails(close(fd), EBADF);
    }
    FOR_EACH (path, INITSTATE, "/proc/self/status") {
        stream = fopen(SYSTEM_PROPERTIES, "r");
        assert_int_equal(fgetc(stream), 'p');
        assert_ptr_equal(freopen(path, "r", stream), stream);
        assert_int_equal(fgetc(stream), strcmp(path, INITSTATE) == 0 ? 'l' : 'N');
        assert_int_equal(fclose(stream), 0);
    }
}

static void assert_same_file(const struct stat *actual, const struct stat *expected)
{
    assert_int_equal(actual->st_dev, expected->st_dev);
    assert_int_equal(actual->st_ino, expected->st_ino);
    assert_int_equal(actual->st_mode, expected->st_mode);
    assert_int_equal(actual->st_rdev, expected->st_rdev);
    assert_int_equal(actual->st_size, expected->st_size);
    assert_int_equal(actual->st_uid, 0);
}

static void assert_statx_agrees(int dirfd, const char *path, const struct stat *expected)
{
    struct statx x;
    assert_int_equal(statx(dirfd, path, AT_EMPTY_PATH, STATX_BASIC_STATS, &x), 0);
    assert_same_file(&(struct stat){.st_dev = makedev(x.stx_dev_major, x.stx_dev_minor),
                                    .st_rdev = makedev(x.stx_rdev_major, x.stx_rdev_minor),
                                    .st_ino = x.stx_ino,
                                    .st_mode = x.stx_mode,
                                    .st_size = (off_t)x.stx_size,
                                    .st_uid = x.stx_uid},
                     expected);
}

#define assert_stats(call)                                                                         \
    do {                                                                                           \
        struct stat status = {0};                                                                  \
        assert_int_equal(call, 0);                                                                 \
        assert_same_file(&status, &expected);                                                      \
    } while (0)

TEST(every_stat)
{
    int root = open("/", O_RDONLY);
    FOR_EACH (path, INITSTATE, TOPOLOGY, "/dev/kfd", "/dev/dri", RENDER_NODE) {
        struct stat expected;
        assert_int_equal(stat(path, &expected), 0);
        int fd = open(path, O_RDONLY);
        FOR_EACH (name, "stat64", "lstat", "lstat64")
            assert_stats(FUNCTION(name, int, const char *, void *)(path, &status));
        FOR_EACH (name, "__xstat", "__xstat64", "__lxstat", "__lxstat64")
            assert_stats(FUNCTION(name, int, int, const char *, void *)(1, path, &status));
        FOR_EACH (name, "fstat", "fstat64")
            assert_stats(FUNCTION(name, int, int, void *)(fd, &status));
        FOR_EACH (name, "__fxstat", "__fxstat64")
            assert_stats(FUNCTION(name, int, int, int, void *)(1, fd, &status));
        FOR_EACH (name, "fstatat", "fstatat64")
            assert_stats(
                FUNCTION(name, int, int, const char *, void *, int)(root, path + 1, &status, 0));
        FOR_EACH (name, "__fxstatat", "__fxstatat64")
            assert_stats(FUNCTION(name, int, int, int, const char *, void *, int)(1, root, path + 1,
                                                                                  &status, 0));
        assert_stats(fstatat(fd, "", &status, AT_EMPTY_PATH));
        assert_statx_agrees(root, path + 1, &expected);
        assert_statx_agrees(fd, "", &expected);
        close(fd);
    }
    close(root);
}

TEST(every_spelling)
{
    FOR_EACH (path, "//sys//module///amdgpu/./initstate", "/usr/../sys/module/amdgpu/initstate",
              "/../sys/module/amdgpu/holders/../initstate", "/dev/dri/../.." INITSTATE,
              "/proc/self/root" INITSTATE,
              /* kfd is a link four levels deep, and .. starts from its target. */
              "/sys/class/kfd/kfd/../../../../module/amdgpu/initstate")
        assert_reads(open(path, O_RDONLY), "live\n");
    assert_reads(open("/dev/dri/../null", O_RDONLY), "");
}

TEST(wrong_paths_fail_as_in_the_kernel)
{
    assert_fails(open("/dev/kfd/", O_RDONLY), ENOTDIR);
    assert_fails(open("/dev/kfd", O_RDONLY | O_DIRECTORY), ENOTDIR);
    assert_fails(open(INITSTATE "/../initstate", O_RDONLY), ENOTDIR);
    assert_fails(open("/dev/dri/missing/../renderD128", O_RDONLY), ENOENT);
    assert_fails(open("/dev/missing/../kfd", O_RDONLY), ENOENT);
    assert_fails(open("/dev/dri/renderD127", O_RDWR), ENOENT);
    assert_fails(open("/dev/kfd0", O_RDONLY), ENOENT);
    assert_fails(open("/sys/class/kfd/kfd", O_RDONLY | O_NOFOLLOW), ELOOP);

    char too_long[PATH_MAX + 16];
    snprintf(too_long, sizeof too_long, "/dev/dri/%0*d", PATH_MAX, 0);
    assert_fails(open(too_long, O_RDONLY), ENAMETOOLONG);
}

TEST(descriptors_of_directories_lead_in_and_out)
{
    const int kinds[] = {O_RDONLY, O_PATH};
    for (int i = 0; i < 2; i++) {
        int fd = open("/", kinds[i]);
        FOR_EACH (name, "sys", "class", "kfd", "kfd", "..", "..", "..", "..", "..", "dev", "dri") {
            int child = openat(fd, name, kinds[i] | O_DIRECTORY);
            close(fd);
            fd = fcntl(child, F_DUPFD_CLOEXEC, 50);
            close(child);
        }
        int kfd = openat(fd, "../kfd", O_RDWR);
        assert_true(answers_as_kfd(kfd));
        assert_reads(openat(fd, "../null", O_RDONLY), "");
        close(kfd);
        close(fd);
    }
}

TEST(a_users_link_leads_in)
{
    char directory[] = "/tmp/kmd-test-XXXXXX";
    assert_int_equal(chdir(mkdtemp(directory)), 0);
    assert_int_equal(symlink("/dev/kfd", "gpu") | symlink("/sys/module", "modules"), 0);
    assert_reads(open("modules/amdgpu/initstate", O_RDONLY), "live\n");
    int kfd = open("gpu", O_RDWR | O_CREAT, 0600);
    assert_true(answers_as_kfd(kfd));
    close(kfd);
    assert_int_equal(unlink("gpu") | unlink("modules") | chdir("/") | rmdir(directory), 0);
}

TEST(realpath_and_readlink)
{
    const char *alias = "/sys/class/kfd/kfd/topology/";
    char path[PATH_MAX];
    assert_string_equal(realpath(alias, path), TOPOLOGY);
    assert_string_equal(
        FUNCTION("__realpath_chk", char *, const char *, char *, size_t)(alias, path, PATH_MAX),
        TOPOLOGY);
    char *allocated = canonicalize_file_name("/dev/dri/../kfd");
    assert_string_equal(allocated, "/dev/kfd");
    free(allocated);
    assert_fails_null(realpath("/dev/dri/missing", path), ENOENT);

    const char *target = "../../devices/virtual/kfd/kfd";
    assert_int_equal(readlink("/sys/class/kfd/kfd", path, sizeof path), strlen(target));
    assert_memory_equal(path, target, strlen(target));
    assert_int_equal(FUNCTION("__readlink_chk", ssize_t, const char *, char *, size_t,
                              size_t)("/sys/class/kfd/kfd", path, 5, sizeof path),
                     5);
    assert_fails(readlink("/dev/kfd", path, sizeof path), EINVAL);
}

/* As systemd's libraries resolve paths. */
TEST(a_link_can_be_opened_itself)
{
    char target[64] = "";
    struct stat status;
    int fd = open("/sys/class/kfd/kfd", O_PATH | O_NOFOLLOW);
    assert_true(fstat(fd, &status) == 0 && S_ISLNK(status.st_mode));
    assert_int_equal(readlinkat(fd, "", target, sizeof target), status.st_size);
    assert_string_equal(target, "../../devices/virtual/kfd/kfd");
    close(fd);
}

TEST(proc_shows_what_was_opened)
{
    FOR_EACH (path, "/dev/kfd", RENDER_NODE, "/dev/dri", INITSTATE) {
        FOR_EACH (directory, "/proc/self/fd", "/dev/fd") {
            char link[64], target[PATH_MAX] = "";
            int fd = open(path, O_RDONLY);
            snprintf(link, sizeof link, "%s/%d", directory, fd);
            assert_int_equal(readlink(link, target, sizeof target), strlen(path));
            assert_string_equal(target, path);

            struct stat expected;
            assert_int_equal(stat(path, &expected), 0);
            assert_stats(stat(link, &status));
            close(fd);
        }
    }
}

TEST(the_working_directory_may_be_emulated)
{
    char path[PATH_MAX] = "";
    assert_int_equal(chdir("/sys/class/kfd/kfd/topology"), 0);
    assert_true(readlink("/proc/self/cwd", path, sizeof path) > 0);
    assert_string_equal(path, TOPOLOGY);
    assert_string_equal(getcwd(path, sizeof TOPOLOGY), TOPOLOGY);
    assert_fails_null(getcwd(path, sizeof TOPOLOGY - 1), ERANGE);
    char *allocated[] = {getcwd(NULL, 0), get_current_dir_name(), realpath(".", NULL)};
    for (int i = 0; i < 3; i++) {
        assert_string_equal(allocated[i], TOPOLOGY);
        free(allocated[i]);
    }

    assert_int_equal(chdir("../../../../../../dev"), 0);
    assert_int_equal(access("null", F_OK) | access("kfd", R_OK | W_OK) | chdir("dri"), 0);
    assert_string_equal(getcwd(path, sizeof path), "/dev/dri");
    assert_fails(chdir("renderD128"), ENOTDIR);
    assert_int_equal(chdir("/"), 0);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

TEST(a_spawned_child_starts_in_emulated_files)
{
    posix_spawn_file_actions_t actions;
    int descriptors = count_descriptors();
    posix_spawn_file_actions_init(&actions);
    assert_int_equal(posix_spawn_file_actions_addopen(&actions, 0, INITSTATE, O_RDONLY, 0), 0);
    assert_int_equal(posix_spawn_file_actions_addchdir_np(&actions, "/dev/dri"), 0);
    char *command[] = {"sh", "-c",
                       "read s && [ $s = live ] && [ -c renderD128 ] && [ $PWD = /dev/dri ]", NULL};
    pid_t child;
    assert_int_equal(posix_spawnp(&child, "sh", &actions, NULL, command, environ), 0);
    assert_int_equal(wait_for(child), 0);
    posix_spawn_file_actions_destroy(&actions);

    int directory = open("/dev/dri", O_RDONLY);
    posix_spawn_file_actions_init(&actions);
    assert_int_equal(posix_spawn_file_actions_addopen(&actions, 0, INITSTATE, O_RDONLY, 0), 0);
    assert_int_equal(posix_spawn_file_actions_addfchdir_np(&actions, directory), 0);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(posix_spawnp(&child, "sh", &actions, NULL, command, environ), 0);
        assert_int_equal(wait_for(child), 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(directory);
    assert_int_equal(count_descriptors(), descriptors);
}

TEST(files_open_under_any_limit_on_file_size)
{
    pid_t child = fork();
    if (child == 0) {
        char text[8] = "";
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        _exit(read(open(INITSTATE, O_RDONLY), text, sizeof text) < 0 ||
              strcmp(text, "live\n") != 0);
    }
    assert_int_equal(wait_for(child), 0);
}

TEST(file_systems_and_attributes)
{
    struct statfs status, devices;
    int fd = open(TOPOLOGY, O_RDONLY);
    assert_true(statfs(TOPOLOGY, &status) == 0 && status.f_type == SYSFS_MAGIC);
    assert_true(fstatfs(fd, &status) == 0 && status.f_type == SYSFS_MAGIC);
    assert_true(statfs("/proc/modules", &status) == 0 && status.f_type == PROC_SUPER_MAGIC);
    assert_int_equal(statfs("/dev/kfd", &status) | statfs("/dev", &devices), 0);
    assert_int_equal(status.f_type, devices.f_type);
    close(fd);

    struct statvfs portable;
    assert_true(statvfs(INITSTATE, &portable) == 0 && portable.f_blocks == 0);
    assert_int_equal(pathconf(TOPOLOGY, _PC_NAME_MAX), NAME_MAX);
    assert_true(llistxattr("/dev/kfd", NULL, 0) >= 0);
    assert_true(lgetxattr("/dev/kfd", "user.none", NULL, 0) == -1 && errno != ENOENT);
}

TEST(a_watch_is_accepted)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watcher, "/dev/dri", IN_CREATE | IN_ONLYDIR) >= 0);
    assert_fails(inotify_add_watch(watcher, "/dev/dri/missing", IN_CREATE), ENOENT);
    close(watcher);
}

TEST(success_keeps_errno)
{
    struct stat status;
    char path[PATH_MAX];
    errno = EDOM;
    close(open("/dev/kfd", O_RDWR));
    close(open(INITSTATE, O_RDONLY));
    fclose(fopen(INITSTATE, "r"));
    assert_int_equal(stat(RENDER_NODE, &status) | access(TOPOLOGY, X_OK), 0);
    assert_non_null(realpath(TOPOLOGY, path));
    assert_int_equal(errno, EDOM);
}

TEST(bad_pointers_give_efault)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* The sanitizer's own wrappers read them. */
#endif
    size_t page = getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *bad = pages + page;
    mprotect(bad, page, PROT_NONE);
    const char *unterminated = memset((char *)bad - 8, '/', 8);

    struct stat status;
    FOR_EACH (path, bad, unterminated) {
        assert_fails(open(path, O_RDONLY), EFAULT);
        assert_fails(open(path, O_WRONLY | O_CREAT, 0600), EFAULT);
        assert_fails(stat(path, &status), EFAULT);
        assert_fails(access(path, F_OK), EFAULT);
        assert_fails(chdir(path), EFAULT);
        assert_fails(rename(path, path), EFAULT);
        assert_fails_null(fopen(path, "r"), EFAULT);
    }
    assert_fails(FUNCTION("open", int, const char *, int, ...)(NULL, O_RDONLY), EFAULT);
    assert_fails(stat("/dev/kfd", bad), EFAULT);
    assert_fails(statx(AT_FDCWD, "/dev/kfd", 0, STATX_BASIC_STATS, bad), EFAULT);
    assert_fails(statfs(TOPOLOGY, bad), EFAULT);
    assert_fails(readlink("/sys/class/kfd/kfd", bad, 64), EFAULT);
    munmap(pages, 2 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_open),
        cmocka_unit_test(every_fopen),
        cmocka_unit_test(a_stream_in_the_topology_is_like_any_other),
        cmocka_unit_test(every_stat),
        cmocka_unit_test(every_spelling),
        cmocka_unit_test(wrong_paths_fail_as_in_the_kernel),
        cmocka_unit_test(descriptors_of_directories_lead_in_and_out),
        cmocka_unit_test(a_users_link_leads_in),
        cmocka_unit_test(realpath_and_readlink),
        cmocka_unit_test(a_link_can_be_opened_itself),
        cmocka_unit_test(proc_shows_what_was_opened),
        cmocka_unit_test(the_working_directory_may_be_emulated),
        cmocka_unit_test(a_spawned_child_starts_in_emulated_files),
        cmocka_unit_test(files_open_under_any_limit_on_file_size),
        cmocka_unit_test(file_systems_and_attributes),
        cmocka_unit_test(a_watch_is_accepted),
        cmocka_unit_test(success_keeps_errno),
        cmocka_unit_test(bad_pointers_give_efault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
