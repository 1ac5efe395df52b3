/* Waves that wait for each other: in a workgroup, and through the global wave sync unit. */
#include "kmd/shader/translate/families.h"

enum {
    WORKGROUP_BARRIER = -1
};

enum {
    SIGNALS = 1,
    WAITS = 2,
    TELLS_FIRST = 4
};

static bool names_workgroup_barrier(struct translator *t, unsigned parts)
{
    if (parts & WAITS)
        return parts & SIGNALS || t->instruction->immediate == WORKGROUP_BARRIER;
    struct operand id = source_operand(t, t->instruction->src[0], KIND_32);
    return is_constant(id) && (int32_t)id.constant == WORKGROUP_BARRIER;
}

static void barrier(struct translator *t, unsigned parts)
{
    if (!names_workgroup_barrier(t, parts))
        reject(t, "is implemented only for the workgroup's barrier");
    if (parts & SIGNALS)
        emit(t, IR_BARRIER_SIGNAL)->dst = in_scalar(parts & TELLS_FIRST ? SCALAR_SCC : SCALAR_SINK);
    if (parts & WAITS)
        emit(t, IR_BARRIER_WAIT);
}

static void global_sync(struct translator *t, unsigned kind)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct operand base = compute_scalar(t, SCALAR_OP_shr32, in_scalar(CODE_M0), constant(16));
    struct operand resource =
        compute_scalar(t, SCALAR_OP_add_u32, base, constant((uint32_t)fields->offset));
    struct ir_op *first = emit(t, IR_READ_FIRST_LANE);
    first->mask = in_mask(t, CODE_EXEC);
    first->src[0] = in_row(vector_rows(t, fields->address, 1));
    first->dst = in_scalar(temporary_pair(t));

    struct ir_op *op = emit(t, IR_GLOBAL_SYNC);
    op->global_sync = kind;
    op->src[0] = first->dst;
    op->src[1] = resource;
}

static const struct special_row rows[] = {
    {"s_barrier", barrier, SIGNALS | WAITS},
    {"s_barrier_signal", barrier, SIGNALS},
    {"s_barrier_signal_isfirst", barrier, SIGNALS | TELLS_FIRST},
    {"s_barrier_wait", barrier, WAITS},
    {"ds_gws_init", global_sync, GWS_INIT},
    {"ds_gws_barrier", global_sync, GWS_BARRIER},
    {"ds_gws_sema_v", global_sync, GWS_RELEASE},
    {"ds_gws_sema_br", global_sync, GWS_RELEASE_MANY},
    {"ds_gws_sema_release_all", global_sync, GWS_RELEASE_ALL},
    {"ds_gws_sema_p", global_sync, GWS_ACQUIRE},
};

bool translate_barrier(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
