/* What the ELF header of a code object says about its GPU, as LLVM's AMDGPUUsage defines it. */
#pragma once

#include <elf.h>

struct target {
    int version;        /* of the code object format */
    char processor[32]; /* gfx942 */
    char id[64];        /* gfx942:xnack- */
};

struct target target_of(const Elf64_Ehdr *header);
