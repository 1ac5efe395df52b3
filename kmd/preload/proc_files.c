#include "kmd/preload/proc_files.h"

#include "kmd/base/descriptor.h"
#include "kmd/base/util.h"
#include "kmd/kfd/status.h"
#include "kmd/preload/device.h"
#include "kmd/preload/emulation.h"
#include "kmd/preload/host.h"
#include "kmd/preload/next.h"
#include "kmd/preload/stand_in.h"

#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

/* Opens the host's lines, less those that start with dropped, between before and after. */
static int open_amended(const char *path, const char *before, const char *dropped,
                        const char *after, int flags)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return -1;
    fputs(before, out);
    FILE *host = NEXT(fopen)(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    while (host && getline(&line, &capacity, host) > 0) {
        if (!dropped || strncmp(line, dropped, strlen(dropped)) != 0)
            fputs(line, out);
    }
    free(line);
    if (host)
        fclose(host);
    fputs(after, out);
    int fd = fclose(out) == 0 ? stand_in_open(path, ENTRY_FILE, text, size, flags) : -1;
    free(text);
    return fd;
}

int open_modules(const struct route *route, int flags)
{
    char ours[128];
    snprintf(ours, sizeof ours, "%.*s", (int)route->file.size, route->file.data);
    return open_amended(route->path, ours, "amdgpu ", "", flags);
}

struct descriptor {
    pid_t pid;
    int fd;
};

static bool parse_fdinfo_path(const char *path, struct descriptor *descriptor)
{
    const char *pid = path_within(path, "/proc");
    char *end;
    if (!pid)
        return false;
    descriptor->pid = (pid_t)strtol(pid, &end, 10);
    const char *fd = path_within(end, "/fdinfo");
    if (!fd || !*fd)
        return false;
    descriptor->fd = (int)strtol(fd, &end, 10);
    return !*end;
}

/* The emulated device that it has open, or 0. */
static dev_t device_of(struct descriptor descriptor)
{
    char link[48], target[64];
    snprintf(link, sizeof link, "/proc/%d/fd/%d", descriptor.pid, descriptor.fd);
    ssize_t length = host_readlink(link, target, sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
    return descriptor_device_in_link(target);
}

bool is_drm_fdinfo(const struct route *route)
{
    int saved_errno = errno;
    struct descriptor descriptor;
    bool is_one = parse_fdinfo_path(route->path, &descriptor) &&
                  major(device_of(descriptor)) == DRM_DEVICE_MAJOR;
    errno = saved_errno;
    return is_one;
}

static bool is_first_of_device(struct descriptor descriptor, dev_t device)
{
    while (descriptor.fd-- > 0) {
        if (device_of(descriptor) == device)
            return false;
    }
    return true;
}

/*
 * amd-smi adds these figures up over a process's descriptors. They are known only for the process
 * as a whole, so its first descriptor of a GPU's render node has them all.
 */
static void describe_drm_file(struct descriptor descriptor, char *text, size_t capacity)
{
    const struct machine *machine = emulated_machine();
    dev_t device = device_of(descriptor);
    char path[32];
    struct device_node node;
    struct process_status status;
    if (!machine || !device_path(device, path, sizeof path) ||
        !sysfs_device_node(machine, path, &node) || !node.gpu ||
        !kfd_status_read(machine, descriptor.pid, &status))
        return;
    struct memory_usage used = {0};
    if (node.kind == DEVICE_RENDER && is_first_of_device(descriptor, device))
        used = status.memory[node.gpu->index];

    char pci_line[32] = ""; /* a later partition's DRM device is not on PCI */
    if (node.gpu->partition == 0)
        snprintf(pci_line, sizeof pci_line, "drm-pdev:\t%s\n",
                 pci_name(node.gpu->card.pci_address).text);
    snprintf(text, capacity,
             "drm-driver:\tamdgpu\n%sdrm-memory-vram:\t%" PRIu64 " KiB\ndrm-memory-gtt: \t%" PRIu64
             " KiB\n",
             pci_line, used.vram / KIB, used.gtt / KIB);
}

int open_drm_fdinfo(const struct route *route, int flags)
{
    struct descriptor descriptor;
    char ours[256] = "";
    if (parse_fdinfo_path(route->path, &descriptor))
        describe_drm_file(descriptor, ours, sizeof ours);
    return open_amended(route->path, "", NULL, ours, flags);
}
