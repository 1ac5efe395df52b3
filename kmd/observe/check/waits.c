#include "kmd/observe/check/waits.h"

#include <string.h>

#include "kmd/observe/check/state.h"

void waits_begin_wave(struct wave_waits *waits)
{
    memset(waits, 0, offsetof(struct wave_waits, lds_loads));
}

static bool is_done(const struct wave_waits *waits, enum counter counter, uint32_t ticket)
{
    return (int32_t)(waits->done[counter] - ticket) >= 0;
}

static void allow_outstanding(struct wave_waits *waits, enum counter counter, uint32_t count)
{
    /* Scalar loads return in any order, so only a wait for all of them says which are done. */
    if (counter != COUNTER_SCALAR || count == 0)
        if (waits->issued[counter] - waits->done[counter] > count)
            waits->done[counter] = waits->issued[counter] - count;
}

/* Only for speed: check_read would find that they are done. */
static void retire_results(struct checked_wave *checked, enum counter counter)
{
    struct wave_waits *waits = &checked->waits;
    for (uint32_t *next = &waits->queue_start[counter]; *next != waits->queue_end[counter];
         ++*next) {
        const struct queued_result *item = &waits->queues[counter][*next % MAX_OUTSTANDING];
        if (!is_done(waits, counter, item->ticket))
            return;
        FOR_EACH_REGISTER (number, item->registers)
            if (is_done(waits, waits->results[number].counter, waits->results[number].ticket))
                set_put(&checked->pending, number, false);
    }
}

void note_wait(struct checked_wave *checked, const struct ir_op *wait)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (wait->outstanding[counter] == NO_WAIT)
            continue;
        allow_outstanding(&checked->waits, counter, wait->outstanding[counter]);
        retire_results(checked, counter);
    }
}

/* A wave stalls rather than overflow a counter, and compilers rely on it. */
static void issue(struct checked_wave *checked, unsigned counters)
{
    FOR_EACH_LANE_IN (counter, counters) {
        bool is_narrow = counter == COUNTER_LDS && checked->dispatch->isa->generation == 9;
        checked->waits.issued[counter]++;
        allow_outstanding(&checked->waits, (enum counter)counter,
                          is_narrow ? 15 : MAX_OUTSTANDING - 1);
    }
}

static const char *counter_name(const struct isa *isa, enum counter counter)
{
    static const char names[][10] = {"loadcnt", "storecnt", "dscnt",
                                     "kmcnt",   "expcnt",   "samplecnt"};
    if (isa->generation >= 12)
        return names[counter];
    return counter == COUNTER_LDS || counter == COUNTER_SCALAR ? "lgkmcnt" : "vmcnt";
}

static void report_read(const struct checked_wave *checked, struct finding finding,
                        const char *what, uint64_t load, enum counter counter)
{
    finding.other_role = "the load";
    finding.other = (struct place){.pc = load, .detail = PLACE_OF_CODE};
    report_finding(&finding, "read of %s before its load is waited for, by %s", what,
                   counter_name(checked->dispatch->isa, counter));
}

static void check_read(struct checked_wave *checked, const struct ir_op *op, unsigned number)
{
    const struct pending_result *result = &checked->waits.results[number];
    if (!is_done(&checked->waits, result->counter, result->ticket)) {
        bool is_by_lane = number >= FIRST_ROW_REGISTER && op->kind == IR_LANES;
        if (is_by_lane && !(result->lanes & scalar_pair(checked->wave, CODE_EXEC)))
            return;
        report_read(checked, finding_in_wave(checked, CHECK_WAIT, op->pc),
                    register_name(number).text, result->pc, result->counter);
    }
    set_put(&checked->pending, number, false);
}

/* A flat access adds to two counters, and its addresses say which one tells of it. */
static enum counter counter_of(const struct checked_wave *checked, const struct ir_op *op)
{
    bool is_in_lds = checked->group->pieces.regions == 1U << REGION_LDS;
    return op->counters & 1U << COUNTER_LDS && is_in_lds
               ? COUNTER_LDS
               : (enum counter)__builtin_ctz(op->counters);
}

static void note_results(struct checked_wave *checked, const struct ir_op *op)
{
    struct wave_waits *waits = &checked->waits;
    struct registers results = registers_of(&op->dst);
    uint64_t lanes = lanes_of(checked->wave, op), pc = op->pc;
    if (!results.count || !is_architectural(results.first) || !lanes)
        return;
    enum counter counter = counter_of(checked, op);
    uint32_t ticket = waits->issued[counter];
    FOR_EACH_REGISTER (number, results) {
        set_put(&checked->pending, number, true);
        waits->results[number] = (struct pending_result){pc, lanes, ticket, counter};
    }
    if (waits->queue_end[counter] - waits->queue_start[counter] < MAX_OUTSTANDING)
        waits->queues[counter][waits->queue_end[counter]++ % MAX_OUTSTANDING] =
            (struct queued_result){ticket, results};
}

static void note_lds_load(struct checked_wave *checked, const struct ir_op *op)
{
    const struct pieces *pieces = &checked->group->pieces;
    const struct piece *last = &pieces->items[pieces->count - 1];
    struct wave_waits *waits = &checked->waits;
    waits->lds_loads[waits->lds_loads_issued++ % MAX_OUTSTANDING] = (struct pending_lds_load){
        op->pc, (uint32_t)pieces->items[0].address, (uint32_t)last->address + last->size,
        waits->issued[COUNTER_LOAD]};
    if (waits->lds_loads_issued - waits->lds_loads_done > MAX_OUTSTANDING)
        waits->lds_loads_done++;
    checked->group->waits.waves_loading_lds |= 1U << checked->index;
}

/* False once it has made a report. */
static bool check_lds_loads_of(struct checked_wave *checked, const struct ir_op *op,
                               unsigned loader)
{
    struct wave_waits *waits = &checked->group->waves[loader]->waits;
    while (waits->lds_loads_done != waits->lds_loads_issued &&
           is_done(waits, COUNTER_LOAD,
                   waits->lds_loads[waits->lds_loads_done % MAX_OUTSTANDING].ticket))
        waits->lds_loads_done++;
    if (waits->lds_loads_done == waits->lds_loads_issued)
        checked->group->waits.waves_loading_lds &= ~(1U << loader);

    for (uint32_t i = waits->lds_loads_done; i != waits->lds_loads_issued; i++) {
        const struct pending_lds_load *load = &waits->lds_loads[i % MAX_OUTSTANDING];
        FOR_EACH_PIECE (piece, &checked->group->pieces) {
            if (piece->region != REGION_LDS || piece->address >= load->end ||
                piece->address + piece->size <= load->start)
                continue;
            unsigned lane = lane_at(piece, max_u64(piece->address, load->start));
            report_read(checked, finding_in_lane(checked, CHECK_WAIT, op->pc, lane), "LDS",
                        load->pc, COUNTER_LOAD);
            return false;
        }
    }
    return true;
}

static void check_lds_access(struct checked_wave *checked, const struct ir_op *op)
{
    if (!(op->counters & 1U << COUNTER_LDS)) {
        note_lds_load(checked, op);
        return;
    }
    if (op->access.transfer >= TRANSFER_STORE) {
        checked->waits.lds_write_ticket = checked->waits.issued[COUNTER_LDS];
        checked->waits.lds_write_pc = op->pc;
    }
    if (op->access.transfer != TRANSFER_STORE)
        FOR_EACH_LANE_IN (loader, checked->group->waits.waves_loading_lds)
            if (!check_lds_loads_of(checked, op, (unsigned)loader))
                return;
}

void check_pending(struct checked_wave *checked, const struct ir_op *op, bool begins_instruction,
                   const struct register_uses *uses)
{
    /* A load of half a register reads the other half, which another load may have yet to fill. */
    bool merges = op->counters && op->kind == IR_LANES && op->lanes.operation == LANE_insert;
    for (unsigned n = 0; n < ARRAY_SIZE(uses->reads) && !merges; n++) {
        FOR_EACH_REGISTER (number, uses->reads[n]) {
            if (set_has(&checked->pending, number) &&
                (begins_instruction || checked->waits.results[number].pc != op->pc))
                check_read(checked, op, number);
        }
    }
    for (unsigned n = 0; n < ARRAY_SIZE(uses->writes); n++)
        FOR_EACH_REGISTER (number, uses->writes[n])
            set_put(&checked->pending, number, false);
}

void note_counted(struct checked_wave *checked, const struct ir_op *op, bool begins_instruction)
{
    if (begins_instruction)
        issue(checked, op->counters);
    note_results(checked, op);
    if (is_access(op) && checked->group->pieces.regions & 1U << REGION_LDS)
        check_lds_access(checked, op);
}

void check_waits_at_barrier(struct checked_wave *checked, const struct ir_op *signal)
{
    struct wave_waits *waits = &checked->waits;
    if (!waits->lds_write_pc || is_done(waits, COUNTER_LDS, waits->lds_write_ticket) ||
        checked->wave->workgroup->wave_count == 1)
        return;
    struct finding finding = finding_in_wave(checked, CHECK_WAIT, signal->pc);
    finding.other_role = "the last such write";
    finding.other = (struct place){.pc = waits->lds_write_pc, .detail = PLACE_OF_CODE};
    report_finding(&finding, "barrier before the wave's LDS writes are waited for, by %s",
                   counter_name(checked->dispatch->isa, COUNTER_LDS));
}
