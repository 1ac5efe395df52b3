/* The back end for AVX2 and AVX-512: the ways in and out of its code, and the operations that
 * convert. */
#include "kmd/shader/jit/x86/backend.h"

#include "kmd/shader/jit/x86/operations.h"

static const enum general_register callee_saved[] = {RBX, RBP, R12, R13, R14, R15};

/* Where the caller's stack pointer is kept. */
#define CALLER_STACK x86_memory(RSP, FRAME_SIZE)

/* Returns the step in RAX to the code_runner's caller. */
static void leave(struct machine_code *code)
{
    X86(code, MOV, .r = RSP, .m = CALLER_STACK, .is_64_bit = true);
    for (size_t i = ARRAY_SIZE(callee_saved); i--;)
        x86_pop(code, callee_saved[i]);
    x86_zero_upper(code);
    x86_return(code);
}

static const uint8_t *write_runner(struct machine_code *code)
{
    for (size_t i = 0; i < ARRAY_SIZE(callee_saved); i++)
        x86_push(code, callee_saved[i]);
    X86(code, MOV, .r = WAVE_REGISTER, .m = x86_register(RDI), .is_64_bit = true);
    X86(code, MOV, .r = SPANS_REGISTER, .m = x86_register(RSI), .is_64_bit = true);
    X86(code, MOV, .r = RAX, .m = x86_register(RSP), .is_64_bit = true);
    X86(code, SUB_IMMEDIATE, .m = x86_register(RSP), .immediate = FRAME_SIZE + sizeof(void *),
        .is_64_bit = true);
    X86(code, AND_IMMEDIATE, .m = x86_register(RSP), .immediate = -VECTOR_SLOT_SIZE,
        .is_64_bit = true);
    X86(code, MOV_STORE, .r = RAX, .m = CALLER_STACK, .is_64_bit = true);
    X86(code, JMP, .m = x86_register(RDX));

    const uint8_t *no_code = code->next;
    X86(code, ADD_IMMEDIATE, .m = x86_register(RAX), .immediate = offsetof(struct entry, step),
        .is_64_bit = true);
    leave(code);
    return no_code;
}

static void jump_through(struct machine_code *code, const struct entry *entry)
{
    x86_move_64(code, RAX, (uintptr_t)entry);
    X86(code, JMP, .m = x86_memory(RAX, offsetof(struct entry, code)));
}

static void leave_for(struct machine_code *code, const struct step *step)
{
    x86_move_64(code, RAX, (uintptr_t)step);
    leave(code);
}

static void write_preamble(struct machine_code *code, struct entry *on_failure,
                           struct step *on_miss)
{
    enum general_register spans = (enum general_register)SPANS_REGISTER;
    code->on_miss = code->next;
    X86(code, MOV_STORE, .r = RAX,
        .m = x86_memory(spans, offsetof(struct span_cache, missed_address)), .is_64_bit = true);
    X86(code, MOV_STORE, .r = RDX,
        .m = x86_memory(spans, offsetof(struct span_cache, missed_site)));
    leave_for(code, on_miss);
    code->on_failure = code->next;
    jump_through(code, on_failure);
}

static void end_wave(struct machine_code *code)
{
    struct x86_operand next = in_wave(code, offsetof(struct wave, next_wave));
    X86(code, MOV, .r = RDX, .m = next, .is_64_bit = true);
    X86(code, CMP_IMMEDIATE, .m = x86_register(RDX), .immediate = 0, .is_64_bit = true);
    uint8_t *if_last = x86_jump_if(code, X86_ZERO, NULL);
    for (size_t done = 0; done < sizeof(((struct next_wave *)NULL)->words);
         done += sizeof(uint64_t)) {
        X86(code, MOV, .r = RAX,
            .m = x86_memory(RDX, (int32_t)(offsetof(struct next_wave, words) + done)),
            .is_64_bit = true);
        X86(code, MOV_STORE, .r = RAX,
            .m = in_wave(code, offsetof(struct wave, scalar[LAUNCH_EXEC]) + done),
            .is_64_bit = true);
    }
    X86(code, MOV_IMMEDIATE,
        .m = in_wave(code, offsetof(struct wave, scalar[SCALAR_HAS_READ_MEMORY])), .immediate = 0,
        .is_64_bit = true);
    X86(code, MOV, .r = RAX, .m = x86_memory(RDX, offsetof(struct next_wave, next)),
        .is_64_bit = true);
    X86(code, MOV_STORE, .r = RAX, .m = next, .is_64_bit = true);
    X86(code, MOV, .r = RAX, .m = x86_memory(RDX, offsetof(struct next_wave, entry)),
        .is_64_bit = true);
    X86(code, JMP, .m = x86_memory(RAX, offsetof(struct entry, code)));
    x86_land(code, if_last);
    X86(code, MOV_IMMEDIATE, .m = in_wave(code, offsetof(struct wave, state)),
        .immediate = WAVE_ENDED);
}

static void write_exit(struct machine_code *code, const struct trace_exit *exit)
{
    if (exit->instructions || exit->checks_fuel)
        X86(code, SUB_IMMEDIATE, .m = in_wave(code, offsetof(struct wave, fuel)),
            .immediate = (int32_t)exit->instructions, .is_64_bit = true);
    if (exit->entry) {
        uint8_t *if_spent = exit->checks_fuel ? x86_jump_if(code, X86_SIGN, NULL) : NULL;
        jump_through(code, exit->entry);
        if (!if_spent)
            return;
        x86_land(code, if_spent);
    } else if (exit->steps) {
        x86_move_64(code, RAX, (uintptr_t)exit->unwritten);
        X86(code, MOV_STORE, .r = RAX, .m = in_wave(code, offsetof(struct wave, unwritten)),
            .is_64_bit = true);
    } else {
        end_wave(code);
    }
    leave_for(code, exit->entry ? &exit->entry->step : exit->steps);
}

static void test_scalars(struct machine_code *code, const struct machine_op *op,
                         const struct place sources[3])
{
    enum x86_condition holds;
    if (sources[0].kind == PLACE_IMMEDIATE) {
        holds = x86_compare(code, op->primitive, sources[1], sources[0]);
        holds = holds == X86_BELOW ? X86_ABOVE : holds == X86_GREATER ? X86_LESS : holds;
    } else {
        holds = x86_compare(code, op->primitive, sources[0], sources[1]);
    }
    holds ^= op->is_negated;
    if (op->opcode == MACHINE_FAIL_IF) {
        x86_jump_if(code, holds, code->on_failure);
        return;
    }
    uint8_t *otherwise = x86_jump_if(code, holds ^ 1, NULL);
    write_exit(code, op->exit);
    x86_land(code, otherwise);
}

/* Both tests set the zero flag if no lane is set, and the carry if all are. */
static void test_lanes(struct machine_code *code, struct place mask, bool is_negated)
{
    uint8_t lanes =
        in_register(code, mask, has_evex(code) ? SCRATCH_MASK : scratch_vector(code, 0));
    if (has_evex(code))
        X86(code, KORTESTW, .r = lanes, .m = x86_register(lanes));
    else
        X86(code, VTESTPS, .r = lanes,
            .m = is_negated ? vector_of_words(code, UINT32_MAX) : x86_register(lanes));
    x86_jump_if(code, is_negated ? X86_NOT_BELOW : X86_NOT_ZERO, code->on_failure);
}

static void broadcast(struct machine_code *code, uint8_t to, struct place word)
{
    struct x86_operand source = operand_at(code, word);
    if (source.kind == X86_REGISTER && !has_evex(code))
        X86(code, VMOVD, .r = to, .m = source);
    if (source.kind != X86_REGISTER)
        X86(code, VPBROADCASTD, .r = to, .m = source);
    else if (has_evex(code))
        X86(code, VPBROADCASTD_GENERAL, .r = to, .m = source);
    else
        X86(code, VPBROADCASTD, .r = to, .m = x86_register(to));
}

static void bits_to_mask(struct machine_code *code, uint8_t to, struct place bits)
{
    static const uint32_t lane_bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    if (has_evex(code)) {
        x86_write(code, bits.kind == PLACE_REGISTER ? X86_KMOVW_FROM_GENERAL : X86_KMOVW,
                  (struct x86_fields){.r = to, .m = operand_at(code, bits)});
        return;
    }
    broadcast(code, to, bits);
    X86(code, VANDPS, .r = to, .v = to, .m = x86_constant(code, lane_bits, sizeof(lane_bits)));
    X86(code, VPCMPEQD, .r = to, .v = to, .m = x86_constant(code, lane_bits, sizeof(lane_bits)));
}

static void first_bit(struct machine_code *code, uint8_t to, const struct place sources[3])
{
    x86_join_words(code, RAX, sources[0], sources[1]);
    X86(code, TZCNT, .r = to, .m = x86_register(RAX), .is_64_bit = true);
    X86(code, AND_IMMEDIATE, .m = x86_register(to), .immediate = MAX_LANES - 1);
}

/* The register of a vector or a mask, which may be a scratch one. */
static uint8_t source_register(struct machine_code *code, struct place source)
{
    return in_register(
        code, source, source.register_class == CLASS_MASK ? SCRATCH_MASK : scratch_vector(code, 0));
}

static void write_operation(struct machine_code *code, const struct machine_op *op,
                            struct place result, const struct place sources[3])
{
    enum {
        EVEN_WORDS = 0x88,
        ODD_WORDS = 0xdd
    };
    uint8_t to = register_at(result);
    struct place a = sources[0], b = sources[1];
    switch ((enum machine_opcode)op->opcode) {
    case MACHINE_MOVE:
        if (result.kind == PLACE_REGISTER)
            load_into(code, to, a);
        else
            store_to(code, operand_at(code, result), a, true);
        break;
    case MACHINE_PRIMITIVE:
        (result.register_class == CLASS_GENERAL ? x86_general_primitive : x86_vector_primitive)(
            code, op->primitive, result, sources);
        break;
    case MACHINE_BROADCAST:
        broadcast(code, to, a);
        break;
    case MACHINE_FIRST_WORD:
        X86(code, VMOVD_STORE, .r = source_register(code, a), .m = x86_register(to));
        break;
    case MACHINE_TO_MASK:
        X86(code, VPMOVD2M, .r = to, .m = x86_register(source_register(code, a)));
        break;
    case MACHINE_FROM_MASK:
        X86(code, VPMOVM2D, .r = to, .m = x86_register(source_register(code, a)));
        break;
    case MACHINE_MASK_TO_BITS:
        x86_write(code, has_evex(code) ? X86_KMOVW_TO_GENERAL : X86_VMOVMSKPS,
                  (struct x86_fields){.r = to, .m = x86_register(source_register(code, a))});
        break;
    case MACHINE_BITS_TO_MASK:
        bits_to_mask(code, to, a);
        break;
    case MACHINE_FIRST_BIT:
        first_bit(code, to, sources);
        break;
    case MACHINE_SHUFFLE:
        x86_shuffle(code, op->table, result, sources);
        break;
    case MACHINE_JOIN:
        x86_write(
            code, op->part ? X86_VPUNPCKHDQ : X86_VPUNPCKLDQ,
            (struct x86_fields){.r = to, .v = source_register(code, a), .m = operand_at(code, b)});
        break;
    case MACHINE_PART:
        X86(code, VSHUFPS, .r = to, .v = source_register(code, a), .m = operand_at(code, b),
            .immediate = op->part ? ODD_WORDS : EVEN_WORDS);
        break;
    case MACHINE_ADD_TO_POINTER:
        X86(code, LEA, .r = to,
            .m = x86_indexed(in_register(code, a, RAX), in_register(code, b, RCX), 0, 0),
            .is_64_bit = true);
        break;
    case MACHINE_ROOM:
    case MACHINE_LOAD:
    case MACHINE_LOAD_TO_ALL:
    case MACHINE_GATHER:
    case MACHINE_SPAN_POINTER:
    case MACHINE_LDS_POINTER:
    case MACHINE_STORE:
    case MACHINE_PREDICT_POINTER:
    case MACHINE_PREFETCH:
    case MACHINE_LOAD_ITEMS:
    case MACHINE_STORE_ITEMS:
        x86_memory_operation(code, op, result, sources);
        break;
    case MACHINE_RELEASE: /* x86 keeps that order anyway */
        break;
    case MACHINE_STORE_TO_WAVE:
        store_to(code, in_wave(code, (size_t)op->offset), a, false);
        break;
    case MACHINE_FAIL_IF:
    case MACHINE_EXIT_IF:
        test_scalars(code, op, sources);
        break;
    case MACHINE_FAIL_IF_LANES:
        test_lanes(code, a, op->is_negated);
        break;
    case MACHINE_EXIT:
        write_exit(code, op->exit);
        break;
    }
}

#define FUNCTIONS x86_wave_bias, write_runner, write_preamble, write_operation
#define GENERAL_REGISTERS (R15 + 1 - FIRST_ALLOCATED_GENERAL)

const struct backend avx2_backend = {8, {GENERAL_REGISTERS, 14, 0}, sizeof(uint32_t), FUNCTIONS};
const struct backend avx512_backend = {
    16, {GENERAL_REGISTERS, 30, SCRATCH_MASK - FIRST_ALLOCATED_MASK}, 1, FUNCTIONS};
