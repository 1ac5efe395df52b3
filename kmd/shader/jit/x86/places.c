#include "kmd/shader/jit/x86/places.h"

size_t x86_wave_bias(unsigned lanes)
{
    return offsetof(struct wave, vector) + sizeof(uint32_t) * ROW_VGPR * lanes -
           (size_t)(INT8_MIN * VECTOR_SLOT_SIZE);
}

struct x86_operand in_wave(const struct machine_code *code, size_t offset)
{
    return x86_memory((enum general_register)WAVE_REGISTER,
                      (int32_t)(offset - x86_wave_bias(code->lanes)));
}

uint8_t register_at(struct place place)
{
    static const uint8_t firsts[CLASS_COUNT] = {
        [CLASS_GENERAL] = FIRST_ALLOCATED_GENERAL, [CLASS_MASK] = FIRST_ALLOCATED_MASK};
    return place.kind == PLACE_FRAME ? RSP : (uint8_t)(firsts[place.register_class] + place.number);
}

struct x86_operand vector_of_words(struct machine_code *code, uint32_t word)
{
    uint32_t words[MAX_CHUNK_LANES];
    for (unsigned lane = 0; lane < MAX_CHUNK_LANES; lane++)
        words[lane] = word;
    return x86_constant(code, words, code->backend->chunk_lanes * sizeof(word));
}

struct x86_operand operand_at(struct machine_code *code, struct place place)
{
    switch (place.kind) {
    case PLACE_WAVE:
        return in_wave(code, (size_t)place.offset);
    case PLACE_SLOT:
        return x86_memory(RSP, place.offset);
    case PLACE_IMMEDIATE:
        return place.register_class == CLASS_VECTOR
                   ? vector_of_words(code, place.immediate)
                   : x86_constant(code, &place.immediate, sizeof(place.immediate));
    case PLACE_TABLE:
        return x86_constant(code, place.table, code->backend->chunk_lanes * sizeof(*place.table));
    default:
        return x86_register(register_at(place));
    }
}

void load_into(struct machine_code *code, unsigned number, struct place place)
{
    uint8_t r = (uint8_t)number;
    if (place.kind == PLACE_REGISTER && register_at(place) == number)
        return;
    if (place.register_class == CLASS_MASK)
        X86(code, KMOVW, .r = r, .m = operand_at(code, place));
    else if (place.register_class == CLASS_VECTOR && is_immediate(place, 0))
        X86(code, VXORPS, .r = r, .v = r, .m = x86_register(r));
    else if (place.register_class == CLASS_VECTOR)
        X86(code, VMOVUPS, .r = r, .m = operand_at(code, place));
    else if (place.kind == PLACE_IMMEDIATE)
        x86_move_64(code, number, place.immediate);
    else
        X86(code, MOV, .r = r, .m = operand_at(code, place), .is_64_bit = place.kind != PLACE_WAVE);
}

uint8_t in_register(struct machine_code *code, struct place place, unsigned scratch)
{
    if (place.kind == PLACE_REGISTER || place.kind == PLACE_FRAME)
        return register_at(place);
    load_into(code, scratch, place);
    return (uint8_t)scratch;
}

void store_to(struct machine_code *code, struct x86_operand to, struct place place, bool is_64_bit)
{
    if (place.register_class == CLASS_MASK)
        X86(code, KMOVW_STORE, .r = in_register(code, place, SCRATCH_MASK), .m = to);
    else if (place.register_class == CLASS_VECTOR)
        X86(code, VMOVUPS_STORE, .r = in_register(code, place, scratch_vector(code, 0)), .m = to);
    else if (place.kind == PLACE_IMMEDIATE && !is_64_bit)
        X86(code, MOV_IMMEDIATE, .m = to, .immediate = (int32_t)place.immediate);
    else
        X86(code, MOV_STORE, .r = in_register(code, place, RAX), .m = to, .is_64_bit = is_64_bit);
}
