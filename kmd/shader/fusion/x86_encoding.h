/* The x86-64 instructions that fused steps are made of. */
#pragma once

#include <string.h>

#include "kmd/shader/fusion/x86.h"

enum general_register {
    RAX = 0,
    RCX = 1,
    RDX = 2,
    RSI = 6,
    RDI = 7,
    R8 = 8
};

enum place_kind {
    NOWHERE,
    IN_REGISTER,
    FROM_BASE,
    FROM_CODE
};

/* An instruction's r/m operand. */
struct place {
    uint8_t kind;    /* enum place_kind */
    uint8_t number;  /* of the register, or of the base */
    bool is_word;    /* four bytes to broadcast, not a vector */
    uint32_t offset; /* from the base, or the low bits of an address in the code */
};

static inline struct place in_register(unsigned number)
{
    return (struct place){.kind = IN_REGISTER, .number = (uint8_t)number};
}

static inline struct place from_base(enum general_register base, uint32_t offset)
{
    return (struct place){.kind = FROM_BASE, .number = (uint8_t)base, .offset = offset};
}

/* A vector opcode: 0xPMOO for its implied prefix, map and opcode, with these flags. */
enum {
    VEX_W = 1 << 16,
    VEX_128 = 1 << 17,
    EVEX_UNDER_K1 = 1 << 18,
};
enum {
    VMOVUPS_LOAD = 0x0110,
    VMOVUPS_STORE = 0x0111,
    VMOVD_STORE = 0x117e | VEX_128,
    VMOVQ_FROM_GENERAL = 0x116e | VEX_128 | VEX_W,
    VMOVMSKPS = 0x0150,
    VPSHUFD = 0x1170,
    VPBROADCASTD = 0x1258,
    VPSHIFTD_BY_IMMEDIATE = 0x1172,
    /* AVX-512 keeps tests in mask registers, of which only this one is used. */
    K1 = 1,
    KMOVW_FROM_GENERAL = 0x0192 | VEX_128,
    KMOVW_TO_GENERAL = 0x0193 | VEX_128,
    VPMOVD2M = 0x2239,
    VPMOVM2D = 0x2238,
    VPBLENDMD = 0x1264 | EVEX_UNDER_K1,
};
#define NO_IMMEDIATE (-1)

/* Past the end, it writes nothing and leaves next there. */
static inline void put(struct machine_code *code, const void *bytes, size_t size)
{
    if (size < (size_t)(code->end - code->next))
        code->next = (uint8_t *)memcpy(code->next, bytes, size) + size;
    else
        code->next = code->end;
}

#define PUT(code, ...) put(code, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static inline void put_u32(struct machine_code *code, uint32_t value)
{
    put(code, &value, sizeof(value));
}

/* trailing is the number of bytes that follow it in the instruction. */
static inline void put_operands(struct machine_code *code, unsigned reg, struct place rm,
                                unsigned trailing)
{
    enum {
        DIRECT = 0xc0,
        DISPLACED = 0x80,
        RIP_RELATIVE = 5
    };
    unsigned mode = rm.kind == IN_REGISTER ? DIRECT | rm.number % 8
                    : rm.kind == FROM_BASE ? DISPLACED | rm.number
                                           : RIP_RELATIVE;
    PUT(code, (uint8_t)(mode | reg % 8 << 3));
    if (rm.kind == FROM_BASE)
        put_u32(code, rm.offset);
    else if (rm.kind == FROM_CODE)
        put_u32(code, rm.offset - (uint32_t)((uintptr_t)code->next + 4 + trailing));
}

/* Both prefixes hold the upper bits of register numbers inverted. */
static inline void put_vector(struct machine_code *code, unsigned opcode, unsigned reg,
                              unsigned second, struct place rm, int immediate)
{
    unsigned third = rm.kind == IN_REGISTER ? rm.number : 0;
    uint8_t map = (uint8_t)((~reg & 8) << 4 | (~third & 24) << 2 | bits(opcode, 11, 8));
    uint8_t form =
        (uint8_t)((opcode & VEX_W ? 0x80 : 0) | (~second & 15) << 3 | bits(opcode, 13, 12));
    bool whole = !(opcode & VEX_128);
    if (code->is_avx512 && opcode != KMOVW_FROM_GENERAL && opcode != KMOVW_TO_GENERAL)
        PUT(code, 0x62, map | (~reg & 16), form | 4,
            (uint8_t)(whole << 6 | (~second & 16) >> 1 | (opcode & EVEX_UNDER_K1 ? K1 : 0)));
    else
        PUT(code, 0xc4, map, (uint8_t)(form | whole << 2));
    PUT(code, (uint8_t)opcode);
    put_operands(code, reg, rm, immediate != NO_IMMEDIATE);
    if (immediate != NO_IMMEDIATE)
        PUT(code, (uint8_t)immediate);
}

static inline uint8_t vector_bytes(const struct machine_code *code)
{
    return code->is_avx512 ? 64 : 32;
}

static inline unsigned vector_registers(const struct machine_code *code)
{
    return code->is_avx512 ? 32 : 16;
}

static inline void put_lea(struct machine_code *code, enum general_register to,
                           struct place address)
{
    PUT(code, 0x48, 0x8d);
    put_operands(code, to, address, 0);
}

/* Returns the end of the jump, for aim_jump. */
static inline uint8_t *put_jump(struct machine_code *code, bool unless_equal)
{
    if (unless_equal)
        PUT(code, 0x0f, 0x85);
    else
        PUT(code, 0xe9);
    put_u32(code, 0);
    return code->next;
}

static inline void aim_jump(uint8_t *jump, const uint8_t *target)
{
    memcpy(jump - 4, &(int32_t){(int32_t)(target - jump)}, 4);
}
