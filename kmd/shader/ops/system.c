/* Hardware registers, clocks, messages, caches, and the hints that mean nothing here. */
#include "kmd/shader/ops/system.h"

#include <time.h>

#include "kmd/base/wait.h"
#include "kmd/shader/engine.h"
#include "kmd/shader/ops/control.h"
#include "kmd/shader/ops/families.h"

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

/* Memory accesses complete at once and in order, and no debugger is ever attached. */
static const char no_effect[][64] = {
    "s_nop v_nop ds_nop s_clause s_delay_alu s_version s_setprio",
    "s_waitcnt s_waitcnt_depctr s_waitcnt_vmcnt s_waitcnt_vscnt",
    "s_waitcnt_expcnt s_waitcnt_lgkmcnt s_wait_alu s_wait_idle",
    "s_wait_loadcnt s_wait_storecnt s_wait_dscnt s_wait_kmcnt",
    "s_wait_loadcnt_dscnt s_wait_storecnt_dscnt s_wait_event",
    "s_wait_expcnt s_wait_samplecnt s_wait_bvhcnt s_wakeup",
    "s_inst_prefetch s_set_inst_prefetch_distance s_prefetch_inst",
    "s_prefetch_inst_pc_rel s_prefetch_data s_prefetch_data_pc_rel",
    "s_buffer_prefetch_data s_atc_probe s_atc_probe_buffer",
    "s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm",
    "s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user",
    "s_cbranch_cdbgsys_and_user v_clrexcp v_pipeflush",
    "s_dcache_discard s_dcache_discard_x2",
};

static uint64_t nanoseconds(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC_RAW);
}

/* The shader clock runs at 1 GHz. */
static struct step *read_clock(struct wave *wave, struct step *step)
{
    uint64_t now = nanoseconds(), khz = wave->engine->core->config.counter_khz;
    if (step->option)
        now = now / MILLISECOND * khz + now % MILLISECOND * khz / MILLISECOND;
    set_scalar_pair(wave, step->dst, now);
    return next_step(wave, step);
}

static void emit_clock(struct translator *t, bool real_time, unsigned words)
{
    struct step *step = emit(t, read_clock);
    step->option = real_time;
    step->dst = temporary_pair(t);
    emit_scalar_move(t, scalar_destination(t, t->instruction->dst, words), in_scalar(step->dst),
                     words);
}

static void memory_time(struct translator *t, unsigned real_time)
{
    emit_clock(t, real_time, 2);
}

static uint32_t status_register(const struct wave *wave)
{
    return wave->scalar[SCALAR_SCC] | (uint32_t)(lane_mask(wave, CODE_EXEC) == 0) << 9 |
           (uint32_t)(lane_mask(wave, CODE_VCC) == 0) << 10 | 1U << 16;
}

/* Every wave seems to run on the first SIMD of the first compute unit, and raises no exception. */
static uint32_t hardware_register(const struct wave *wave, unsigned id)
{
    const struct shader_launch *launch = wave->engine->dispatch->launch;
    unsigned generation = wave->engine->core->isa->generation;
    if (id == REGISTER_MODE)
        return wave->mode & ((1U << MODE_INDEXED_SHIFT) - 1);
    if (id == REGISTER_STATUS)
        return status_register(wave);
    if (id == REGISTER_MEMORY_BASES)
        return (uint32_t)(launch->shared_aperture >> 48 << 16 | launch->private_aperture >> 48);
    if (id == (generation == 9 ? REGISTER_HW_ID : REGISTER_HW_ID1))
        return wave->index % 8;
    if (generation == 9)
        return 0;
    if (id == REGISTER_SCRATCH_LOW || id == REGISTER_SCRATCH_HIGH)
        return wave->scalar[SCALAR_SCRATCH_BASE + id - REGISTER_SCRATCH_LOW];
    if (id == REGISTER_CYCLES)
        return bits(nanoseconds(), generation >= 12 ? 31 : 19, 0);
    return id == REGISTER_CYCLES_HIGH ? bits(nanoseconds(), 63, 32) : 0;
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

static struct step *read_register(struct wave *wave, struct step *step)
{
    struct register_field field = field_named(step->src[1]);
    wave->scalar[step->dst] = (hardware_register(wave, field.id) & field.mask) >> field.shift;
    return next_step(wave, step);
}

static void get_register(struct translator *t, unsigned unused)
{
    (void)unused;
    struct step *step = emit(t, read_register);
    step->dst = scalar_destination(t, t->instruction->dst, 1);
    step->src[1] = (uint32_t)t->instruction->immediate;
}

static struct step *set_mode(struct wave *wave, struct step *step)
{
    wave->mode = step->src[0];
    return next_step(wave, step);
}

void change_mode(struct translator *t, uint32_t mask, uint32_t value)
{
    t->mode = (t->mode & ~mask) | (value & mask);
    emit(t, set_mode)->src[0] = t->mode;
}

static void set_mode_field(struct translator *t, unsigned shift)
{
    change_mode(t, 15U << shift, (uint32_t)t->instruction->immediate << shift);
}

static struct step *write_register(struct wave *wave, struct step *step)
{
    struct register_field field = field_named(step->src[1]);
    uint32_t *target = &wave->mode;
    if (field.id == REGISTER_MODE)
        field.mask &= (1U << MODE_INDEXED_SHIFT) - 1;
    else
        target = &wave->scalar[SCALAR_SCRATCH_BASE + field.id - REGISTER_SCRATCH_LOW];
    *target = (*target & ~field.mask) | (wave->scalar[step->src[0]] << field.shift & field.mask);
    return jump_to(wave, step, step->jump.target);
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
        change_mode(t, field.mask & ((1U << MODE_INDEXED_SHIFT) - 1),
                    instruction->literal << field.shift);
        return;
    }
    uint8_t value = temporary_pair(t);
    emit_scalar_move(t, value,
                     source_operand(t, from_literal ? CODE_LITERAL : instruction->dst, KIND_32), 1);
    struct step *step = emit_exit(t, write_register);
    step->src[0] = value;
    step->src[1] = (uint32_t)instruction->immediate;
}

static struct step *interrupt_host(struct wave *wave, struct step *step)
{
    const struct shader_launch *launch = wave->engine->dispatch->launch;
    if (launch->interrupt)
        launch->interrupt(launch->context, wave->scalar[CODE_M0]);
    return next_step(wave, step);
}

static void send_message(struct translator *t, unsigned reply_words)
{
    bool recent = t->isa->generation >= 11;
    unsigned message = reply_words ? bits(t->instruction->words[0], 7, 0)
                                   : bits((uint32_t)t->instruction->immediate, recent ? 7 : 3, 0);
    if (reply_words && message == MESSAGE_GET_REAL_TIME)
        emit_clock(t, true, reply_words);
    else if (!reply_words && message == MESSAGE_INTERRUPT)
        emit(t, interrupt_host);
    else if (reply_words || !recent || message != MESSAGE_FREE_VGPRS)
        reject(t, "is not implemented for this message");
}

static struct step *order_memory(struct wave *wave, struct step *step)
{
    /* An exchange is as good as a fence, and ThreadSanitizer understands it. */
    atomic_exchange(&wave->engine->fence, 0);
    return next_step(wave, step);
}

static void fence(struct translator *t, unsigned unused)
{
    (void)unused;
    emit(t, order_memory);
}

static struct step *forget_code(struct wave *wave, struct step *step)
{
    atomic_fetch_add(&wave->engine->core->config.memory->code_generation, 1);
    return pause_at(wave, step, WAVE_PREEMPTED, step->jump.target);
}

static void invalidate_code(struct translator *t, unsigned unused)
{
    (void)unused;
    emit_exit(t, forget_code);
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
    {"s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol", fence, 0},
    {"buffer_wbinvl1 buffer_wbinvl1_vol buffer_wbl2 buffer_invl2", fence, 0},
    {"buffer_inv buffer_gl0_inv buffer_gl1_inv s_gl1_inv", fence, 0},
    {"global_inv global_wb global_wbinv", fence, 0},
};

bool translate_system(struct translator *t)
{
    return FIND_ROW(t, no_effect, t->instruction->name) || TRANSLATE_SPECIAL(t, rows);
}
