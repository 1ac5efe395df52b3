/* What the programs that run under LD_PRELOAD share. The machine is two MI300X. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"
#define INITSTATE "/sys/module/amdgpu/initstate" /* holds "live\n" */
#define RENDER_NODE "/dev/dri/renderD128"
#define KFD_GET_VERSION _IOR('K', 1, uint32_t[2])

#define TEST(name) static void name(void **state __attribute__((unused)))

/* By name, as libc's headers do not declare every variant or would pick another. */
#define FUNCTION(name, type, ...) ((type(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, name))

#define assert_fails(call, error)                                                                  \
    do {                                                                                           \
        errno = 0;                                                                                 \
        long result_ = (call);                                                                     \
        int errno_ = errno;                                                                        \
        assert_int_equal(result_, -1);                                                             \
        assert_int_equal(errno_, error);                                                           \
    } while (0)

#define assert_fails_null(call, error) assert_fails((call) ? 0 : -1, error)

/* Closes fd. */
static inline void assert_reads(int fd, const char *expected)
{
    char text[256] = "";
    assert_true(fd >= 0);
    assert_true(read(fd, text, sizeof text - 1) >= 0);
    assert_string_equal(text, expected);
    close(fd);
}

static inline bool answers_as_kfd(int fd)
{
    uint32_t version[2] = {0};
    return ioctl(fd, KFD_GET_VERSION, version) == 0 && version[0] == 1;
}

static inline int wait_for(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}
