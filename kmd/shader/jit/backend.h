/*
 * What a code generator must do for a CPU. It is given straight-line operations on one host vector
 * at a time, with their operands already placed. Any operand may be anywhere, and the result is in
 * a register, which may be that of a source.
 */
#pragma once

#include "kmd/shader/jit/entries.h"
#include "kmd/shader/jit/primitive.h"

enum {
    MAX_CHUNK_LANES = 16,
    MAX_CHUNKS = 8,
    PREFETCH_DISTANCE = 2,
    NO_MASKED_STORES = UINT8_MAX,
    ANY_LANE = UINT32_MAX, /* in a shuffle's table */
};

/* The stack frame that machine code runs in. */
enum {
    MAX_STAGED_LOADS = 24,
    SMALL_SLOTS = 256,
    SMALL_SLOT_SIZE = 8,
    VECTOR_SLOTS = 512,
    VECTOR_SLOT_SIZE = 4 * MAX_CHUNK_LANES,
    ITEMS_SIZE = 16 * MAX_LANES,
    FRAME_SMALL_SLOTS = 0,
    FRAME_VECTOR_SLOTS = FRAME_SMALL_SLOTS + SMALL_SLOTS * SMALL_SLOT_SIZE,
    FRAME_LANE_WORDS = FRAME_VECTOR_SLOTS + VECTOR_SLOTS * VECTOR_SLOT_SIZE,
    FRAME_STORED_ITEMS = FRAME_LANE_WORDS + 4 * MAX_LANES,
    FRAME_STAGED_ITEMS = FRAME_STORED_ITEMS + ITEMS_SIZE,
    FRAME_SIZE = FRAME_STAGED_ITEMS + MAX_STAGED_LOADS * ITEMS_SIZE,
};

/* Without mask registers, a mask is a vector of all ones or zero in each lane. */
enum register_class {
    CLASS_GENERAL,
    CLASS_VECTOR,
    CLASS_MASK,
    CLASS_COUNT
};

enum place_kind {
    PLACE_NONE,
    PLACE_REGISTER,
    PLACE_WAVE,      /* at offset; in CLASS_GENERAL, a word */
    PLACE_SLOT,      /* at offset in the frame; in CLASS_GENERAL, 64 bits */
    PLACE_IMMEDIATE, /* a word, the same in each lane of a vector, or the bits of a mask */
    PLACE_TABLE,     /* a constant vector */
    PLACE_FRAME,     /* the address of the frame */
};

struct place {
    uint8_t kind;           /* enum place_kind */
    uint8_t register_class; /* enum register_class */
    union {
        uint32_t number; /* counted from zero among the class's registers */
        int32_t offset;
        uint32_t immediate;
        const uint32_t *table;
    };
};

static inline bool is_same_register(struct place a, struct place b)
{
    return a.kind == PLACE_REGISTER && b.kind == PLACE_REGISTER &&
           a.register_class == b.register_class && a.number == b.number;
}

static inline bool is_immediate(struct place place, uint32_t word)
{
    return place.kind == PLACE_IMMEDIATE && place.immediate == word;
}

/* It goes to an entry, or to steps, or with neither it ends the wave. */
struct trace_exit {
    struct entry *entry;
    struct step *steps;
    const struct affine_rows *unwritten; /* while those steps run */
    unsigned instructions;               /* to charge the wave for */
    bool checks_fuel;
};

/* a, b and c are the sources. The first of a load or a store is a pointer, to which offset is
 * added. */
enum machine_opcode {
    MACHINE_MOVE, /* within a class; the only one whose result may be in memory */
    MACHINE_PRIMITIVE,
    MACHINE_BROADCAST,
    MACHINE_FIRST_WORD, /* of a vector */
    MACHINE_TO_MASK,    /* of a vector's signs */
    MACHINE_FROM_MASK,
    MACHINE_MASK_TO_BITS,
    MACHINE_BITS_TO_MASK,
    MACHINE_FIRST_BIT, /* of the words a and b; zero if there is none */
    MACHINE_SHUFFLE,   /* table names a lane of a, or of b after those */
    MACHINE_JOIN, /* half of the lanes as doubles, of their words a and b; part says which half */
    MACHINE_PART, /* the reverse: word part of the doubles in both halves */
    MACHINE_ADD_TO_POINTER,
    MACHINE_ROOM,        /* as NODE_ROOM, with part for its value */
    MACHINE_LOAD,        /* a word, or a vector of items of size bytes */
    MACHINE_LOAD_TO_ALL, /* one word */
    MACHINE_GATHER,      /* a word for each of the signed offsets b */

    /* The rest have effects, and stay even if nothing uses a result. */
    MACHINE_SPAN_POINTER, /* to a, b and c as in NODE_SPAN_POINTER, plus offset; for extent bytes */
    MACHINE_LDS_POINTER,  /* likewise */
    MACHINE_STORE,        /* size bytes of each lane of b, under the mask c if there is one */
    MACHINE_PREDICT_POINTER, /* a, PREFETCH_DISTANCE of its strides from now */
    MACHINE_PREFETCH,
    MACHINE_RELEASE, /* other threads see the accesses before it ahead of the stores after it */
    MACHINE_STORE_TO_WAVE, /* a, at offset */
    /* For each lane of the mask words b and c, between its item in the frame and its offset in
     * FRAME_LANE_WORDS. */
    MACHINE_LOAD_ITEMS,
    MACHINE_STORE_ITEMS,
    MACHINE_FAIL_IF,       /* primitive(a, b) */
    MACHINE_FAIL_IF_LANES, /* any of the mask a is set */
    MACHINE_EXIT_IF,       /* primitive(a, b) */
    MACHINE_EXIT,
};

struct machine_op {
    uint8_t opcode;    /* enum machine_opcode */
    uint8_t primitive; /* enum primitive */
    uint8_t size;
    uint8_t part;
    bool is_negated; /* its test, in each lane */
    struct site site;
    int32_t offset;
    union {
        const uint32_t *table;
        uint32_t extent;
        int32_t items; /* their offset in the frame; they are a power of two apart, and at least a
                          word */
        const struct trace_exit *exit;
    };
};

/* Constants grow down from start, and code up. What does not fit sets has_failed. */
struct machine_code {
    uint8_t *limit_below, *constants, *start, *next, *limit_above;
    bool has_failed;
    const struct backend *backend;
    unsigned lanes; /* of the wave */
    const uint8_t *on_failure, *on_miss;
    const uint8_t *routines[3]; /* any others that the back end puts in its preamble */
};

/* Runs code, and returns the step that it leaves for, or NULL if the wave has ended. */
typedef struct step *code_runner(void *biased_wave, struct span_cache *spans, const void *code);

struct backend {
    unsigned chunk_lanes;
    unsigned registers[CLASS_COUNT]; /* that the allocator may use */
    unsigned narrowest_masked_store; /* the size of an item, or NO_MASKED_STORES */

    /* What to add to a wave's address for the code_runner. */
    size_t (*wave_bias)(unsigned lanes);
    /* Writes a code_runner, and returns the code for entries that have none. */
    const uint8_t *(*write_runner)(struct machine_code *code);
    /*
     * Writes what comes before a trace's first operation. A guard that fails goes to on_failure. A
     * pointer whose site lacks its span is noted in the span cache, and leaves for on_miss.
     */
    void (*write_preamble)(struct machine_code *code, struct entry *on_failure,
                           struct step *on_miss);
    void (*write_operation)(struct machine_code *code, const struct machine_op *op,
                            struct place result, const struct place sources[3]);
};

static inline unsigned item_stride(unsigned size)
{
    return size <= 4 ? 4 : size <= 8 ? 8 : 16;
}

/* Where a site's span and its last pointers are in the span cache. */
static inline int32_t site_offset(struct site site)
{
    size_t number = (size_t)site.use * SPAN_SITES + site.number;
    return (int32_t)(offsetof(struct span_cache, sites) + number * sizeof(struct memory_span));
}

static inline int32_t site_history_offset(struct site site)
{
    return (int32_t)(offsetof(struct span_cache, last_pointers) +
                     sizeof(uint32_t) * HISTORY_WAVES * site.number);
}

static inline uint32_t site_as_word(struct site site)
{
    _Static_assert(offsetof(struct site, use) == 2, "it is the upper half");
    return (uint32_t)site.use << 16 | site.number;
}

/* What back ends rely on when they end a wave and start the next. */
_Static_assert(sizeof(((struct next_wave *)NULL)->words) % sizeof(uint64_t) == 0,
               "the words are copied in pairs");
_Static_assert(SCALAR_HAS_READ_LDS == SCALAR_HAS_READ_MEMORY + 1, "one store clears both");
