/*
 * From a graph's nodes, which stand for a wave, to values for each chunk: as many lanes as a host
 * vector has. Each is added to the program when it is first asked for.
 */
#pragma once

#include "kmd/shader/jit/program.h"
#include "kmd/shader/jit/trace.h"

enum {
    REMEMBERED_LOADS = 32
};

struct expansion {
    const struct trace *trace;
    const struct graph *graph;
    struct program *program;
    unsigned chunk_lanes, chunks;
    unsigned next_site;
    unsigned staged_loads;
    uint16_t stores_done[2]; /* to memory, and to LDS */

    /* The words of wide items come from the same vectors of memory. */
    struct remembered_load {
        node_id pointer;
        uint16_t stores_before, chunk;
        int32_t offset;
        value_id vector;
    } loads[REMEMBERED_LOADS];
    unsigned load_count;

    struct expanded_node {
        value_id scalar;
        value_id vectors[MAX_CHUNKS]; /* or the first half of doubles */
        value_id masks[MAX_CHUNKS];   /* or the second */
        uint16_t passed_chunks;       /* of a guard, a bit each */
        struct site site;             /* of a pointer */
        int32_t staged_items;
    } nodes[MAX_NODES];
};

/* A uniform node in a general register. */
value_id scalar_of(struct expansion *e, node_id id);
value_id vector_of(struct expansion *e, node_id id, unsigned chunk);
value_id mask_of(struct expansion *e, node_id id, unsigned chunk);
/* Whichever of those its type asks for. */
void expand_node(struct expansion *e, node_id id, unsigned chunk);

/* Adds the guards among id, which may be none, as far as they concern the chunk. */
void expand_guards(struct expansion *e, node_id id, unsigned chunk);
/* Adds op, which fails or exits if the uniform condition is set. */
void expand_test(struct expansion *e, node_id condition, struct machine_op op);

/* Puts a row in FRAME_LANE_WORDS. */
void store_lane_words(struct expansion *e, node_id row);

/* These are in expand_memory.c. */
value_id expand_memory_scalar(struct expansion *e, node_id id);
value_id expand_memory_vector(struct expansion *e, node_id id, unsigned chunk);
void expand_store(struct expansion *e, const struct store *store);
/* Whether a load has yet to be overtaken by a store to its space. */
bool can_still_load(const struct expansion *e, node_id load);
bool loads_from_lds(const struct graph *graph, node_id load);

static inline bool has_mask_registers(const struct expansion *e)
{
    return e->program->backend->registers[CLASS_MASK] != 0;
}

static inline enum register_class mask_class(const struct expansion *e)
{
    return has_mask_registers(e) ? CLASS_MASK : CLASS_VECTOR;
}

static inline value_id frame_pointer(struct expansion *e)
{
    return program_value(e->program, (struct place){.kind = PLACE_FRAME});
}

static inline value_id expand_primitive(struct expansion *e, enum register_class register_class,
                                        enum primitive primitive, value_id a, value_id b,
                                        value_id c)
{
    return program_compute(e->program, register_class,
                           (struct machine_op){MACHINE_PRIMITIVE, .primitive = primitive}, a, b, c);
}

/* The bits of a constant row's chunk that are its lanes' signs. */
uint32_t constant_mask(const struct expansion *e, node_id id, unsigned chunk);
