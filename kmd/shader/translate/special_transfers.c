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

/* Loads to temporaries, as the result may have fewer registers than each lane loads. */
static struct ir_op *load_rows(struct translator *t, unsigned words)
{
    static const char *const names[] = {[2] = "_load_b64", "_load_b96", "_load_b128"};
    const struct instruction *original = t->instruction;
    struct instruction anywhere = *original;
    anywhere.dst = CODE_VGPR;
    t->instruction = &anywhere;
    struct ir_op *load = emit_plain_transfer(t, names[words], 0);
    t->instruction = original;
    load->dst = in_rows(temporary_rows(t, words), words);
    return load;
}

static void transpose(struct translator *t, struct operand loaded, unsigned words,
                      struct transposition transposition)
{
    struct ir_op *op = emit(t, IR_TRANSPOSE);
    op->mask = in_mask(t, CODE_EXEC);
    op->src[0] = loaded;
    op->dst = in_rows(vector_rows(t, t->instruction->dst, words), words);
    op->transposition = transposition;
}

static void read_lds_transposed(struct translator *t, unsigned item_bits)
{
    unsigned words = item_bits == 6 ? 3 : 2;
    transpose(t, load_rows(t, words)->dst, words, (struct transposition){(uint8_t)item_bits, 16});
}

/* A wave64 loads what a wave32 does, and spreads that over twice the lanes. */
static void load_global_transposed(struct translator *t, unsigned item_bits)
{
    struct operand low_lanes = in_mask(t, temporary_pair(t));
    emit_scalar(t, SCALAR_OP_and64, low_lanes.index, in_scalar(CODE_EXEC), constant(UINT32_MAX));
    unsigned words = item_bits / 4;
    struct ir_op *load = load_rows(t, words);
    load->mask = low_lanes;
    transpose(t, load->dst, words * HALF_LANES / t->lanes,
              (struct transposition){(uint8_t)item_bits, 8});
}

static const struct special_row rows[] = {
    {"global_load_block scratch_load_block", transfer_block, false},
    {"global_store_block scratch_store_block", transfer_block, true},
    {"global_load_tr_b128", load_global_transposed, 16},
    {"global_load_tr_b64", load_global_transposed, 8},
    {"ds_read_b64_tr_b16", read_lds_transposed, 16},
    {"ds_read_b64_tr_b8", read_lds_transposed, 8},
    {"ds_read_b96_tr_b6", read_lds_transposed, 6},
    {"ds_read_b64_tr_b4", read_lds_transposed, 4},
};

bool translate_special_transfer(struct translator *t)
{
    return TRANSLATE_SPECIAL(t, rows);
}
