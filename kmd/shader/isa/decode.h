/* Turns machine code into fields that mean the same in every generation. */
#pragma once

#include "kmd/shader/isa/isa.h"

#define MAX_INSTRUCTION_WORDS 5

/* Operand codes, as GFX10 numbers them. */
enum {
    CODE_FLAT_SCRATCH = 102, /* GFX9 only */
    CODE_VCC = 106,
    CODE_TTMP = 108,
    CODE_M0 = 124,
    CODE_NULL = 125,
    CODE_EXEC = 126,
    CODE_ZERO = 128,
    CODE_LAST_POSITIVE = 192,
    CODE_LAST_NEGATIVE = 208,
    CODE_DPP8 = 233,
    CODE_DPP8_FETCH_INACTIVE = 234,
    CODE_SHARED_BASE = 235,
    CODE_PRIVATE_LIMIT = 238,
    CODE_FIRST_FLOAT = 240,
    CODE_LAST_FLOAT = 248,
    CODE_SDWA = 249,
    CODE_DPP16 = 250,
    CODE_VCCZ = 251,
    CODE_EXECZ = 252,
    CODE_SCC = 253,
    CODE_LITERAL = 255,
    CODE_VGPR = 256,
    CODE_AGPR = 512,
    CODE_END = 768,
};

enum extension {
    EXTENSION_NONE,
    EXTENSION_DPP16,
    EXTENSION_DPP8,
    EXTENSION_SDWA
};

struct dpp_fields {
    uint32_t control; /* for DPP8, the eight lane selects */
    uint8_t row_mask, bank_mask;
    bool bound_control, fetch_inactive;
};

struct sdwa_fields {
    uint8_t dst_select, dst_unused;
    uint8_t src_select[2];
    uint8_t sign_extend; /* a bit per source */
};

/* Whose stores an access or a fence must be coherent with, as its cache bits say. */
enum scope {
    SCOPE_WAVE,
    SCOPE_WORKGROUP,
    SCOPE_DEVICE,
    SCOPE_SYSTEM
};

/* Registers are operand codes, CODE_NULL where there is none. */
struct memory_fields {
    uint16_t address; /* VGPR */
    uint16_t data[2];
    uint16_t base;          /* SGPRs: an address or a buffer descriptor */
    uint16_t scalar_offset; /* SGPR or constant */
    int32_t offset;
    uint8_t format;    /* of a typed buffer access */
    uint8_t scope;     /* enum scope; before CDNA3 and GFX12, only loads state one */
    bool returns;      /* an atomic gives the old value */
    bool to_lds;       /* a load goes to LDS */
    bool gds;          /* a DS instruction works on the global data share */
    bool has_index;    /* buffer: address holds an index... */
    bool has_offset;   /* ...and, or after it, an offset */
    bool reports_miss; /* buffer: TFE */
};

enum image_dimension {
    DIMENSION_1D,
    DIMENSION_2D,
    DIMENSION_3D,
    DIMENSION_CUBE,
    DIMENSION_1D_ARRAY,
    DIMENSION_2D_ARRAY,
    DIMENSION_2D_MULTISAMPLED,
    DIMENSION_2D_MULTISAMPLED_ARRAY,
};

#define MAX_IMAGE_ADDRESSES 13

/* An image's data, descriptor and cache bits are in memory_fields. */
struct image_fields {
    /* A VGPR for each word of the address. Any further words follow the last of these. */
    uint8_t addresses[MAX_IMAGE_ADDRESSES], address_count;
    uint16_t sampler;  /* SGPRs */
    uint8_t dimension; /* enum image_dimension; GFX9 only tells 2D from 2D_ARRAY, with DA */
    uint8_t component_mask;
    bool is_unnormalized, has_short_descriptor, has_half_address, has_half_data;
};

struct instruction {
    const char *name;
    enum format format;
    unsigned opcode;
    unsigned size; /* bytes */
    uint32_t words[MAX_INSTRUCTION_WORDS];

    uint16_t dst; /* operand codes */
    uint16_t src[3];
    uint16_t scalar_dst; /* of a compare or carry; in VOP3 it overlaps abs and op_sel */
    uint32_t literal;
    int32_t immediate; /* SOPK and SOPP, sign-extended */

    uint8_t abs, neg, neg_hi, op_sel, op_sel_hi; /* a bit per source; op_sel's fourth is dst */
    uint8_t omod;
    bool clamp;
    enum extension extension;
    struct dpp_fields dpp;
    struct sdwa_fields sdwa;
    struct memory_fields memory;
    struct image_fields image;

    struct {
        const char *name;
        uint16_t dst, src[2];
    } second; /* VOPD's Y half */
};

/*
 * Decodes the instruction at the start of words. False if the target has none such; size and words
 * are set even then.
 */
bool decode(const struct isa *isa, const uint32_t words[MAX_INSTRUCTION_WORDS],
            struct instruction *instruction);
