#include "kmd/shader/translate/special_transfers.h"

#include "kmd/shader/translate/families.h"

struct ir_op *emit_plain_transfer(struct translator *t, const char *name, unsigned skip)
{
    const struct instruction *original = t->instruction;
    struct instruction plain = *original;
    plain.name = name;
    plain.dst += skip;
    plain.memory.data[0] += skip;
    plain.memory.offset += 4 * (int32_t)skip;
    plain.memory.to_lds = false;
    if (original->memory.to_lds)
        reject(t, "is not implemented for LDS");
    t->instruction = &plain;
    if (plain.format == FORMAT_DS)
        translate_data_share(t);
    else
        translate_vector_memory(t);
    t->instruction = original;
    return &t->ops[t->op_count - 1];
}

/* M0 has a bit for each of 32 registers. */
static void transfer_block(struct translator *t, unsigned stores)
{
    unsigned first = stores ? t->instruction->memory.data[0] : t->instruction->dst;
    struct operand mask = in_mask(t, temporary_pair(t)), chosen = in_scalar(temporary_pair(t));
    for (unsigned n = 0; n < 32 && first + n < CODE_AGPR; n++) {
        emit_scalar(t, SCALAR_OP_bit_set32, SCALAR_SINK, in_scalar(CODE_M0), constant(n))
            ->flags_out = chosen;
        emit_scalar(t, SCALAR_OP_select64, mask.index, in_scalar(CODE_EXEC), constant(0))
            ->src[FLAGS_IN] = chosen;
        emit_plain_transfer(t, stores ? "_store_b32" : "_load_b32", n)->mask = mask;
    }
}

static void load_transposed(struct translator *t, unsigned width)
{
    bool from_lds = t->instruction->format == FORMAT_DS;
    if (!from_lds && t->lanes != HALF_LANES)
        reject(t, "is not implemented for wave64");
    struct operand rows = emit_plain_transfer(t, from_lds ? "_load_b64" : "_load_b128", 0)->dst;
    struct ir_op *op = emit(t, IR_TRANSPOSE);
    op->mask = in_mask(t, CODE_EXEC);
    op->dst = op->src[0] = rows;
    op->transposition.item_bits = (uint8_t)width;
    op->transposition.group_lanes = from_lds ? 16 : 8;
}

static const struct special_row rows[] = {
    {"global_load_block scratch_load_block", transfer_block, false},
    {"global_store_block scratch_store_block", transfer_block, true},
    {"ds_read_b64_tr_b16 global_load_tr_b128", load_transposed, 16},
    {"ds_read_b64_tr_b8", load_transposed, 8},
    {"ds_read_b64_tr_b4", load_transposed, 4},
};

bool translate_special_transfer(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
