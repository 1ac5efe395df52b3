/* The makers of the tree's files, and the writer that they hand them to. */
#pragma once

#include "kmd/sysfs/tree.h"

#include <stddef.h>

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

/* Above those of any host, with which /sys/class/hwmon is shared. */
#define FIRST_HWMON 200

/* An absolute path as the program sees it. */
struct path {
    char text[SYSFS_PATH_MAX];
};

struct path path_of(const char *format, ...) PRINTF(1);

struct entry {
    enum entry_type type;
    const char *path;
    const void *data;
    size_t size;
};

/*
 * Takes entries of the tree in turn, but perhaps not their parents first. With a scope, it wants
 * only the entry at that path and those directly in it. The makers run for every lookup, so they
 * skip what is not wanted.
 */
struct writer {
    void (*put)(struct writer *writer, const struct entry *entry);
    const struct readings *readings; /* or NULL */
    const char *scope;               /* NULL for the whole tree */
    bool is_done;                    /* nothing more is wanted */
    struct path directory;           /* where names are put */
    const char *wanted; /* the scope's path from there: "" for every name, NULL for none */
};

/* writer.c. Puts a directory and moves to it. Returns whether anything under it is wanted. */
bool enter(struct writer *writer, const char *format, ...) PRINTF(2);

/* Whether a file of this name in the present directory is wanted. */
bool is_wanted(const struct writer *writer, const char *name);

#define EVERY_NUMBER (-1)

/* Which entry is wanted of a directory, just entered, whose entries are named by numbers. */
long wanted_number(const struct writer *writer);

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

/* One numbered list of a KFD node, while it is written or only counted. */
struct record_list {
    struct writer *writer; /* NULL to count */
    long wanted;           /* from wanted_number */
    unsigned node_id;
    enum node_list list;
    unsigned count;
};

/* topology.c. Adds an entry to the list. If it returns true, put_record must give its text. */
bool add_record(struct record_list *list);
void put_record(struct record_list *list, const char *text, size_t size);

/* If none of the next count entries is wanted, adds them and returns true. */
bool skip_records(struct record_list *list, unsigned count);

void put_topology(struct writer *writer, const struct machine *machine);

/* processes.c */
void put_processes(struct writer *writer, const struct machine *machine);

/* caches.c */
void put_caches(struct record_list *list, const struct machine_gpu *gpu);

/* links.c */
void put_links(struct record_list *list, const struct machine *machine);

/* devices.c: where the node's DRM device is, which for a card's first node is its PCI device. */
struct path device_directory(const struct machine_gpu *gpu);
void put_machine(struct writer *writer, const struct machine *machine);

/* management.c and metrics.c: into the directory of a card's PCI device. */
void put_management(struct writer *writer, const struct machine *machine,
                    const struct machine_gpu *gpu);
void put_metrics(struct writer *writer, const struct card *card);
struct path hwmon_directory(const struct machine_gpu *gpu);

/* ip_discovery.c */
void put_ip_discovery(struct writer *writer, const struct machine_gpu *gpu);

/* In tenths of a GT/s. */
unsigned pcie_speed(const struct card *card);

/* Of the whole card. */
uint64_t visible_vram_size(const struct machine_gpu *gpu);
