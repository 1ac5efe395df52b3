#include "kmd/sysfs/paths.h"

#include "kmd/profile/text.h"
#include "kmd/sysfs/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define STRING(value) #value
#define TEXT_OF(macro) STRING(macro)

#define PCI_DEVICES "/sys/bus/pci/devices/"
#define PCI_ROOTS "/sys/devices/pci"
#define HWMON "/sys/class/hwmon/hwmon"
#define AMD_VENDOR_ID 0x1002

/* Each list ends with NULL. */
static const char *const owned_trees[] = {
    "/dev/kfd",
    "/dev/dri",
    "/proc/modules",
    "/sys/class/kfd",
    "/sys/class/drm",
    "/sys/devices/virtual/kfd",
    "/sys/module/amdgpu",
    "/sys/bus/pci/drivers/amdgpu",
    NULL,
};
static const char *const owned_prefixes[] = {
    ("/sys/dev/char/" TEXT_OF(DRM_DEVICE_MAJOR) ":"),
    ("/sys/dev/char/" TEXT_OF(KFD_DEVICE_MAJOR) ":"),
    "/sys/devices/platform/amdgpu_xcp",
    NULL,
};
static const char *const ancestors[] = {
    "/dev",
    "/sys",
    "/sys/bus",
    "/sys/bus/pci",
    "/sys/bus/pci/devices",
    "/sys/bus/pci/drivers",
    "/sys/bus/platform",
    "/sys/class",
    "/sys/class/hwmon",
    "/sys/dev",
    "/sys/dev/char",
    "/sys/devices",
    "/sys/devices/platform",
    "/sys/devices/virtual",
    "/sys/module",
    NULL,
};

/* What follows prefix in path, or NULL. */
static const char *after(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 ? path + length : NULL;
}

const char *path_within(const char *path, const char *directory)
{
    const char *rest = after(path, directory);
    return !rest || *rest == '\0' ? rest : *rest == '/' ? rest + 1 : NULL;
}

bool sysfs_path_is_ancestor(const char *path)
{
    for (const char *const *ancestor = ancestors; *ancestor; ancestor++) {
        if (strcmp(path, *ancestor) == 0)
            return true;
    }
    return false;
}

enum path_owner sysfs_path_may_be_ours(const char *path)
{
    if (!after(path, "/sys") && !after(path, "/dev") && !after(path, "/proc/m"))
        return PATH_HOST;
    /* Where this exists, as under WSL2, ROCr drives it and never opens /dev/kfd. */
    if (path_within(path, "/dev/dxg"))
        return PATH_HIDDEN;
    for (const char *const *tree = owned_trees; *tree; tree++) {
        if (path_within(path, *tree))
            return PATH_TREE;
    }
    for (const char *const *prefix = owned_prefixes; *prefix; prefix++) {
        if (after(path, *prefix))
            return PATH_TREE;
    }
    bool depends = after(path, PCI_DEVICES) || after(path, PCI_ROOTS) || after(path, HWMON);
    return depends || sysfs_path_is_ancestor(path) ? PATH_MERGED : PATH_HOST;
}

static uint64_t host_number(const char *format, const char *name)
{
    char *text = read_file(path_of(format, name).text, 64, NULL, &(struct profile_error){0});
    uint64_t value = text ? strtoull(text, NULL, 16) : 0;
    free(text);
    return value;
}

/* name starts with a PCI address. */
static bool is_amd_gpu_of_host(const char *name)
{
    if (host_number(PCI_DEVICES "%.12s/vendor", name) != AMD_VENDOR_ID)
        return false;
    uint64_t class = host_number(PCI_DEVICES "%.12s/class", name) >> 16;
    return class == 0x03 || class == 0x12;
}

enum path_owner sysfs_path_owner(const struct machine *machine, const char *path)
{
    enum path_owner owner = sysfs_path_may_be_ours(path);
    if (owner != PATH_MERGED || sysfs_path_is_ancestor(path))
        return owner;

    const char *device = after(path, PCI_DEVICES);
    const char *hwmon = after(path, HWMON);
    for (unsigned i = 0; i < machine->gpu_count; i += machine->gpus[i].partition_count) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        struct path directory = device_directory(gpu);
        if (device  ? path_within(device, pci_name(gpu->card.pci_address).text)
            : hwmon ? path_within(hwmon, path_of("%u", FIRST_HWMON + gpu->card_index).text)
                    : path_within(path, directory.text))
            return PATH_TREE;
        if (path_within(directory.text, path))
            return PATH_MERGED;
    }
    if (hwmon) {
        struct path vendor = path_of(HWMON "%lu/device/vendor", strtoul(hwmon, NULL, 10));
        return host_number("%s", vendor.text) == AMD_VENDOR_ID ? PATH_TREE : PATH_HOST;
    }
    if (device)
        return is_amd_gpu_of_host(device) ? PATH_TREE : PATH_HOST;
    /* Below a root bus, each bridge and then the device is a component with a colon. */
    for (const char *slash = strchr(after(path, PCI_ROOTS), '/'); slash;
         slash = strchr(slash + 1, '/')) {
        if (strcspn(slash + 1, ":/") == 4 && slash[5] == ':' && is_amd_gpu_of_host(slash + 1))
            return PATH_TREE;
    }
    return PATH_HOST;
}

bool sysfs_device_node(const struct machine *machine, const char *path, struct device_node *node)
{
    if (strcmp(path, "/dev/kfd") == 0) {
        *node = (struct device_node){DEVICE_KFD, NULL, makedev(KFD_DEVICE_MAJOR, 0)};
        return true;
    }
    const char *render = after(path, "/dev/dri/renderD");
    const char *digits = render ? render : after(path, "/dev/dri/card");
    for (unsigned i = 0; digits && i < machine->gpu_count; i++) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        unsigned number = render ? gpu->drm_render_minor : gpu->drm_card_minor;
        if (strcmp(digits, path_of("%u", number).text) == 0) {
            *node = (struct device_node){render ? DEVICE_RENDER : DEVICE_CARD, gpu,
                                         makedev(DRM_DEVICE_MAJOR, number)};
            return true;
        }
    }
    return false;
}
