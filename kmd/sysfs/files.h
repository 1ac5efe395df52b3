/* The makers of the tree's files, and the writer that they hand them to. */
#pragma once

#include "kmd/profile/machine.h"

#include <stddef.h>

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

#define KFD_DIRECTORY "/sys/devices/virtual/kfd/kfd"
#define SYSFS_PAGE 4096
/* Above those of any host, with which /sys/class/hwmon is shared. */
#define FIRST_HWMON 200

/* An absolute path as the program sees it. */
struct path {
    char text[160];
};

struct path path_of(const char *format, ...) PRINTF(1);

enum entry_type {
    ENTRY_DIRECTORY,
    ENTRY_FILE,
    ENTRY_DEVICE,
    ENTRY_LINK, /* its data is the relative target, as a string */
};

struct entry {
    enum entry_type type;
    const char *path;
    const void *data;
    size_t size;
};

/* Takes each entry of the tree in turn, but perhaps not its parents first. */
struct writer {
    void (*put)(struct writer *writer, const struct entry *entry);
    struct path directory; /* where names are put */
};

/* writer.c */
void enter(struct writer *writer, const char *format, ...) PRINTF(2);
void put_data(struct writer *writer, const char *name, const void *data, size_t size);
void put_line(struct writer *writer, const char *name, const char *format, ...) PRINTF(3);
void put_device(struct writer *writer, const char *name);
void put_link(struct writer *writer, const char *name, struct path target);

/* The text of one file. As in sysfs, what does not fit in a page is cut off. */
struct page {
    size_t size;
    char text[SYSFS_PAGE];
};

void page_add(struct page *page, const char *format, ...) PRINTF(2);
void page_add_property(struct page *page, const char *key, uint64_t value);

/* One numbered list of a KFD node, while it is written. */
struct record_list {
    struct writer *writer;
    unsigned node_id;
    enum node_list list;
    unsigned count;
};

/* topology.c */
void put_record(struct record_list *list, const char *text, size_t size);
void put_topology(struct writer *writer, const struct machine *machine);

/* caches.c */
void put_caches(struct record_list *list, const struct machine_gpu *gpu);

/* links.c */
void put_links(struct record_list *list, const struct machine *machine);

/* devices.c: where the node's DRM device is, which for a card's first node is its PCI device. */
struct path device_directory(const struct machine_gpu *gpu);
void put_machine(struct writer *writer, const struct machine *machine);
#define MODULE_LINE "amdgpu 19709952 0 - Live 0x0000000000000000"

/* management.c and metrics.c: into the directory of a card's PCI device. */
void put_management(struct writer *writer, const struct machine *machine,
                    const struct machine_gpu *gpu);
void put_metrics(struct writer *writer, const struct card *card);

/* In tenths of a GT/s. */
unsigned pcie_speed(const struct card *card);

/* Of the whole card. */
uint64_t visible_vram_size(const struct machine_gpu *gpu);
