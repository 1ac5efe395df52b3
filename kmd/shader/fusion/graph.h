/*
 * What a run of simple steps computes, as a graph of primitives. It folds constants and shares
 * equal nodes as it grows.
 */
#pragma once

#include "kmd/shader/fusion/footprint.h"

enum {
    MAX_NODES = FUSION_SLOTS,
    MAX_PACKS = 4, /* each takes a general register */
};

enum node_kind {
    NODE_NONE,
    NODE_CONSTANT,
    NODE_WORD,   /* the word at this offset in the wave, as the run starts */
    NODE_ROW,    /* likewise */
    NODE_PACKED, /* this word of what the NODE_PACK in[0] gathers */
    NODE_PACK,   /* a bit from each lane of in[0] */
    NODE_STORE_WORD,
    NODE_STORE_ROW, /* in[0], or in[1] if EXEC is not full */
    NODE_DROPPED,   /* a store that nothing would read */
    /* These treat two lanes as 64 bits. */
    NODE_ODD_LANES,    /* each odd lane, twice */
    NODE_MUL_EVEN,     /* the full products of the even lanes */
    NODE_EVEN_AND_ODD, /* the even lanes of in[0] and the odd ones of in[1] */
    NODE_JOIN_FIRST,   /* half of the lanes of two rows, as doubles... */
    NODE_JOIN_SECOND,  /* ...and the others */
    NODE_LOW_WORDS,    /* the reverse */
    NODE_HIGH_WORDS,
#define INTEGER_2(name, ...) NODE_##name,
#define INTEGER_3 INTEGER_2
#define FLOAT_1 INTEGER_2
#define FLOAT_2 INTEGER_2
#define FLOAT_3 INTEGER_2
#define DOUBLE_2 INTEGER_2
#define DOUBLE_3 INTEGER_2
#include "kmd/shader/lanes/primitives.inc"
    NODE_KINDS
};

/* A fused step is a loop over the wave's lanes, with what is the same in all of them around it. */
enum phase {
    PHASE_BEFORE,
    PHASE_LOOP,
    PHASE_AFTER
};

/* An index in a graph's nodes. Zero is none. */
typedef uint16_t node_id;

struct node {
    uint8_t kind;  /* enum node_kind */
    uint8_t phase; /* enum phase */
    node_id in[3];
    uint32_t value;
    node_id flags;        /* of a store of a lane mask: the same mask, as a word for each lane */
    uint16_t flags_start; /* the offset of its first word */
};

struct graph {
    unsigned lanes;
    unsigned count;
    bool failed;     /* it is full, or a lane needs what is only known after the loop */
    node_id exec[2]; /* what masks the loop's stores */
    /* The offsets in the wave that the latest step read. */
    uint32_t reads[40];
    unsigned read_count;
    struct node nodes[MAX_NODES];
};

void graph_reset(struct graph *graph, unsigned lanes);

node_id graph_constant(struct graph *graph, uint32_t value);
node_id graph_apply(struct graph *graph, enum node_kind kind, node_id a, node_id b, node_id c);

/* The present value of a word of the scalar file, or of a row. */
node_id graph_word(struct graph *graph, unsigned index);
node_id graph_row(struct graph *graph, uint32_t row);

/* The lane mask at index, as all ones or zero in each lane. It is only right in active lanes. */
node_id graph_flags(struct graph *graph, unsigned index);

/* mask is CODE_EXEC or SCALAR_ONES. */
void graph_set_word(struct graph *graph, unsigned index, node_id value);
void graph_set_row(struct graph *graph, uint32_t row, node_id value, unsigned mask);
void graph_set_flags(struct graph *graph, unsigned index, node_id flags, unsigned mask);

/* Marks the last store to each place, and all that those need. Returns the number of NODE_PACKs. */
unsigned graph_mark_live(const struct graph *graph, bool masked, bool live[MAX_NODES]);

/* Source n of a node, where a store takes its masked value or its plain one. */
static inline node_id node_input(const struct node *node, unsigned n, bool masked)
{
    if (node->kind == NODE_STORE_ROW)
        return n == 0 ? node->in[masked] : 0;
    return node->in[n];
}
