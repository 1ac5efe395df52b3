/* How waves get into machine code and out of it. */
#include "kmd/shader/jit/jit.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "kmd/shader/jit/aarch64/backend.h"
#include "kmd/shader/jit/compile.h"
#include "kmd/shader/jit/x86/backend.h"

#define NEVER_HOT UINT_MAX

enum {
    REPEAT_LANES = 16 /* a row is taken for affine if its pattern repeats after so many */
};

struct jit {
    pthread_mutex_t lock; /* a thread that finds it taken goes on with steps */
    atomic_bool is_broken;
    size_t wave_biases[2]; /* by wave size */
    struct compiler compiler;
};

static struct step *run_code(struct wave *wave, const void *code)
{
    const struct compiler *compiler = &wave->jit->compiler;
    return compiler->run((char *)wave + wave->jit->wave_biases[wave->lanes / MAX_LANES],
                         wave->spans, code);
}

static bool is_due(struct entry *entry)
{
    unsigned runs = atomic_load_explicit(&entry->runs_until_hot, memory_order_relaxed);
    if (runs > 1 && runs != NEVER_HOT)
        atomic_store_explicit(&entry->runs_until_hot, runs - 1, memory_order_relaxed);
    return runs <= 1;
}

__attribute__((noinline)) static struct step *run_cold_entry(struct wave *wave, struct entry *entry)
{
    struct jit *jit = wave->jit;
    if (is_due(entry) && pthread_mutex_trylock(&jit->lock) == 0) {
        bool has_code = atomic_load(&entry->code) != jit->compiler.maker.no_code ||
                        compile_entry(&jit->compiler, entry, wave);
        pthread_mutex_unlock(&jit->lock);
        if (has_code)
            return &entry->step;
        atomic_store_explicit(&entry->runs_until_hot, NEVER_HOT, memory_order_relaxed);
    }
    write_affine_rows(wave);
    return &entry->position.block->steps[entry->position.step];
}

static struct step *run_entry(struct wave *wave, struct step *step)
{
    struct entry *entry = step->owner;
    const void *code = atomic_load_explicit(&entry->code, memory_order_acquire);
    wave->unwritten = entry->affine;
    /* A wave cannot be parked before it has its first registers. */
    if (unlikely(wave->fuel < 0) && step->op.count)
        return pause_wave(wave, WAVE_PREEMPTED, step);
    return likely(code != wave->jit->compiler.maker.no_code) ? run_code(wave, code)
                                                             : run_cold_entry(wave, entry);
}

/* If the site already had the address, the access runs off the end of its span. */
static struct step *fill_missed_site(struct wave *wave, struct step *step)
{
    struct compiled_trace *trace = step->owner;
    struct span_cache *spans = wave->spans;
    const struct memory_span *span = span_at(spans, spans->missed_site);
    bool is_filled = spans->missed_address - span->start >= span->size &&
                     fill_site(spans, spans->missed_site, spans->missed_address);
    return is_filled ? &trace->entry->step : &trace->next_version->step;
}

/* Whether the row has the pattern. If so, its base goes where machine code looks for it. */
static bool take_base(struct wave *wave, const struct affine_row *affine)
{
    const uint32_t *row = row_at(wave, affine->row), *offsets = affine->pattern->offsets;
    uint32_t base = row[0] - offsets[0],
             differences = affine->is_constant ? base ^ affine->base : 0;
    for (size_t half = 0; half < wave->lanes; half += HALF_LANES)
        for (size_t lane = 0; lane < HALF_LANES; lane++)
            differences |= row[half + lane] ^ (base + offsets[half + lane]);
    wave->affine_bases[affine->row - ROW_VGPR] = base;
    return differences == 0;
}

static bool take_bases(struct wave *wave, const struct affine_rows *affine)
{
    for (size_t i = 0; i < affine->count; i++)
        if (!take_base(wave, &affine->rows[i]))
            return false;
    return true;
}

static bool find_pattern(struct wave *wave, unsigned row, struct lane_pattern *pattern)
{
    const uint32_t *words = row_at(wave, row);
    uint32_t least = words[0];
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        if (lane >= REPEAT_LANES &&
            words[lane] - words[lane - REPEAT_LANES] != words[REPEAT_LANES] - words[0])
            return false;
        least = (uint32_t)min_u64(least, words[lane]);
    }
    *pattern = (struct lane_pattern){0};
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        pattern->range =
            (uint32_t)max_u64(pattern->range, pattern->offsets[lane] = words[lane] - least);
    return true;
}

/* The first wave to come from steps says which rows seem affine. Later ones can only strike rows
 * out. */
static struct entry *find_entry_from_steps(struct compiler *compiler, struct wave *wave,
                                           struct block *block)
{
    struct compiled_block *record =
        analyse_block(&(struct code_reader){wave->code, wave->spans, &compiler->arena}, block);
    if (!record)
        return NULL;
    const struct entry *earlier = atomic_load(&record->from_steps);
    struct affine_list list = {0};
    struct lane_pattern patterns[MAX_AFFINE_ROWS];
    for (size_t i = 0; earlier && i < earlier->affine->count; i++)
        if (take_base(wave, &earlier->affine->rows[i]))
            list.rows[list.count++] = earlier->affine->rows[i];
    for (unsigned row = ROW_VGPR;
         !earlier && !block->key.start && row < ROW_COUNT && list.count < MAX_AFFINE_ROWS / 2;
         row++) {
        if (has_bit(record->live_in.active, row - ROW_VGPR) &&
            find_pattern(wave, row, &patterns[list.count])) {
            list.rows[list.count] =
                (struct affine_row){.row = (uint16_t)row, .pattern = &patterns[list.count]};
            list.count++;
        }
    }
    struct entry *entry = find_entry(&compiler->maker, (struct position){block, 1}, &list);
    atomic_store_explicit(&record->from_steps, entry, memory_order_release);
    return entry;
}

__attribute__((noinline)) static struct step *enter_slowly(struct wave *wave, struct step *step)
{
    struct jit *jit = wave->jit;
    struct entry *entry = NULL;
    if (!atomic_load(&jit->is_broken) && pthread_mutex_trylock(&jit->lock) == 0) {
        if (!jit->compiler.run && !start_compiler(&jit->compiler))
            atomic_store(&jit->is_broken, true);
        if (!atomic_load(&jit->is_broken))
            entry = find_entry_from_steps(&jit->compiler, wave, step->owner);
        pthread_mutex_unlock(&jit->lock);
    }
    return entry && take_bases(wave, entry->affine) ? &entry->step : step + 1;
}

static struct entry *entry_from_steps(const struct block *block)
{
    struct compiled_block *record = atomic_load_explicit(&block->compiled, memory_order_acquire);
    return record ? atomic_load_explicit(&record->from_steps, memory_order_acquire) : NULL;
}

const struct entry *jit_start_entry(const struct block *block)
{
    return entry_from_steps(block);
}

struct step *jit_enter_block(struct wave *wave, struct step *step)
{
    struct entry *entry = entry_from_steps(step->owner);
    return likely(entry && take_bases(wave, entry->affine)) ? run_entry(wave, &entry->step)
                                                            : enter_slowly(wave, step);
}

/* Only the host's own is linked. */
static const struct backend *backend_for(enum lane_width width)
{
#ifdef __aarch64__
    return width == WIDTH_NEON ? &neon_backend : NULL;
#else
    return width == WIDTH_AVX512 ? &avx512_backend : width == WIDTH_AVX2 ? &avx2_backend : NULL;
#endif
}

struct jit *jit_create(enum lane_width width, uint32_t hot_after)
{
    const struct backend *backend = backend_for(width);
    struct jit *jit = backend ? calloc(1, sizeof(*jit)) : NULL;
    if (!jit)
        return NULL;
    pthread_mutex_init(&jit->lock, NULL);
    jit->wave_biases[0] = backend->wave_bias(HALF_LANES);
    jit->wave_biases[1] = backend->wave_bias(MAX_LANES);
    jit->compiler = (struct compiler){.backend = backend,
                                      .maker = {.run = run_entry, .hot_after = hot_after},
                                      .on_miss = fill_missed_site};
    return jit;
}

void jit_destroy(struct jit *jit)
{
    if (!jit)
        return;
    stop_compiler(&jit->compiler);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}

void jit_clear(struct jit *jit)
{
    if (jit)
        clear_compiler(&jit->compiler);
}

size_t jit_size(struct jit *jit)
{
    if (!jit || pthread_mutex_trylock(&jit->lock) != 0)
        return 0;
    size_t size = jit->compiler.arena.size + jit->compiler.memory.size;
    pthread_mutex_unlock(&jit->lock);
    return size;
}

void jit_find_access(struct jit *jit, uintptr_t instruction, uint64_t *pc)
{
    if (!jit)
        return;
    pthread_mutex_lock(&jit->lock);
    find_compiled_access(&jit->compiler, instruction, pc);
    pthread_mutex_unlock(&jit->lock);
}
