#include "kmd/observe/check/conflicts.h"

#include <sched.h>
#include <stdio.h>

#include "kmd/observe/check/idioms.h"
#include "kmd/observe/check/state.h"

enum {
    AWAITING = 1 << 16, /* added to a counter of unfinished stores while its wave waits */
    MAX_YIELDS = 10000,
};

/* Before CDNA3 and GFX12, and in LDS, an atomic store has the encoding of a plain one. */
static bool stores_have_scope(enum region region, const struct isa *isa)
{
    return region == REGION_GLOBAL &&
           (isa->generation >= 12 || isa->id == ISA_GFX942 || isa->id == ISA_GFX950);
}

unsigned rivals_of(enum access_kind kind, enum region region, const struct isa *isa)
{
    unsigned writes = KIND_BIT(WRITE) | KIND_BIT(SAME_WRITE);
    bool may_be_unlock = !stores_have_scope(region, isa);
    switch (kind) {
    case ACCESS_READ:
        return KIND_BIT(WRITE) | KIND_BIT(ATOMIC);
    case ACCESS_WRITE:
        return KIND_BIT(READ) | writes | KIND_BIT(ATOMIC) |
               (may_be_unlock ? 0 : KIND_BIT(EXCHANGE));
    case ACCESS_ATOMIC:
        return KIND_BIT(READ) | KIND_BIT(WRITE);
    case ACCESS_EXCHANGE:
        return may_be_unlock ? 0 : KIND_BIT(WRITE);
    default:
        return 0;
    }
}

atomic_uint *unfinished_stores_of(const struct checked_wave *checked, uint32_t wave_id)
{
    const struct checked_dispatch *dispatch = checked->dispatch;
    return &dispatch->races
                ->unfinished_stores[wave_id / dispatch->waves_per_workgroup % STORE_COUNTERS]
                .count;
}

static bool is_in_workgroup(const struct checked_wave *checked, struct accessor by)
{
    return index_in_workgroup(checked, by.wave_id) < checked->dispatch->waves_per_workgroup;
}

/* Of the lanes that store to one address, the last one's value stays. */
static uint8_t stored_byte(const struct racer *racer, uint64_t address)
{
    const struct piece *piece = racer->piece;
    unsigned lane =
        piece->is_broadcast ? piece->first_lane + piece->lane_count - 1U : lane_at(piece, address);
    unsigned byte = piece->skip + (unsigned)((address - piece->address) % piece->item_size);
    unsigned number = registers_of(&racer->step->op.src[ACCESS_DATA]).first + byte / 4;
    return (uint8_t)(register_words(racer->checked->wave, number)[lane] >> byte % 4 * 8);
}

static bool memory_holds_data(const struct racer *racer, uint64_t address, uint64_t bytes)
{
    struct wave *wave = racer->checked->wave;
    const volatile uint8_t *memory =
        racer->piece->region == REGION_LDS
            ? wave->lds + address
            : host_address(find_span(wave->spans, racer->step->site, address), address, LINE_SIZE);
    FOR_EACH_LANE_IN (byte, memory ? bytes : 0)
        if (memory[byte] != stored_byte(racer, address + byte))
            return false;
    return true;
}

/* False if that wave's store may still not be in memory, as when it waits for this one's. */
static bool await_store(const struct checked_wave *checked, uint32_t wave_id)
{
    atomic_uint *own = unfinished_stores_of(checked, checked->clock.id);
    const atomic_uint *others = unfinished_stores_of(checked, wave_id);
    unsigned own_share = own == others ? AWAITING + 1 : 0, count;
    *own += AWAITING;
    for (unsigned tries = 0;
         (count = *others - own_share) && count < AWAITING && tries < MAX_YIELDS; tries++)
        sched_yield();
    *own -= AWAITING;
    return count == 0;
}

static bool writes_same_value(const struct racer *racer, uint64_t address,
                              const struct record *earlier)
{
    const struct checked_wave *checked = racer->checked;
    if (checked->group->pieces.is_converted || memory_holds_data(racer, address, earlier->bytes))
        return true;
    /* The driver empties a mailbox between two stores. */
    if (is_mailbox_store(checked->wave, racer->step->op.pc))
        return true;
    return !is_in_workgroup(checked, earlier->by) &&
           (!await_store(checked, earlier->by.wave_id) ||
            memory_holds_data(racer, address, earlier->bytes));
}

static bool polls(const struct racer *racer, struct accessor by)
{
    struct access_site *site = &racer->checked->dispatch->races->sites.sites[by.site];
    if (by.kind != ACCESS_READ || by.site == UNKNOWN_SITE)
        return false;
    if (site->polls < 0)
        site->polls = is_polling_load(racer->checked->wave, site->pc);
    return site->polls;
}

static const char *kind_name(enum access_kind kind)
{
    return kind == ACCESS_READ ? "read" : kind <= ACCESS_SAME_WRITE ? "write" : "atomic";
}

static struct shader_work_item wave_of(const struct checked_wave *checked, struct accessor by)
{
    const struct shader_launch *launch = checked->wave->launch;
    uint32_t waves = checked->dispatch->waves_per_workgroup;
    struct shader_work_item item = wave_work_item(checked->wave, 0);
    item.wave = index_in_workgroup(checked, by.wave_id);
    if (item.wave < waves)
        return item;
    item.wave = by.wave_id % waves;
    for (uint64_t axis = 0, index = by.wave_id / waves; axis < 3; axis++) {
        uint64_t count = div_round_up(launch->grid_size[axis], launch->workgroup_size[axis]);
        item.workgroup_id[axis] = launch->first_workgroup[axis] + (uint32_t)(index % count);
        index /= count;
    }
    return item;
}

static void report_race(struct racer *racer, uint64_t address, struct accessor earlier)
{
    struct checked_wave *checked = racer->checked;
    const struct access_site *site = &checked->dispatch->races->sites.sites[earlier.site];
    char role[32], where[128];
    snprintf(role, sizeof role, "the other %s", kind_name(earlier.kind));
    if (racer->piece->region == REGION_LDS)
        snprintf(where, sizeof where, "at byte %lu of LDS", address);
    else if (!zone_at(address).allocation || !describe_address(address, where, sizeof where))
        snprintf(where, sizeof where, "at %#lx", address);

    struct finding finding =
        finding_in_access(checked, CHECK_RACE, &racer->step->op, lane_at(racer->piece, address));
    finding.other_role = role;
    finding.other =
        (struct place){site->pc, &site->stack, PLACE_OF_WAVE, wave_of(checked, earlier)};
    report_finding(&finding, "%s races with a%s %s by another %s, %s", kind_name(racer->by.kind),
                   earlier.kind >= ACCESS_ATOMIC ? "n" : "", kind_name(earlier.kind),
                   is_in_workgroup(checked, earlier) ? "wave" : "workgroup", where);
    racer->is_reported = true;
}

uint64_t judge_conflicts(struct racer *racer, uint64_t address, const struct record *records,
                         unsigned count)
{
    struct checked_wave *checked = racer->checked;
    uint64_t same_bytes = 0;
    for (unsigned i = 0; i < count && racer->by.kind == ACCESS_WRITE; i++) {
        bool is_write =
            records[i].by.kind == ACCESS_WRITE || records[i].by.kind == ACCESS_SAME_WRITE;
        if (is_write && writes_same_value(racer, address, &records[i]))
            same_bytes |= records[i].bytes;
    }
    for (const struct record *record = records; record < records + count; record++) {
        uint64_t bytes = record->bytes & ~same_bytes;
        /* A plain load may never see another workgroup's flag change, so there it is a race. But
         * once it has, what the flag announced is not a second one. */
        bool is_poll = polls(racer, racer->by);
        bool is_flag =
            is_in_workgroup(checked, record->by) && (is_poll || polls(racer, record->by));
        if (bytes && !is_flag && !racer->is_reported)
            report_race(racer, address + (unsigned)__builtin_ctzll(bytes), record->by);
        if (is_poll) {
            acquire_from(checked, record->by.wave_id);
            acquire_in_workgroup(checked);
        }
    }
    return same_bytes;
}
