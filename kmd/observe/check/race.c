/*
 * Keeps each line's history, and meets every access with it. For each byte a line keeps the last
 * write, and two reads and two atomics since then: if any of them races with a later access, nearly
 * always one of two does.
 */
#include "kmd/observe/check/race.h"

#include "kmd/observe/check/conflicts.h"
#include "kmd/observe/check/state.h"
#include "kmd/shader/ir/atomics.h"

enum {
    MAX_CONFLICTS = 8,              /* that are looked at, in one line */
    MAX_CHAIN = 8,                  /* lines that hold the records of one */
    RECORDED_INPUT_READS = 1 << 14, /* in each of the workgroups that run at a time */
    WAIT_SIZE = 4,                  /* bytes */
};

#define SETTLED_KIND_MASK (TAG_GENERATION - TAG_SETTLED_KIND)

#define FOR_EACH_RECORD(record, history, first)                                                    \
    for (struct line *record##_line = (first); record##_line;                                      \
         record##_line = next_line(history, record##_line))                                        \
        for (struct record *record = record##_line->records;                                       \
             (record) < record##_line->records + LINE_RECORDS; (record)++)

ALWAYS_INLINE bool is_ordered(const struct checked_wave *checked, struct accessor by)
{
    const struct knowledge *known = &checked->clock.known;
    unsigned index = index_in_workgroup(checked, by.wave_id);
    if (index < checked->dispatch->waves_per_workgroup &&
        (index == checked->index || by.clock <= known->clocks[index]))
        return true;
    return known->time && is_released(checked, by.wave_id, by.clock);
}

ALWAYS_INLINE unsigned find_conflicts(const struct racer *racer, struct history *history,
                                      struct line *line, uint64_t bytes, struct record *conflicts)
{
    unsigned count = 0;
    FOR_EACH_RECORD (record, history, line) {
        if (record->bytes & bytes && racer->rivals >> record->by.kind & 1 &&
            !is_ordered(racer->checked, record->by) && count < MAX_CONFLICTS)
            conflicts[count++] = (struct record){record->by, record->bytes & bytes};
    }
    return count;
}

/* A clock that differs only by stores that might have been flags is taken to be the same. */
ALWAYS_INLINE bool continues(const struct checked_wave *checked, struct accessor earlier,
                             struct accessor by)
{
    return earlier.wave_id == by.wave_id && earlier.site == by.site && earlier.kind == by.kind &&
           (earlier.clock == by.clock ||
            (earlier.clock < by.clock && earlier.clock > checked->clock.synchronised));
}

/* With no room, a read is dropped and a write replaces another record. Returns bits for the tag. */
static uint32_t add_overflow(struct history *history, struct line *line, struct record record)
{
    unsigned length = 1;
    for (; line->more; length++)
        line = next_line(history, line);
    struct line *spare = length < MAX_CHAIN ? add_spare_line(history, line) : NULL;
    if (spare)
        spare->records[0] = record;
    if (spare || record.by.kind != ACCESS_WRITE)
        return 0;
    line->records[record.by.wave_id % LINE_RECORDS] = record;
    return TAG_HAS_LOST_WRITES;
}

/* Needs the line's lock, and returns its new tag. */
ALWAYS_INLINE uint32_t add_record(const struct checked_wave *checked, struct history *history,
                                  struct line *line, uint32_t tag, struct record new)
{
    bool is_write = new.by.kind == ACCESS_WRITE || new.by.kind == ACCESS_SAME_WRITE;
    uint64_t kept = 0, settled = 0, other_kinds = 0;
    struct record *own = NULL, *vacant = NULL;
    FOR_EACH_RECORD (record, history, line) {
        uint64_t shared = record->bytes & new.bytes;
        if (record->bytes && continues(checked, record->by, new.by)) {
            own = record;
            continue;
        }
        if (shared && new.by.kind == ACCESS_SAME_WRITE && record->by.kind == ACCESS_WRITE)
            record->by.kind = ACCESS_SAME_WRITE;
        if (shared && record->by.kind == new.by.kind &&new.by.kind != ACCESS_WRITE &&
            !is_ordered(checked, record->by)) {
            record->bytes &= ~(shared & kept);
            bool is_far = !history->is_shared || index_in_workgroup(checked, record->by.wave_id) >=
                                                     checked->dispatch->waves_per_workgroup;
            settled |= is_far ? shared & ~kept : 0;
            kept |= shared;
        } else if (is_write || record->by.kind == new.by.kind) {
            record->bytes &= ~shared;
        } else {
            other_kinds |= shared;
        }
        if (!record->bytes && !vacant)
            vacant = record;
    }
    if (own)
        own->bytes |= new.bytes;
    else if (vacant)
        *vacant = new;
    else
        tag |= add_overflow(history, line, new);

    settled = is_write ? 0 : settled & ~other_kinds;
    uint64_t old = atomic_load_explicit(&line->settled, memory_order_relaxed);
    bool is_same_kind = (tag & SETTLED_KIND_MASK) == new.by.kind *TAG_SETTLED_KIND;
    atomic_store_explicit(&line->settled,
                          is_same_kind ? old | settled
                          : settled    ? settled
                                       : old & ~new.bytes,
                          memory_order_relaxed);
    return settled ? (tag & ~SETTLED_KIND_MASK) | new.by.kind *TAG_SETTLED_KIND : tag;
}

/* Judging reads the program's memory, which may fault, so it is done with no lock held. */
__attribute__((noinline)) static void
resolve_conflicts(struct racer *racer, struct history *history, struct line *line, uint64_t address,
                  uint64_t bytes, const struct record *conflicts, unsigned count)
{
    uint64_t same_bytes = judge_conflicts(racer, address, conflicts, count);
    struct record parts[2] = {{racer->by, bytes & ~same_bytes}, {racer->by, same_bytes}};
    parts[1].by.kind = ACCESS_SAME_WRITE;
    uint32_t tag = lock_line(history, line);
    for (unsigned i = 0; i < ARRAY_SIZE(parts); i++)
        if (parts[i].bytes)
            tag = add_record(racer->checked, history, line, tag, parts[i]);
    unlock_line(line, tag);
}

ALWAYS_INLINE void visit_line(struct racer *racer, struct history *history, struct line *line,
                              uint64_t address, uint64_t bytes)
{
    uint32_t tag = atomic_load_explicit(&line->tag, memory_order_acquire);
    if ((tag & ~(uint32_t)TAG_HAS_LOST_WRITES) ==
            history->generation + racer->by.kind * TAG_SETTLED_KIND &&
        !(bytes & ~atomic_load_explicit(&line->settled, memory_order_relaxed)))
        return;

    tag = lock_line(history, line);
    if (!line->more &&
        !(line->records[0].bytes | line->records[1].bytes | line->records[2].bytes)) {
        line->records[0] = (struct record){racer->by, bytes};
        unlock_line(line, tag);
        return;
    }
    struct record conflicts[MAX_CONFLICTS];
    unsigned count = find_conflicts(racer, history, line, bytes, conflicts);
    if (likely(!count))
        tag = add_record(racer->checked, history, line, tag, (struct record){racer->by, bytes});
    unlock_line(line, tag);
    if (unlikely(count))
        resolve_conflicts(racer, history, line, address, bytes, conflicts, count);
}

/* After an acquire: a plain write that it has read was a flag. */
static void acquire_flags(struct racer *racer, struct history *history, struct line *line,
                          uint64_t address, uint64_t bytes)
{
    (void)address;
    uint32_t tag = lock_line(history, line);
    FOR_EACH_RECORD (record, history, line) {
        if (record->bytes & bytes && record->by.wave_id != racer->by.wave_id &&
            (KIND_BIT(WRITE) | KIND_BIT(SAME_WRITE) | KIND_BIT(FLAG)) >> record->by.kind & 1) {
            record->by.kind = ACCESS_FLAG;
            acquire_from(racer->checked, record->by.wave_id);
        }
    }
    if (tag & TAG_HAS_LOST_WRITES)
        acquire_from(racer->checked,
                     racer->by.wave_id + racer->checked->dispatch->waves_per_workgroup);
    unlock_line(line, tag);
}

typedef void line_visitor(struct racer *racer, struct history *history, struct line *line,
                          uint64_t address, uint64_t bytes);

/* chunk is the one that was found last. */
ALWAYS_INLINE void visit_lines(struct racer *racer, struct chunk **chunk, line_visitor *visit)
{
    const struct piece *piece = racer->piece;
    struct lds_history *lds = &racer->checked->group->lds_history;
    struct global_history *global = &racer->checked->dispatch->races->history;
    for (uint64_t address = piece->address, left = piece->size, size; left;
         address += size, left -= size) {
        uint64_t number = address / LINE_SIZE, into = address % LINE_SIZE;
        size = min_u64(left, LINE_SIZE - into);
        if (piece->region == REGION_LDS) {
            if (number < lds->line_count)
                visit(racer, &lds->base, &lds->lines[number], address - into,
                      low_mask(size) << into);
            continue;
        }
        if (!*chunk || (*chunk)->number != number / CHUNK_LINES)
            *chunk = chunk_numbered(global, number / CHUNK_LINES);
        if (*chunk)
            visit(racer, &global->base, &(*chunk)->lines[number % CHUNK_LINES], address - into,
                  low_mask(size) << into);
    }
}

/* Adding zero is how CUDA programs write an atomic load. */
static bool changes_nothing(struct checked_wave *checked, const struct ir_op *op)
{
    if (op->access.atomic != ATOMIC_ADD && op->access.atomic != ATOMIC_OR)
        return false;
    struct registers data = registers_of(&op->src[ACCESS_DATA]);
    FOR_EACH_REGISTER (number, data) {
        FOR_EACH_LANE_IN (lane, lanes_of(checked->wave, op))
            if (register_words(checked->wave, number)[lane])
                return false;
    }
    return true;
}

static bool returns_value(const struct ir_op *op)
{
    return op->dst.words && op->dst.index != (is_row(op->dst) ? ROW_SINK : SCALAR_SINK);
}

/* On GFX10 and GFX11 only a release has a reason to wait for stores, and then to store at once. */
static bool is_release_store(const struct checked_wave *checked, const struct ir_op *op)
{
    unsigned generation = checked->dispatch->isa->generation;
    return (generation == 10 || generation == 11) &&
           op->pc == checked->clock.store_wait_pc + WAIT_SIZE;
}

/* Cache bits mean nothing in LDS, though a volatile flat access has them. */
static enum access_kind kind_of(struct checked_wave *checked, const struct ir_op *op,
                                enum region region)
{
    const struct access *access = &op->access;
    bool is_coherent = region == REGION_GLOBAL && access->scope > SCOPE_WAVE;
    if (access->transfer < TRANSFER_STORE)
        return is_coherent ? ACCESS_ATOMIC_READ : ACCESS_READ;
    if (access->transfer == TRANSFER_STORE)
        return is_coherent || (region == REGION_GLOBAL && is_release_store(checked, op))
                   ? ACCESS_ATOMIC
                   : ACCESS_WRITE;
    if (access->atomic == ATOMIC_SWAP || has_second_operand(access->atomic))
        return ACCESS_EXCHANGE;
    return returns_value(op) && changes_nothing(checked, op) ? ACCESS_ATOMIC_READ : ACCESS_ATOMIC;
}

static bool has_region(const struct checked_wave *checked, enum region region)
{
    return checked->group->pieces.regions >> region & 1 &&
           (region == REGION_LDS || has_wave_id(checked));
}

static void note_writer(struct checked_wave *checked, const struct step *step,
                        const struct piece *piece)
{
    struct allocation *allocation =
        cached_zone(checked->group, step->site.number, piece->address)->allocation;
    if (allocation && atomic_load_explicit(&allocation->last_writer, memory_order_relaxed) <
                          checked->dispatch->serial)
        allocation->last_writer = checked->dispatch->serial;
}

bool may_skip_read(struct checked_wave *checked, const struct ir_op *op,
                   const struct allocation *allocation)
{
    return op->access.scope == SCOPE_WAVE && allocation->last_writer < checked->dispatch->serial &&
           ++checked->group->input_reads > RECORDED_INPUT_READS;
}

void record_lds_read(struct checked_wave *reader, uint64_t pc, uint32_t clock,
                     const struct pieces *pieces)
{
    unsigned site = site_number(&reader->dispatch->races->sites, pc, &(struct call_stack){0});
    struct racer racer = {.checked = reader, .by = {reader->clock.id, clock, site, ACCESS_READ}};
    struct chunk *chunk = NULL;
    FOR_EACH_PIECE (piece, pieces) {
        racer.piece = piece;
        visit_lines(&racer, &chunk, visit_line);
    }
}

static void check_region(struct checked_wave *checked, const struct step *step, enum region region)
{
    const struct checked_dispatch *dispatch = checked->dispatch;
    enum access_kind kind = kind_of(checked, &step->op, region);
    if (kind == ACCESS_ATOMIC_READ)
        return;
    bool is_global = region == REGION_GLOBAL, is_atomic = kind >= ACCESS_ATOMIC;
    if (is_global && kind == ACCESS_WRITE)
        release_before_store(checked);
    struct racer racer = {
        .checked = checked,
        .step = step,
        .by = {checked->clock.id,
               is_atomic ? clock_of_atomic(&checked->clock, is_global)
                         : clock_of_access(&checked->clock),
               site_number(&dispatch->races->sites, step->op.pc, &checked->stack), kind},
        .rivals = rivals_of(kind, region, dispatch->isa),
    };
    uint32_t time = is_atomic && is_global ? release_to_all(checked) : 0;
    if (is_atomic && !is_global)
        release_in_workgroup(checked);
    if (kind != ACCESS_READ && !is_global)
        note_lds_write(checked);

    struct chunk *chunk = NULL;
    FOR_EACH_PIECE (piece, &checked->group->pieces) {
        if (piece->region != region)
            continue;
        racer.piece = piece;
        if (is_global && kind != ACCESS_READ)
            note_writer(checked, step, piece);
        visit_lines(&racer, &chunk, visit_line);
        for (uint64_t done = 0; time && done < piece->size; done += 4)
            release_on(checked, piece->address + done, time);
    }
}

static void acquire_region(struct checked_wave *checked, const struct step *step,
                           enum region region)
{
    if (kind_of(checked, &step->op, region) < ACCESS_ATOMIC)
        return;
    acquire_in_workgroup(checked);
    struct racer racer = {.checked = checked, .step = step, .by.wave_id = checked->clock.id};
    struct chunk *chunk = NULL;
    FOR_EACH_PIECE (piece, &checked->group->pieces) {
        if (piece->region != region)
            continue;
        racer.piece = piece;
        visit_lines(&racer, &chunk, acquire_flags);
        for (uint64_t done = 0; region == REGION_GLOBAL && done < piece->size; done += 4)
            acquire_on(checked, piece->address + done);
    }
}

void races_catch_up(struct checked_wave *checked)
{
    /* A barrier orders all that LDS has had. */
    if (unlikely(checked->clock.has_passed_barrier || checked->clock.has_passed_global_sync) &&
        clocks_catch_up(checked))
        forget_lds_accesses(checked->group);
}

static bool stores_globally(const struct checked_wave *checked, const struct ir_op *op)
{
    return op->access.transfer == TRANSFER_STORE && has_region(checked, REGION_GLOBAL);
}

void check_races(struct checked_wave *checked, const struct step *step)
{
    races_catch_up(checked);
    if (stores_globally(checked, &step->op))
        ++*unfinished_stores_of(checked, checked->clock.id);
    for (enum region region = REGION_GLOBAL; region <= REGION_LDS; region++)
        if (has_region(checked, region))
            check_region(checked, step, region);
}

void finish_races(struct checked_wave *checked, const struct step *step)
{
    if (stores_globally(checked, &step->op))
        --*unfinished_stores_of(checked, checked->clock.id);
    if (step->op.access.transfer != TRANSFER_ATOMIC && step->op.access.scope == SCOPE_WAVE)
        return;
    for (enum region region = REGION_GLOBAL; region <= REGION_LDS && returns_value(&step->op);
         region++)
        if (has_region(checked, region))
            acquire_region(checked, step, region);
}
