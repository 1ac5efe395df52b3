#include "kmd/preload/device.h"

#include "kmd/base/errno_name.h"
#include "kmd/base/fork.h"
#include "kmd/base/log.h"
#include "kmd/drm/drm.h"
#include "kmd/kfd/kfd.h"
#include "kmd/kfd/raw_child.h"
#include "kmd/preload/compiler_directory.h"
#include "kmd/preload/emulation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#define FIRST_RENDER_MINOR 128

bool device_path(dev_t device, char *path, size_t capacity)
{
    const char *name = minor(device) < FIRST_RENDER_MINOR ? "card" : "renderD";
    int length = major(device) == KFD_DEVICE_MAJOR
                     ? snprintf(path, capacity, "/dev/kfd")
                     : snprintf(path, capacity, "/dev/dri/%s%u", name, minor(device));
    return (size_t)length < capacity;
}

static int open_file(const struct device_node *node, bool is_inherited, struct device_file **file)
{
    int error;
    if (node->kind != DEVICE_KFD)
        error = drm_open(emulated_machine(), node->gpu, node->kind == DEVICE_RENDER, file);
    else if (is_inherited)
        error = kfd_open_inherited(file);
    else if (is_raw_child())
        error = kfd_open_in_raw_child(emulated_machine(), file);
    else
        error = kfd_open(emulated_machine(), file);
    if (!error)
        (*file)->device = node->number;
    return error;
}

int device_open(const struct device_node *node, const char *path, int flags)
{
    descriptor_release_closed();
    if (node->kind == DEVICE_KFD && !is_raw_child())
        provide_compiler_directory();

    struct device_file *file;
    int result = open_file(node, false, &file);
    if (result == 0)
        result = descriptor_install(file, flags);
    if (result < 0)
        trace("open %s = %s", path, errno_name(-result));
    else
        trace("open %s = %d", path, result);
    return result;
}

__attribute__((noinline)) static void adopt(int fd, dev_t device)
{
    char path[32];
    struct device_node node;
    struct device_file *file;
    const struct machine *machine = emulated_machine();
    if (machine && device_path(device, path, sizeof path) &&
        sysfs_device_node(machine, path, &node) && open_file(&node, true, &file) == 0)
        descriptor_adopt(fd, file);
}

struct device_file *device_file_of(int fd)
{
    struct device_file *file = descriptor_get(fd);
    dev_t inherited = file ? 0 : descriptor_device(fd);
    if (!inherited)
        return file;

    int saved_errno = errno;
    adopt(fd, inherited);
    errno = saved_errno;
    return descriptor_get(fd);
}
