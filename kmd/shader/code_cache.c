#include "kmd/shader/code_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/engine.h"
#include "kmd/shader/fusion/fusion.h"
#include "kmd/shader/memory.h"
#include "kmd/shader/translate.h"

#define MAX_CACHE_BYTES (64 * MIB)
/* Fusing a block takes about as long as running it this often. */
#define DEFAULT_FUSE_AFTER 200

struct block {
    uint64_t pc;
    uint64_t variant; /* mode and wave size */
    struct step *steps;
};

static struct block *slot_for(const struct code_cache *cache, uint64_t pc, uint64_t variant)
{
    for (size_t i = (pc + variant) * 0x9e3779b97f4a7c15 >> 32;; i++) {
        struct block *block = &cache->blocks[i & (cache->capacity - 1)];
        if (!block->steps || (block->pc == pc && block->variant == variant))
            return block;
    }
}

static bool make_room(struct code_cache *cache)
{
    if (cache->count < cache->capacity / 2)
        return true;
    struct code_cache old = *cache;
    cache->capacity = max_u64(2 * old.capacity, 256);
    cache->blocks = calloc(cache->capacity, sizeof(*cache->blocks));
    if (!cache->blocks) {
        *cache = old;
        return false;
    }
    for (size_t i = 0; i < old.capacity; i++)
        if (old.blocks[i].steps)
            *slot_for(cache, old.blocks[i].pc, old.blocks[i].variant) = old.blocks[i];
    free(old.blocks);
    return true;
}

/* Reads the words that the longest instruction would take, and returns how many bytes exist. */
static unsigned fetch(struct engine *engine, uint64_t pc, uint32_t words[MAX_INSTRUCTION_WORDS])
{
    unsigned fetched = 0;
    uint8_t hint = 0;
    memset(words, 0, 4 * (size_t)MAX_INSTRUCTION_WORDS);
    while (fetched < 4 * MAX_INSTRUCTION_WORDS) {
        const struct memory_span *span = find_span(engine, pc + fetched, MEMORY_EXECUTE, &hint);
        if (!span)
            break;
        uint64_t offset = pc + fetched - span->start;
        uint64_t size = min_u64(span->size - offset, 4 * MAX_INSTRUCTION_WORDS - fetched);
        memcpy((uint8_t *)words + fetched, span->host + offset, size);
        fetched += (unsigned)size;
    }
    return fetched;
}

void describe_instruction(struct engine *engine, uint64_t pc, char *text, size_t size)
{
    uint32_t words[MAX_INSTRUCTION_WORDS];
    struct instruction instruction;
    unsigned fetched = fetch(engine, pc, words);
    decode(engine->core->isa, words, &instruction);
    char encoding[9 * MAX_INSTRUCTION_WORDS + 1] = "";
    for (size_t i = 0; i < instruction.size / 4; i++)
        snprintf(encoding + 9 * i, sizeof(encoding) - 9 * i, " %08x", words[i]);
    if (fetched < instruction.size)
        snprintf(text, size, "instruction fetch");
    else
        snprintf(text, size, "%s (%s)", instruction.name ? instruction.name : "opcode",
                 encoding + 1);
}

static void report_illegal(struct wave *wave, const struct step *where, const char *problem)
{
    struct shader_result failure = {.status = SHADER_ILLEGAL_INSTRUCTION};
    describe_instruction(wave->engine, where->pc, failure.detail, sizeof(failure.detail));
    size_t used = strlen(failure.detail);
    snprintf(failure.detail + used, sizeof(failure.detail) - used, " %s on %s", problem,
             wave->engine->core->isa->name);
    wave_fail(wave, where, failure);
}

/*
 * Translates from pc until the block ends. An instruction that cannot be run ends the block before
 * it, as no wave may ever get there; at the start of a block, it fails the wave.
 */
static bool translate_block(struct wave *wave, struct translator *t, uint64_t pc)
{
    const struct shader_core *core = wave->engine->core;
    const struct step where = {.pc = pc};
    translator_begin(t, core->isa, core->width, wave->lanes, wave->mode, pc);
    while (translator_has_room(t)) {
        uint32_t words[MAX_INSTRUCTION_WORDS];
        struct instruction instruction;
        unsigned fetched = fetch(wave->engine, t->pc, words);
        bool known = decode(core->isa, words, &instruction);
        bool whole = fetched >= instruction.size;
        if (whole && known && translate_instruction(t, &instruction))
            continue;
        if (t->pc != pc)
            break;
        if (!whole)
            memory_fault(wave, &where, pc + fetched, MEMORY_EXECUTE);
        else
            report_illegal(wave, &where, known ? t->problem : "does not exist");
        return false;
    }
    translator_finish(t);
    return true;
}

/* A block's first step, until it has run src[0] times. src[1] steps follow. */
static struct step *warm_up(struct wave *wave, struct step *step)
{
    if (--step->src[0])
        return next_step(wave, step);
    struct code_cache *cache = &wave->engine->code;
    if (!cache->fuser)
        cache->fuser = fuser_create(wave->engine->core->width);
    fuse_block(cache->fuser, step, step->src[1], wave->lanes);
    return step;
}

static struct step *add_block(struct wave *wave, uint64_t pc, uint64_t variant)
{
    struct code_cache *cache = &wave->engine->code;
    struct step *steps = NULL;
    if (!cache->translator)
        cache->translator = translator_create();
    if (cache->translator && make_room(cache)) {
        if (!translate_block(wave, cache->translator, pc))
            return NULL;
        unsigned count = cache->translator->step_count;
        uint32_t runs = wave->engine->core->config.fuse_after;
        size_t bytes = (count + 1) * sizeof(*steps);
        steps = aligned_alloc(alignof(struct step), bytes);
        if (steps) {
            steps[0] =
                (struct step){.run = warm_up, .src = {runs ? runs : DEFAULT_FUSE_AFTER, count}};
            memcpy(steps + 1, cache->translator->steps, count * sizeof(*steps));
            *slot_for(cache, pc, variant) = (struct block){pc, variant, steps};
            cache->count++;
            cache->bytes += bytes;
            return steps;
        }
    }
    return wave_fail(wave, &(struct step){.pc = pc},
                     (struct shader_result){.status = SHADER_OUT_OF_HOST_MEMORY});
}

struct step *find_block(struct wave *wave, uint64_t pc)
{
    const struct code_cache *cache = &wave->engine->code;
    uint64_t variant = join_u64(wave->mode, wave->lanes);
    struct step *steps = cache->count ? slot_for(cache, pc, variant)->steps : NULL;
    return steps ? steps : add_block(wave, pc, variant);
}

static void drop_blocks(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->capacity; i++)
        free(cache->blocks[i].steps);
    free(cache->blocks);
    fuser_reset(cache->fuser);
    cache->blocks = NULL;
    cache->capacity = cache->count = cache->bytes = 0;
}

bool code_cache_refresh(struct code_cache *cache, uint64_t generation)
{
    if (cache->generation == generation && cache->bytes <= MAX_CACHE_BYTES)
        return false;
    drop_blocks(cache);
    cache->generation = generation;
    return true;
}

void code_cache_destroy(struct code_cache *cache)
{
    drop_blocks(cache);
    free(cache->translator);
    fuser_destroy(cache->fuser);
}
