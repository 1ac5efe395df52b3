/* Every kind of fstat describes a dma-buf as dma_buf_getfile does, also in a program with no GPU.
 */
#include "tests/harness/check.h"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL 8192
#define LARGE (100 << 20)

static uint32_t create_buffer(int drm, uint64_t size)
{
    union drm_amdgpu_gem_create create = {
        .in = {.bo_size = size, .domains = AMDGPU_GEM_DOMAIN_VRAM}};
    CHECK(ioctl(drm, DRM_IOCTL_AMDGPU_GEM_CREATE, &create) == 0);
    return create.out.handle;
}

static int export_buffer(int drm, uint32_t handle)
{
    struct drm_prime_handle prime = {.handle = handle, .flags = DRM_RDWR};
    CHECK(ioctl(drm, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime) == 0);
    return prime.fd;
}

/* Returns its inode. */
static ino_t check_dmabuf(int fd, off_t size)
{
    struct stat plain, at;
    struct stat64 large;
    struct statx extended;
    CHECK(fstat(fd, &plain) == 0 && plain.st_size == size && plain.st_blocks == size / 512);
    CHECK(plain.st_nlink == 1 && !S_ISREG(plain.st_mode));
    CHECK(fstat64(fd, &large) == 0 && large.st_size == size && large.st_ino == plain.st_ino);
    CHECK(fstatat(fd, "", &at, AT_EMPTY_PATH) == 0 && at.st_size == size &&
          at.st_ino == plain.st_ino);
    CHECK(statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended) == 0);
    CHECK(extended.stx_size == (uint64_t)size && extended.stx_ino == plain.st_ino &&
          extended.stx_mode == plain.st_mode);
    return plain.st_ino;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        CHECK(check_dmabuf(STDIN_FILENO, SMALL) == strtoul(argv[1], NULL, 10));
        return 0;
    }
    int drm = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
    uint32_t small = create_buffer(drm, SMALL);
    int fd = export_buffer(drm, small);
    ino_t inode = check_dmabuf(fd, SMALL);
    CHECK(check_dmabuf(export_buffer(drm, small), SMALL) == inode);
    CHECK(check_dmabuf(export_buffer(drm, create_buffer(drm, SMALL)), SMALL) != inode);
    CHECK(check_dmabuf(export_buffer(drm, create_buffer(drm, LARGE)), LARGE) != inode);
    CHECK(lseek(fd, 0, SEEK_END) == SMALL);

    char text[32];
    snprintf(text, sizeof text, "%lu", inode);
    CHECK(dup2(fd, STDIN_FILENO) == STDIN_FILENO && execl(argv[0], argv[0], text, NULL) == 0);
}
