/* Hardware registers, clocks, messages, and the hints that mean nothing here. */
#include "kmd/shader/translate/system.h"

#include "kmd/shader/translate/families.h"

#define MODE_FIELDS ((1U << MODE_INDEXED_SHIFT) - 1)

enum hardware_register {
    REGISTER_MODE = 1,
    REGISTER_STATUS = 2,
    REGISTER_HW_ID = 4,
    REGISTER_MEMORY_BASES = 15,
    REGISTER_SCRATCH_LOW = 20, /* from GFX10 on, as are the rest */
    REGISTER_SCRATCH_HIGH = 21,
    REGISTER_HW_ID1 = 23,
    REGISTER_CYCLES = 29,
    REGISTER_CYCLES_HIGH = 30,
};

enum message {
    MESSAGE_INTERRUPT = 1,
    MESSAGE_FREE_VGPRS = 3, /* from GFX11 on */
    MESSAGE_GET_REAL_TIME = 131,
};

/* No debugger is ever attached. */
static const char no_effect[][64] = {
    "s_nop v_nop ds_nop s_clause s_delay_alu s_version s_setprio",
    "s_waitcnt_depctr s_wait_alu s_wait_event s_wakeup",
    "s_inst_prefetch s_set_inst_prefetch_distance s_prefetch_inst",
    "s_prefetch_inst_pc_rel s_prefetch_data s_prefetch_data_pc_rel",
    "s_buffer_prefetch_data s_atc_probe s_atc_probe_buffer",
    "s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm",
    "s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user",
    "s_cbranch_cdbgsys_and_user v_clrexcp v_pipeflush",
    "s_dcache_discard s_dcache_discard_x2",
};

static struct operand read_clock(struct translator *t, bool is_real_time)
{
    struct ir_op *op = emit(t, IR_READ_CLOCK);
    op->is_real_time = is_real_time;
    op->dst = in_scalars(temporary_pair(t), 2);
    return op->dst;
}

static void emit_clock(struct translator *t, bool is_real_time, unsigned words)
{
    emit_scalar_move(t, scalar_destination(t, t->instruction->dst, words),
                     read_clock(t, is_real_time), words);
}

static void memory_time(struct translator *t, unsigned is_real_time)
{
    emit_clock(t, is_real_time, 2);
}

static struct operand with_bit(struct translator *t, struct operand word, struct operand bit,
                               unsigned position)
{
    return compute_scalar(t, SCALAR_OP_or32, word,
                          compute_scalar(t, SCALAR_OP_shl32, bit, constant(position)));
}

static struct operand status_register(struct translator *t)
{
    enum {
        EXEC_IS_ZERO = 9,
        VCC_IS_ZERO = 10,
        IS_VALID = 16
    };
    struct operand status = with_bit(t, in_scalar(SCALAR_SCC), constant(1), IS_VALID);
    status = with_bit(t, status, mask_is_zero(t, CODE_EXEC), EXEC_IS_ZERO);
    return with_bit(t, status, mask_is_zero(t, CODE_VCC), VCC_IS_ZERO);
}

/* Every wave seems to run on the first SIMD of the first compute unit, and raises no exception. */
static struct operand hardware_register(struct translator *t, unsigned id)
{
    unsigned generation = t->isa->generation;
    if (id == REGISTER_MODE)
        return constant(t->mode & MODE_FIELDS);
    if (id == REGISTER_STATUS)
        return status_register(t);
    if (id == REGISTER_MEMORY_BASES)
        return compute_scalar(t, SCALAR_OP_pack_hh, in_scalar(LAUNCH_PRIVATE_APERTURE + 1),
                              in_scalar(LAUNCH_SHARED_APERTURE + 1));
    if (id == (generation == 9 ? REGISTER_HW_ID : REGISTER_HW_ID1))
        return compute_scalar(t, SCALAR_OP_and32, in_scalar(LAUNCH_WAVE_INDEX), constant(7));
    if (generation == 9)
        return constant(0);
    if (id == REGISTER_SCRATCH_LOW || id == REGISTER_SCRATCH_HIGH)
        return in_scalar(SCALAR_SCRATCH_BASE + id - REGISTER_SCRATCH_LOW);
    if (id == REGISTER_CYCLES)
        return compute_scalar(t, SCALAR_OP_and32, read_clock(t, false),
                              constant(generation >= 12 ? UINT32_MAX : 0xfffff));
    return id == REGISTER_CYCLES_HIGH ? in_scalar(read_clock(t, false).index + 1) : constant(0);
}

/* The immediate of s_getreg and s_setreg: a register, and a field of it. */
struct register_field {
    unsigned id, shift;
    uint32_t mask;
};

static struct register_field field_named(uint32_t immediate)
{
    unsigned shift = bits(immediate, 10, 6);
    return (struct register_field){bits(immediate, 5, 0), shift,
                                   UINT32_MAX >> (31 - bits(immediate, 15, 11)) << shift};
}

static void get_register(struct translator *t, unsigned unused)
{
    (void)unused;
    struct register_field field = field_named((uint32_t)t->instruction->immediate);
    struct operand value =
        compute_scalar(t, SCALAR_OP_and32, hardware_register(t, field.id), constant(field.mask));
    emit_scalar(t, SCALAR_OP_shr32, scalar_destination(t, t->instruction->dst, 1), value,
                constant(field.shift));
}

void change_mode(struct translator *t, uint32_t mask, uint32_t value)
{
    t->mode = (t->mode & ~mask) | (value & mask);
    emit_scalar_move(t, SCALAR_MODE, constant(t->mode), 1);
}

static void set_mode_field(struct translator *t, unsigned shift)
{
    change_mode(t, 15U << shift, (uint32_t)t->instruction->immediate << shift);
}

/* The other registers are read-only, or hold exception flags that are never raised. */
static void set_register(struct translator *t, unsigned from_literal)
{
    const struct instruction *instruction = t->instruction;
    struct register_field field = field_named((uint32_t)instruction->immediate);
    bool is_scratch = t->isa->generation >= 10 &&
                      (field.id == REGISTER_SCRATCH_LOW || field.id == REGISTER_SCRATCH_HIGH);
    if (field.id != REGISTER_MODE && !is_scratch)
        return;
    if (field.id == REGISTER_MODE && from_literal) {
        change_mode(t, field.mask & MODE_FIELDS, instruction->literal << field.shift);
        return;
    }
    struct operand value =
        source_operand(t, from_literal ? CODE_LITERAL : instruction->dst, KIND_32);
    value = compute_scalar(t, SCALAR_OP_shl32, value, constant(field.shift));
    if (is_scratch) {
        emit_scalar_insert(t, SCALAR_SCRATCH_BASE + field.id - REGISTER_SCRATCH_LOW, value,
                           field.mask);
        return;
    }
    /* What follows is translated for the new mode, which is only known as the wave runs. */
    emit_scalar_insert(t, SCALAR_MODE, value, field.mask & MODE_FIELDS);
    struct ir_op *op = emit(t, IR_JUMP_INDIRECT);
    op->src[0] = resized(constant(t->pc + instruction->size), 2);
    op->src[1] = in_scalar(SCALAR_MODE);
}

static void send_message(struct translator *t, unsigned reply_words)
{
    bool recent = t->isa->generation >= 11;
    unsigned message = reply_words ? bits(t->instruction->words[0], 7, 0)
                                   : bits((uint32_t)t->instruction->immediate, recent ? 7 : 3, 0);
    if (reply_words && message == MESSAGE_GET_REAL_TIME)
        emit_clock(t, true, reply_words);
    else if (!reply_words && message == MESSAGE_INTERRUPT)
        emit(t, IR_INTERRUPT)->src[0] = in_scalar(CODE_M0);
    else if (reply_words || !recent || message != MESSAGE_FREE_VGPRS)
        reject(t, "is not implemented for this message");
}

static void invalidate_code(struct translator *t, unsigned unused)
{
    (void)unused;
    emit(t, IR_INVALIDATE_CODE);
}

static const struct special_row rows[] = {
    {"s_getreg_b32", get_register, 0},
    {"s_setreg_b32", set_register, false},
    {"s_setreg_imm32_b32", set_register, true},
    {"s_round_mode", set_mode_field, MODE_ROUND_SHIFT},
    {"s_denorm_mode", set_mode_field, MODE_DENORMAL_SHIFT},
    {"s_memtime", memory_time, false},
    {"s_memrealtime", memory_time, true},
    {"s_sendmsg", send_message, 0},
    {"s_sendmsg_rtn_b32", send_message, 1},
    {"s_sendmsg_rtn_b64", send_message, 2},
    {"s_icache_inv", invalidate_code, 0},
};

bool translate_system(struct translator *t)
{
    return FIND_ROW(t, no_effect, t->instruction->name) || TRANSLATE_SPECIAL(t, rows);
}
