/*
 * The CPU time and memory that this process's cgroups allow, in version 1 or 2, with every
 * ancestor that can be seen. Nothing here allocates or locks.
 *
 * root goes in front of /proc and /sys/fs/cgroup. It is "" but in tests.
 */
#pragma once

#include <stdint.h>

#define CGROUP_PATH_CAPACITY 1024

/* The tightest CPU quota in whole CPUs, rounded up, or UINT64_MAX if there is none. */
uint64_t cgroup_cpu_quota(const char *root);

struct memory_limit {
    uint64_t size;                     /* UINT64_MAX if no limit is known */
    uint64_t left;                     /* includes what Linux can reclaim */
    char source[CGROUP_PATH_CAPACITY]; /* the file that gives the size */
};

/* The limit with the least left, of those of the cgroups and the machine's own memory. */
void cgroup_memory_limit(const char *root, struct memory_limit *limit);
