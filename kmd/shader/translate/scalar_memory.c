/* Loads, stores and atomics of scalar registers. */
#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/memory_names.h"

bool translate_scalar_memory(struct translator *t)
{
    const struct memory_fields *fields = &t->instruction->memory;
    struct name name = name_of(t->instruction->name);
    bool in_buffer = take_word(&name, "buffer");
    struct access access = {
        .offset = fields->offset,
        .space = in_buffer ? SPACE_BUFFER : SPACE_GLOBAL,
        .scope = fields->scope,
    };
    if (!parse_transfer(t, name, &access))
        return false;

    unsigned words = (unsigned)div_round_up(access.size, 4), base_words = in_buffer ? 4 : 2;
    bool is_atomic = access.transfer == TRANSFER_ATOMIC;
    struct ir_op *op = emit(t, IR_SCALAR_ACCESS);
    op->access = access;
    op->src[ACCESS_BASE] = in_scalars(scalar_source(t, fields->base, base_words), base_words);
    op->src[ACCESS_SCALAR_OFFSET] = in_scalar(scalar_source(t, fields->scalar_offset, 1));
    if (access.transfer >= TRANSFER_STORE)
        op->src[ACCESS_DATA] = in_scalars(scalar_source(t, fields->data[0], words), words);
    if (is_atomic && has_second_operand(access.atomic))
        op->src[ACCESS_SECOND] =
            in_scalars(scalar_source(t, fields->data[0], 2 * words) + words, words);
    if (access.transfer != TRANSFER_STORE)
        op->dst = in_scalars(is_atomic && !fields->returns
                                 ? SCALAR_SINK
                                 : scalar_destination(t, fields->data[0], words),
                             words);
    return true;
}
