/* The back end for AArch64: the ways in and out of its code, and the operations that convert. It
 * needs no more than Armv8.0. */
#include "kmd/shader/jit/aarch64/backend.h"

#include "kmd/shader/jit/aarch64/operations.h"

/* From the stack pointer up lie the caller's registers, the NaN routines' operands and the frame.
 */
enum {
    FIRST_CALLEE_SAVED_VECTOR = 8, /* of these, the caller keeps the lower halves */
    CALLEE_SAVED_VECTORS = 8,
    SAVED_VECTORS_OFFSET = 4 * sizeof(uint64_t),
    FRAME_OFFSET =
        SAVED_VECTORS_OFFSET + CALLEE_SAVED_VECTORS * sizeof(uint64_t) + NAN_OPERANDS_SIZE,
    STACK_SIZE = FRAME_OFFSET + FRAME_SIZE,
};
_Static_assert(STACK_SIZE % 16 == 0, "the stack pointer must stay aligned");

static void access_callee_saved(struct machine_code *code, uint32_t for_generals,
                                uint32_t for_vectors)
{
    a64_access_pair(code, for_generals, WAVE_REGISTER, SPANS_REGISTER,
                    (struct a64_address){STACK_POINTER, 0});
    a64_access_pair(code, for_generals, FRAME_REGISTER, LINK_REGISTER,
                    (struct a64_address){STACK_POINTER, 2 * sizeof(uint64_t)});
    for (unsigned i = 0; i < CALLEE_SAVED_VECTORS; i += 2)
        a64_access_pair(code, for_vectors, FIRST_CALLEE_SAVED_VECTOR + i,
                        FIRST_CALLEE_SAVED_VECTOR + i + 1,
                        (struct a64_address){
                            STACK_POINTER, (int32_t)(SAVED_VECTORS_OFFSET + i * sizeof(uint64_t))});
}

/* Returns the step in X0 to the code_runner's caller. */
static void leave(struct machine_code *code)
{
    access_callee_saved(code, A64_LDP_X, A64_LDP_D);
    a64_add_immediate(code, A64_X, STACK_POINTER, STACK_POINTER, STACK_SIZE);
    a64_write(code, A64_RET, 0, 0, 0);
}

static const uint8_t *write_runner(struct machine_code *code)
{
    a64_add_immediate(code, A64_X, STACK_POINTER, STACK_POINTER, -STACK_SIZE);
    access_callee_saved(code, A64_STP_X, A64_STP_D);
    a64_write(code, A64_ORR | A64_X, WAVE_REGISTER, ZERO_REGISTER, X0);
    a64_write(code, A64_ORR | A64_X, SPANS_REGISTER, ZERO_REGISTER, X1);
    a64_add_immediate(code, A64_X, FRAME_REGISTER, STACK_POINTER, FRAME_OFFSET);
    a64_write(code, A64_BR, 0, X2, 0);

    const uint8_t *no_code = code->next;
    a64_add_immediate(code, A64_X, X0, X0, offsetof(struct entry, step));
    leave(code);
    return no_code;
}

/* The entry is in X0. Another thread may just have made its code, and the entries that it names. */
static void jump_to_code(struct machine_code *code)
{
    _Static_assert(offsetof(struct entry, code) == 0, "LDAR takes no offset");
    a64_write(code, A64_LDAR_X, X1, X0, 0);
    a64_write(code, A64_BR, 0, X1, 0);
}

static void jump_through(struct machine_code *code, const struct entry *entry)
{
    a64_move_immediate(code, X0, (uintptr_t)entry);
    jump_to_code(code);
}

static void write_preamble(struct machine_code *code, struct entry *on_failure,
                           struct step *on_miss)
{
    neon_write_nan_routines(code);
    code->on_miss = code->next;
    a64_access(code, A64_STR_X, X0,
               (struct a64_address){SPANS_REGISTER, offsetof(struct span_cache, missed_address)});
    a64_access(code, A64_STR_W, X1,
               (struct a64_address){SPANS_REGISTER, offsetof(struct span_cache, missed_site)});
    a64_move_immediate(code, X0, (uintptr_t)on_miss);
    code->routines[LEAVE_ROUTINE] = code->next;
    leave(code);
    code->on_failure = code->next;
    jump_through(code, on_failure);
}

static void end_wave(struct machine_code *code)
{
    const unsigned next = X2;
    struct a64_address next_wave = wave_field(offsetof(struct wave, next_wave));
    a64_access(code, A64_LDR_X, next, next_wave);
    a64_compare_immediate(code, A64_X, next, 0);
    uint8_t *if_last = a64_branch_if(code, A64_EQUAL, NULL);
    for (size_t done = 0; done < sizeof(((struct next_wave *)NULL)->words);
         done += sizeof(uint64_t)) {
        a64_access(code, A64_LDR_X, X0,
                   (struct a64_address){next, (int32_t)(offsetof(struct next_wave, words) + done)});
        a64_access(code, A64_STR_X, X0,
                   wave_field(offsetof(struct wave, scalar[LAUNCH_EXEC]) + done));
    }
    a64_access(code, A64_STR_X, ZERO_REGISTER,
               wave_field(offsetof(struct wave, scalar[SCALAR_HAS_READ_MEMORY])));
    a64_access(code, A64_LDR_X, X0, (struct a64_address){next, offsetof(struct next_wave, next)});
    a64_access(code, A64_STR_X, X0, next_wave);
    a64_access(code, A64_LDR_X, X0, (struct a64_address){next, offsetof(struct next_wave, entry)});
    jump_to_code(code);
    a64_land(code, if_last);
    a64_move_immediate(code, X0, WAVE_ENDED);
    a64_access(code, A64_STR_W, X0, wave_field(offsetof(struct wave, state)));
}

static void write_exit(struct machine_code *code, const struct trace_exit *exit)
{
    if (exit->instructions || exit->checks_fuel) {
        struct a64_address fuel = wave_field(offsetof(struct wave, fuel));
        a64_access(code, A64_LDR_X, X0, fuel);
        a64_move_immediate(code, X1, exit->instructions);
        a64_write(code, A64_SUBS | A64_X, X0, X0, X1);
        a64_access(code, A64_STR_X, X0, fuel);
    }
    if (exit->entry) {
        uint8_t *if_spent = exit->checks_fuel ? a64_branch_if(code, A64_NEGATIVE, NULL) : NULL;
        jump_through(code, exit->entry);
        if (!if_spent)
            return;
        a64_land(code, if_spent);
    } else if (exit->steps) {
        a64_move_immediate(code, X0, (uintptr_t)exit->unwritten);
        a64_access(code, A64_STR_X, X0, wave_field(offsetof(struct wave, unwritten)));
    } else {
        end_wave(code);
    }
    a64_move_immediate(code, X0, (uintptr_t)(exit->entry ? &exit->entry->step : exit->steps));
    a64_branch(code, A64_B, code->routines[LEAVE_ROUTINE]);
}

static void test_scalars(struct machine_code *code, const struct machine_op *op,
                         const struct place sources[3])
{
    enum a64_condition holds =
        a64_compare(code, op->primitive, sources[0], sources[1]) ^ op->is_negated;
    if (op->opcode == MACHINE_FAIL_IF) {
        a64_branch_if(code, holds, code->on_failure);
        return;
    }
    uint8_t *otherwise = a64_branch_if(code, holds ^ 1, NULL);
    write_exit(code, op->exit);
    a64_land(code, otherwise);
}

/* The least lane is negative if any is, and the greatest if all are. */
static void test_lanes(struct machine_code *code, struct place mask, bool is_negated)
{
    struct vector_pair lanes = in_pair(code, mask, FIRST_SCRATCH);
    unsigned extreme = FIRST_SCRATCH.halves[0];
    a64_write(code, is_negated ? NEON_SMAX : NEON_SMIN, extreme, lanes.halves[0], lanes.halves[1]);
    a64_write(code, is_negated ? NEON_SMAXV : NEON_SMINV, extreme, extreme, 0);
    a64_write(code, NEON_FMOV_TO_W, X0, extreme, 0);
    a64_compare_immediate(code, 0, X0, 0);
    a64_branch_if(code, is_negated ? A64_NOT_LESS : A64_LESS, code->on_failure);
}

static void broadcast(struct machine_code *code, struct vector_pair to, struct place word)
{
    unsigned source = in_general(code, word, X0);
    on_halves(code, NEON_DUP_GENERAL, to, (struct vector_pair){{source, source}}, NO_PAIR);
}

static void mask_to_bits(struct machine_code *code, unsigned to, struct place mask)
{
    static const uint16_t lane_bits[PAIR_LANES] = {1, 2, 4, 8, 16, 32, 64, 128};
    struct vector_pair lanes = in_pair(code, mask, FIRST_SCRATCH);
    unsigned signs = SECOND_SCRATCH.halves[0], weights = SECOND_SCRATCH.halves[1];
    neon_load_constant(code, weights, lane_bits);
    a64_write(code, NEON_UZP2_8H, signs, lanes.halves[0], lanes.halves[1]);
    a64_write(code, NEON_CMLT_ZERO_8H, signs, signs, 0);
    a64_write(code, NEON_AND, signs, signs, weights);
    a64_write(code, NEON_ADDV_8H, signs, signs, 0);
    a64_write(code, NEON_FMOV_TO_W, to, signs, 0);
}

static void bits_to_mask(struct machine_code *code, struct vector_pair to, struct place bits)
{
    static const uint32_t lane_bits[PAIR_LANES] = {1, 2, 4, 8, 16, 32, 64, 128};
    broadcast(code, to, bits);
    load_pair(code, FIRST_SCRATCH, (struct place){PLACE_TABLE, CLASS_VECTOR, .table = lane_bits});
    on_halves(code, NEON_CMTST, to, to, FIRST_SCRATCH);
}

static void first_bit(struct machine_code *code, unsigned to, const struct place sources[3])
{
    join_words(code, X0, sources[0], sources[1]);
    a64_write(code, A64_RBIT | A64_X, X0, X0, 0);
    a64_write(code, A64_CLZ | A64_X, X0, X0, 0);
    a64_logic_immediate(code, A64_AND_IMM, to, X0, MAX_LANES - 1);
}

static void permute(struct machine_code *code, uint32_t opcode, struct place result,
                    const struct place sources[3])
{
    struct vector_pair first = in_pair(code, sources[0], FIRST_SCRATCH);
    on_halves(code, opcode, pair_at(result), first, in_pair(code, sources[1], SECOND_SCRATCH));
}

static void add_to_pointer(struct machine_code *code, unsigned to, const struct place sources[3])
{
    unsigned pointer = in_general(code, sources[0], X0);
    a64_write(code, A64_ADD | A64_X, to, pointer, in_general(code, sources[1], X1));
}

static void write_operation(struct machine_code *code, const struct machine_op *op,
                            struct place result, const struct place sources[3])
{
    struct place a = sources[0];
    switch ((enum machine_opcode)op->opcode) {
    case MACHINE_MOVE:
        move_place(code, result, a);
        break;
    case MACHINE_PRIMITIVE:
        if (result.register_class == CLASS_GENERAL)
            a64_general_primitive(code, op->primitive, general_at(result), sources);
        else
            neon_primitive(code, op->primitive, result, sources);
        break;
    case MACHINE_BROADCAST:
        broadcast(code, pair_at(result), a);
        break;
    case MACHINE_FIRST_WORD:
        a64_write(code, NEON_FMOV_TO_W, general_at(result),
                  in_pair(code, a, FIRST_SCRATCH).halves[0], 0);
        break;
    case MACHINE_TO_MASK:
    case MACHINE_FROM_MASK: /* there are no mask registers */
        code->has_failed = true;
        break;
    case MACHINE_MASK_TO_BITS:
        mask_to_bits(code, general_at(result), a);
        break;
    case MACHINE_BITS_TO_MASK:
        bits_to_mask(code, pair_at(result), a);
        break;
    case MACHINE_FIRST_BIT:
        first_bit(code, general_at(result), sources);
        break;
    case MACHINE_SHUFFLE:
        neon_shuffle(code, op->table, result, sources);
        break;
    case MACHINE_JOIN:
        permute(code, op->part ? NEON_ZIP2 : NEON_ZIP1, result, sources);
        break;
    case MACHINE_PART:
        permute(code, op->part ? NEON_UZP2 : NEON_UZP1, result, sources);
        break;
    case MACHINE_ADD_TO_POINTER:
        add_to_pointer(code, general_at(result), sources);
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
        a64_memory_operation(code, op, result, sources);
        break;
    case MACHINE_RELEASE:
        a64_write(code, A64_DMB_ISH, 0, 0, 0);
        break;
    case MACHINE_STORE_TO_WAVE:
        store_place(code, wave_field((size_t)op->offset), a, false);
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

static size_t wave_bias(unsigned lanes)
{
    (void)lanes;
    return 0;
}

const struct backend neon_backend = {
    .chunk_lanes = PAIR_LANES,
    .registers = {[CLASS_GENERAL] = ALLOCATED_GENERALS, [CLASS_VECTOR] = ALLOCATED_PAIRS},
    .narrowest_masked_store = NO_MASKED_STORES,
    .wave_bias = wave_bias,
    .write_runner = write_runner,
    .write_preamble = write_preamble,
    .write_operation = write_operation,
};
