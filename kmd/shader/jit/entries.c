#include "kmd/shader/jit/entries.h"

#include <string.h>

/* A place's entries are limited. Past the first count, new ones do not track constants. Past the
 * second, they track only the affine rows that all share, and past the third none. */
enum {
    ENTRIES_WITH_CONSTANTS = 6,
    ENTRIES_WITH_OWN_ROWS = 12,
    ENTRIES_WITH_ROWS = 16
};

static const struct lane_pattern uniform_pattern;

const struct affine_row *find_affine_row(const struct affine_row rows[], size_t count, unsigned row)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i].row == row)
            return &rows[i];
    return NULL;
}

static bool have_same_pattern(const struct affine_row *a, const struct affine_row *b)
{
    return a->pattern == b->pattern || memcmp(a->pattern, b->pattern, sizeof(*a->pattern)) == 0;
}

static bool is_wanted(const struct affine_rows *known, const struct affine_list *wanted)
{
    bool is_same = known->count == wanted->count;
    for (size_t i = 0; i < known->count && is_same; i++) {
        const struct affine_row *a = &known->rows[i], *b = &wanted->rows[i];
        is_same = a->row == b->row && a->is_constant == b->is_constant &&
                  (!a->is_constant || a->base == b->base) && have_same_pattern(a, b);
    }
    return is_same;
}

static void keep_shared_rows(struct affine_list *wanted, const struct affine_rows *known)
{
    size_t kept = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        const struct affine_row *other =
            find_affine_row(known->rows, known->count, wanted->rows[i].row);
        if (other && have_same_pattern(other, &wanted->rows[i]))
            wanted->rows[kept++] = wanted->rows[i];
    }
    wanted->count = kept;
}

static const struct affine_rows *copy_rows(struct code_arena *arena,
                                           const struct affine_list *wanted)
{
    struct affine_rows *copy =
        code_arena_allocate(arena, sizeof(*copy) + wanted->count * sizeof(*copy->rows));
    for (size_t i = 0; copy && i < wanted->count; i++) {
        struct affine_row row = wanted->rows[i];
        struct lane_pattern *pattern =
            row.pattern->range ? code_arena_allocate(arena, sizeof(*pattern)) : NULL;
        if (row.pattern->range && !pattern)
            return NULL;
        row.pattern = pattern ? memcpy(pattern, row.pattern, sizeof(*pattern)) : &uniform_pattern;
        copy->rows[copy->count++] = row;
    }
    return copy;
}

static struct entry *add_entry(const struct entry_maker *maker, struct position position,
                               const struct affine_rows *affine, unsigned runs_until_hot)
{
    struct entry *entry = affine ? code_arena_allocate(maker->arena, sizeof(*entry)) : NULL;
    if (!entry)
        return NULL;
    entry->code = maker->no_code;
    entry->step = (struct step){
        .run = maker->run, .owner = entry, .op = position.block->steps[position.step].op};
    entry->position = position;
    entry->affine = affine;
    entry->runs_until_hot = runs_until_hot;
    return entry;
}

static struct entry *search(struct entry *list, size_t step, const struct affine_list *wanted,
                            unsigned *others)
{
    *others = 0;
    for (struct entry *entry = list; entry; entry = entry->next) {
        if (entry->position.step == step && is_wanted(entry->affine, wanted))
            return entry;
        *others += entry->position.step == step;
    }
    return NULL;
}

static void generalise(struct affine_list *wanted, const struct entry *list, size_t step,
                       unsigned others)
{
    for (size_t i = 0; i < wanted->count && others >= ENTRIES_WITH_CONSTANTS; i++)
        wanted->rows[i].is_constant = false;
    for (const struct entry *entry = list; entry && others >= ENTRIES_WITH_OWN_ROWS;
         entry = entry->next)
        if (entry->position.step == step)
            keep_shared_rows(wanted, entry->affine);
    if (others >= ENTRIES_WITH_ROWS)
        wanted->count = 0;
}

struct entry *find_entry(const struct entry_maker *maker, struct position position,
                         struct affine_list *wanted)
{
    struct compiled_block *record = atomic_load(&position.block->compiled);
    unsigned others;
    struct entry *entry = search(record->entries, position.step, wanted, &others);
    if (entry)
        return entry;
    generalise(wanted, record->entries, position.step, others);
    if ((entry = search(record->entries, position.step, wanted, &others)))
        return entry;

    /* What follows hot code is likely to be hot, and already is if its block's steps have run
     * enough. */
    unsigned runs = atomic_load_explicit(&position.block->runs_until_hot, memory_order_relaxed);
    entry = add_entry(maker, position, copy_rows(maker->arena, wanted),
                      (unsigned)min_u64(runs, maker->hot_after / 4));
    if (entry) {
        entry->next = record->entries;
        record->entries = entry;
    }
    return entry;
}

struct entry *add_next_version(const struct entry_maker *maker, const struct entry *entry)
{
    struct entry *next = add_entry(maker, entry->position, entry->affine, maker->hot_after / 8);
    if (next)
        next->version = entry->version + 1;
    return next;
}
