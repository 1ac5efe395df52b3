/* The dispatcher that both devices share: it alone copies arguments in and out, and traces. */
#pragma once

#include "kmd/base/faults.h"

#include <stddef.h>
#include <stdint.h>

#define MAX_TRACED_FIELDS 5

struct traced_field {
    const char *name;
    uint16_t offset;
    uint16_t size;
};

/* One call. arguments is a private copy, as large as the driver's struct and the caller's. */
struct ioctl_call {
    void *arguments;
    size_t caller_size;
    const char *name;
};

struct ioctl_entry {
    const char *name;
    unsigned request;
    int (*handler)(void *context, struct ioctl_call *call);
    struct traced_field fields[MAX_TRACED_FIELDS];
};

#define TRACED_FIELD(type, member) {#member, offsetof(type, member), sizeof(((type *)0)->member)},
#define TRACED_1(type, a) TRACED_FIELD(type, a)
#define TRACED_2(type, a, ...) TRACED_FIELD(type, a) TRACED_1(type, __VA_ARGS__)
#define TRACED_3(type, a, ...) TRACED_FIELD(type, a) TRACED_2(type, __VA_ARGS__)
#define TRACED_4(type, a, ...) TRACED_FIELD(type, a) TRACED_3(type, __VA_ARGS__)
#define TRACED_5(type, a, ...) TRACED_FIELD(type, a) TRACED_4(type, __VA_ARGS__)
#define TRACED_COUNT(a, b, c, d, e, macro, ...) macro
#define TRACED_FIELDS(type, ...)                                                                   \
    TRACED_COUNT(__VA_ARGS__, TRACED_5, TRACED_4, TRACED_3, TRACED_2, TRACED_1, )(type, __VA_ARGS__)

/* Runs entry's handler. request gives the size and directions of the caller's argument. */
int ioctl_dispatch(const char *device, const struct ioctl_entry *entry, void *context,
                   struct faults *faults, unsigned request, uint64_t argument);

/* Traces a request that no handler gets to see, and returns error. */
int ioctl_refuse(const char *device, unsigned request, int error);
