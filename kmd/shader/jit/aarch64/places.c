#include "kmd/shader/jit/aarch64/places.h"

static struct a64_address address_of(struct place place)
{
    return (struct a64_address){place.kind == PLACE_WAVE ? WAVE_REGISTER : FRAME_REGISTER,
                                place.offset};
}

unsigned general_at(struct place place)
{
    return place.kind == PLACE_FRAME ? FRAME_REGISTER : FIRST_ALLOCATED_GENERAL + place.number;
}

struct vector_pair pair_at(struct place place)
{
    return PAIR_AT(2 * place.number);
}

void load_general(struct machine_code *code, unsigned to, struct place place)
{
    if (place.kind == PLACE_IMMEDIATE)
        a64_move_immediate(code, to, place.immediate);
    else if (place.kind == PLACE_WAVE || place.kind == PLACE_SLOT)
        a64_access(code, place.kind == PLACE_WAVE ? A64_LDR_W : A64_LDR_X, to, address_of(place));
    else if (general_at(place) != to)
        a64_write(code, A64_ORR | A64_X, to, ZERO_REGISTER, general_at(place));
}

unsigned in_general(struct machine_code *code, struct place place, unsigned scratch)
{
    if (place.kind == PLACE_REGISTER || place.kind == PLACE_FRAME)
        return general_at(place);
    load_general(code, scratch, place);
    return scratch;
}

void join_words(struct machine_code *code, unsigned to, struct place low, struct place high)
{
    unsigned lower = in_general(code, low, to);
    a64_write_shifted(code, A64_ORR | A64_X, to, lower, in_general(code, high, X1), 32);
}

void on_halves(struct machine_code *code, uint32_t opcode, struct vector_pair d,
               struct vector_pair n, struct vector_pair m)
{
    /* The upper first, as the lower may be the one register of a constant. */
    a64_write(code, opcode, d.halves[1], n.halves[1], m.halves[1]);
    a64_write(code, opcode, d.halves[0], n.halves[0], m.halves[0]);
}

void move_pair(struct machine_code *code, struct vector_pair to, struct vector_pair from)
{
    if (to.halves[1] != from.halves[1])
        on_halves(code, NEON_ORR, to, from, from);
}

void access_vectors(struct machine_code *code, uint32_t opcode, struct vector_pair pair,
                    struct a64_address at)
{
    a64_access_pair(code, opcode, pair.halves[0], pair.halves[1], at);
}

void load_pair(struct machine_code *code, struct vector_pair to, struct place place)
{
    if (place.kind == PLACE_REGISTER) {
        move_pair(code, to, pair_at(place));
    } else if (place.kind == PLACE_IMMEDIATE) {
        FOR_HALVES (half)
            neon_fill(code, to.halves[half], place.immediate);
    } else if (place.kind == PLACE_TABLE) {
        FOR_HALVES (half)
            neon_load_constant(code, to.halves[half], &place.table[(size_t)half * NEON_WORDS]);
    } else {
        access_vectors(code, A64_LDP_Q, to, address_of(place));
    }
}

struct vector_pair in_pair(struct machine_code *code, struct place place,
                           struct vector_pair scratch)
{
    if (place.kind == PLACE_REGISTER)
        return pair_at(place);
    if (place.kind == PLACE_IMMEDIATE) {
        neon_fill(code, scratch.halves[0], place.immediate);
        return (struct vector_pair){{scratch.halves[0], scratch.halves[0]}};
    }
    load_pair(code, scratch, place);
    return scratch;
}

struct vector_pair apart_from(struct place result, const struct place sources[3])
{
    for (unsigned n = 0; n < 3; n++)
        if (is_same_register(result, sources[n]))
            return RESULT_SCRATCH;
    return pair_at(result);
}

void store_place(struct machine_code *code, struct a64_address to, struct place place,
                 bool is_64_bit)
{
    if (place.register_class == CLASS_VECTOR)
        access_vectors(code, A64_STP_Q, in_pair(code, place, FIRST_SCRATCH), to);
    else
        a64_access(code, is_64_bit ? A64_STR_X : A64_STR_W,
                   is_immediate(place, 0) ? ZERO_REGISTER : in_general(code, place, X0), to);
}

void move_place(struct machine_code *code, struct place to, struct place from)
{
    if (to.kind != PLACE_REGISTER)
        store_place(code, address_of(to), from, true);
    else if (to.register_class == CLASS_VECTOR)
        load_pair(code, pair_at(to), from);
    else
        load_general(code, general_at(to), from);
}
