/* What libkmd gives its HSA tool, the library that stands in front of ROCr's allocators. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HSA_TOOL_LIBRARY "libkmd-hsa-tool.so"
#define HSA_TOOL_CONNECT "kmd_hsa_tool_connect"

/* At least this many bytes after an allocation belong to nothing. */
#define ALLOCATION_GAP 4096

/* Bytes of one allocation. Programs take far more than they touch, and what is filled is RAM. */
#define MAX_GARBAGE ((uint64_t)64 << 20)

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_HOST,
    ALLOCATION_MANAGED,
};

enum freeing {
    FREED_TWICE,
    FREED,
    FREED_AND_AWAITED, /* a callback waits for it, so it cannot be held back */
};

struct tool_hooks {
    bool checks_bounds; /* and so wants gaps, and freed memory held back */
    bool wants_garbage;
    uint64_t seed;

    void (*loaded)(void);
    /* The runtime has shut down, and all that it allocated is gone. */
    void (*unloaded)(void);
    /* size is what the program asked for, and taken what the runtime was asked for. */
    void (*allocated)(uint64_t start, uint64_t size, uint64_t taken, enum allocation_kind kind);
    /* False if no allocation starts there. */
    bool (*find)(uint64_t start, uint64_t *size, uint64_t *taken);
    /* The program wants a call when it frees the allocation that holds this address. */
    void (*awaited)(uint64_t address);
    /* The program has freed it. */
    enum freeing (*freed)(uint64_t start);
    /* The runtime is about to have it back. */
    void (*released)(uint64_t start);
    /* Another process may write to the allocation that holds this address. */
    void (*exported)(uint64_t address);
};

/* The type of HSA_TOOL_CONNECT. The hooks must last. */
typedef void tool_connector(const struct tool_hooks *hooks);
