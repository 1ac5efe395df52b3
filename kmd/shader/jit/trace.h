/*
 * A trace is the path that one wave takes from an entry, as a graph. It follows branches that can
 * be foreseen, and ends at a loop, at a branch that cannot, or at an instruction that is left to
 * its steps.
 */
#pragma once

#include "kmd/shader/jit/backend.h"
#include "kmd/shader/jit/values.h"

enum {
    MAX_STORES = 128,
    MAX_SPAN_POINTERS = SPAN_SITES / 2,
    MAX_ITEM_WORDS = 4,
    MAX_STEPS_PER_OP = 3, /* a fence, a hook and the operation */
};

/* Of size bytes, at pointer + offsets + offset. */
struct store {
    unsigned
        position; /* the number of nodes before it, which include the loads that it must follow */
    node_id pointer, offsets, guard;
    node_id data[MAX_ITEM_WORDS];
    node_id mask[2], flags; /* its lanes, in both forms */
    int32_t offset;
    uint8_t size;
    bool is_lds;
    bool follows_release;
    uint64_t pc;
};

/* A register that goes back to the wave. */
struct commit {
    int32_t offset;
    node_id node;
    bool is_row;
};

struct row_state {
    struct value all;
    struct value active; /* none, or something simpler that is right for the lanes of exec */
    node_id exec[2];
};

enum outcome {
    OUTCOME_COMPILED,
    OUTCOME_NEEDS_STEPS,
    OUTCOME_NEEDS_NEW_TRACE, /* as its guards would come after a store, or this one is full */
    OUTCOME_NEEDS_TURN_END,  /* see lockstep.h */
};

struct trace {
    /* What it is made from. */
    const struct entry *entry;
    const struct wave *wave;
    const struct code_reader *reader;
    const struct entry_maker *maker;
    unsigned chunk_lanes; /* of the host's vectors */
    unsigned max_steps;

    /* What it comes to, with graph. */
    struct store stores[MAX_STORES];
    unsigned store_count;
    struct commit commits[SCALAR_COUNT + 2 * VECTOR_REGISTERS];
    unsigned commit_count;
    node_id condition; /* if there is one and it is set, the second exit is taken */
    struct trace_exit exits[2];
    bool owes_release; /* it has met an IR_RELEASE, and no store to memory since */

    /*
     * The registers after the instructions so far, and before the latest. None if not yet touched.
     */
    struct value scalars[SCALAR_COUNT];
    struct row_state rows[ROW_COUNT];
    struct undo_entry {
        bool is_row;
        uint16_t index;
        struct row_state old;
    } undo[8 * MAX_INSTRUCTION_OPS];
    unsigned undo_count;

    enum outcome outcome; /* of the latest instruction */
    const struct live_set *live_after;
    uint16_t stores_so_far[2]; /* to memory, and to LDS */
    unsigned span_pointers, staged_loads;
    uint32_t last_load; /* the greatest of their addresses, as lockstep.h counts them */

    /* Before each step of the block at hand. */
    struct live_set live[MAX_STEPS_PER_OP * MAX_BLOCK_OPS + 1];
    struct graph graph;
};

/* Fills in what the trace comes to. False if memory is short. */
bool make_trace(struct trace *trace, const struct entry *entry, enum boldness boldness);

/* Whether the lanes of each chunk are size bytes apart. */
bool is_dense(const struct lane_pattern *pattern, unsigned lanes, unsigned chunk_lanes,
              unsigned size);
