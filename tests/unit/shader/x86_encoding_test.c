/* Zydis decodes each instruction of the encoder's table, with seeded operands, to what was asked
 * for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <Zydis/Zydis.h>
#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/jit/x86/backend.h"
#include "kmd/shader/jit/x86/encode.h"
#include "kmd/shader/jit/x86/forms.h"

enum {
    SAMPLES = 300
};

static const struct row {
    const char *mnemonic, *operands;
    unsigned encodings;
    enum x86_memory_size memory_size;
} rows[X86_INSTRUCTION_COUNT] = {
#define GENERAL(name, mnemonic, operands, ...) {mnemonic, #operands, LEGACY, FOUR_BYTES},
#define VECTOR(name, mnemonic, operands, prefix, map, opcode, extension, encodings, size)          \
    {mnemonic, #operands, encodings, size},
#include "kmd/shader/jit/x86/instructions.inc"
};

static unsigned short seed[3];

static unsigned below(unsigned limit)
{
    return (unsigned)nrand48(seed) % limit;
}

struct sample {
    alignas(64) uint8_t bytes[256];
    struct machine_code code;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct machine_code *begin(struct sample *sample, const struct backend *backend)
{
    uint8_t *start = sample->bytes + sizeof(sample->bytes) / 2;
    memset(sample, 0, sizeof(*sample));
    sample->code = (struct machine_code){
        sample->bytes,     start, start, start, sample->bytes + sizeof(sample->bytes),
        .backend = backend};
    return &sample->code;
}

static void decode_as(struct sample *sample, const char *mnemonic)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t size = (size_t)(sample->code.next - sample->code.start);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, sample->code.start, size,
                                             &sample->instruction, sample->operands)))
        fail_msg("%s does not decode", mnemonic);
    assert_string_equal(ZydisMnemonicGetString(sample->instruction.mnemonic), mnemonic);
    assert_int_equal(sample->instruction.length, size);
}

/* Zydis numbers the byte registers from SPL on four higher. */
static unsigned number_of(ZydisRegister decoded)
{
    unsigned number = (unsigned)ZydisRegisterGetId(decoded);
    return ZydisRegisterGetClass(decoded) == ZYDIS_REGCLASS_GPR8 && number >= 8 ? number - 4
                                                                                : number;
}

/* EVEX's mask shows as an operand of its own, the second. */
static const ZydisDecodedOperand *operand_at(const struct sample *sample, size_t position)
{
    return &sample->operands[position + (position && sample->operands[1].encoding ==
                                                         ZYDIS_OPERAND_ENCODING_MASK)];
}

static unsigned registers_like(const ZydisDecodedOperand *operand, bool is_evex)
{
    switch (operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? ZydisRegisterGetClass(operand->reg.value)
                                                         : ZYDIS_REGCLASS_GPR64) {
    case ZYDIS_REGCLASS_GPR8:
        return 4;
    case ZYDIS_REGCLASS_MASK:
        return 8;
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return 16;
    default:
        return is_evex ? 32 : 16;
    }
}

static struct x86_operand random_memory(struct machine_code *code, bool has_vector_index,
                                        bool is_evex)
{
    static const int32_t displacements[] = {
        0, 1, 2, 4, 8, 16, 32, 64, 127, 128, -128, -129, 508, 8128, 8192, -8192, -8256, 0x12345678};
    int32_t displacement = displacements[below(ARRAY_SIZE(displacements))];
    unsigned index = below(has_vector_index && is_evex ? 32 : 16);
    if (has_vector_index || (below(2) && index != RSP))
        return x86_indexed(below(16), index, below(4), displacement);
    return below(4) ? x86_memory(below(16), displacement)
                    : x86_constant(code, &displacement, sizeof(displacement));
}

static void check_memory(const struct sample *sample, const ZydisDecodedOperand *decoded,
                         struct x86_operand wanted)
{
    assert_int_equal(decoded->type, ZYDIS_OPERAND_TYPE_MEMORY);
    if (wanted.kind == X86_CONSTANT) {
        assert_int_equal(decoded->mem.base, ZYDIS_REGISTER_RIP);
        assert_int_equal(decoded->mem.disp.value + sample->instruction.length, wanted.displacement);
        return;
    }
    assert_int_equal(number_of(decoded->mem.base), wanted.number);
    assert_int_equal(decoded->mem.disp.value, wanted.displacement);
    assert_int_equal(decoded->mem.index != ZYDIS_REGISTER_NONE, wanted.has_index);
    if (wanted.has_index) {
        assert_int_equal(number_of(decoded->mem.index), wanted.index);
        assert_int_equal(decoded->mem.scale, 1 << wanted.scale_shift);
    }
}

static void check_operands(const struct sample *sample, const struct row *row,
                           const struct x86_fields *fields)
{
    for (size_t i = 0; row->operands[i]; i++) {
        const ZydisDecodedOperand *decoded = operand_at(sample, i);
        char letter = row->operands[i];
        if (letter == 'M' && fields->m.kind != X86_REGISTER)
            check_memory(sample, decoded, fields->m);
        else if (letter == 'B' && decoded->type == ZYDIS_OPERAND_TYPE_REGISTER)
            assert_int_equal(number_of(decoded->reg.value), fields->immediate >> 4);
        else if (letter == 'B' || letter == 'I')
            assert_int_equal((uint32_t)decoded->imm.value.u, (uint32_t)fields->immediate);
        else
            assert_int_equal(number_of(decoded->reg.value), letter == 'R'   ? fields->r
                                                            : letter == 'V' ? fields->v
                                                                            : fields->m.number);
    }
    if (sample->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
        assert_int_equal(number_of(sample->instruction.avx.mask.reg), fields->mask);
        assert_int_equal(sample->instruction.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING,
                         fields->zeroes);
    }
}

static bool takes_only_memory(enum x86_instruction instruction)
{
    return rows[instruction].encodings & MEMORY_ONLY || instruction == X86_LEA ||
           instruction == X86_PREFETCHT0;
}

/* A form that decodes, and so shows which kind of register each operand is. */
static struct x86_fields plain_fields(enum x86_instruction instruction)
{
    return (struct x86_fields){.r = 1,
                               .v = strchr(rows[instruction].operands, 'V') ? 2 : 0,
                               .m = takes_only_memory(instruction) ? x86_indexed(RAX, 3, 0, 0)
                                                                   : x86_register(3),
                               .mask = instruction == X86_VPGATHERDD};
}

static struct x86_fields random_fields(struct machine_code *code, enum x86_instruction instruction,
                                       const struct sample *plain)
{
    const struct row *row = &rows[instruction];
    bool is_evex = plain->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    struct x86_fields fields = {.is_64_bit = row->encodings & LEGACY && below(2),
                                .mask = instruction == X86_VPGATHERDD ? 1 + below(7) : 0};
    for (size_t i = 0; row->operands[i]; i++) {
        uint8_t number = (uint8_t)below(registers_like(operand_at(plain, i), is_evex));
        char letter = row->operands[i];
        if (letter == 'R' || letter == 'V')
            *(letter == 'R' ? &fields.r : &fields.v) = number;
        else if (letter == 'M')
            fields.m = takes_only_memory(instruction) || (row->memory_size && below(2))
                           ? random_memory(code, row->encodings & VECTOR_INDEX, is_evex)
                           : x86_register(number);
        else
            fields.immediate =
                letter == 'B' ? (int32_t)below(256) : (int32_t)jrand48(seed) >> below(32);
    }
    if (is_evex && instruction == X86_VMOVUPS) {
        fields.mask = (uint8_t)below(8);
        fields.zeroes = fields.mask && below(2);
    }
    return fields;
}

static void check_instruction(const struct backend *backend, enum x86_instruction instruction)
{
    const struct row *row = &rows[instruction];
    struct sample plain, sample;
    x86_write(begin(&plain, backend), instruction, plain_fields(instruction));
    decode_as(&plain, row->mnemonic);
    if (!(row->encodings & (LEGACY | VEX_ONLY | LENGTH_0)))
        assert_int_equal(plain.instruction.avx.vector_length, 32 * backend->chunk_lanes);
    for (unsigned i = 0; i < SAMPLES; i++) {
        struct x86_fields fields = random_fields(begin(&sample, backend), instruction, &plain);
        bool clashes =
            fields.r == fields.m.index || (instruction == X86_VPGATHERDD_VEX &&
                                           (fields.v == fields.r || fields.v == fields.m.index));
        if (row->encodings & VECTOR_INDEX && clashes)
            continue;
        x86_write(&sample.code, instruction, fields);
        decode_as(&sample, row->mnemonic);
        check_operands(&sample, row, &fields);
        if (row->encodings & LEGACY)
            assert_int_equal(sample.instruction.raw.rex.W, fields.is_64_bit);
    }
}

static void each_row_in_avx2(void **state)
{
    (void)state;
    for (enum x86_instruction instruction = 0; instruction < X86_INSTRUCTION_COUNT; instruction++)
        if (!(rows[instruction].encodings & EVEX_ONLY))
            check_instruction(&avx2_backend, instruction);
}

static void each_row_in_avx512(void **state)
{
    (void)state;
    for (enum x86_instruction instruction = 0; instruction < X86_INSTRUCTION_COUNT; instruction++)
        check_instruction(&avx512_backend, instruction);
}

static void instructions_with_no_row(void **state)
{
    (void)state;
    struct sample sample;
    for (enum general_register number = RAX; number <= R15; number++) {
        x86_push(begin(&sample, &avx2_backend), number);
        decode_as(&sample, "push");
        assert_int_equal(number_of(sample.operands[0].reg.value), number);
        x86_pop(begin(&sample, &avx2_backend), number);
        decode_as(&sample, "pop");
        assert_int_equal(number_of(sample.operands[0].reg.value), number);
        uint64_t value = (uint64_t)0x7654321 << 2 * number;
        x86_move_64(begin(&sample, &avx2_backend), number, value);
        decode_as(&sample, "mov");
        assert_int_equal(number_of(sample.operands[0].reg.value), number);
        assert_int_equal(
            sample.operands[1].imm.value.u & (UINT64_MAX >> (64 - sample.operands[0].size)), value);
    }
    x86_return(begin(&sample, &avx2_backend));
    decode_as(&sample, "ret");
    x86_zero_upper(begin(&sample, &avx512_backend));
    decode_as(&sample, "vzeroupper");
}

static void conditional_jumps(void **state)
{
    static const char *const mnemonics[] = {
        [X86_BELOW] = "jb",   [X86_NOT_BELOW] = "jnb", [X86_ZERO] = "jz", [X86_NOT_ZERO] = "jnz",
        [X86_ABOVE] = "jnbe", [X86_SIGN] = "js",       [X86_LESS] = "jl", [X86_GREATER] = "jnle"};
    (void)state;
    struct sample sample;
    for (size_t condition = 0; condition < ARRAY_SIZE(mnemonics); condition++) {
        if (!mnemonics[condition])
            continue;
        x86_jump_if(begin(&sample, &avx2_backend), condition, sample.bytes);
        decode_as(&sample, mnemonics[condition]);
        assert_ptr_equal(sample.code.next + sample.operands[0].imm.value.s, sample.bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_in_avx2),
        cmocka_unit_test(each_row_in_avx512),
        cmocka_unit_test(instructions_with_no_row),
        cmocka_unit_test(conditional_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
