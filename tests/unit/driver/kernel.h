/* A gfx942 kernel for the driver's tests: each work-item adds 1 to the word that s[0:1] names. */
#pragma once

#include "tests/unit/driver/ring.h"

#define CODE_OFFSET 256
#define ADDEND_WORD (CODE_OFFSET / 4 + 1)
#define RSRC1 0x41
#define RSRC2 (2 << 1)

static inline struct memory load_counting_kernel(uint32_t flags)
{
    struct memory kernel = allocate(PAGE, KFD_MEM_VRAM | flags);
    *(struct kernel_descriptor *)kernel.bytes =
        (struct kernel_descriptor){.code_entry_byte_offset = CODE_OFFSET,
                                   .pgm_rsrc1 = RSRC1,
                                   .pgm_rsrc2 = RSRC2,
                                   .code_properties = KERNEL_KERNARG_POINTER};
    memcpy(kernel.bytes + CODE_OFFSET, WORDS(0x7e020280,             // v_mov_b32 v1, 0
                                             0x7e040281,             // v_mov_b32 v2, 1
                                             0xdd088000, 0x00000201, // global_atomic_add v1, v2
                                             0xbf810000));           // s_endpgm
    return kernel;
}

static inline struct aql_packet counting_dispatch(struct memory kernel, const void *counter,
                                                  uint32_t work_items)
{
    return (struct aql_packet){AQL_KERNEL_DISPATCH, .setup = 1,
                               .dispatch = {.workgroup_size = {64}, .grid_size = {work_items}},
                               .kernel_object = kernel.address,
                               .kernarg_address = (uintptr_t)counter};
}

/* The same kernel, but each wave adds rounds times, or for ever if that is 0. */
static inline struct memory load_looping_kernel(uint32_t rounds)
{
    struct memory kernel = load_counting_kernel(KFD_MEM_EXECUTABLE);
    memcpy(kernel.bytes + CODE_OFFSET, WORDS(0x7e020280,             // v_mov_b32 v1, 0
                                             0x7e040281,             // v_mov_b32 v2, 1
                                             0xbe8200ff, rounds,     // s_mov_b32 s2, rounds
                                             0xdd088000, 0x00000201, // global_atomic_add v1, v2
                                             0x80828102,             // s_sub_u32 s2, s2, 1
                                             0xbf078002,             // s_cmp_lg_u32 s2, 0
                                             0xbf85fffb,             // s_cbranch_scc1 to the add
                                             0xbf810000));           // s_endpgm
    return kernel;
}

#define FOR_EVER 0
#define LOOPING_WORK_ITEMS 256

/* A new queue, and the looping kernel submitted to it with four waves. */
static inline struct ring submit_looping(uint64_t counter, uint32_t rounds)
{
    struct ring ring = open_ring(KFD_QUEUE_AQL);
    struct aql_packet packet =
        counting_dispatch(load_looping_kernel(rounds), (const void *)counter, LOOPING_WORK_ITEMS);
    place(&ring, &packet, sizeof packet);
    ring_doorbell(&ring);
    return ring;
}

/* The same, once it runs. */
static inline struct ring start_looping(const _Atomic uint32_t *counter, uint32_t rounds)
{
    struct ring ring = submit_looping((uintptr_t)counter, rounds);
    await(*counter);
    return ring;
}
