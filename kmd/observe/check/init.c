#include "kmd/observe/check/init.h"

#include <string.h>

#include "kmd/observe/check/state.h"
#include "kmd/observe/check/transfers.h"
#include "kmd/shader/ir/atomics.h"

/* One access, as it is checked. */
struct visit {
    struct checked_wave *checked;
    const struct step *step;
    bool continues_item, is_reported;
    struct data_differences *stored, *loaded;
};

static void report_use(struct checked_wave *checked, struct finding finding, struct origin origin,
                       const char *use)
{
    if (!is_checked(checked, CHECK_INIT))
        return;
    finding.other_role = "the value was loaded";
    finding.other = (struct place){.pc = origin.pc, .detail = PLACE_OF_CODE};
    report_finding(&finding, "use of uninitialised %s %s", region_name(origin.region), use);
}

void check_branch(struct checked_wave *checked, uint64_t pc, struct registers condition)
{
    struct twin *twin = &checked->init.twin;
    FOR_EACH_REGISTER (number, condition) {
        uint32_t difference = difference_at(checked, number, 0);
        if (!difference)
            continue;
        struct finding finding =
            finding_in_wave(checked, CHECK_INIT, twin->decision_pc ? twin->decision_pc : pc);
        if (number / 2 == CODE_EXEC / 2)
            finding.place.item = wave_work_item(
                checked->wave, number % 2 * 32 + (unsigned)__builtin_ctz(difference));
        report_use(checked, finding, twin->origins[number], "to decide a branch");
        /* The masks that were made along with this one would only say it again. */
        memset(checked->undefined.words, 0, FIRST_ROW_REGISTER / 8);
        twin->decision_pc = 0;
        return;
    }
}

static void check_address(struct checked_wave *checked, const struct ir_op *op)
{
    static const uint8_t parts[] = {ACCESS_ADDRESS, ACCESS_UPPER, ACCESS_BASE,
                                    ACCESS_SCALAR_OFFSET};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        struct registers range = registers_of(&op->src[parts[i]]);
        FOR_EACH_REGISTER (number, range) {
            FOR_EACH_LANE_IN (
                lane, set_has(&checked->undefined, number) ? lanes_of(checked->wave, op) : 0) {
                if (difference_at(checked, number, (unsigned)lane)) {
                    report_use(checked, finding_in_access(checked, CHECK_INIT, op, (unsigned)lane),
                               checked->init.twin.origins[number], "in an address");
                    return;
                }
            }
        }
    }
}

static uint8_t *item_differences(struct data_differences *data, const struct piece *piece,
                                 unsigned n)
{
    return (uint8_t *)data->words + (size_t)(piece->first_lane + n) * MAX_LANE_BYTES + piece->skip;
}

static void begin_differences(struct data_differences *data)
{
    if (!data->exists)
        *data = (struct data_differences){.exists = true};
}

static void find_stored(struct checked_wave *checked, const struct ir_op *op,
                        struct data_differences *stored)
{
    struct registers data = registers_of(&op->src[ACCESS_DATA]);
    if (likely(!set_has_any(&checked->undefined, data)) || checked->group->pieces.is_converted)
        return;
    begin_differences(stored);
    for (unsigned word = 0; word < data.count; word++) {
        stored->origins[word] = checked->init.twin.origins[data.first + word];
        FOR_EACH_LANE_IN (lane, lanes_of(checked->wave, op))
            ((uint32_t *)stored->words)[lane * (MAX_LANE_BYTES / 4) + word] =
                difference_at(checked, data.first + word, (unsigned)lane);
    }
}

/* A bit for each of the bytes that differs. */
static uint64_t differing_bytes(const uint8_t *differences, unsigned size)
{
    uint64_t mask = 0;
    for (unsigned i = 0; i < size; i++)
        mask |= (uint64_t)(differences[i] != 0) << i;
    return mask;
}

static struct origin origin_here(const struct visit *visit, const struct piece *piece)
{
    return (struct origin){.pc = visit->step->op.pc, .region = piece->region};
}

static struct local_shadow *shadow_of(struct checked_wave *checked, const struct piece *piece)
{
    return piece->region == REGION_LDS ? &checked->group->lds_shadow : &checked->init.scratch;
}

static void load_local(struct visit *visit, const struct piece *piece)
{
    struct local_shadow *shadow = shadow_of(visit->checked, piece);
    const uint8_t *differences = local_differences(shadow, piece);
    if (likely(!differences || is_all_zero(differences, piece->size)))
        return;
    begin_differences(visit->loaded);
    for (unsigned n = 0; n < piece->lane_count; n++) {
        uint64_t address = item_address(piece, n);
        memcpy(item_differences(visit->loaded, piece, n), shadow->differences + address,
               piece->item_size);
        for (unsigned i = 0; i < piece->item_size; i++) {
            struct origin *origin = &visit->loaded->origins[(piece->skip + i) / 4];
            if (!shadow->differences[address + i] || origin->is_computed)
                continue;
            *origin = local_origin(shadow, address + i);
            if (!origin->pc)
                *origin = origin_here(visit, piece);
        }
    }
}

static void store_local(struct visit *visit, const struct piece *piece)
{
    struct local_shadow *shadow = shadow_of(visit->checked, piece);
    uint8_t *differences = local_differences(shadow, piece);
    shadow->undefined_parts = 0;
    if (differences && likely(!visit->stored->exists)) {
        memset(differences, 0, piece->size);
        return;
    }
    for (unsigned n = 0; differences && n < piece->lane_count; n++) {
        uint64_t address = item_address(piece, n);
        memcpy(shadow->differences + address, item_differences(visit->stored, piece, n),
               piece->item_size);
        for (unsigned i = 0; i < piece->item_size; i++)
            if (shadow->differences[address + i])
                set_local_origin(shadow, address + i,
                                 visit->stored->origins[(piece->skip + i) / 4]);
    }
}

/* What an atomic on LDS leaves is undefined if either operand is. */
static void update_local(struct visit *visit, const struct piece *piece)
{
    enum atomic atomic = visit->step->op.access.atomic;
    struct local_shadow *shadow = shadow_of(visit->checked, piece);
    load_local(visit, piece);
    if (atomic == ATOMIC_SWAP) {
        store_local(visit, piece);
        return;
    }
    if (likely(!visit->loaded->exists && !visit->stored->exists) ||
        !local_differences(shadow, piece))
        return;
    bool is_bitwise = atomic == ATOMIC_AND || atomic == ATOMIC_OR || has_second_operand(atomic);
    for (unsigned n = 0; n < piece->lane_count; n++) {
        uint64_t address = item_address(piece, n);
        bool adds_undefined =
            visit->stored->exists &&
            !is_all_zero(item_differences(visit->stored, piece, n), piece->item_size);
        uint64_t undefined = differing_bytes(shadow->differences + address, piece->item_size);
        /* Those are also how a byte of a word is updated, and the other bytes do not matter. */
        if (!adds_undefined &&
            (!undefined || (is_bitwise && undefined != low_mask(piece->item_size))))
            continue;
        struct origin origin =
            adds_undefined ? visit->stored->origins[0] : visit->loaded->origins[0];
        origin.is_computed = true;
        memset(shadow->differences + address, UNDEFINED_BYTE, piece->item_size);
        for (unsigned i = 0; i < piece->item_size; i += 4)
            set_local_origin(shadow, address + i, origin);
    }
}

static void load_global(struct visit *visit, const struct piece *piece,
                        struct allocation *allocation)
{
    uint64_t start = allocation->range.start;
    if (likely(!has_undefined_bytes(allocation, piece->address - start, piece->size)))
        return;
    struct origin origin = origin_here(visit, piece);
    origin.is_unwritten = !allocation->was_written;
    if (origin.is_unwritten)
        visit->checked->init.unwritten_size = allocation->size;
    begin_differences(visit->loaded);
    for (unsigned n = 0; n < piece->lane_count; n++) {
        uint8_t *differences = item_differences(visit->loaded, piece, n);
        FOR_EACH_LANE_IN (
            i, undefined_bytes(allocation, item_address(piece, n) - start, piece->item_size)) {
            differences[i] = UNDEFINED_BYTE;
            visit->loaded->origins[(piece->skip + i) / 4] = origin;
        }
    }
}

static void report_in_lane(struct visit *visit, unsigned lane, struct origin origin,
                           const char *use)
{
    if (!visit->is_reported)
        report_use(visit->checked,
                   finding_in_access(visit->checked, CHECK_INIT, &visit->step->op, lane), origin,
                   use);
    visit->is_reported = true;
}

/* Where lanes copy an array of structures word by word, its padding comes again and again. */
static bool has_several_holes(struct visit *visit, const struct piece *piece)
{
    unsigned holes = 0;
    bool was_defined = true;
    for (unsigned n = 0; n < piece->lane_count; n++) {
        const uint8_t *differences = item_differences(visit->stored, piece, n);
        for (unsigned i = 0; i < piece->item_size; was_defined = !differences[i++])
            holes += was_defined && differences[i];
    }
    return holes > 1;
}

/*
 * Padding is only moved, and never begins an object: it follows defined bytes of the same store, or
 * those of another. A lone byte or two may come from a loop that copies.
 */
static bool is_use(struct visit *visit, const struct piece *piece, unsigned n,
                   struct origin *origin)
{
    uint64_t undefined =
        differing_bytes(item_differences(visit->stored, piece, n), piece->item_size);
    FOR_EACH_LANE_IN (i, undefined) {
        *origin = visit->stored->origins[(piece->skip + i) / 4];
        if (origin->is_computed)
            return true;
    }
    if (!(undefined & 1) || piece->skip || visit->continues_item)
        return false;
    bool is_array = piece->lane_count > 1 && !piece->is_broadcast;
    return undefined != low_mask(piece->item_size) ||
           (is_array ? !has_several_holes(visit, piece) : piece->item_size >= 4);
}

static void store_undefined(struct visit *visit, const struct piece *piece,
                            struct allocation *allocation)
{
    struct checked_wave *checked = visit->checked;
    bool is_to_host = !allocation || allocation->kind != ALLOCATION_DEVICE;
    for (unsigned n = 0; n < piece->lane_count; n++) {
        uint64_t undefined =
            differing_bytes(item_differences(visit->stored, piece, n), piece->item_size);
        struct origin origin = visit->stored->origins[piece->skip / 4];
        if (undefined && checked->dispatch->is_runtimes && is_to_host && origin.is_unwritten) {
            report_copy_of_unwritten(checked->init.unwritten_size);
            return;
        }
        /* What has been reported counts as defined, so that one bug gives one report. */
        if (undefined && is_checked(checked, CHECK_INIT) && is_use(visit, piece, n, &origin)) {
            report_in_lane(visit, piece->first_lane + n, origin, "in a store to global memory");
            undefined = 0;
        }
        if (is_tracked(allocation))
            set_undefined_bytes(allocation, item_address(piece, n) - allocation->range.start,
                                piece->item_size, undefined);
    }
}

static void update_global(struct visit *visit, const struct piece *piece,
                          struct allocation *allocation)
{
    for (unsigned n = 0; visit->stored->exists && n < piece->lane_count; n++)
        if (!is_all_zero(item_differences(visit->stored, piece, n), piece->item_size))
            report_in_lane(visit, piece->first_lane + n, visit->stored->origins[0], "in an atomic");
    if (!is_tracked(allocation))
        return;
    uint64_t start = allocation->range.start;
    if (likely(!has_undefined_bytes(allocation, piece->address - start, piece->size)))
        return;
    for (unsigned n = 0; visit->step->op.access.atomic != ATOMIC_SWAP && n < piece->lane_count; n++)
        if (undefined_bytes(allocation, item_address(piece, n) - start, piece->item_size) ==
            low_mask(piece->item_size))
            report_in_lane(visit, piece->first_lane + n, origin_here(visit, piece), "in an atomic");
    define_bytes(allocation, piece->address - start, piece->size);
}

static void visit_global(struct visit *visit, const struct piece *piece)
{
    struct checked_workgroup *group = visit->checked->group;
    struct allocation *allocation =
        cached_zone(group, visit->step->site.number, piece->address)->allocation;
    enum transfer transfer = visit->step->op.access.transfer;
    if (transfer == TRANSFER_ATOMIC)
        update_global(visit, piece, allocation);
    else if (transfer == TRANSFER_STORE && unlikely(visit->stored->exists))
        store_undefined(visit, piece, allocation);
    else if (transfer == TRANSFER_STORE && is_tracked(allocation))
        define_bytes(allocation, piece->address - allocation->range.start, piece->size);
    else if (is_tracked(allocation) && !group->pieces.is_converted && !allocation->is_freed)
        load_global(visit, piece, allocation);
}

void check_init_of_access(struct checked_wave *checked, const struct step *step,
                          bool continues_item, bool uses_undefined, struct data_differences *loaded)
{
    struct data_differences stored;
    struct visit visit = {checked, step, continues_item, false, &stored, loaded};
    enum transfer transfer = step->op.access.transfer;
    loaded->exists = false;
    stored.exists = false;
    if (uses_undefined) {
        check_address(checked, &step->op);
        find_stored(checked, &step->op, &stored);
    }
    FOR_EACH_PIECE (piece, &checked->group->pieces) {
        if (piece->region == REGION_GLOBAL)
            visit_global(&visit, piece);
        else if (transfer == TRANSFER_ATOMIC)
            update_local(&visit, piece);
        else if (transfer == TRANSFER_STORE)
            store_local(&visit, piece);
        else
            load_local(&visit, piece);
    }
}

void follow_load(struct checked_wave *checked, const struct ir_op *op,
                 const struct data_differences *loaded)
{
    struct registers results = registers_of(&op->dst);
    if (likely(!loaded->exists && !set_has_any(&checked->undefined, results)))
        return;
    for (unsigned word = 0; word < results.count; word++)
        set_differences(checked, results.first + word, lanes_of(checked->wave, op),
                        loaded->exists ? (const uint32_t *)loaded->words + word : NULL,
                        MAX_LANE_BYTES / 4,
                        loaded->exists ? loaded->origins[word] : (struct origin){0});
}

static bool is_same_operand(struct operand a, struct operand b)
{
    return a.index == b.index && a.file == b.file;
}

bool continues_item(const struct ir_op *store, const struct ir_op *block)
{
    for (const struct ir_op *op = block; !ends_block(op); op++)
        if (op->kind == store->kind && op->access.transfer == TRANSFER_STORE &&
            op->access.offset + op->access.size == store->access.offset &&
            is_same_operand(op->src[ACCESS_ADDRESS], store->src[ACCESS_ADDRESS]) &&
            is_same_operand(op->src[ACCESS_BASE], store->src[ACCESS_BASE]))
            return true;
    return false;
}
