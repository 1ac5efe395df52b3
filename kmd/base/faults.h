/* Failures on demand: the KMD_FAULTS specification. docs/guides/faults.md describes it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FAULTS 32

enum fault_kind {
    FAULT_NONE,
    FAULT_IOCTL,
    FAULT_VRAM,
    FAULT_DENY,
    FAULT_MEMORY,
    FAULT_HANG,
    FAULT_RESET,
};

struct fault {
    enum fault_kind kind;
    char name[32];   /* of the ioctl or the device node */
    uint64_t number; /* which call or dispatch, from 1, or how many bytes */
    int error;
    atomic_uint_fast64_t calls;
};

struct faults {
    unsigned count;
    struct fault list[MAX_FAULTS];
    atomic_uint_fast64_t dispatches;
};

/* On failure, error gets one line that names the part that is wrong. NULL is no faults. */
bool faults_parse(const char *text, struct faults *faults, char *error, size_t error_size);

/* Counts a call of the ioctl. Returns the negative errno that it must fail with, or 0. */
int faults_count_ioctl(struct faults *faults, const char *name);

/* Counts a dispatch. Returns what must happen to it. */
enum fault_kind faults_count_dispatch(struct faults *faults);

/* node is a name under /dev or /dev/dri. */
bool faults_deny(const struct faults *faults, const char *node);

/* How many bytes of each GPU's VRAM may be in use at once. */
uint64_t faults_vram_limit(const struct faults *faults);
