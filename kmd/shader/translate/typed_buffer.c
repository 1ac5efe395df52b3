/* Buffer loads and stores that convert, by the format in the instruction or in the descriptor. */
#include <string.h>

#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/special_transfers.h"

bool translate_typed_buffer(struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    struct name name = name_of(instruction->name);
    if (!take_word(&name, "format"))
        return false;
    struct typed_access typed = {
        .format = (int8_t)(instruction->format == FORMAT_MTBUF ? instruction->memory.format : -1),
        .is_half = take_word(&name, "d16"),
        .is_high = take_word(&name, "hi"),
    };
    typed.components = (uint8_t)strlen(strrchr(name.text, '_') + 1); /* x to xyzw */
    unsigned words = typed.is_half ? (typed.components + 1U) / 2 : typed.components;
    struct operand rows = in_rows(vector_rows(t, instruction->dst, words), words);
    bool stores = take_word(&name, "store");

    struct ir_op *op = emit_plain_transfer(t, stores ? "_store_b32" : "_load_b32", 0);
    typed.access = op->access;
    op->kind = IR_TYPED_ACCESS;
    op->typed = typed;
    if (stores || typed.is_half) /* which may keep the other half of a register */
        op->src[ACCESS_DATA] = rows;
    if (!stores)
        op->dst = rows;
    return true;
}
