#include "kmd/observe/check/bounds.h"

#include <stdio.h>

#include "kmd/observe/check/state.h"
#include "kmd/shader/exec/grid.h"

/* Tensile reads zeros from the LDS addresses that begin here, on purpose. */
#define LDS_ZERO_SOURCE 0xf00000
#define LDS_ZERO_SOURCE_SIZE 0x100000

struct verdict {
    struct checked_wave *checked;
    const struct step *step;
    bool is_reported; /* once for each access is enough */
    uint64_t faulting_lanes;
};

static void report(struct verdict *verdict, const struct piece *piece, uint64_t address,
                   const char *where)
{
    const struct ir_op *op = &verdict->step->op;
    unsigned size =
        verdict->checked->group->pieces.is_converted ? piece->item_size : op->access.size;
    struct finding finding =
        finding_in_access(verdict->checked, CHECK_MEMORY, op, lane_at(piece, address));
    report_finding(&finding, "%s of %u byte%s, %s", transfer_name(op->access.transfer), size,
                   plural(size), where);
    verdict->is_reported = true;
}

static bool is_mapped(const struct verdict *verdict, uint64_t address)
{
    return find_span(verdict->checked->wave->spans, verdict->step->site, address);
}

static void report_global(struct verdict *verdict, const struct piece *piece, uint64_t address)
{
    char where[128];
    if (!verdict->is_reported && describe_address(address, where, sizeof where))
        report(verdict, piece, address, where);
    for (unsigned n = 0; verdict->is_reported && n < piece->lane_count; n++) {
        uint64_t first = item_address(piece, n);
        if (!is_mapped(verdict, first) || !is_mapped(verdict, first + piece->item_size - 1))
            verdict->faulting_lanes |= (uint64_t)1 << (piece->first_lane + n);
    }
}

/* Compilers round a scalar load up: to a word, and from three quarters of its size. */
static uint64_t needed_size(const struct ir_op *op, const struct piece *piece)
{
    if (op->kind != IR_SCALAR_ACCESS || op->access.transfer >= TRANSFER_STORE || piece->size < 4)
        return piece->size;
    return (piece->size < 16 ? piece->size : piece->size / 4 * 3) - 3;
}

static void check_global(struct verdict *verdict, const struct piece *piece)
{
    const struct zone *zone =
        cached_zone(verdict->checked->group, verdict->step->site.number, piece->address);
    const struct allocation *allocation = zone->allocation;
    uint64_t offset = piece->address - zone->range.start;
    if (!allocation) {
        /* The runtime leaves the page before an allocation unmapped, or else it ends a gap. */
        if (unlikely(zone->range.size - offset <= ALLOCATION_GAP) &&
            !is_mapped(verdict, piece->address))
            report_global(verdict, piece, piece->address);
    } else if (unlikely(atomic_load_explicit(&allocation->is_freed, memory_order_relaxed))) {
        report_global(verdict, piece, piece->address);
    } else if (unlikely(offset + piece->size > allocation->size) &&
               offset + needed_size(&verdict->step->op, piece) > allocation->size) {
        report_global(verdict, piece, zone->range.start + max_u64(offset, allocation->size));
    }
}

/* offset is that of the first byte outside, and wraps around if it is before the start. */
static void report_local(struct verdict *verdict, const struct piece *piece, uint64_t address,
                         uint32_t offset, uint32_t limit)
{
    char where[128];
    bool is_before = (int32_t)offset < 0;
    uint32_t bytes = is_before ? -offset : offset - limit;
    snprintf(where, sizeof where, "%u byte%s %s the %s's %u bytes of %s", bytes, plural(bytes),
             is_before ? "before" : "after", piece->region == REGION_LDS ? "workgroup" : "thread",
             limit, region_name(piece->region));
    if (!verdict->is_reported)
        report(verdict, piece, address, where);
}

static void check_lds(struct verdict *verdict, const struct piece *piece)
{
    uint32_t limit = verdict->checked->wave->launch->lds_size;
    if (likely(piece->address + piece->size <= limit) ||
        piece->address - LDS_ZERO_SOURCE < LDS_ZERO_SOURCE_SIZE)
        return;
    uint64_t address = max_u64(piece->address, limit);
    report_local(verdict, piece, address, (uint32_t)address, limit);
}

static void check_scratch(struct verdict *verdict, const struct piece *piece)
{
    const struct wave *wave = verdict->checked->wave;
    uint64_t row_size = 4UL * wave->lanes, share = wave->launch->scratch_wave_size / wave->lanes;
    uint32_t limit = wave->launch->private_size ? wave->launch->private_size : (uint32_t)share;
    uint32_t offset = (uint32_t)(piece->address / row_size * 4 + piece->address % 4);
    if (likely((uint64_t)offset + piece->item_size <= round_up(limit, 4)))
        return;
    report_local(verdict, piece, piece->address, offset, limit);
    if (offset >= share)
        verdict->faulting_lanes |= low_mask(piece->lane_count) << piece->first_lane;
}

static void check_alignment(struct verdict *verdict, const struct piece *piece)
{
    const struct ir_op *op = &verdict->step->op;
    unsigned excess = (unsigned)((piece->address - piece->skip) % op->access.size);
    if (!excess || piece->region == REGION_SCRATCH || verdict->is_reported)
        return;
    struct finding finding =
        finding_in_access(verdict->checked, CHECK_MEMORY, op, piece->first_lane);
    report_finding(&finding, "misaligned atomic of %u bytes in %s, at %#lx", op->access.size,
                   region_name(piece->region), piece->address);
    verdict->is_reported = true;
}

uint64_t check_bounds(struct checked_wave *checked, const struct step *step)
{
    struct verdict verdict = {.checked = checked, .step = step};
    FOR_EACH_PIECE (piece, &checked->group->pieces) {
        if (step->op.access.transfer == TRANSFER_ATOMIC)
            check_alignment(&verdict, piece);
        if (piece->region == REGION_GLOBAL)
            check_global(&verdict, piece);
        else if (piece->region == REGION_LDS)
            check_lds(&verdict, piece);
        else
            check_scratch(&verdict, piece);
    }
    return verdict.faulting_lanes;
}

static void add_range(struct register_set *set, unsigned first, unsigned end)
{
    for (unsigned number = first; number < end; number++)
        set_put(set, number, true);
}

struct register_set undeclared_registers(const struct shader_launch *launch, const struct isa *isa)
{
    unsigned vgprs = declared_vgprs(launch, isa), agprs = vgprs;
    if (isa->traits & TRAIT_AGPR_OPERANDS) {
        unsigned first_agpr = (bits(launch->pgm_rsrc3, 5, 0) + 1) * 4;
        agprs = (unsigned)subtract_or_zero(vgprs, first_agpr);
        vgprs = (unsigned)min_u64(vgprs, first_agpr);
    }
    struct register_set set = {0};
    add_range(&set, FIRST_VGPR_REGISTER + vgprs, FIRST_AGPR_REGISTER);
    add_range(&set, FIRST_AGPR_REGISTER + agprs, REGISTER_COUNT);
    /* GFX9 hands out SGPRs by sixteen. Later generations give every wave all of them. */
    if (isa->generation == 9)
        add_range(&set, (unsigned)round_up((bits(launch->pgm_rsrc1, 9, 6) + 1) * 8UL, 16),
                  CODE_FLAT_SCRATCH);
    return set;
}

static bool check_range(struct checked_wave *checked, const struct ir_op *op,
                        struct registers range, const char *use)
{
    FOR_EACH_REGISTER (number, range) {
        if (set_has(&checked->dispatch->undeclared, number)) {
            struct finding finding = finding_in_wave(checked, CHECK_MEMORY, op->pc);
            report_finding(&finding,
                           "%s of %s, which is beyond the registers that the kernel declares", use,
                           register_name(number).text);
            return false;
        }
    }
    return true;
}

void check_declared(struct checked_wave *checked, const struct ir_op *op,
                    const struct register_uses *uses)
{
    bool is_clean = check_range(checked, op, uses->writes[0], "write") &&
                    check_range(checked, op, uses->writes[1], "write");
    for (unsigned n = 0; is_clean && n < MAX_SOURCES; n++)
        is_clean = check_range(checked, op, uses->reads[n], "read");
}
