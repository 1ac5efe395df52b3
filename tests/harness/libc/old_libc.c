/* Calls that reach the wrappers by other names, or through other libraries, on glibc 2.28. */
#include "kmd/abi/kfd.h"
#include "tests/harness/check.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_open_from(const char *library)
{
    int (*open_file)(const char *, int, ...) = dlsym(dlopen(library, RTLD_NOW), "open");
    struct kfd_get_version version = {0};
    CHECK(ioctl(open_file("/dev/kfd", O_RDWR), KFD_REQUEST(GET_VERSION), &version) == 0);
    CHECK(version.major_version == 1);
}

int main(void)
{
    CHECK(!dlerror());
    struct stat status;
    int fd = open("/dev/kfd", O_RDWR);
    CHECK(stat("/dev/kfd", &status) == 0 && S_ISCHR(status.st_mode));
    CHECK(fstat(fd, &status) == 0 && S_ISCHR(status.st_mode));
    CHECK(lstat("/sys/class/kfd/kfd", &status) == 0 && S_ISLNK(status.st_mode));
    CHECK(fstatat(AT_FDCWD, "/tmp", &status, 0) == 0 && S_ISDIR(status.st_mode));
    CHECK(mknod("/dev/kfd", S_IFIFO, 0) < 0 && errno == EEXIST);
    CHECK(mknod("/tmp/fifo", S_IFIFO | 0600, 0) == 0 && unlink("/tmp/fifo") == 0);
    check_open_from("libc.so.6");
    check_open_from("libpthread.so.0");

    /* This libc has no closefrom, but a program that looks for one finds the wrapper. */
    void (*close_from)(int) = dlsym(RTLD_DEFAULT, "closefrom");
    close_from(fd);
    CHECK(fcntl(fd, F_GETFD) < 0 && errno == EBADF);
    puts(gnu_get_libc_version());
    return 0;
}
