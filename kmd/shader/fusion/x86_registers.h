/* Which value is in which vector register as a graph is compiled, and where the others wait. */
#pragma once

#include "kmd/shader/fusion/x86_encoding.h"

enum {
    MAX_REGISTERS = 32
};

struct compiler {
    const struct graph *graph;
    struct machine_code *code;
    bool live[MAX_NODES];
    bool feeds_loop[MAX_NODES];
    bool masked;
    enum phase phase;
    node_id at;                   /* the node being compiled */
    node_id last_use[MAX_NODES];  /* in this phase; past the last node if a later phase needs it */
    struct place home[MAX_NODES]; /* where memory has each value */
    node_id holds[MAX_REGISTERS];
    node_id in_k1; /* whose signs */
    unsigned registers;
    unsigned locked; /* a bit for each register that the instruction at hand needs */
    unsigned pinned; /* likewise, for what is computed before the loop and stays in a register */
    unsigned slots;
    node_id packs[MAX_PACKS];
    unsigned pack_count;
};

/* An instruction that makes or moves id. Only what the loop needs takes a whole vector. */
void put_for(struct compiler *c, node_id id, unsigned opcode, unsigned reg, unsigned second,
             struct place rm, int immediate);

/* These two lock the register for the instruction at hand. */
unsigned take_register(struct compiler *c);
unsigned load_register(struct compiler *c, node_id id);

/* A row that is read again is worth a register. */
bool stays_in_memory(const struct compiler *c, node_id id);

struct place place_of(struct compiler *c, node_id id);

bool dies_here(const struct compiler *c, node_id id);

/* The result's register: that of a source which is not needed again, or a new one. */
unsigned result_register(struct compiler *c);

/* Up to half of the registers beyond eight keep their values. The loop's test needs EXEC saved. */
void leave_phase(struct compiler *c);

/* Sets last_use for the phase. */
void find_uses(struct compiler *c);
