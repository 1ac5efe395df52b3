#include "kmd/observe/check/quick_loads.h"

#include "kmd/observe/check/state.h"
#include "kmd/shader/memory/addressing.h"
#include "kmd/shader/steps/functions.h"

/* All that a load reads lies between these. */
struct envelope {
    enum region region;
    uint64_t start, end;
};

static bool find_envelope(const struct checked_wave *checked, const struct ir_op *op,
                          struct envelope *envelope)
{
    struct wave *wave = checked->wave;
    if (op->kind == IR_SCALAR_ACCESS) {
        uint64_t address;
        uint32_t size = find_scalar_address(wave, op, &address);
        *envelope = (struct envelope){REGION_GLOBAL, address, address + size};
        return size;
    }
    enum space space = op->access.space;
    struct lane_addresses addresses = addresses_of(wave, op);
    if (op->kind != IR_ACCESS || space == SPACE_BUFFER || space == SPACE_SCRATCH ||
        !addresses.active)
        return false;
    struct address_range range = checked->dispatch->tools.find_range(&addresses);
    if (space == SPACE_FLAT && space_of_flat_address(wave->launch, range.upper) != SPACE_GLOBAL)
        return false;
    uint64_t start = space == SPACE_LDS
                         ? range.least + (uint32_t)op->access.offset
                         : global_origin(wave, op) + join_u64(range.least, range.upper);
    *envelope = (struct envelope){space == SPACE_LDS ? REGION_LDS : REGION_GLOBAL, start,
                                  start + (range.greatest - range.least) + op->access.size};
    return range.has_one_upper;
}

static unsigned pass_in_lds(struct checked_wave *checked, const struct step *step,
                            const struct envelope *envelope)
{
    struct checked_workgroup *group = checked->group;
    if (envelope->end > checked->wave->launch->lds_size || group->waits.waves_loading_lds)
        return 0;
    unsigned passed = ALL_CHECKS;
    if (checked->dispatch->follows_init &&
        !is_locally_defined(&group->lds_shadow, envelope->start, envelope->end))
        passed ^= 1U << CHECK_INIT;
    if (checked->dispatch->races &&
        !defer_lds_read(checked, &step->op, envelope->start, envelope->end))
        passed ^= 1U << CHECK_RACE;
    return passed;
}

static unsigned pass_in_memory(struct checked_wave *checked, const struct step *step,
                               const struct envelope *envelope)
{
    const struct zone *zone = cached_zone(checked->group, step->site.number, envelope->start);
    struct allocation *allocation = zone->allocation;
    uint64_t offset = envelope->start - zone->range.start, size = envelope->end - envelope->start;
    if (!allocation || offset + size > allocation->size ||
        atomic_load_explicit(&allocation->is_freed, memory_order_relaxed))
        return 0;
    unsigned passed = ALL_CHECKS;
    if (is_tracked(allocation) && !is_surely_defined(allocation, offset, size))
        passed ^= 1U << CHECK_INIT;
    if (checked->dispatch->races && !may_skip_read(checked, &step->op, allocation))
        passed ^= 1U << CHECK_RACE;
    return passed;
}

unsigned pass_load_quickly(struct checked_wave *checked, const struct step *step)
{
    struct envelope envelope;
    if (!find_envelope(checked, &step->op, &envelope))
        return 0;
    checked->group->pieces.count = 0;
    checked->group->pieces.regions = 1U << envelope.region;
    return envelope.region == REGION_LDS ? pass_in_lds(checked, step, &envelope)
                                         : pass_in_memory(checked, step, &envelope);
}
