#include "kmd/shader/jit/aarch64/encode.h"

#include <stdlib.h>
#include <string.h>

#include "kmd/shader/jit/constants.h"

/* The lowest bit of each field, under its name in Arm's manual. */
enum {
    RN = 5,
    RM = 16,
    RT2 = 10,
    COND = 12,
    HW = 21,
    SH = 22,
    IMM6 = 10,
    IMM7 = 15,
    IMM9 = 12,
    IMM12 = 10,
    IMM16 = 5,
    IMM19 = 5,
    IMMR = 16,
    IMMS = 10,
    IMMH_IMMB = 16,
    SIZE = 30,
};

enum {
    INSTRUCTION_SIZE = 4,
    IMM12_LIMIT = 1 << 12,
    HAS_SCALED_OFFSET = 1 << 24, /* without it, LDR and STR are LDUR and STUR */
};

/* When the code is full, instructions overwrite each other at its end. */
static void put(struct machine_code *code, uint32_t instruction)
{
    if (code->limit_above - code->next < INSTRUCTION_SIZE) {
        code->next = code->limit_above - INSTRUCTION_SIZE;
        code->has_failed = true;
    }
    memcpy(code->next, &instruction, INSTRUCTION_SIZE);
    code->next += INSTRUCTION_SIZE;
}

static bool fits_signed(int64_t value, unsigned width)
{
    return value >= -((int64_t)1 << (width - 1)) && value < (int64_t)1 << (width - 1);
}

static uint32_t low_field(int64_t value, unsigned width)
{
    return (uint32_t)value & ((1U << width) - 1);
}

/* In instructions. */
static uint32_t distance(struct machine_code *code, const uint8_t *from, const uint8_t *to,
                         unsigned width)
{
    int64_t instructions = (to - from) / INSTRUCTION_SIZE;
    code->has_failed |= !fits_signed(instructions, width);
    return low_field(instructions, width);
}

void a64_write(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n, unsigned m)
{
    put(code, opcode | d | n << RN | m << RM);
}

void a64_write_shifted(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                       unsigned m, unsigned shift)
{
    a64_write(code, opcode | shift << IMM6, d, n, m);
}

void a64_select(struct machine_code *code, uint32_t opcode, enum a64_condition condition,
                unsigned d, unsigned n, unsigned m)
{
    a64_write(code, opcode | condition << COND, d, n, m);
}

void a64_move_bits(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                   unsigned rotation, unsigned last_bit)
{
    a64_write(code, opcode | rotation << IMMR | last_bit << IMMS, d, n, 0);
}

void a64_move_immediate(struct machine_code *code, unsigned d, uint64_t value)
{
    if (value >> 16 == UINT16_MAX) {
        put(code, A64_MOVN | d | low_field(~(int64_t)value, 16) << IMM16);
        return;
    }
    unsigned first = value ? (unsigned)__builtin_ctzll(value) / 16 : 0;
    for (unsigned part = first; part < 4; part++) {
        uint32_t field = (uint16_t)(value >> 16 * part);
        if (field || part == first)
            put(code,
                (part == first ? A64_MOVZ : A64_MOVK) | A64_X | d | part << HW | field << IMM16);
    }
}

void a64_add_immediate(struct machine_code *code, uint32_t width, unsigned d, unsigned n,
                       int64_t value)
{
    uint64_t size = (uint64_t)llabs(value), high = size / IMM12_LIMIT, low = size % IMM12_LIMIT;
    if (high >= IMM12_LIMIT) {
        a64_move_immediate(code, IMMEDIATE_SCRATCH, size);
        a64_write(code, (value < 0 ? A64_SUB : A64_ADD) | width, d, n, IMMEDIATE_SCRATCH);
        return;
    }
    uint32_t opcode = (value < 0 ? A64_SUB_IMM : A64_ADD_IMM) | width;
    if (high)
        a64_write(code, opcode | 1 << SH | (uint32_t)high << IMM12, d, n, 0);
    if (low || !high)
        a64_write(code, opcode | (uint32_t)low << IMM12, d, high ? d : n, 0);
}

void a64_compare_immediate(struct machine_code *code, uint32_t width, unsigned n, uint32_t value)
{
    if (value < IMM12_LIMIT) {
        a64_write(code, A64_SUBS_IMM | width | value << IMM12, ZERO_REGISTER, n, 0);
        return;
    }
    a64_move_immediate(code, IMMEDIATE_SCRATCH, value);
    a64_write(code, A64_SUBS | width, ZERO_REGISTER, n, IMMEDIATE_SCRATCH);
}

bool a64_logic_immediate(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                         uint32_t word)
{
    uint32_t run_starts = word & ~(word << 1 | word >> 31);
    if (__builtin_popcount(run_starts) != 1)
        return false;
    unsigned rotation = (32 - (unsigned)__builtin_ctz(run_starts)) % 32;
    a64_move_bits(code, opcode, d, n, rotation, (unsigned)__builtin_popcount(word) - 1);
    return true;
}

static struct a64_address add_up(struct machine_code *code, struct a64_address at)
{
    a64_add_immediate(code, A64_X, IMMEDIATE_SCRATCH, at.base, at.offset);
    return (struct a64_address){IMMEDIATE_SCRATCH, 0};
}

void a64_access(struct machine_code *code, uint32_t opcode, unsigned t, struct a64_address at)
{
    int32_t size = opcode == A64_LDR_Q || opcode == A64_STR_Q ? NEON_BYTES : 1 << (opcode >> SIZE);
    bool is_scaled = at.offset >= 0 && at.offset % size == 0 && at.offset / size < IMM12_LIMIT;
    if (!is_scaled && fits_signed(at.offset, 9)) {
        a64_write(code, (opcode & ~HAS_SCALED_OFFSET) | low_field(at.offset, 9) << IMM9, t, at.base,
                  0);
        return;
    }
    at = is_scaled ? at : add_up(code, at);
    a64_write(code, opcode | (uint32_t)(at.offset / size) << IMM12, t, at.base, 0);
}

void a64_access_pair(struct machine_code *code, uint32_t opcode, unsigned first, unsigned second,
                     struct a64_address at)
{
    int32_t size = opcode == A64_LDP_Q || opcode == A64_STP_Q ? NEON_BYTES : sizeof(uint64_t);
    if (at.offset % size || !fits_signed(at.offset / size, 7))
        at = add_up(code, at);
    a64_write(code, opcode | low_field(at.offset / size, 7) << IMM7 | second << RT2, first, at.base,
              0);
}

uint8_t *a64_branch_if(struct machine_code *code, enum a64_condition condition,
                       const uint8_t *target)
{
    uint32_t field = target ? distance(code, code->next, target, 19) : 0;
    put(code, A64_B_COND | condition | field << IMM19);
    return code->next - INSTRUCTION_SIZE;
}

void a64_land(struct machine_code *code, uint8_t *branch)
{
    uint32_t instruction;
    memcpy(&instruction, branch, INSTRUCTION_SIZE);
    instruction |= distance(code, branch, code->next, 19) << IMM19;
    memcpy(branch, &instruction, INSTRUCTION_SIZE);
}

void a64_branch(struct machine_code *code, uint32_t opcode, const uint8_t *target)
{
    put(code, opcode | distance(code, code->next, target, 26));
}

void neon_shift(struct machine_code *code, uint32_t opcode, unsigned d, unsigned n,
                unsigned element_bits, unsigned count)
{
    unsigned field = opcode == NEON_SHL ? element_bits + count : 2 * element_bits - count;
    a64_write(code, opcode | field << IMMH_IMMB, d, n, 0);
}

void neon_read_lane(struct machine_code *code, unsigned d, unsigned n, unsigned lane)
{
    enum {
        WORD_INDEX = 19
    };
    a64_write(code, NEON_SMOV_TO_X | lane << WORD_INDEX, d, n, 0);
}

void neon_load_lane(struct machine_code *code, unsigned t, unsigned lane, unsigned pointer)
{
    enum {
        S = 12,
        Q = 30
    };
    a64_write(code, NEON_LD1_LANE | lane / 2 << Q | lane % 2 << S, t, pointer, 0);
}

void neon_load_constant(struct machine_code *code, unsigned t, const void *bytes)
{
    const uint8_t *constant = add_constant(code, bytes, NEON_BYTES);
    put(code, A64_LDR_LITERAL | t | distance(code, code->next, constant, 19) << IMM19);
}

/* False, with nothing written, if more than one byte of word has bits. */
static bool move_one_byte(struct machine_code *code, uint32_t opcode, unsigned d, uint32_t word)
{
    enum {
        DEFGH = 5,
        BYTE_IN_CMODE = 13,
        ABC = 16
    };
    unsigned byte = word ? (unsigned)__builtin_ctz(word) / 8 : 0, value = word >> 8 * byte;
    if (value > UINT8_MAX)
        return false;
    put(code, opcode | d | byte << BYTE_IN_CMODE | value / 32 << ABC | value % 32 << DEFGH);
    return true;
}

void neon_fill(struct machine_code *code, unsigned d, uint32_t word)
{
    if (!move_one_byte(code, NEON_MOVI, d, word) && !move_one_byte(code, NEON_MVNI, d, ~word))
        neon_load_constant(code, d, (uint32_t[NEON_WORDS]){word, word, word, word});
}
