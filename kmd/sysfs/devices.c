/* The device model: nodes in /dev, their classes, the PCI devices behind them, and the module. */
#include "kmd/base/util.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"
#include "kmd/sysfs/paths.h"

#include <inttypes.h>
#include <string.h>

#define DRIVER_DIRECTORY "/sys/bus/pci/drivers/amdgpu"

/* They are numbered through the machine, and a card's first node has none. */
static struct path partition_device_name(const struct machine_gpu *gpu)
{
    return path_of("amdgpu_xcp_%u", gpu->index - gpu->card_index - 1);
}

struct path device_directory(const struct machine_gpu *gpu)
{
    if (gpu->partition)
        return path_of("/sys/devices/platform/%s", partition_device_name(gpu).text);
    struct pci_name name = pci_name(gpu->card.pci_address);
    return path_of("/sys/devices/pci%.7s/%s", name.text, name.text);
}

uint64_t visible_vram_size(const struct machine_gpu *gpu)
{
    return gpu->card.large_bar ? gpu->card.vram : gpu->visible_vram_size;
}

/* dev_name is the device's path under /dev. */
static void put_character_device(struct writer *writer, const char *class, const char *dev_name,
                                 unsigned major, unsigned minor)
{
    put_line(writer, "dev", "%u:%u", major, minor);
    put_line(writer, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=%s%s", major, minor, dev_name,
             major == DRM_DEVICE_MAJOR ? "\nDEVTYPE=drm_minor" : "");
    put_link(writer, "subsystem", path_of("/sys/class/%s", class));
}

/* A GPU's primary node or its render node. */
struct drm_node {
    const struct machine_gpu *gpu;
    bool is_render;
    unsigned minor;
    struct path name;
};

typedef void drm_node_maker(struct writer *writer, const struct drm_node *node);

static void for_gpus_nodes(struct writer *writer, const struct machine_gpu *gpu,
                           drm_node_maker *make)
{
    make(writer, &(struct drm_node){gpu, false, gpu->drm_card_minor,
                                    path_of("card%u", gpu->drm_card_minor)});
    make(writer, &(struct drm_node){gpu, true, gpu->drm_render_minor,
                                    path_of("renderD%u", gpu->drm_render_minor)});
}

static void for_all_nodes(struct writer *writer, const struct machine *machine,
                          drm_node_maker *make)
{
    for (unsigned i = 0; i < machine->gpu_count && !writer->is_done; i++)
        for_gpus_nodes(writer, &machine->gpus[i], make);
}

static struct path drm_directory(const struct drm_node *node)
{
    return path_of("%s/drm/%s", device_directory(node->gpu).text, node->name.text);
}

static void put_drm_directory(struct writer *writer, const struct drm_node *node)
{
    if (!enter(writer, "%s", drm_directory(node).text))
        return;
    put_character_device(writer, "drm", path_of("dri/%s", node->name.text).text, DRM_DEVICE_MAJOR,
                         node->minor);
    put_link(writer, "device", device_directory(node->gpu));
}

static void put_drm_device(struct writer *writer, const struct drm_node *node)
{
    put_device(writer, node->name.text);
}

static void put_link_by_name(struct writer *writer, const struct drm_node *node)
{
    if (is_wanted(writer, node->name.text))
        put_link(writer, node->name.text, drm_directory(node));
}

static void put_link_by_number(struct writer *writer, const struct drm_node *node)
{
    put_link(writer, path_of("%u:%u", DRM_DEVICE_MAJOR, node->minor).text, drm_directory(node));
}

static void put_link_by_path(struct writer *writer, const struct drm_node *node)
{
    const struct machine_gpu *gpu = node->gpu;
    struct path id = gpu->partition ? path_of("platform-%s", partition_device_name(gpu).text)
                                    : path_of("pci-%s", pci_name(gpu->card.pci_address).text);
    put_link(writer, path_of("%s-%s", id.text, node->is_render ? "render" : "card").text,
             path_of("/dev/dri/%s", node->name.text));
}

static uint32_t pci_class(const struct card *card)
{
    if (target_of(card->target).has_xccs)
        return 0x120000;                                      /* processing accelerator */
    return card->target < TARGET_GFX10 ? 0x038000 : 0x030000; /* display controller, or VGA */
}

/* The 64 bytes of configuration space that a normal user may read. */
static void put_pci_config(struct writer *writer, const struct card *card)
{
    const uint32_t memory_and_bus_master = 0x6;
    const uint32_t config[16] = {
        [0] = card->device_id << 16 | card->vendor_id,
        [1] = memory_and_bus_master,
        [2] = pci_class(card) << 8 | card->pci_revision,
        [11] = card->subsystem_id << 16 | card->vendor_id,
    };
    put_data(writer, "config", config, sizeof config);
}

/* Only the VRAM window is there, at an address of the card's own. */
static void put_pci_resources(struct writer *writer, const struct machine_gpu *gpu)
{
    if (!is_wanted(writer, "resource"))
        return;
    const uint64_t prefetchable_64_bit = 0x14220c;
    uint64_t size = (uint64_t)1 << (64 - __builtin_clzll(visible_vram_size(gpu) - 1));
    uint64_t start = (gpu->card_index + 1) * 4096 * GIB;
    struct page page = {0};
    for (unsigned i = 0; i < 13; i++)
        page_add(&page, "0x%016" PRIx64 " 0x%016" PRIx64 " 0x%016" PRIx64 "\n", i ? 0 : start,
                 i ? 0 : start + size - 1, i ? 0 : prefetchable_64_bit);
    put_data(writer, "resource", page.text, page.size);
}

static void put_pci_device(struct writer *writer, const struct machine *machine,
                           const struct machine_gpu *gpu)
{
    const struct card *card = &gpu->card;
    struct pci_name name = pci_name(card->pci_address);
    put_link(writer, "subsystem", path_of("/sys/bus/pci"));
    put_link(writer, "driver", path_of(DRIVER_DIRECTORY));
    put_line(writer, "vendor", "0x%04x", card->vendor_id);
    put_line(writer, "device", "0x%04x", card->device_id);
    put_line(writer, "subsystem_vendor", "0x%04x", card->vendor_id);
    put_line(writer, "subsystem_device", "0x%04x", card->subsystem_id);
    put_line(writer, "revision", "0x%02x", card->pci_revision);
    put_line(writer, "class", "0x%06x", pci_class(card));
    struct path alias = path_of("pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi00", card->vendor_id,
                                card->device_id, card->vendor_id, card->subsystem_id,
                                pci_class(card) >> 16, bits(pci_class(card), 15, 8));
    put_line(writer, "modalias", "%s", alias.text);
    put_line(writer, "uevent",
             "DRIVER=amdgpu\nPCI_CLASS=%X\nPCI_ID=%04X:%04X\nPCI_SUBSYS_ID=%04X:%04X\n"
             "PCI_SLOT_NAME=%s\nMODALIAS=%s",
             pci_class(card), card->vendor_id, card->device_id, card->vendor_id, card->subsystem_id,
             name.text, alias.text);
    put_pci_config(writer, card);
    put_pci_resources(writer, gpu);
    put_line(writer, "irq", "0");
    put_line(writer, "enable", "1");
    put_line(writer, "power_state", "D0");
    for (unsigned i = 0; i < 2; i++) {
        const char *which = i ? "max" : "current";
        put_line(writer, path_of("%s_link_speed", which).text, "%u.%u GT/s PCIe",
                 pcie_speed(card) / 10, pcie_speed(card) % 10);
        put_line(writer, path_of("%s_link_width", which).text, "%u", card->pcie_lanes);
    }
    put_management(writer, machine, gpu);
    put_ip_discovery(writer, gpu);
}

/* Each partition but a card's first has a platform device to carry its DRM nodes. */
static void put_partition_device(struct writer *writer, const struct machine_gpu *gpu)
{
    put_link(writer, "subsystem", path_of("/sys/bus/platform"));
    struct path alias = path_of("platform:%s", partition_device_name(gpu).text);
    put_line(writer, "modalias", "%s", alias.text);
    put_line(writer, "uevent", "MODALIAS=%s", alias.text);
}

static void put_gpu_device(struct writer *writer, const struct machine *machine,
                           const struct machine_gpu *gpu)
{
    if (!enter(writer, "%s", device_directory(gpu).text))
        return;
    put_line(writer, "numa_node", "%u", machine->cpu_nodes[gpu->cpu_node].host_node);
    if (gpu->partition)
        put_partition_device(writer, gpu);
    else
        put_pci_device(writer, machine, gpu);
    for_gpus_nodes(writer, gpu, put_drm_directory);
}

static void put_module(struct writer *writer, const struct machine *machine)
{
    if (!enter(writer, "/sys/module/amdgpu"))
        return;
    put_line(writer, "initstate", "live");
    put_line(writer, "refcnt", "0");
    put_line(writer, "coresize", "19709952");
    put_line(writer, "initsize", "0");
    put_line(writer, "taint", "%s", "");
    enter(writer, "/sys/module/amdgpu/holders");
    enter(writer, "/sys/module/amdgpu/parameters");
    put_line(writer, "noretry", "%d", machine->xnack ? 0 : -1);
    put_line(writer, "cwsr_enable", "1");
    put_line(writer, "emu_mode", "0");
    put_line(writer, "sched_policy", "0");
    put_line(writer, "pcie_p2p", "Y");
    enter(writer, "/sys/module/amdgpu/drivers");
    put_link(writer, "pci:amdgpu", path_of(DRIVER_DIRECTORY));
}

static void put_kfd(struct writer *writer, const struct machine *machine)
{
    if (!enter(writer, KFD_DIRECTORY))
        return;
    put_character_device(writer, "kfd", "kfd", KFD_DEVICE_MAJOR, 0);
    put_topology(writer, machine);
    put_processes(writer, machine);
}

static void put_dev(struct writer *writer, const struct machine *machine)
{
    if (!enter(writer, "/dev"))
        return;
    put_device(writer, "kfd");
    if (enter(writer, "/dev/dri"))
        for_all_nodes(writer, machine, put_drm_device);
    if (enter(writer, "/dev/dri/by-path"))
        for_all_nodes(writer, machine, put_link_by_path);
}

/* Links to a directory of each card, under that directory's own name. */
static void put_card_links(struct writer *writer, const struct machine *machine,
                           struct path (*directory_of)(const struct machine_gpu *gpu))
{
    for (unsigned i = 0; i < machine->gpu_count; i += machine->gpus[i].partition_count) {
        struct path directory = directory_of(&machine->gpus[i]);
        put_link(writer, basename(directory.text), directory);
    }
}

static void put_classes(struct writer *writer, const struct machine *machine)
{
    if (enter(writer, "/sys/class/kfd"))
        put_link(writer, "kfd", path_of(KFD_DIRECTORY));
    if (enter(writer, "/sys/class/drm")) {
        put_line(writer, "version", "drm 1.1.0 20060810");
        for_all_nodes(writer, machine, put_link_by_name);
    }
    if (enter(writer, "/sys/class/hwmon"))
        put_card_links(writer, machine, hwmon_directory);
    if (enter(writer, "/sys/dev/char")) {
        put_link(writer, path_of("%u:0", KFD_DEVICE_MAJOR).text, path_of(KFD_DIRECTORY));
        for_all_nodes(writer, machine, put_link_by_number);
    }
}

static void put_buses(struct writer *writer, const struct machine *machine)
{
    if (enter(writer, "/sys/bus/pci/devices"))
        put_card_links(writer, machine, device_directory);
    if (enter(writer, DRIVER_DIRECTORY)) {
        put_link(writer, "module", path_of("/sys/module/amdgpu"));
        put_card_links(writer, machine, device_directory);
    }
    unsigned card_count = machine->gpus[machine->gpu_count - 1].card_index + 1;
    if (machine->gpu_count > card_count)
        enter(writer, "/sys/bus/platform");
}

void put_machine(struct writer *writer, const struct machine *machine)
{
    put_kfd(writer, machine); /* first, as most lookups are in its topology */
    put_dev(writer, machine);
    put_classes(writer, machine);
    put_buses(writer, machine);
    put_module(writer, machine);
    if (enter(writer, "/proc"))
        put_line(writer, "modules", "amdgpu 19709952 0 - Live 0x0000000000000000");
    for (unsigned i = 0; i < machine->gpu_count && !writer->is_done; i++)
        put_gpu_device(writer, machine, &machine->gpus[i]);
}
