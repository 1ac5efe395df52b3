/*
 * The allocator's places as A64 operands. A chunk has eight lanes, as in AVX2, and takes two
 * consecutive vector registers. X0 to X5 and the last three such pairs are for one operation's own
 * use.
 */
#pragma once

#include "kmd/shader/jit/aarch64/encode.h"

enum {
    WAVE_REGISTER = X19,
    SPANS_REGISTER = X20,
    FRAME_REGISTER = X21,
    FIRST_ALLOCATED_GENERAL = X6,
    ALLOCATED_GENERALS = X17 + 1 - FIRST_ALLOCATED_GENERAL,
    ALLOCATED_PAIRS = 13,
    PAIR_LANES = 2 * NEON_WORDS,
    PAIR_BYTES = 2 * NEON_BYTES,
};

/* The registers of a chunk's halves. For a constant that is the same in all lanes, they are one. */
struct vector_pair {
    unsigned halves[2];
};

#define FOR_HALVES(half) for (unsigned half = 0; half < 2; half++)
#define PAIR_AT(first) ((struct vector_pair){{(first), (first) + 1}})
#define FIRST_SCRATCH PAIR_AT(2 * ALLOCATED_PAIRS)
#define SECOND_SCRATCH PAIR_AT(2 * ALLOCATED_PAIRS + 2)
#define RESULT_SCRATCH PAIR_AT(2 * ALLOCATED_PAIRS + 4)

static inline struct a64_address wave_field(size_t offset)
{
    return (struct a64_address){WAVE_REGISTER, (int32_t)offset};
}

/* For places that are registers. */
unsigned general_at(struct place place);
struct vector_pair pair_at(struct place place);

void load_general(struct machine_code *code, unsigned to, struct place place);
/* Its own register, or else scratch with a copy. */
unsigned in_general(struct machine_code *code, struct place place, unsigned scratch);
/* Puts the words low and high in one register. It also uses X1. */
void join_words(struct machine_code *code, unsigned to, struct place low, struct place high);

void move_pair(struct machine_code *code, struct vector_pair to, struct vector_pair from);
void load_pair(struct machine_code *code, struct vector_pair to, struct place place);
/* Its own registers, or else one or both of scratch with a copy. */
struct vector_pair in_pair(struct machine_code *code, struct place place,
                           struct vector_pair scratch);
/* Where to build a result while the sources are still needed. */
struct vector_pair apart_from(struct place result, const struct place sources[3]);
/* For A64_LDP_Q and A64_STP_Q. */
void access_vectors(struct machine_code *code, uint32_t opcode, struct vector_pair pair,
                    struct a64_address at);

/* A chunk; or a general register's word or, if is_64_bit, all of it. */
void store_place(struct machine_code *code, struct a64_address to, struct place place,
                 bool is_64_bit);
void move_place(struct machine_code *code, struct place to, struct place from);

/* The same instruction on each half. */
void on_halves(struct machine_code *code, uint32_t opcode, struct vector_pair d,
               struct vector_pair n, struct vector_pair m);
#define NO_PAIR ((struct vector_pair){0})
