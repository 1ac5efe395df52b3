/* The accesses that each 64-byte line of memory has had. race.c says which are kept. */
#pragma once

#include <pthread.h>

#include "kmd/observe/check/clocks.h"
#include "kmd/observe/check/sites.h"

enum {
    LINE_SIZE = 64,
    LINE_RECORDS = 3,
    CHUNK_LINES = 1024,
    CHUNK_BUCKETS = 1 << 16,
};

struct accessor {
    uint64_t wave_id : WAVE_ID_BITS;
    uint64_t clock : CLOCK_BITS;
    uint64_t site : SITE_BITS;
    uint64_t kind : 3; /* see race.c */
};

struct record {
    struct accessor by;
    uint64_t bytes; /* a bit for each; the record is free if there are none */
};

/* The low bits of a tag. The rest is the generation that the line belongs to. */
enum {
    TAG_LOCKED = 1,
    TAG_HAS_LOST_WRITES = 2,
    TAG_SETTLED_KIND = 4, /* three bits */
    TAG_GENERATION = 32,
};

struct line {
    atomic_uint tag;
    uint32_t more;            /* where its records go on, among the spare lines; or zero */
    _Atomic uint64_t settled; /* bytes for which one more access of that kind would add nothing */
    struct record records[LINE_RECORDS];
};

/* A line of an older generation is empty, so nothing is ever cleared. */
struct history {
    uint32_t generation; /* a multiple of TAG_GENERATION */
    bool is_shared;      /* among threads */
    struct line *spare_lines;
    atomic_uint spares_used, spares_allowed;
};

struct lds_history {
    struct history base;
    struct line *lines;
    uint32_t line_count;
};

struct chunk {
    alignas(LINE_SIZE) uint64_t number;
    struct chunk *next_in_bucket, *next;
    alignas(LINE_SIZE) struct line lines[CHUNK_LINES];
};

struct global_history {
    struct history base;
    pthread_mutex_t lock; /* for adding a chunk */
    struct chunk *used, *unused;
    _Atomic(struct chunk *) buckets[CHUNK_BUCKETS];
};

/* False if memory is short. Both start zeroed. */
bool lds_history_reserve(struct lds_history *history, uint32_t lds_size);
bool global_history_init(struct global_history *history);
void lds_history_free(struct lds_history *history);

void history_forget(struct history *history);
void global_history_forget(struct global_history *history);

/* NULL if memory is short. */
struct chunk *chunk_numbered(struct global_history *history, uint64_t number);

/* NULL if the history is at its limit. */
struct line *add_spare_line(struct history *history, struct line *last);

static inline struct line *next_line(const struct history *history, const struct line *line)
{
    return line->more ? &history->spare_lines[line->more] : NULL;
}

uint32_t wait_for_line(struct line *line);

/* Returns the tag, to give back to unlock_line. */
static inline uint32_t lock_line(const struct history *history, struct line *line)
{
    uint32_t tag = atomic_load_explicit(&line->tag, memory_order_relaxed) & ~(uint32_t)TAG_LOCKED;
    if (history->is_shared && !atomic_compare_exchange_strong(&line->tag, &tag, tag | TAG_LOCKED))
        tag = wait_for_line(line);
    if (tag - history->generation < TAG_GENERATION)
        return tag;
    line->more = 0;
    atomic_store_explicit(&line->settled, 0, memory_order_relaxed);
    for (unsigned i = 0; i < LINE_RECORDS; i++)
        line->records[i].bytes = 0;
    return history->generation;
}

static inline void unlock_line(struct line *line, uint32_t tag)
{
    atomic_store_explicit(&line->tag, tag, memory_order_release);
}
