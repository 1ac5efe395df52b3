/* What orders memory accesses: waits for their completion, and operations on caches. */
#include <string.h>

#include "kmd/shader/translate/families.h"

#define COUNTERS(counter) (1U << COUNTER_##counter)
#define VECTOR_LOADS (COUNTERS(LOAD) | COUNTERS(SAMPLE))

static struct ir_op *emit_wait(struct translator *t)
{
    struct ir_op *op = emit(t, IR_WAIT);
    memset(op->outstanding, NO_WAIT, sizeof(op->outstanding));
    return op;
}

/* The largest count that a field can hold asks for nothing. */
static void limit_counters(struct ir_op *op, unsigned counters, uint32_t count, unsigned width)
{
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
        if (counters >> counter & 1 && count < (1U << width) - 1)
            op->outstanding[counter] = (uint8_t)count;
}

/* GFX9 counts stores with loads. All before GFX12 count samples so, and scalar loads with LDS. */
static void wait_for_several(struct translator *t, unsigned unused)
{
    (void)unused;
    uint32_t word = (uint32_t)t->instruction->immediate;
    unsigned generation = t->isa->generation, lgkm = COUNTERS(LDS) | COUNTERS(SCALAR);
    struct ir_op *op = emit_wait(t);
    if (generation >= 11) {
        limit_counters(op, COUNTERS(EXPORT), bits(word, 2, 0), 3);
        limit_counters(op, lgkm, bits(word, 9, 4), 6);
        limit_counters(op, VECTOR_LOADS, bits(word, 15, 10), 6);
        return;
    }
    unsigned lgkm_width = generation == 9 ? 4 : 6;
    limit_counters(op, VECTOR_LOADS | (generation == 9 ? COUNTERS(STORE) : 0),
                   bits(word, 15, 14) << 4 | bits(word, 3, 0), 6);
    limit_counters(op, COUNTERS(EXPORT), bits(word, 6, 4), 3);
    limit_counters(op, lgkm, bits(word, 7 + lgkm_width, 8), lgkm_width);
}

static void wait_for_one(struct translator *t, unsigned counters)
{
    limit_counters(emit_wait(t), counters, bits((uint32_t)t->instruction->immediate, 5, 0), 6);
}

static void wait_for_lds_too(struct translator *t, unsigned counters)
{
    uint32_t word = (uint32_t)t->instruction->immediate;
    struct ir_op *op = emit_wait(t);
    limit_counters(op, COUNTERS(LDS), bits(word, 5, 0), 6);
    limit_counters(op, counters, bits(word, 13, 8), 6);
}

static void wait_for_all(struct translator *t, unsigned unused)
{
    (void)unused;
    memset(emit(t, IR_WAIT)->outstanding, 0, COUNTER_COUNT);
}

#define SCOPE_IN_ENCODING UINT8_MAX

static void fence(struct translator *t, unsigned scope)
{
    emit(t, IR_FENCE)->scope = scope == SCOPE_IN_ENCODING ? t->instruction->memory.scope : scope;
}

static const struct special_row rows[] = {
    {"s_waitcnt", wait_for_several, 0},
    {"s_waitcnt_vmcnt", wait_for_one, VECTOR_LOADS},
    {"s_wait_loadcnt", wait_for_one, COUNTERS(LOAD)},
    {"s_wait_samplecnt", wait_for_one, COUNTERS(SAMPLE)},
    {"s_waitcnt_vscnt s_wait_storecnt", wait_for_one, COUNTERS(STORE)},
    {"s_waitcnt_lgkmcnt", wait_for_one, COUNTERS(LDS) | COUNTERS(SCALAR)},
    {"s_waitcnt_expcnt s_wait_expcnt", wait_for_one, COUNTERS(EXPORT)},
    {"s_wait_dscnt", wait_for_one, COUNTERS(LDS)},
    {"s_wait_kmcnt", wait_for_one, COUNTERS(SCALAR)},
    {"s_wait_bvhcnt", wait_for_one, 0},
    {"s_wait_loadcnt_dscnt", wait_for_lds_too, COUNTERS(LOAD)},
    {"s_wait_storecnt_dscnt", wait_for_lds_too, COUNTERS(STORE)},
    {"s_wait_idle", wait_for_all, 0},
    {"buffer_gl0_inv", fence, SCOPE_WORKGROUP},
    {"buffer_gl1_inv s_gl1_inv buffer_wbinvl1 buffer_wbinvl1_vol", fence, SCOPE_DEVICE},
    {"s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol", fence, SCOPE_DEVICE},
    {"buffer_wbl2 buffer_invl2", fence, SCOPE_SYSTEM},
    {"buffer_inv global_inv global_wb global_wbinv", fence, SCOPE_IN_ENCODING},
};

static unsigned vector_memory_counters(const struct translator *t, const struct ir_op *op)
{
    unsigned stores = t->isa->generation == 9 ? COUNTERS(LOAD) : COUNTERS(STORE);
    while (op < t->ops + t->op_count - 1 && !is_access(op))
        op++;
    if (!is_access(op))
        return COUNTERS(LOAD) | stores;
    bool gives_nothing = !op->dst.words || op->dst.index == ROW_SINK;
    return gives_nothing ? stores : COUNTERS(LOAD);
}

static unsigned counters_of(const struct translator *t, const struct ir_op *first)
{
    switch (t->instruction->format) {
    case FORMAT_SMEM:
        return COUNTERS(SCALAR);
    case FORMAT_DS:
        return COUNTERS(LDS);
    case FORMAT_SAMPLE:
        return COUNTERS(SAMPLE);
    case FORMAT_FLAT:
        return COUNTERS(LDS) | vector_memory_counters(t, first);
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
    case FORMAT_IMAGE:
        return vector_memory_counters(t, first);
    default:
        return 0;
    }
}

void assign_counters(struct translator *t, unsigned first_op)
{
    unsigned counters = counters_of(t, &t->ops[first_op]);
    for (unsigned i = first_op; i < t->op_count; i++)
        t->ops[i].counters = (uint8_t)counters;
}

bool translate_ordering(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
