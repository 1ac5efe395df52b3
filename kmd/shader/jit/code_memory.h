/*
 * Executable memory. Each piece of code gets pages of its own, which are written once and then
 * sealed, so no page is ever both writable and executable, and none changes while other threads run
 * it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct code_memory {
    struct code_region *regions;
    uint8_t *next, *end; /* what is left of the first */
    size_t size;
    unsigned pieces;
};

/* Where the copy is, aligned to a cache line. NULL if memory is short, or if the system forbids
 * making code. */
const uint8_t *install_code(struct code_memory *memory, const uint8_t *bytes, size_t size);
void free_code_memory(struct code_memory *memory);
