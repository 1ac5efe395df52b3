/* The words in which instructions.inc describes an instruction. */
#pragma once

#include <stdint.h>

enum x86_operands {
    OPERANDS_M,
    OPERANDS_MB,
    OPERANDS_MI,
    OPERANDS_MR,
    OPERANDS_MRB,
    OPERANDS_MVR,
    OPERANDS_RM,
    OPERANDS_RMB,
    OPERANDS_RMI,
    OPERANDS_RMV,
    OPERANDS_RVM,
    OPERANDS_RVMB,
    OPERANDS_VM,
    OPERANDS_VMB
};

/* These two are numbered as in VEX. */
enum x86_prefix {
    PREFIX_NP,
    PREFIX_66,
    PREFIX_F3,
    PREFIX_F2
};
enum x86_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A
};

enum x86_encodings {
    BOTH = 0,
    VEX_ONLY = 1 << 0,
    EVEX_ONLY = 1 << 1,
    LEGACY = 1 << 2,
    LENGTH_0 = 1 << 3,
    W1 = 1 << 4,
    EVEX_W1 = 1 << 5,
    MEMORY_ONLY = 1 << 6,
    VECTOR_INDEX = 1 << 7,
};

/* EVEX counts a short displacement in this size. */
enum x86_memory_size {
    NO_MEMORY,
    ONE_BYTE_ITEM = 1,
    TWO_BYTES = 2,
    FOUR_BYTES = 4,
    EIGHT_BYTES = 8,
    QUARTER,
    HALF,
    WHOLE
};

#define NO_EXTENSION UINT8_MAX

struct x86_form {
    uint8_t operands, prefix, map, opcode, extension, encodings, memory_size;
};

#define X86_FORM(operands, prefix, map, ...)                                                       \
    {                                                                                              \
        OPERANDS_##operands, PREFIX_##prefix, MAP_##map, __VA_ARGS__                               \
    }
