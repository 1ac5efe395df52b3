/* The steps that leave a block. Each charges the wave for the instructions up to it. */
#include "kmd/shader/steps/code_cache.h"
#include "kmd/shader/steps/functions.h"

static struct step *enter(struct wave *wave, const struct step *from, struct block *block)
{
    wave->fuel -= from->op.count;
    if (unlikely(!block))
        return NULL;
    return unlikely(wave->fuel < 0) ? pause_wave(wave, WAVE_PREEMPTED, block->steps) : block->steps;
}

__attribute__((noinline)) static struct step *link_jump(struct wave *wave, struct step *step)
{
    struct block *block = find_block_for(wave, step->op.jump.target);
    atomic_store_explicit(&step->link, block, memory_order_release);
    return enter(wave, step, block);
}

struct step *run_jump(struct wave *wave, struct step *step)
{
    struct block *block = atomic_load_explicit(&step->link, memory_order_acquire);
    return likely(block) ? enter(wave, step, block) : link_jump(wave, step);
}

struct step *run_branch(struct wave *wave, struct step *step)
{
    const struct ir_op *op = &step->op;
    const uint32_t *tested = &wave->scalar[op->src[0].index];
    bool is_zero = !(tested[0] | tested[op->src[0].words - 1]);
    return is_zero == op->jump.if_zero ? run_jump(wave, step) : next_step(wave, step);
}

struct step *run_jump_indirect(struct wave *wave, struct step *step)
{
    return enter(wave, step, find_block_for(wave, scalar_source_pair(wave, &step->op, 0)));
}

struct step *run_trap(struct wave *wave, struct step *step)
{
    wave->fuel -= step->op.count;
    return wave_fail(wave, step->op.pc,
                     (struct shader_result){.status = SHADER_TRAP, .trap_id = step->op.trap_id});
}

struct step *run_end(struct wave *wave, struct step *step)
{
    wave->fuel -= step->op.count;
    return pause_wave(wave, WAVE_ENDED, NULL);
}
