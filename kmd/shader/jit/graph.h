/*
 * What a trace computes, as a graph whose nodes each stand for a whole wave. Equal nodes are
 * shared.
 *
 * Every node has a sample: its value in the wave for which the trace is being made. That says what
 * is worth assuming, and a guard then checks the assumption in each wave that runs the code. All
 * guards come before anything is written, so a wave that fails one has not moved.
 */
#pragma once

#include "kmd/shader/jit/primitive.h"
#include "kmd/shader/wave/affine_rows.h"

enum {
    MAX_NODES = 8192,
    MAX_PATTERNS = 2048,
    UNIFORM_PATTERN = 0, /* its number */
};

/* An index in a graph's nodes. Zero is none. */
typedef uint16_t node_id;

/* a, b and c are a node's inputs. */
enum node_kind {
    NODE_NONE,
    NODE_CONSTANT,   /* value */
    NODE_WORD,       /* at offset in the wave, as the trace starts */
    NODE_ROW,        /* number value, likewise */
    NODE_PRIMITIVE,  /* number value */
    NODE_AFFINE,     /* a plus pattern value */
    NODE_PACK,       /* a bit for each lane of half value of a */
    NODE_SPREAD,     /* the reverse, of the halves a and b */
    NODE_FIRST_LANE, /* the lowest that has its bit in the halves a and b, or else 0 */
    NODE_READ_LANE,  /* a[b] */
    NODE_SHUFFLE,    /* a, from the lanes that the constant b names */
    NODE_JOIN,       /* doubles, of the low words a and the high ones b */
    NODE_PART,       /* word value of the doubles a */

    NODE_GUARD, /* fails if a is set in any lane */
    NODE_BOTH,  /* the guards a and b */

    /* These two are guards too: they fail unless the bytes from low to high are all there. */
    NODE_SPAN_POINTER, /* to the GPU address of the words a and b, plus c; value is its enum
                          site_use */
    NODE_LDS_POINTER,  /* to a */
    NODE_ROOM, /* bytes of its span after pointer a if value, or else before it; at most MAX_ROOM */
    NODE_STAGED, /* a pointer to a copy of the 16 bytes at a + b + offset of each lane, after guard
                    c */
    NODE_LOAD, /* size bytes at a + pattern value + offset, of which item_offset is within the item
                */
    NODE_GATHER, /* the word at a + b + offset, after guard c */
};

#define MAX_ROOM (1U << 30)

/* Where machine code computes a node. */
enum node_type {
    TYPE_NONE,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MASK,
    TYPE_DOUBLES
};

/* What makes two nodes equal. It has no padding. */
struct node_key {
    uint8_t kind; /* enum node_kind */
    uint8_t size;
    node_id in[3];
    uint32_t value;
    int32_t offset;
    uint16_t item_offset;
    uint16_t stores_before; /* of a load: in its space */
};

struct node {
    struct node_key key;
    uint8_t type;       /* enum node_type */
    bool is_uniform;    /* the same in all lanes */
    bool is_boolean;    /* all ones or zero in each lane */
    bool is_early;      /* known before any lane's own data is */
    bool follows_store; /* in its space, so no guard can wait for it */
    bool is_root;       /* it is wanted even if nothing uses it */
    node_id guarded_as; /* a constant that a guard says it equals */
    node_id next_in_bucket;
    uint32_t possible_bits;
    int32_t low, high; /* of a pointer */
    uint64_t pc;       /* of the instruction that first made it */
};

/* How much a trace may assume. Each version of it that fails leads to one that assumes less. */
enum boldness {
    ASSUMES_NOTHING,
    ASSUMES_SHAPES, /* that affine values stay so, and that operands are ordinary */
    ASSUMES_VALUES, /* and what strides, comparisons and branches come to */
    /* and that EXEC or a comparison that the sample has for only some lanes never holds for all or
     * none. Waves for which it does then get a simpler version of their own. */
    ASSUMES_ALL,
};

struct graph {
    unsigned lanes;
    enum boldness boldness;
    uint64_t pc;
    bool is_full;
    node_id needs; /* the guards that the node being made relies on */

    unsigned count, pattern_count;
    node_id buckets[MAX_NODES];
    uint16_t pattern_buckets[2 * MAX_PATTERNS];
    struct node nodes[MAX_NODES];
    struct lane_pattern patterns[MAX_PATTERNS];
    uint64_t samples[MAX_NODES][MAX_LANES]; /* only the first, of a uniform node */
};

/* A node, and the guards that must hold for it to be right. A guard that no used value needs is
 * dropped. */
struct value {
    node_id node, needs;
};

void graph_reset(struct graph *graph, unsigned lanes, enum boldness boldness);

/*
 * Finds the node, or adds it with traits that follow from its inputs. In that case it returns true,
 * and the caller fills in the sample.
 */
bool graph_intern(struct graph *graph, struct node_key key, enum node_type type, bool is_uniform,
                  node_id *id);

node_id graph_constant(struct graph *graph, uint32_t value);
/* The number of the pattern with these offsets, of which the least is zero. */
unsigned graph_pattern(struct graph *graph, const uint32_t offsets[MAX_LANES]);
/* base plus a pattern. */
node_id graph_affine(struct graph *graph, node_id base, unsigned pattern);
/* What is first in lane 0, and differs from it in each lane as words do. */
node_id graph_affine_like(struct graph *graph, node_id first, const uint32_t words[MAX_LANES]);

/* primitive(a, b, c), as simple as it can be made. What that assumes is added to graph->needs. */
node_id graph_apply(struct graph *graph, enum primitive primitive, node_id a, node_id b, node_id c);
/* The same, with a constant b. */
node_id graph_apply_to(struct graph *graph, enum primitive primitive, node_id a, uint32_t b);

node_id graph_both(struct graph *graph, node_id a, node_id b);

/*
 * Whether a guard on failure would pass for the sample, and could come before the trace's stores.
 */
bool can_rule_out(const struct graph *graph, node_id failure);
/* Adds such a guard to graph->needs. False if there can be none. */
bool rule_out(struct graph *graph, node_id failure);
/* Guards that a uniform node is what its sample is, and makes it that constant from here on. */
bool fix_to_sample(struct graph *graph, node_id id);

static inline node_id best_known(const struct graph *graph, node_id id)
{
    return graph->nodes[id].guarded_as ? graph->nodes[id].guarded_as : id;
}

static inline uint64_t sample_of(const struct graph *graph, node_id id, size_t lane)
{
    return graph->samples[id][graph->nodes[id].is_uniform ? 0 : lane];
}

static inline uint32_t sample_word(const struct graph *graph, node_id id)
{
    return (uint32_t)graph->samples[id][0];
}

static inline bool is_constant_node(const struct graph *graph, node_id id)
{
    return graph->nodes[id].key.kind == NODE_CONSTANT;
}

static inline bool is_constant_of(const struct graph *graph, node_id id, uint32_t value)
{
    return is_constant_node(graph, id) && graph->nodes[id].key.value == value;
}

static inline bool is_primitive(const struct graph *graph, node_id id, enum primitive primitive)
{
    return graph->nodes[id].key.kind == NODE_PRIMITIVE && graph->nodes[id].key.value == primitive;
}

/* A uniform word is affine, with UNIFORM_PATTERN. */
static inline bool is_affine(const struct graph *graph, node_id id)
{
    const struct node *node = &graph->nodes[id];
    return node->key.kind == NODE_AFFINE || (node->is_uniform && node->type != TYPE_DOUBLES);
}

static inline node_id base_of(const struct graph *graph, node_id id)
{
    return best_known(graph,
                      graph->nodes[id].key.kind == NODE_AFFINE ? graph->nodes[id].key.in[0] : id);
}

static inline unsigned pattern_of(const struct graph *graph, node_id id)
{
    return graph->nodes[id].key.kind == NODE_AFFINE ? graph->nodes[id].key.value : UNIFORM_PATTERN;
}

static inline uint32_t range_of(const struct graph *graph, node_id id)
{
    return graph->patterns[pattern_of(graph, id)].range;
}

/* Whether every lane's value is known. */
static inline bool is_constant_row(const struct graph *graph, node_id id)
{
    return is_constant_node(graph, base_of(graph, id));
}
