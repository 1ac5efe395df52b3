#include "kmd/observe/timing/polls.h"

#include <string.h>

#include "kmd/observe/pieces.h"
#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/wave/lockstep.h"

enum {
    /* How often a wave may read one value. A load that no branch tests is seldom a wait. */
    TESTED_REPEATS = 16,
    UNTESTED_REPEATS = 1 << 16,
};

static struct wave_polls *polls_of(const struct wave *wave)
{
    return &((struct polls *)wave->launch->observer_state)->waves[wave->scalar[LAUNCH_WAVE_INDEX]];
}

static void note_dependence(const struct wave *wave, enum dependence dependence)
{
    struct polls *polls = wave->launch->observer_state;
    polls->dependence = (enum dependence)max_u64(polls->dependence, dependence);
}

/* What the first lane is about to read; false if that is not global memory. Its large frame must
 * not stay while the steps go on. */
__attribute__((noinline)) static bool peek(struct wave *wave, const struct step *step,
                                           struct poll *poll)
{
    struct pieces pieces;
    struct address_tools tools = host_address_tools();
    find_pieces(&tools, wave, &step->op, &pieces);
    const struct piece *piece = pieces.items;
    if (!pieces.count || piece->region != REGION_GLOBAL)
        return false;
    *poll = (struct poll){step->op.pc, piece->address, .lanes = scalar_pair(wave, CODE_EXEC)};
    size_t size = min_u64(piece->item_size, sizeof(poll->value));
    const uint8_t *host =
        host_address(find_span(wave->spans, step->site, piece->address), piece->address, size);
    return host && memcpy(&poll->value, host, size);
}

static unsigned count_repeats(struct wave_polls *polls, struct poll poll)
{
    for (struct poll *known = polls->places; known < polls->places + POLLED_PLACES; known++) {
        if (known->pc != poll.pc)
            continue;
        if (known->address == poll.address && known->value == poll.value &&
            known->lanes == poll.lanes)
            poll.repeats = known->repeats + 1;
        *known = poll;
        return poll.repeats;
    }
    polls->places[polls->added++ % POLLED_PLACES] = poll;
    return 0;
}

static struct step *poll(struct wave *wave, struct step *hook, unsigned limit,
                         enum dependence dependence)
{
    struct poll poll;
    if (!lockstep_allows_op(wave, &hook[1].op))
        return pause_wave(wave, WAVE_READY, hook);
    if (!peek(wave, hook + 1, &poll))
        return next_step(wave, hook);
    bool gives_up = count_repeats(polls_of(wave), poll) >= limit;
    note_dependence(wave, gives_up ? WAITS_OR_RETRIES : dependence);
    if (!gives_up)
        return next_step(wave, hook);
    wave->fuel -= hook->op.count;
    return pause_wave(wave, WAVE_ENDED, NULL);
}

static struct step *on_untested_load(struct wave *wave, struct step *hook)
{
    return poll(wave, hook, UNTESTED_REPEATS, DEPENDS_ON_NOTHING);
}

static struct step *on_tested_load(struct wave *wave, struct step *hook)
{
    return poll(wave, hook, TESTED_REPEATS, WAITS_OR_RETRIES);
}

static struct step *on_atomic_with_result(struct wave *wave, struct step *hook)
{
    enum atomic atomic = hook[1].op.access.atomic;
    bool may_retry = atomic == ATOMIC_SWAP || has_second_operand(atomic);
    return poll(wave, hook, TESTED_REPEATS, may_retry ? WAITS_OR_RETRIES : SHARES_WORK);
}

/* This may release a lock, which the wave then finds free every time. */
static struct step *on_atomic_without_result(struct wave *wave, struct step *hook)
{
    *polls_of(wave) = (struct wave_polls){0};
    return next_step(wave, hook);
}

static struct step *skip_operation(struct wave *wave, struct step *hook)
{
    if (hook[1].op.kind == IR_GLOBAL_SYNC)
        note_dependence(wave, WAITS_OR_RETRIES);
    return next_step(wave, hook + 1);
}

struct taint {
    bool rows[ROW_COUNT], scalars[SCALAR_COUNT];
};

static bool *flags_of(struct taint *taint, struct operand operand)
{
    return is_row(operand) ? &taint->rows[operand.index] : &taint->scalars[operand.index];
}

static bool is_tainted(struct taint *taint, struct operand operand)
{
    return operand.file >= FILE_SCALAR && memchr(flags_of(taint, operand), true, operand.words);
}

static void set_taint(struct taint *taint, struct operand operand, bool value)
{
    if (operand.file >= FILE_SCALAR)
        memset(flags_of(taint, operand), value, operand.words);
}

/* Whether the branch that ends the block depends on what the load gives. */
static bool is_tested(const struct ir_op *load)
{
    struct taint taint = {0};
    set_taint(&taint, load->dst, true);
    for (const struct ir_op *op = load + 1; !ends_block(op); op++) {
        bool reads = false;
        for (unsigned n = 0; n < MAX_SOURCES; n++)
            reads |= is_tainted(&taint, op->src[n]);
        if (op->kind == IR_BRANCH)
            return reads;
        set_taint(&taint, op->dst, reads);
        set_taint(&taint, op->flags_out, reads);
    }
    return false;
}

static step_function *choose_hook(struct shader_observer *observer, const struct ir_op *op,
                                  struct op_position position, void *notes)
{
    (void)observer, (void)position, (void)notes;
    if (op->kind == IR_SLEEP || op->kind == IR_GLOBAL_SYNC)
        return skip_operation;
    if (!is_access(op) || op->access.space == SPACE_LDS || op->access.space == SPACE_SCRATCH)
        return NULL;
    if (op->access.transfer == TRANSFER_ATOMIC)
        return op->dst.words && op->dst.index != ROW_SINK ? on_atomic_with_result
                                                          : on_atomic_without_result;
    if (!is_coherent_load(&op->access))
        return NULL;
    return is_tested(op) ? on_tested_load : on_untested_load;
}

struct shader_observer poll_observer(void)
{
    return (struct shader_observer){.choose_hook = choose_hook, .allows_compiling = true};
}
