/*
 * The IR: what an instruction does, as a few operations on registers. An operation reads its
 * sources and its mask, writes its result and its flags, and touches no other register. Those that
 * reach memory, wait or leave their block are of kinds that say so.
 */
#pragma once

#include "kmd/base/util.h"
#include "kmd/shader/ir/registers.h"
#include "kmd/shader/isa/mode.h"

enum operand_file {
    FILE_NONE,
    FILE_CONSTANT,
    FILE_SCALAR,
    FILE_VECTOR
};

/* Consecutive registers of one file, or a constant. Packed, as an operation has nine. */
struct __attribute__((packed, aligned(4))) operand {
    uint16_t index;
    uint16_t words : 14;
    uint16_t file : 2; /* enum operand_file */
    uint64_t constant;
};

/* The types of the operations in operations/, and the registers that each takes. */
enum {
    WORDS_NONE = 0,
    WORDS_U32 = 1,
    WORDS_I32 = 1,
    WORDS_F32 = 1,
    WORDS_PAIR = 2,
    WORDS_SIGNED_PAIR = 2,
    WORDS_U64 = 2,
    WORDS_I64 = 2,
    WORDS_F64 = 2,
};

enum lane_operation {
#define FLAGGED(name, ...) LANE_##name,
#include "kmd/shader/ir/operations/lanes.inc"
#undef FLAGGED
    LANE_OPERATION_COUNT
};

enum scalar_operation {
#define SCALAR(name, ...) SCALAR_OP_##name,
#include "kmd/shader/ir/operations/scalars.inc"
#undef SCALAR
    SCALAR_OPERATION_COUNT
};

enum space {
    SPACE_GLOBAL,
    SPACE_FLAT, /* global, LDS or scratch, by each lane's address */
    SPACE_BUFFER,
    SPACE_SCRATCH,
    SPACE_LDS,
    SPACE_IMAGE /* global, at the texels that image/footprint.h finds */
};

enum transfer {
    TRANSFER_LOAD,
    TRANSFER_LOAD_SIGNED,
    TRANSFER_STORE,
    TRANSFER_ATOMIC
};

struct access {
    int32_t offset;
    uint8_t space;    /* enum space */
    uint8_t transfer; /* enum transfer */
    uint8_t size;     /* bytes per lane */
    uint8_t atomic;   /* enum atomic */
    uint8_t scope;    /* enum scope */
    bool has_index;
    uint8_t flushes;      /* of an atomic on floats: DENORMAL_INPUTS and DENORMAL_OUTPUTS */
    bool signalling_wins; /* over a number, in its minimum or maximum */
};

/* The sources of an access. */
enum {
    ACCESS_ADDRESS,
    ACCESS_UPPER,  /* the address's upper half, or a buffer's index */
    ACCESS_DATA,   /* what a store or an atomic gives */
    ACCESS_SECOND, /* an atomic's other operand */
    ACCESS_BASE,   /* an address or a descriptor; in flat space, scratch's address */
    ACCESS_SCALAR_OFFSET,
    MAX_SOURCES,
    ACCESS_SAMPLER = ACCESS_SCALAR_OFFSET /* of an image */
};

enum image_action {
    IMAGE_TRANSFER,        /* one texel, by its indices */
    IMAGE_TRANSFER_PACKED, /* the same, with no conversion */
    IMAGE_GET_SIZE,
    /* These have a sampler. */
    IMAGE_SAMPLE,
    IMAGE_GATHER,
    IMAGE_GATHER_ROW,
    IMAGE_GET_DETAIL,
};

/* Where the mip level, or the level of detail, comes from. */
enum detail_source {
    DETAIL_ZERO,
    DETAIL_GIVEN,
    DETAIL_GRADIENTS,
    DETAIL_QUAD, /* how the coordinates differ among four neighbouring lanes */
};

/* The size of its access is an atomic's. Only the descriptor says what others take. */
struct image_access {
    struct access access;
    unsigned action : 3;    /* enum image_action */
    unsigned detail : 2;    /* enum detail_source */
    unsigned dimension : 3; /* as in struct image_fields, like the next four */
    unsigned component_mask : 4;
    bool is_unnormalized : 1, has_half_address : 1, has_half_data : 1;
    bool has_half_gradients : 1;
    /* What the address holds besides coordinates. */
    bool has_offsets : 1, has_bias : 1, has_reference : 1, has_least_detail : 1;
};

/* The source of a lane or scalar operation, after a, b and c, that has a carry or a selector. */
#define FLAGS_IN 3

/* The counts of outstanding work that a wave can wait for, as GFX12 parts them. */
enum counter {
    COUNTER_LOAD,
    COUNTER_STORE,
    COUNTER_LDS,
    COUNTER_SCALAR,
    COUNTER_EXPORT,
    COUNTER_SAMPLE,
    COUNTER_COUNT
};
#define NO_WAIT UINT8_MAX

enum global_sync {
    GWS_INIT,
    GWS_BARRIER,
    GWS_RELEASE,
    GWS_RELEASE_MANY,
    GWS_RELEASE_ALL,
    GWS_ACQUIRE
};

/* a, b and c are the first three sources. The member of the union follows the colon. */
enum ir_kind {
    IR_NOTHING,
    IR_LANES,        /* lanes: a lane operation */
    IR_SCALAR,       /* scalar: a scalar operation; its flags are SCC */
    IR_SET_ROUNDING, /* rounding: of the lane operations that follow, within the instruction */

    IR_LANE_TABLE,      /* table: a uint32_t for each lane */
    IR_GATHER_LANES,    /* gather: lane i gets a[b[i]]; the flags are the lanes that may take it */
    IR_SCATTER_LANES,   /* lane b[i] gets a[i], and the others zero */
    IR_READ_LANE,       /* a[b] */
    IR_READ_FIRST_LANE, /* a in the first lane of the mask */
    IR_WRITE_LANE,      /* the row c, with a in lane b */
    IR_TRANSPOSE,       /* transposition */
    IR_READ_INDEXED,    /* register b of the range a */
    IR_WRITE_INDEXED,   /* the range c, with a in its register b */
    IR_CONVERT_SCALED,  /* table: a struct scaled_conversion */
    IR_MATRIX_SOURCE,   /* table: a struct matrix_change */
    IR_MATRIX,          /* table: a struct matrix_plan; a * b + c */
    IR_DOT,             /* table: a struct sum_rule; a . b + c, to a temporary */

    IR_ACCESS,        /* access */
    IR_TYPED_ACCESS,  /* typed */
    IR_IMAGE_ACCESS,  /* image */
    IR_SCALAR_ACCESS, /* access */
    IR_FENCE,         /* scope: a cache's invalidation or write-back */
    IR_WAIT,          /* outstanding: how much each counter may still have */

    IR_READ_CLOCK,     /* is_real_time */
    IR_RELEASE,        /* only among steps: see steps/lower.c */
    IR_INTERRUPT,      /* the host, with a */
    IR_BARRIER_SIGNAL, /* the result says whether this wave is the first */
    IR_BARRIER_WAIT,
    IR_GLOBAL_SYNC, /* global_sync: on resource b, with a */
    IR_SLEEP,
    IR_INVALIDATE_CODE,

    IR_BRANCH, /* jump: if a is zero, or unless it is; an IR_JUMP follows. The rest end a block */
    IR_JUMP,   /* jump */
    IR_JUMP_INDIRECT, /* to a, in the mode b */
    IR_TRAP,          /* trap_id */
    IR_END,
};

struct ir_op {
    uint64_t pc;
    uint16_t count; /* instructions from the start of the block, up to and including this one */
    uint8_t kind;   /* enum ir_kind */
    /* A bit for each enum counter that its instruction adds to. Its results are then due only once
     * the wave has waited. Before GFX10 a store counts as a load. */
    uint8_t counters;
    struct operand mask; /* the lanes that it works on */
    union {
        struct {
            uint16_t operation; /* enum lane_operation */
            bool inverts_flags;
            bool is_exact; /* machine code must give every bit of a NaN, as steps do */
        } lanes;
        enum scalar_operation scalar;
        enum rounding rounding;
        struct {
            const void *bytes;
            size_t size;
        } table;
        struct {
            uint64_t writable;     /* lanes */
            bool fetches_inactive; /* or else a lane outside the mask is missing */
            bool zero_if_missing;  /* or else a lane whose source is missing is not written */
        } gather;
        struct transposition {
            uint8_t item_bits, group_lanes;
        } transposition;
        struct access access;
        struct typed_access {
            struct access access;
            int8_t format; /* negative if it is the descriptor's */
            uint8_t components;
            bool is_half, is_high;
        } typed;
        struct image_access image;
        enum scope scope;
        uint8_t outstanding[COUNTER_COUNT];
        bool is_real_time;
        enum global_sync global_sync;
        struct {
            uint64_t target;
            uint32_t mode;
            bool if_zero;
            bool is_call;
        } jump;
        uint32_t trap_id;
    };
    struct operand dst, flags_out;
    struct operand src[MAX_SOURCES];
};

static inline bool ends_block(const struct ir_op *op)
{
    return op->kind > IR_BRANCH;
}

static inline bool is_access(const struct ir_op *op)
{
    return op->kind >= IR_ACCESS && op->kind <= IR_SCALAR_ACCESS;
}

static inline bool has_table(const struct ir_op *op)
{
    return op->kind == IR_LANE_TABLE || op->kind == IR_CONVERT_SCALED ||
           op->kind == IR_MATRIX_SOURCE || op->kind == IR_MATRIX || op->kind == IR_DOT;
}

/* Whether what lanes outside its mask hold can reach its results. */
static inline bool reads_inactive_lanes(const struct ir_op *op)
{
    if (op->kind == IR_GATHER_LANES)
        return op->gather.fetches_inactive;
    if (op->kind == IR_IMAGE_ACCESS)
        return op->image.detail == DETAIL_QUAD;
    return op->kind >= IR_READ_LANE && op->kind <= IR_MATRIX && op->kind != IR_CONVERT_SCALED;
}

/* Whether it must see what other workgroups, or the host, have stored. */
static inline bool is_coherent_load(const struct access *access)
{
    return access->transfer < TRANSFER_STORE && access->scope >= SCOPE_DEVICE;
}

static inline bool is_row(struct operand operand)
{
    return operand.file == FILE_VECTOR;
}

static inline bool is_constant(struct operand operand)
{
    return operand.file == FILE_CONSTANT;
}

static inline bool is_scalar_register(struct operand operand, unsigned index)
{
    return operand.file == FILE_SCALAR && operand.index == index;
}
