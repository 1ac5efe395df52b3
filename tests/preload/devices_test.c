/* Descriptors of devices, and of other files beside them. */
#include "tests/harness/qemu_user.h"
#include "tests/preload/support.h"

#include <sys/mman.h>

/* The start of struct drm_version. */
struct version {
    int numbers[3];
    size_t name_length;
    char *name;
    size_t unused[4];
};

static bool answers_as_amdgpu(int fd)
{
    char name[16] = "";
    struct version version = {.name_length = sizeof name - 1, .name = name};
    return ioctl(fd, _IOWR('d', 0, struct version), &version) == 0 && strcmp(name, "amdgpu") == 0;
}

TEST(nodes_have_the_numbers_that_sysfs_gives)
{
    struct stat status;
    assert_true(stat(RENDER_NODE, &status) == 0 && S_ISCHR(status.st_mode));
    assert_int_equal(status.st_rdev, makedev(226, 128));

    char number[32];
    assert_true(stat("/dev/kfd", &status) == 0 && S_ISCHR(status.st_mode));
    snprintf(number, sizeof number, "%u:%u\n", major(status.st_rdev), minor(status.st_rdev));
    assert_reads(open("/sys/class/kfd/kfd/dev", O_RDONLY), number);
}

TEST(a_device_takes_the_lowest_free_number)
{
    int expected = dup(2);
    close(expected);
    int fd = open("/dev/kfd", O_RDWR);
    assert_int_equal(fd, expected);
    close(fd);
}

TEST(duplicates_outlive_the_original)
{
    int fd = open("/dev/kfd", O_RDWR);
    int copies[] = {dup(fd), dup2(fd, 60), dup3(fd, 61, O_CLOEXEC), fcntl(fd, F_DUPFD, 70),
                    (int)syscall(SYS_dup, fd)};
    close(fd);
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) {
        assert_true(answers_as_kfd(copies[i]));
        close(copies[i]);
        /* QEMU refuses a request that it does not know before it looks at the descriptor. */
        assert_fails(ioctl(copies[i], KFD_GET_VERSION, NULL), runs_on_qemu_user() ? ENOTTY : EBADF);
    }
}

TEST(a_kfd_request_on_another_file_goes_to_the_kernel)
{
    uint32_t version[2];
    FILE *stream = fopen("/dev/kfd", "r+");
    int fd = fileno(stream);
    assert_true(answers_as_kfd(fd));
    fclose(stream); /* closes fd inside libc */

    int ends[2], waiting;
    assert_true(pipe(ends) == 0 && ends[0] == fd);
    assert_fails(ioctl(fd, KFD_GET_VERSION, version), ENOTTY);
    assert_int_equal(write(ends[1], "abc", 3), 3);
    assert_true(ioctl(fd, FIONREAD, &waiting) == 0 && waiting == 3);
    close(ends[0]);
    close(ends[1]);
}

TEST(generic_calls_behave_as_on_the_device)
{
    char byte = 0;
    int fd = open("/dev/kfd", O_RDWR);
    assert_fails(lseek(fd, 0, SEEK_SET), ESPIPE);
    assert_fails(read(fd, &byte, 1), EINVAL);
    assert_fails(write(fd, &byte, 1), EINVAL);
    assert_fails((long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 1), EINVAL);
    assert_int_equal(ioctl(fd, FIOCLEX), 0);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_false(isatty(fd));
    close(fd);
}

#define INHERITED_RENDER_NODE 80
#define INHERITED_KFD 81

static int check_inherited(void)
{
    struct stat status;
    /* The driver binds a descriptor of /dev/kfd to the address space that opened it. */
    bool as_expected = fstat(INHERITED_KFD, &status) == 0 && S_ISCHR(status.st_mode) &&
                       !answers_as_kfd(INHERITED_KFD) && errno == EBADF &&
                       answers_as_amdgpu(INHERITED_RENDER_NODE) &&
                       answers_as_kfd(open("/dev/kfd", O_RDWR));
    return as_expected ? 0 : 1;
}

TEST(descriptors_survive_exec)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(open(RENDER_NODE, O_RDWR), INHERITED_RENDER_NODE);
        dup2(open("/dev/kfd", O_RDWR), INHERITED_KFD);
        execl("/proc/self/exe", "devices_test", "inherited", NULL);
        _exit(2);
    }
    assert_int_equal(wait_for(child), 0);
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "inherited") == 0)
        return check_inherited();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_have_the_numbers_that_sysfs_gives),
        cmocka_unit_test(a_device_takes_the_lowest_free_number),
        cmocka_unit_test(duplicates_outlive_the_original),
        cmocka_unit_test(a_kfd_request_on_another_file_goes_to_the_kernel),
        cmocka_unit_test(generic_calls_behave_as_on_the_device),
        cmocka_unit_test(descriptors_survive_exec),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
