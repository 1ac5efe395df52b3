/* Which accesses conflict, and what becomes of two that do and are not ordered. */
#pragma once

#include "kmd/observe/check/history.h"
#include "kmd/observe/pieces.h"
#include "kmd/shader/steps/step.h"

enum access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_SAME_WRITE, /* of a value that another wave wrote too, so that readers get it either way
                        */
    ACCESS_ATOMIC,
    ACCESS_EXCHANGE, /* a swap or compare-and-swap, whose loop compilers start with a plain load */
    ACCESS_FLAG,     /* a write that another wave has acquired through */
    ACCESS_ATOMIC_READ, /* conflicts with nothing, and is not recorded */
    ACCESS_KINDS
};

#define KIND_BIT(kind) (1U << ACCESS_##kind)

/* One access, as it goes from line to line. */
struct racer {
    struct checked_wave *checked;
    const struct step *step;
    const struct piece *piece;
    struct accessor by;
    unsigned rivals; /* a bit for each kind that it conflicts with */
    bool is_reported;
};

unsigned rivals_of(enum access_kind kind, enum region region, const struct isa *isa);

/*
 * Reports those of the records that are races. They are unordered, of the line at address, and cut
 * down to the bytes that the racer shares. Returns the bytes that it writes with the same value.
 */
uint64_t judge_conflicts(struct racer *racer, uint64_t address, const struct record *records,
                         unsigned count);

/* The counter that a wave raises from before it records a store until it has made it. */
atomic_uint *unfinished_stores_of(const struct checked_wave *checked, uint32_t wave_id);
