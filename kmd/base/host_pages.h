/* The CPU's pages and addresses. One arm64 binary meets kernels with pages of 4, 16 and 64 KiB. */
#pragma once

#include "kmd/base/util.h"

#include <unistd.h>

/*
 * Linux gives a process no address above HOST_ADDRESS_LIMIT unless it asks for one. On x86-64, an
 * access above it may not even be a page fault.
 */
#ifdef __aarch64__

#define HOST_ADDRESS_LIMIT ((uint64_t)1 << 48)
#define LARGEST_HOST_PAGE (64 * KIB)

static inline uint64_t host_page_size(void)
{
    return (uint64_t)getpagesize();
}

/* arm64 ignores a pointer's top byte, and some allocators keep a tag there. A GPU does not. */
static inline uint64_t untagged_address(uint64_t address)
{
    return address & low_mask(56);
}

#else

#define HOST_ADDRESS_LIMIT ((uint64_t)1 << 47)
#define LARGEST_HOST_PAGE (4 * KIB)

static inline uint64_t host_page_size(void)
{
    return LARGEST_HOST_PAGE;
}

static inline uint64_t untagged_address(uint64_t address)
{
    return address;
}

#endif

static inline uint64_t round_up_to_host_page(uint64_t size)
{
    return (size + host_page_size() - 1) & -host_page_size();
}
