/* The functions that the wrappers stand in front of: libc's, or those of a later preload. */
#pragma once

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

_Static_assert(sizeof(void *) == 8,
               "each 64-suffixed type is taken to be the same as the plain one");

/* libc declares these only to fortified callers. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int dirfd, const char *path, int flags);
int __openat64_2(int dirfd, const char *path, int flags);
ssize_t __readlink_chk(const char *path, char *buffer, size_t size, size_t capacity);
ssize_t __readlinkat_chk(int dirfd, const char *path, char *buffer, size_t size, size_t capacity);
char *__realpath_chk(const char *path, char *resolved, size_t capacity);
char *__getcwd_chk(char *buffer, size_t size, size_t capacity);

/* libc exports these, and does not declare them. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
sighandler_t bsd_signal(int number, sighandler_t handler);

/* Whichever glibc this is built with, it serves programs built with older and newer ones. */
#if !__GLIBC_PREREQ(2, 29)
int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions, const char *path);
int posix_spawn_file_actions_addfchdir_np(posix_spawn_file_actions_t *actions, int fd);
#endif
#if !__GLIBC_PREREQ(2, 30)
ssize_t getdents64(int fd, void *buffer, size_t capacity);
#endif
#if !__GLIBC_PREREQ(2, 34)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
#endif

/* clang-format off */
#define NEXT_FUNCTIONS(X)                                                                          \
    X(open) X(open64) X(openat) X(openat64) X(creat) X(creat64)                                    \
    X(__open_2) X(__open64_2) X(__openat_2) X(__openat64_2)                                        \
    X(fopen) X(fopen64) X(freopen) X(freopen64)                                                    \
    X(close) X(close_range) X(closefrom) X(dup2) X(dup3) X(ioctl) X(mmap) X(mmap64)                \
    X(stat) X(stat64) X(lstat) X(lstat64) X(fstat) X(fstat64) X(fstatat) X(fstatat64) X(statx)     \
    X(statfs) X(statfs64) X(fstatfs) X(fstatfs64)                                                  \
    X(statvfs) X(statvfs64) X(fstatvfs) X(fstatvfs64) X(pathconf)                                  \
    X(access) X(eaccess) X(euidaccess) X(faccessat) X(inotify_add_watch)                           \
    X(getxattr) X(lgetxattr) X(listxattr) X(llistxattr)                                            \
    X(readlink) X(readlinkat) X(__readlink_chk) X(__readlinkat_chk)                                \
    X(realpath) X(canonicalize_file_name) X(__realpath_chk)                                        \
    X(chdir) X(fchdir) X(getcwd) X(__getcwd_chk) X(get_current_dir_name)                           \
    X(posix_spawn_file_actions_addchdir_np) X(posix_spawn_file_actions_addopen)                    \
    X(posix_spawn_file_actions_addfchdir_np) X(posix_spawn_file_actions_destroy)                   \
    X(dirfd) X(fileno) X(fileno_unlocked)                                                          \
    X(opendir) X(fdopendir) X(closedir) X(readdir) X(readdir64) X(readdir_r) X(readdir64_r)        \
    X(rewinddir) X(seekdir) X(telldir) X(scandir) X(scandir64) X(scandirat) X(scandirat64)         \
    X(ftw) X(ftw64) X(nftw) X(nftw64)                                                              \
    X(fts_open) X(fts_read) X(fts_children) X(fts_close)                                           \
    X(fts64_open) X(fts64_read) X(fts64_children) X(fts64_close)                                   \
    X(mkdir) X(mkdirat) X(mknod) X(mknodat) X(mkfifo) X(mkfifoat) X(symlink) X(symlinkat)          \
    X(link) X(linkat) X(rename) X(renameat) X(renameat2) X(unlink) X(unlinkat) X(rmdir) X(remove)  \
    X(chmod) X(fchmod) X(fchmodat) X(chown) X(lchown) X(fchown) X(fchownat)                        \
    X(munmap) X(lseek) X(lseek64)                                                                  \
    X(truncate) X(truncate64) X(utime) X(utimes) X(utimensat)                                      \
    X(setxattr) X(lsetxattr) X(removexattr) X(lremovexattr)                            \
    X(sigaction) X(__sigaction) X(sigignore) X(sigset)                                             \
    X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal)                             \
    X(glob) X(glob64) X(dlopen) X(syscall) X(_exit) X(_Exit) X(quick_exit)
/* clang-format on */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
struct next_functions {
#define DECLARE_POINTER(name) __typeof__(name) *name;
    NEXT_FUNCTIONS(DECLARE_POINTER)
#undef DECLARE_POINTER
};
#pragma GCC diagnostic pop

/* Works before this library's constructor has run. */
const struct next_functions *next_functions(void);

#define NEXT(name) (next_functions()->name)

/* Marks a wrapper, which exports.map must list too. */
#define EXPORT __attribute__((visibility("default")))

/* Keeps a route's buffers out of the frame of a wrapper, which may run on a small signal stack. */
#define SLOW_PATH __attribute__((noinline))

static inline int fail_with(int error)
{
    errno = error;
    return -1;
}
