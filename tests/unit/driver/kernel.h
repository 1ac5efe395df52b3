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
