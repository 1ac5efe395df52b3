#include "kmd/base/cgroup.h"

#include "kmd/base/files.h"
#include "kmd/base/util.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNLIMITED UINT64_MAX
#define VERSION_2 "" /* its line in /proc/self/cgroup names no controller */

/* One directory on the way from the process's cgroup up to the top of the mount. */
struct cgroup {
    char directory[CGROUP_PATH_CAPACITY];
    size_t mount_length;
    char file[CGROUP_PATH_CAPACITY]; /* the last that was read */
    char text[4096];
};

static bool read_in(struct cgroup *cgroup, const char *name)
{
    cgroup->text[0] = '\0';
    int length = snprintf(cgroup->file, sizeof cgroup->file, "%s/%s", cgroup->directory, name);
    return (size_t)length < sizeof cgroup->file &&
           read_pseudo_file(cgroup->file, cgroup->text, sizeof cgroup->text);
}

/* otherwise stands for "max", for -1 and for a file that is absent. */
static uint64_t read_number(struct cgroup *cgroup, const char *name, uint64_t otherwise)
{
    bool is_number = read_in(cgroup, name) && isdigit((unsigned char)cgroup->text[0]);
    return is_number ? strtoull(cgroup->text, NULL, 10) : otherwise;
}

/* The number after key, in text with one key on each line. */
static uint64_t value_of(const char *text, const char *key, uint64_t otherwise)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at += length) {
        if ((at == text || at[-1] == '\n') && at[length] == ' ')
            return strtoull(at + length, NULL, 10);
    }
    return otherwise;
}

static bool has_controller(char *controllers, const char *wanted)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), wanted) == 0)
            return true;
    }
    return false;
}

/* Each line is "number:controllers:path". Cuts the text up, and returns NULL if none matches. */
static const char *path_for(char *text, const char *controller)
{
    while (text) {
        char *line = strsep(&text, "\n");
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && has_controller(controllers, controller))
            return line;
    }
    return NULL;
}

/*
 * Finds the process's own cgroup where systemd and the container runtimes mount it. A container
 * may be told its path on the host, yet have only the end of that path mounted.
 */
static bool find_own(struct cgroup *cgroup, const char *root, const char *controller)
{
    snprintf(cgroup->directory, sizeof cgroup->directory, "%s/proc/self", root);
    const char *path = read_in(cgroup, "cgroup") ? path_for(cgroup->text, controller) : "";
    /* A process outside its cgroup namespace can see none of its limits. */
    if (!path || strncmp(path, "/..", 3) == 0)
        return false;

    cgroup->mount_length =
        (size_t)snprintf(cgroup->directory, sizeof cgroup->directory, "%s/sys/fs/cgroup%s%s", root,
                         *controller ? "/" : "", controller);
    if (cgroup->mount_length >= sizeof cgroup->directory)
        return false;
    char *end = cgroup->directory + cgroup->mount_length;
    size_t room = sizeof cgroup->directory - cgroup->mount_length;
    for (; *path && strcmp(path, "/") != 0; path = strchrnul(path + 1, '/')) {
        if ((size_t)snprintf(end, room, "%s", path) < room &&
            syscall(SYS_faccessat, AT_FDCWD, cgroup->directory, F_OK) == 0)
            return true;
    }
    *end = '\0';
    return true;
}

static bool is_top(const struct cgroup *cgroup)
{
    return cgroup->directory[cgroup->mount_length] != '/';
}

static bool go_to_parent(struct cgroup *cgroup)
{
    if (is_top(cgroup))
        return false;
    *strrchr(cgroup->directory, '/') = '\0';
    return true;
}

static uint64_t whole_cpus(uint64_t quota, uint64_t period)
{
    return quota && quota != UNLIMITED && period ? (quota - 1) / period + 1 : UNLIMITED;
}

uint64_t cgroup_cpu_quota(const char *root)
{
    uint64_t cpus = UNLIMITED;
    struct cgroup cgroup;
    for (bool more = find_own(&cgroup, root, VERSION_2); more; more = go_to_parent(&cgroup)) {
        uint64_t quota = read_number(&cgroup, "cpu.max", UNLIMITED);
        uint64_t period = strtoull(strchrnul(cgroup.text, ' '), NULL, 10);
        cpus = min_u64(cpus, whole_cpus(quota, period));
    }
    for (bool more = find_own(&cgroup, root, "cpu"); more; more = go_to_parent(&cgroup)) {
        uint64_t quota = read_number(&cgroup, "cpu.cfs_quota_us", UNLIMITED);
        if (quota != UNLIMITED)
            cpus = min_u64(cpus, whole_cpus(quota, read_number(&cgroup, "cpu.cfs_period_us", 0)));
    }
    return cpus;
}

static void keep_tighter(struct memory_limit *limit, uint64_t size, uint64_t used,
                         const char *directory, const char *name)
{
    if (subtract_or_zero(size, used) >= limit->left)
        return;
    limit->size = size;
    limit->left = subtract_or_zero(size, used);
    snprintf(limit->source, sizeof limit->source, "%.960s/%.32s", directory, name);
}

/* GPU memory is shared memory, which "file" and "cache" include but the two file lists do not. */
static void apply_limit_of_version_2(struct cgroup *cgroup, uint64_t machine,
                                     struct memory_limit *limit)
{
    uint64_t size = read_number(cgroup, "memory.max", UNLIMITED);
    if (size >= machine)
        return;
    uint64_t used = read_number(cgroup, "memory.current", 0);
    read_in(cgroup, "memory.stat");
    uint64_t reclaimable = value_of(cgroup->text, "active_file", 0) +
                           value_of(cgroup->text, "inactive_file", 0) +
                           value_of(cgroup->text, "slab_reclaimable", 0);
    keep_tighter(limit, size, subtract_or_zero(used, reclaimable), cgroup->directory, "memory.max");
}

/* Only the real root has this file. Its statistics cover every cgroup, and are slow to gather. */
static bool has_hidden_ancestors(struct cgroup *cgroup)
{
    return is_top(cgroup) && !read_in(cgroup, "cgroup.sane_behavior");
}

static void apply_limit_of_version_1(struct cgroup *cgroup, uint64_t machine,
                                     struct memory_limit *limit)
{
    const char *source = "memory.limit_in_bytes";
    uint64_t size = read_number(cgroup, source, UNLIMITED);
    if (has_hidden_ancestors(cgroup) && read_in(cgroup, "memory.stat")) {
        uint64_t inherited = value_of(cgroup->text, "hierarchical_memory_limit", UNLIMITED);
        source = inherited < size ? "memory.stat" : source;
        size = min_u64(size, inherited);
    }
    if (size >= machine)
        return;
    uint64_t used = read_number(cgroup, "memory.usage_in_bytes", 0);
    /* Version 1 does not itemise Linux's memory, most of which caches directory entries. */
    uint64_t reclaimable = read_number(cgroup, "memory.kmem.usage_in_bytes", 0);
    read_in(cgroup, "memory.stat");
    reclaimable += value_of(cgroup->text, "total_active_file", 0) +
                   value_of(cgroup->text, "total_inactive_file", 0);
    keep_tighter(limit, size, subtract_or_zero(used, reclaimable), cgroup->directory, source);
}

void cgroup_memory_limit(const char *root, struct memory_limit *limit)
{
    *limit = (struct memory_limit){.size = UNLIMITED, .left = UNLIMITED};
    struct cgroup cgroup;
    snprintf(cgroup.directory, sizeof cgroup.directory, "%s/proc", root);
    if (read_in(&cgroup, "meminfo")) {
        uint64_t total = value_of(cgroup.text, "MemTotal:", 0) * KIB;
        uint64_t available = value_of(cgroup.text, "MemAvailable:", total / KIB) * KIB;
        if (total)
            keep_tighter(limit, total, subtract_or_zero(total, available), cgroup.directory,
                         "meminfo");
    }

    /* Version 1 writes "no limit" as a number just under this. */
    uint64_t machine = min_u64(limit->size, INT64_MAX / 2);
    for (bool more = find_own(&cgroup, root, VERSION_2); more; more = go_to_parent(&cgroup))
        apply_limit_of_version_2(&cgroup, machine, limit);
    for (bool more = find_own(&cgroup, root, "memory"); more; more = go_to_parent(&cgroup))
        apply_limit_of_version_1(&cgroup, machine, limit);
}
