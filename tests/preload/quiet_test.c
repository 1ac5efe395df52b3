/* A process that never touches the GPU gets nothing from the library. */
#include "tests/preload/support.h"

#include <dirent.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>

static int count_entries(const char *path)
{
    int count = -2;
    DIR *stream = opendir(path);
    while (readdir(stream))
        count++;
    closedir(stream);
    return count;
}

static void use_the_host(void)
{
    const char *paths[] = {"/dev/null", "/dev/fd/2",          "/dev/../etc",
                           "/proc",     "/proc/self/maps",    "/sys/devices/system/cpu/online",
                           "/dev",      "/sys/class/net/lo/", "/sys/devices/virtual/../system",
                           "missing",   "sys/types.h",        "/dev/kfd.txt",
                           "/dev/dxg"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        struct stat status;
        stat(paths[i], &status);
        close(open(paths[i], O_RDONLY));
        free(realpath(paths[i], NULL));
    }
    glob_t matches;
    assert_int_equal(glob("/proc/*/status", 0, NULL, &matches), 0);
    globfree(&matches);
}

TEST(no_thread_file_or_descriptor)
{
    char directory[] = "/tmp/kmd-test-XXXXXX";
    setenv("TMPDIR", mkdtemp(directory), 1);
    unsetenv("XDG_RUNTIME_DIR");
    int descriptors = count_entries("/proc/self/fd");
    int threads = count_entries("/proc/self/task");
    use_the_host();
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_int_equal(count_entries("/proc/self/task"), threads);
    assert_int_equal(count_entries(directory), 0);
    assert_null(dlopen("libcjson.so.1", RTLD_NOLOAD | RTLD_LAZY));
    rmdir(directory);
}

static void report_crash(int number)
{
    (void)number;
    struct stat status;
    int fd = open("/proc/self/maps", O_RDONLY);
    fstat(fd, &status);
    stat("/missing/file", &status);
    close(fd);
    close(open("/dev/null", O_WRONLY));
}

TEST(wrappers_need_little_of_a_signal_stack)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip();
#endif
    static char stack[1 << 16];
    report_crash(0); /* binds the symbols, which takes stack of its own */
    memset(stack, 1, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);

    size_t untouched = 0;
    while (stack[untouched] == 1)
        untouched++;
    assert_in_range(sizeof stack - untouched, 1, sysconf(_SC_MINSIGSTKSZ) + 2048);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_thread_file_or_descriptor),
        cmocka_unit_test(wrappers_need_little_of_a_signal_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
