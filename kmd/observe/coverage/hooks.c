#include "kmd/observe/coverage/hooks.h"

#include <string.h>

#include "kmd/observe/coverage/counts.h"

#define CODE_MINUS_ONE (CODE_LAST_POSITIVE + 1)
#define NO_REGISTER UINT16_MAX

struct __attribute__((packed, aligned(4), may_alias)) notes {
    _Atomic uint64_t *counter;
    uint16_t next_mask; /* the register that has the active lanes from then on, if that changes */
};
_Static_assert(sizeof(struct notes) <= HOOK_NOTES_SIZE, "a hook has no room for its notes");

static _Thread_local unsigned thread_number __attribute__((tls_model("initial-exec")));

static size_t own_shard(void)
{
    static atomic_uint thread_count;
    if (unlikely(!thread_number))
        thread_number = ++thread_count;
    return thread_number % COUNT_SHARDS;
}

static struct step *count_lanes(struct wave *wave, struct step *hook)
{
    /* A wave that is parked while an access waits for its turn begins that instruction again. */
    if (unlikely(wave->counted_pc == hook->op.pc))
        return next_step(wave, hook);
    wave->counted_pc = hook->op.pc;

    const struct notes *notes = hook_notes(hook);
    uint64_t active = scalar_pair(wave, wave->counted_mask) & low_mask(wave->lanes);
    unsigned lanes = active == UINT64_MAX   ? MAX_LANES
                     : active == UINT32_MAX ? HALF_LANES
                                            : (unsigned)__builtin_popcountll(active);
    _Atomic uint64_t *counter = notes->counter + own_shard() * PAGE_WORDS;
    if (lanes && unlikely(atomic_fetch_add_explicit(counter, lanes, memory_order_relaxed) == 0))
        ((struct counting_observer *)hook->owner)->has_new_code = true;
    if (notes->next_mask != NO_REGISTER)
        wave->counted_mask = notes->next_mask;
    return next_step(wave, hook);
}

/*
 * To spill a register, or to sum across a wave, compilers save EXEC and turn idle lanes on. Until
 * EXEC is restored, the lanes that the source has active are those that were saved.
 */
static uint16_t mask_after(const struct instruction *instruction)
{
    if (instruction->format != FORMAT_SOP1 && instruction->format != FORMAT_SOP2)
        return NO_REGISTER;
    bool has_all_ones = instruction->src[0] == CODE_MINUS_ONE;
    if (strstr(instruction->name, "_saveexec_"))
        return has_all_ones && instruction->dst < CODE_M0 ? instruction->dst : CODE_EXEC;
    return instruction->dst == CODE_EXEC && !has_all_ones ? CODE_EXEC : NO_REGISTER;
}

/* Compilers do not restore EXEC before a wave ends, but all of its work-items end there. */
static struct step *count_end(struct wave *wave, struct step *hook)
{
    wave->counted_mask = LAUNCH_EXEC;
    return count_lanes(wave, hook);
}

static step_function *choose_hook(struct shader_observer *base, const struct ir_op *op,
                                  struct op_position position, void *room)
{
    if (!position.is_first || !position.instruction)
        return NULL;
    struct counting_observer *observer = CONTAINER_OF(base, struct counting_observer, base);
    struct notes *notes = room;
    notes->counter = observer->find_counter(op->pc, position.instruction, op->count == 1);
    notes->next_mask = mask_after(position.instruction);
    return !notes->counter ? NULL : op->kind == IR_END ? count_end : count_lanes;
}

static bool begin_wave(struct shader_observer *observer, struct wave *wave)
{
    (void)observer;
    wave->counted_pc = 0;
    wave->counted_mask = CODE_EXEC;
    return true;
}

void counting_observer_init(struct counting_observer *observer)
{
    observer->base = (struct shader_observer){.choose_hook = choose_hook, .begin_wave = begin_wave};
}
