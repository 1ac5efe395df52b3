/* The instruction sets: their generations and traits, and the names of its opcodes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_NAME 40

/*
 * In the order of TARGETS in tools/generate_opcodes.py. Each stands for targets that decode alike.
 */
enum isa_id {
    ISA_GFX900,
    ISA_GFX906,
    ISA_GFX908,
    ISA_GFX90A,
    ISA_GFX942,
    ISA_GFX950,
    ISA_GFX1010,
    ISA_GFX1012,
    ISA_GFX1030,
    ISA_GFX1100,
    ISA_GFX1150,
    ISA_GFX1200,
    ISA_COUNT,
};

enum isa_trait {
    TRAIT_PACKED_IDS = 1,          /* v0 holds all three work-item ids */
    TRAIT_ARCHITECTED_SCRATCH = 2, /* hardware sets each wave's scratch base */
    TRAIT_AGPR_OPERANDS = 4,       /* memory instructions can name AGPRs */
    TRAIT_LARGE_LDS = 8,           /* 160 KiB, not 64 */
    TRAIT_FP8_UNSIGNED_ZERO =
        0x10,              /* FP8 has no -0 or infinity, and a bias one higher than OCP's */
    TRAIT_SRAM_ECC = 0x20, /* a 16-bit load clears the rest of its register */
    TRAIT_SWIZZLES_BY_LANE =
        0x40, /* a buffer's swizzle needs ADD_TID, and with an index the reverse */
};

struct isa {
    char name[8];
    enum isa_id id;
    unsigned generation; /* 9 to 12 */
    unsigned traits;
};

/* In alphabetical order, as the generated table is. */
enum format {
    FORMAT_DS,
    FORMAT_EXPORT,
    FORMAT_FLAT,
    FORMAT_GLOBAL,
    FORMAT_IMAGE,
    FORMAT_INTERP,
    FORMAT_LDSDIR,
    FORMAT_MTBUF,
    FORMAT_MUBUF,
    FORMAT_SAMPLE,
    FORMAT_SCRATCH,
    FORMAT_SMEM,
    FORMAT_SOP1,
    FORMAT_SOP2,
    FORMAT_SOPC,
    FORMAT_SOPK,
    FORMAT_SOPP,
    FORMAT_VOP1,
    FORMAT_VOP2,
    FORMAT_VOP3,
    FORMAT_VOP3P,
    FORMAT_VOPC,
    FORMAT_VOPD,
};

struct encoding {
    enum format format;
    unsigned generations; /* bit n for GFXn */
    uint32_t mask, match; /* of the first word */
    uint8_t words;
    uint8_t opcode_shift, opcode_width;
    int8_t opcode_top_bit; /* one more opcode bit, or -1 */
};

struct opcode {
    uint8_t format;
    uint16_t number;
    uint16_t isas; /* a bit for each enum isa_id */
    char name[MAX_NAME];
};

/* NULL if the target is unknown. */
const struct isa *isa_for_target(uint32_t gfx_target_version);
const struct isa *isa_by_id(enum isa_id id);

/* The encoding of an instruction that starts with word, or NULL. */
const struct encoding *isa_encoding(const struct isa *isa, uint32_t word);

/* LLVM's mnemonic, with no _e32 or _e64, or NULL. The same opcode always gives the same pointer. */
const char *isa_mnemonic(const struct isa *isa, enum format format, unsigned number);

/* The opcodes of all instruction sets. */
const struct opcode *isa_opcodes(size_t *count);
