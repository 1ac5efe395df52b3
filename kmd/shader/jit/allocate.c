/* One pass over straight-line code. When registers run out, the value that is needed last gives
 * way. */
#include "kmd/shader/jit/allocate.h"

#include <string.h>

static struct place place_of(const struct allocator *a, value_id id)
{
    struct place home = a->program->homes[id];
    unsigned number = a->values[id].in_register;
    return number ? (struct place){PLACE_REGISTER, home.register_class, .number = number - 1}
                  : home;
}

static void move(struct allocator *a, struct place to, struct place from)
{
    a->program->backend->write_operation(a->code, &(struct machine_op){.opcode = MACHINE_MOVE}, to,
                                         (struct place[3]){from});
}

static struct place take_slot(struct allocator *a, enum register_class register_class)
{
    bool is_vector = register_class == CLASS_VECTOR;
    uint64_t *used = a->used_slots[is_vector];
    unsigned slot = 0;
    for (unsigned word = 0; word < (is_vector ? VECTOR_SLOTS : SMALL_SLOTS) / 64U; word++) {
        if (~used[word]) {
            slot = 64 * word + (unsigned)__builtin_ctzll(~used[word]);
            break;
        }
    }
    a->code->has_failed |= has_bit(used, slot);
    used[slot / 64] |= (uint64_t)1 << slot % 64;
    return (struct place){PLACE_SLOT, register_class,
                          .offset =
                              (int32_t)(is_vector ? FRAME_VECTOR_SLOTS + slot * VECTOR_SLOT_SIZE
                                                  : FRAME_SMALL_SLOTS + slot * SMALL_SLOT_SIZE)};
}

static void free_slot(struct allocator *a, struct place *home)
{
    bool is_vector = home->register_class == CLASS_VECTOR;
    unsigned slot = is_vector ? (unsigned)(home->offset - FRAME_VECTOR_SLOTS) / VECTOR_SLOT_SIZE
                              : (unsigned)(home->offset - FRAME_SMALL_SLOTS) / SMALL_SLOT_SIZE;
    a->used_slots[is_vector][slot / 64] &= ~((uint64_t)1 << slot % 64);
    home->kind = PLACE_NONE;
}

static void leave_register(struct allocator *a, value_id id)
{
    struct value_state *value = &a->values[id];
    if (value->in_register)
        a->holders[a->program->homes[id].register_class][value->in_register - 1] = 0;
    value->in_register = 0;
}

/* A free register, or else the one whose value is needed last. */
static unsigned choose_register(const struct allocator *a, enum register_class register_class)
{
    unsigned best = 0, latest = 0;
    for (unsigned number = 0; number < a->program->backend->registers[register_class]; number++) {
        value_id holder = a->holders[register_class][number];
        if (!holder)
            return number;
        if (!(a->locked[register_class] >> number & 1) && a->values[holder].next_use > latest) {
            best = number;
            latest = a->values[holder].next_use;
        }
    }
    return best;
}

static struct place give_register(struct allocator *a, value_id id, unsigned number)
{
    enum register_class register_class = a->program->homes[id].register_class;
    value_id holder = a->holders[register_class][number];
    struct place *home = &a->program->homes[holder];
    if (holder && home->kind == PLACE_NONE) {
        *home = take_slot(a, register_class);
        move(a, *home, place_of(a, holder));
    }
    leave_register(a, holder);
    a->holders[register_class][number] = id;
    a->values[id].in_register = (uint8_t)(number + 1);
    return place_of(a, id);
}

/* A source that is needed again gets a register, unless all that have one are needed sooner. */
static void consider_loading(struct allocator *a, value_id id, unsigned use_after)
{
    struct place home = a->program->homes[id];
    bool is_cheap = home.kind == PLACE_FRAME ||
                    (home.kind == PLACE_IMMEDIATE && home.register_class == CLASS_GENERAL);
    if (a->values[id].in_register || !use_after || is_cheap)
        return;
    unsigned number = choose_register(a, home.register_class);
    value_id holder = a->holders[home.register_class][number];
    if (!holder ||
        (a->values[holder].next_use > use_after && a->program->homes[holder].kind != PLACE_NONE))
        move(a, give_register(a, id, number), home);
}

static value_id *wave_bucket(struct allocator *a, int32_t offset)
{
    return &a->wave_buckets[((uint32_t)offset * 0x9e3779b1 >> 16) % WAVE_BUCKETS];
}

/* What a store to the wave overwrites may still be needed. */
static void displace(struct allocator *a, int32_t offset)
{
    for (value_id id = *wave_bucket(a, offset); id; id = a->values[id].next_in_bucket) {
        struct place *home = &a->program->homes[id];
        if (home->kind != PLACE_WAVE || home->offset != offset || !a->values[id].next_use)
            continue;
        struct place place = place_of(a, id);
        if (place.kind != PLACE_REGISTER) {
            place = give_register(a, id, choose_register(a, home->register_class));
            move(a, place, *home);
        }
        a->locked[home->register_class] |= 1U << place.number;
        home->kind = PLACE_NONE;
    }
}

static void lock_sources(struct allocator *a, const struct program_line *line)
{
    memset(a->locked, 0, sizeof(a->locked));
    for (unsigned n = 0; n < 3; n++) {
        struct place place = place_of(a, line->sources[n]);
        if (place.kind == PLACE_REGISTER)
            a->locked[place.register_class] |= 1U << place.number;
    }
}

/* Many of a CPU's instructions overwrite a source, so the result is best put where one has just
 * died. */
static unsigned choose_for_result(const struct allocator *a, const struct program_line *line,
                                  const struct place sources[3])
{
    enum register_class register_class = a->program->homes[line->result].register_class;
    for (unsigned i = 0; i < 3; i++) {
        struct place source = sources[(i + 2) % 3];
        if (source.kind == PLACE_REGISTER && source.register_class == register_class &&
            !a->holders[register_class][source.number])
            return source.number;
    }
    return choose_register(a, register_class);
}

/* A constant count is part of the instruction. */
static bool stays_immediate(const struct allocator *a, const struct program_line *line, unsigned n)
{
    enum primitive primitive = line->op.primitive;
    return line->op.opcode == MACHINE_PRIMITIVE &&
           a->program->homes[line->sources[n]].kind == PLACE_IMMEDIATE && n > 0 &&
           (is_shift(primitive) || primitive == PRIMITIVE_sar_halves ||
            (primitive == PRIMITIVE_pick && a->program->homes[line->sources[n]].immediate == 0));
}

static void write_line(struct allocator *a, const struct program_line *line,
                       const uint16_t uses_after[3])
{
    struct place sources[3], result = {0};
    for (unsigned n = 0; n < 3; n++) {
        lock_sources(a, line);
        if (line->sources[n] && !stays_immediate(a, line, n))
            consider_loading(a, line->sources[n], uses_after[n]);
    }
    lock_sources(a, line);
    if (line->op.opcode == MACHINE_STORE_TO_WAVE)
        displace(a, line->op.offset);
    for (unsigned n = 0; n < 3; n++)
        sources[n] = stays_immediate(a, line, n) ? a->program->homes[line->sources[n]]
                                                 : place_of(a, line->sources[n]);
    for (unsigned n = 0; n < 3; n++)
        if (!(a->values[line->sources[n]].next_use = uses_after[n]))
            leave_register(a, line->sources[n]);
    if (line->result)
        result = give_register(a, line->result, choose_for_result(a, line, sources));
    if (line->pc)
        a->accesses[a->access_count++] =
            (struct access_record){(uint32_t)(a->code->next - a->code->start), line->pc};
    a->program->backend->write_operation(a->code, &line->op, result, sources);

    if (!a->values[line->result].next_use)
        leave_register(a, line->result);
    for (unsigned n = 0; n < 3; n++) {
        struct place *home = &a->program->homes[line->sources[n]];
        if (home->kind == PLACE_SLOT && !uses_after[n])
            free_slot(a, home);
    }
    /* No place in the wave is written twice, so a value that has gone there need never be spilt. */
    struct place *stored = &a->program->homes[line->sources[0]];
    if (line->op.opcode == MACHINE_STORE_TO_WAVE && stored->kind == PLACE_NONE)
        *stored = (struct place){PLACE_WAVE, stored->register_class, .offset = line->op.offset};
}

static bool is_needed(const struct allocator *a, const struct program_line *line)
{
    return line->op.opcode >= MACHINE_SPAN_POINTER || a->values[line->result].next_use;
}

static void find_uses(struct allocator *a)
{
    const struct program *program = a->program;
    memset(a->values, 0, program->value_count * sizeof(*a->values));
    for (unsigned number = program->count; number; number--) {
        const struct program_line *line = &program->lines[number - 1];
        for (unsigned n = 0; n < 3 && is_needed(a, line); n++)
            a->uses_after[number - 1][n] = a->values[line->sources[n]].next_use;
        for (unsigned n = 0; n < 3 && is_needed(a, line); n++)
            a->values[line->sources[n]].next_use = line->sources[n] ? (uint16_t)number : 0;
    }
    memset(a->wave_buckets, 0, sizeof(a->wave_buckets));
    for (unsigned id = 1; id < program->value_count; id++) {
        if (program->homes[id].kind == PLACE_WAVE) {
            value_id *bucket = wave_bucket(a, program->homes[id].offset);
            a->values[id].next_in_bucket = *bucket;
            *bucket = (value_id)id;
        }
    }
}

void write_program(struct allocator *a, struct program *program, struct machine_code *code)
{
    a->program = program;
    a->code = code;
    a->access_count = 0;
    memset(a->holders, 0, sizeof(a->holders));
    memset(a->used_slots, 0, sizeof(a->used_slots));
    find_uses(a);
    for (unsigned i = 0; i < program->count; i++)
        if (is_needed(a, &program->lines[i]))
            write_line(a, &program->lines[i], a->uses_after[i]);
}
