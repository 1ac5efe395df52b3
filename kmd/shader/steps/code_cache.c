#include "kmd/shader/steps/code_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/steps/arena.h"
#include "kmd/shader/steps/fetch.h"
#include "kmd/shader/steps/lower.h"

enum {
    BUCKETS = 1 << 13
};

struct code_cache {
    struct code_cache_config config;
    pthread_mutex_t lock; /* for all below, except that readers of the buckets need none */
    struct translator *translator;
    struct lowering lowering;
    struct code_arena arena;
    _Atomic(struct block *) buckets[BUCKETS];
};

struct code_cache *code_cache_create(const struct code_cache_config *config)
{
    struct code_cache *cache = calloc(1, sizeof(*cache));
    struct translator *translator = translator_create();
    struct instruction *instructions =
        config->observers.count ? malloc(MAX_BLOCK_OPS * sizeof(*instructions)) : NULL;
    if (!cache || !translator || (config->observers.count && !instructions)) {
        free(cache);
        free(instructions);
        free(translator);
        return NULL;
    }
    cache->config = *config;
    cache->translator = translator;
    translator->exact_arithmetic = config->exact_arithmetic;
    translator->instructions = instructions;
    cache->lowering = (struct lowering){.width = config->width,
                                        .observers = config->observers,
                                        .instructions = instructions,
                                        .shuffles = config->shuffles};
#ifndef __x86_64__
    cache->lowering.host_reorders = true;
#endif
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void code_cache_destroy(struct code_cache *cache)
{
    pthread_mutex_destroy(&cache->lock);
    code_arena_free(&cache->arena);
    free(cache->translator->instructions);
    free(cache->translator);
    free(cache);
}

void code_cache_clear(struct code_cache *cache)
{
    code_arena_free(&cache->arena);
    memset((void *)cache->buckets, 0, sizeof(cache->buckets));
}

size_t code_cache_size(struct code_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    size_t size = cache->arena.size;
    pthread_mutex_unlock(&cache->lock);
    return size;
}

/* Threads may lose each other's counts, which only makes the block hot a little later. */
static struct step *count_run(struct wave *wave, struct step *step)
{
    struct block *block = step->owner;
    unsigned runs = atomic_load_explicit(&block->runs_until_hot, memory_order_relaxed);
    if (runs <= 1)
        return block->when_hot(wave, step);
    atomic_store_explicit(&block->runs_until_hot, runs - 1, memory_order_relaxed);
    return next_step(wave, step);
}

/* Makes a block of what the translator holds. Needs the lock. */
static struct block *lower_block(struct code_cache *cache, struct block_key key)
{
    struct translator *t = cache->translator;
    size_t count = 1 + lower_to_steps(&cache->lowering, t->ops, t->op_count, key.lanes, NULL);
    struct block *block = code_arena_allocate(
        &cache->arena, sizeof(*block) + count * sizeof(struct step) + t->tables_size);
    if (!block)
        return NULL;
    block->key = key;
    block->runs_until_hot = cache->config.hot_after;
    block->when_hot = cache->config.when_hot;
    block->step_count = count;
    block->steps[0] = (struct step){
        .run = block->when_hot ? count_run : next_step, .owner = block, .op.pc = key.pc};

    const uint8_t *tables = memcpy(&block->steps[count], t->tables, t->tables_size);
    for (struct ir_op *op = t->ops; op < t->ops + t->op_count; op++)
        if (has_table(op))
            op->table.bytes = tables + ((const uint8_t *)op->table.bytes - t->tables);
    lower_to_steps(&cache->lowering, t->ops, t->op_count, key.lanes, block->steps + 1);
    return block;
}

static struct block *search_bucket(_Atomic(struct block *) *bucket, const struct block_key *key)
{
    struct block *block = atomic_load_explicit(bucket, memory_order_acquire);
    while (block && memcmp(&block->key, key, sizeof(*key)) != 0)
        block = block->next_in_bucket;
    return block;
}

/* Needs the lock. */
static struct block *translate(struct code_cache *cache, struct span_cache *spans,
                               struct block_key key, const struct wave_start *start,
                               struct shader_result *failure)
{
    translator_begin(cache->translator, cache->config.isa, key.lanes, key.mode, key.pc);
    if (key.start)
        translate_start(cache->translator, start);
    if (!translate_block(cache->translator, spans, failure))
        return NULL;
    struct block *block = lower_block(cache, key);
    if (!block)
        *failure = (struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY};
    return block;
}

struct block *find_block(struct code_cache *cache, struct span_cache *spans, struct block_key key,
                         const struct wave_start *start, struct shader_result *failure)
{
    uint64_t hash = (key.pc + key.start + key.mode) * 0x9e3779b97f4a7c15 >> 32;
    _Atomic(struct block *) *bucket = &cache->buckets[hash % BUCKETS];
    struct block *block = search_bucket(bucket, &key);
    if (block)
        return block;

    pthread_mutex_lock(&cache->lock);
    block = search_bucket(bucket, &key);
    if (!block && (block = translate(cache, spans, key, start, failure))) {
        block->next_in_bucket = atomic_load_explicit(bucket, memory_order_relaxed);
        atomic_store_explicit(bucket, block, memory_order_release);
    }
    pthread_mutex_unlock(&cache->lock);
    return block;
}

struct block *find_block_for(struct wave *wave, uint64_t pc)
{
    struct block_key key = {.pc = pc, .mode = wave->scalar[SCALAR_MODE], .lanes = wave->lanes};
    struct block *block = find_block(wave->code, wave->spans, key, NULL, &wave->failure);
    if (!block)
        wave_fail(wave, pc, wave->failure);
    return block;
}
