#include "kmd/observe/check/history.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kmd/base/util.h"

enum {
    LDS_SPARE_LINES = 4096,
    /* Beyond these, each chunk earns as many spare lines as it has lines. */
    FREE_SPARE_LINES = 1 << 18,
    MAX_SPARE_LINES = 1 << 22,
};

/* Mapped, so that only the lines in use take memory. */
static void *map_zeros(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static size_t lds_history_size(uint32_t line_count)
{
    return (line_count + LDS_SPARE_LINES) * sizeof(struct line);
}

void lds_history_free(struct lds_history *history)
{
    if (history->lines)
        munmap(history->lines, lds_history_size(history->line_count));
}

bool lds_history_reserve(struct lds_history *history, uint32_t lds_size)
{
    uint32_t line_count = (uint32_t)div_round_up(lds_size, LINE_SIZE);
    if (line_count <= history->line_count)
        return true;
    struct line *lines = map_zeros(lds_history_size(line_count));
    if (!lines)
        return false;
    lds_history_free(history);
    history->lines = lines;
    history->line_count = line_count;
    history->base.spare_lines = lines + line_count;
    history->base.spares_allowed = LDS_SPARE_LINES;
    return true;
}

bool global_history_init(struct global_history *history)
{
    pthread_mutex_init(&history->lock, NULL);
    history->base.is_shared = true;
    history->base.spare_lines = map_zeros(MAX_SPARE_LINES * sizeof(struct line));
    return history->base.spare_lines;
}

void history_forget(struct history *history)
{
    history->generation += TAG_GENERATION;
    atomic_store_explicit(&history->spares_used, 1,
                          memory_order_relaxed); /* zero stands for none */
}

void global_history_forget(struct global_history *history)
{
    history_forget(&history->base);
    history->base.spares_allowed = FREE_SPARE_LINES;
    while (history->used) {
        struct chunk *chunk = history->used;
        history->used = chunk->next;
        history->buckets[chunk->number % CHUNK_BUCKETS] = NULL;
        chunk->next = history->unused;
        history->unused = chunk;
    }
}

static struct chunk *search_bucket(struct chunk *chunk, uint64_t number)
{
    while (chunk && chunk->number != number)
        chunk = chunk->next_in_bucket;
    return chunk;
}

/* Needs the lock. */
static struct chunk *add_chunk(struct global_history *history, uint64_t number)
{
    struct chunk *chunk = history->unused ? history->unused : map_zeros(sizeof *chunk);
    if (!chunk)
        return NULL;
    history->unused = chunk->next;
    chunk->number = number;
    chunk->next = history->used;
    chunk->next_in_bucket = history->buckets[number % CHUNK_BUCKETS];
    history->buckets[number % CHUNK_BUCKETS] = history->used = chunk;
    history->base.spares_allowed =
        (uint32_t)min_u64(history->base.spares_allowed + CHUNK_LINES, MAX_SPARE_LINES);
    return chunk;
}

struct chunk *chunk_numbered(struct global_history *history, uint64_t number)
{
    _Atomic(struct chunk *) *bucket = &history->buckets[number % CHUNK_BUCKETS];
    struct chunk *chunk = search_bucket(*bucket, number);
    if (chunk)
        return chunk;
    pthread_mutex_lock(&history->lock);
    chunk = search_bucket(*bucket, number);
    if (!chunk)
        chunk = add_chunk(history, number);
    pthread_mutex_unlock(&history->lock);
    return chunk;
}

struct line *add_spare_line(struct history *history, struct line *last)
{
    if (history->spares_used >= history->spares_allowed)
        return NULL;
    uint32_t index = history->spares_used++;
    if (index >= history->spares_allowed)
        return NULL;
    struct line *line = &history->spare_lines[index];
    *line = (struct line){0};
    last->more = index;
    return line;
}

uint32_t wait_for_line(struct line *line)
{
    for (unsigned tries = 1;; tries++) {
        uint32_t tag = line->tag;
        if (!(tag & TAG_LOCKED) && atomic_compare_exchange_weak(&line->tag, &tag, tag | TAG_LOCKED))
            return tag;
        if (tries % 256 == 0)
            sched_yield();
    }
}
