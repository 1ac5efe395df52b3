#include "kmd/shader/jit/x86/encode.h"

#include <string.h>

#include "kmd/shader/jit/constants.h"
#include "kmd/shader/jit/x86/forms.h"

static const struct x86_form forms[X86_INSTRUCTION_COUNT] = {
#define GENERAL(name, mnemonic, ...) X86_FORM(__VA_ARGS__, LEGACY, ONE_BYTE_ITEM),
#define VECTOR(name, mnemonic, ...) X86_FORM(__VA_ARGS__),
#include "kmd/shader/jit/x86/instructions.inc"
};

enum {
    ESCAPE = 0x0f,
    REX = 0x40,
    PUSH = 0x50,
    POP = 0x58,
    EVEX = 0x62,
    JUMP_IF = 0x80,           /* after ESCAPE */
    WITH_SHORT_IMMEDIATE = 2, /* added to the opcodes 0x69 and 0x81 */
    MOVE_IMMEDIATE = 0xb8,
    RETURN = 0xc3,
    VEX = 0xc4,
    LONGEST_INSTRUCTION = 15,
};

enum mod {
    MOD_NO_DISPLACEMENT,
    MOD_SHORT,
    MOD_LONG,
    MOD_REGISTER
};
enum {
    RM_HAS_SIB = 4,
    RM_FROM_RIP = 5,
    NO_INDEX = 4
};

/* When the code is full, instructions overwrite each other at its end. */
static void make_room(struct machine_code *code)
{
    if (code->limit_above - code->next < LONGEST_INSTRUCTION) {
        code->next = code->limit_above - LONGEST_INSTRUCTION;
        code->has_failed = true;
    }
}

static void put_byte(struct machine_code *code, unsigned byte)
{
    *code->next++ = (uint8_t)byte;
}

static void put_bytes(struct machine_code *code, int64_t value, size_t size)
{
    memcpy(code->next, &value, size);
    code->next += size;
}

static unsigned bit(unsigned number, unsigned position)
{
    return number >> position & 1;
}

static void put_modrm(struct machine_code *code, unsigned mod, unsigned reg, unsigned rm)
{
    put_byte(code, mod << 6 | reg % 8 << 3 | rm % 8);
}

/* A short displacement counts in units. immediate_size bytes of the instruction follow. */
static void put_operands(struct machine_code *code, unsigned reg, struct x86_operand m,
                         int32_t unit, size_t immediate_size)
{
    if (m.kind == X86_REGISTER) {
        put_modrm(code, MOD_REGISTER, reg, m.number);
        return;
    }
    if (m.kind == X86_CONSTANT) {
        put_modrm(code, MOD_NO_DISPLACEMENT, reg, RM_FROM_RIP);
        put_bytes(code, m.displacement - (code->next + 4 + immediate_size - code->start), 4);
        return;
    }
    int32_t units = m.displacement / unit;
    enum mod mod = m.displacement == 0 && m.number % 8 != RM_FROM_RIP         ? MOD_NO_DISPLACEMENT
                   : units * unit == m.displacement && units == (int8_t)units ? MOD_SHORT
                                                                              : MOD_LONG;
    bool has_sib = m.has_index || m.number % 8 == RM_HAS_SIB;
    put_modrm(code, mod, reg, has_sib ? RM_HAS_SIB : m.number);
    if (has_sib) /* whose scale, index and base are laid out as the fields of ModRM */
        put_modrm(code, m.scale_shift, m.has_index ? m.index : NO_INDEX, m.number);
    if (mod != MOD_NO_DISPLACEMENT)
        put_bytes(code, mod == MOD_SHORT ? units : m.displacement, mod == MOD_SHORT ? 1 : 4);
}

/* The fourth bits of the three register numbers, in the order of REX: R, X and B. */
static unsigned extension_bits(unsigned reg, struct x86_operand m)
{
    return bit(reg, 3) << 2 | bit(m.index, 3) << 1 | bit(m.number, 3);
}

static void put_legacy_prefixes(struct machine_code *code, const struct x86_form *form,
                                const struct x86_fields *fields)
{
    static const uint8_t prefixes[] = {[PREFIX_66] = 0x66, [PREFIX_F3] = 0xf3, [PREFIX_F2] = 0xf2};
    unsigned rex = (unsigned)fields->is_64_bit << 3 | extension_bits(fields->r, fields->m);
    if (form->prefix != PREFIX_NP)
        put_byte(code, prefixes[form->prefix]);
    if (rex)
        put_byte(code, REX | rex);
    if (form->map == MAP_0F)
        put_byte(code, ESCAPE);
}

/* VEX and EVEX hold register numbers inverted. */
static void put_vex(struct machine_code *code, const struct x86_form *form,
                    const struct x86_fields *fields)
{
    unsigned w = !!(form->encodings & W1), length = !(form->encodings & LENGTH_0);
    put_byte(code, VEX);
    put_byte(code, (~extension_bits(fields->r, fields->m) & 7) << 5 | form->map);
    put_byte(code, w << 7 | (~fields->v & 15U) << 3 | length << 2 | form->prefix);
}

static void put_evex(struct machine_code *code, const struct x86_form *form,
                     const struct x86_fields *fields)
{
    enum {
        ALWAYS_SET = 1 << 2,
        LENGTH_512 = 2
    };
    unsigned w = !!(form->encodings & (W1 | EVEX_W1)),
             length = form->encodings & LENGTH_0 ? 0 : LENGTH_512;
    /* The fifth bit of a register M is in X, and that of a vector index is in V'. */
    unsigned rxb = extension_bits(fields->r, fields->m) |
                   (fields->m.kind == X86_REGISTER ? bit(fields->m.number, 4) << 1 : 0);
    unsigned v_high = bit(form->encodings & VECTOR_INDEX ? fields->m.index : fields->v, 4);
    put_byte(code, EVEX);
    put_byte(code, (~rxb & 7) << 5 | (bit(fields->r, 4) ^ 1) << 4 | form->map);
    put_byte(code, w << 7 | (~fields->v & 15U) << 3 | ALWAYS_SET | form->prefix);
    put_byte(code, (unsigned)fields->zeroes << 7 | length << 5 | (v_high ^ 1) << 3 | fields->mask);
}

static int32_t evex_unit(const struct x86_form *form)
{
    int32_t length = form->encodings & LENGTH_0 ? 16 : 64;
    return form->memory_size >= QUARTER ? length >> (WHOLE - form->memory_size)
           : form->memory_size          ? form->memory_size
                                        : 1;
}

static size_t immediate_size_of(enum x86_operands operands)
{
    if (operands == OPERANDS_MI || operands == OPERANDS_RMI)
        return 4;
    return operands == OPERANDS_MB || operands == OPERANDS_MRB || operands == OPERANDS_RMB ||
           operands == OPERANDS_RVMB || operands == OPERANDS_VMB;
}

void x86_write(struct machine_code *code, enum x86_instruction instruction,
               struct x86_fields fields)
{
    const struct x86_form *form = &forms[instruction];
    bool is_evex = has_evex(code) && !(form->encodings & (LEGACY | VEX_ONLY));
    size_t immediate_size = immediate_size_of(form->operands);
    bool shortens = immediate_size == 4 && instruction != X86_MOV_IMMEDIATE &&
                    fields.immediate == (int8_t)fields.immediate;
    immediate_size = shortens ? 1 : immediate_size;
    fields.r = form->extension == NO_EXTENSION ? fields.r : form->extension;
    make_room(code);
    if (form->encodings & LEGACY)
        put_legacy_prefixes(code, form, &fields);
    else if (is_evex)
        put_evex(code, form, &fields);
    else
        put_vex(code, form, &fields);
    put_byte(code, form->opcode + (shortens ? WITH_SHORT_IMMEDIATE : 0));
    put_operands(code, fields.r, fields.m, is_evex ? evex_unit(form) : 1, immediate_size);
    put_bytes(code, fields.immediate, immediate_size);
}

struct x86_operand x86_constant(struct machine_code *code, const void *bytes, size_t size)
{
    const uint8_t *place = add_constant(code, bytes, size);
    return (struct x86_operand){.kind = X86_CONSTANT,
                                .displacement = (int32_t)(place - code->start)};
}

uint8_t *x86_jump_if(struct machine_code *code, enum x86_condition condition, const uint8_t *target)
{
    make_room(code);
    put_byte(code, ESCAPE);
    put_byte(code, JUMP_IF + condition);
    put_bytes(code, target ? target - (code->next + 4) : 0, 4);
    return code->next;
}

void x86_land(struct machine_code *code, uint8_t *jump)
{
    memcpy(jump - 4, &(int32_t){(int32_t)(code->next - jump)}, 4);
}

/* For the instructions whose opcode holds their register. */
static void put_with_register(struct machine_code *code, unsigned opcode,
                              enum general_register number, bool is_64_bit)
{
    make_room(code);
    if (is_64_bit || number >= R8)
        put_byte(code, REX | (unsigned)is_64_bit << 3 | bit(number, 3));
    put_byte(code, opcode + number % 8);
}

void x86_move_64(struct machine_code *code, enum general_register to, uint64_t value)
{
    put_with_register(code, MOVE_IMMEDIATE, to, value > UINT32_MAX);
    put_bytes(code, (int64_t)value, value > UINT32_MAX ? 8 : 4);
}

void x86_push(struct machine_code *code, enum general_register from)
{
    put_with_register(code, PUSH, from, false);
}

void x86_pop(struct machine_code *code, enum general_register to)
{
    put_with_register(code, POP, to, false);
}

void x86_return(struct machine_code *code)
{
    make_room(code);
    put_byte(code, RETURN);
}

void x86_zero_upper(struct machine_code *code)
{
    static const struct x86_form vzeroupper = {
        .map = MAP_0F, .opcode = 0x77, .encodings = LENGTH_0};
    make_room(code);
    put_vex(code, &vzeroupper, &(struct x86_fields){0});
    put_byte(code, vzeroupper.opcode);
}
