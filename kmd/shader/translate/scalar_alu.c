/* Scalar integer instructions. */
#include "kmd/shader/translate/families.h"

enum {
    IGNORES_SCC = 0,
    READS_SCC = 1,
    WRITES_SCC = 2
};

#define KIND_OF_NONE KIND_32
#define KIND_OF_U32 KIND_32
#define KIND_OF_I32 KIND_32
#define KIND_OF_U64 KIND_U64
#define KIND_OF_I64 KIND_I64
#define KIND_OF_PAIR KIND_U64
#define KIND_OF_SIGNED_PAIR KIND_I64

static const struct scalar_row {
    char names[50];
    uint8_t scc_use, dst_words, kinds[2];
} rows[SCALAR_OPERATION_COUNT] = {
#define SCALAR(name, names, scc_use, D, A, B, ...)                                                 \
    {names, scc_use, WORDS_##D, {KIND_OF_##A, KIND_OF_##B}},
#include "kmd/shader/ir/operations/scalars.inc"
};

static void emit_operation(struct translator *t, const struct scalar_row *row, unsigned dst,
                           struct operand a, struct operand b)
{
    struct ir_op *op = emit_scalar(t, (enum scalar_operation)(row - rows), dst, a, b);
    if (row->scc_use & READS_SCC)
        op->src[FLAGS_IN] = in_scalar(SCALAR_SCC);
    if (row->scc_use & WRITES_SCC)
        op->flags_out = in_scalar(SCALAR_SCC);
}

/* EXEC = S0 op EXEC. The destination gets the old EXEC, or with wrexec the new one. */
static bool translate_exec_change(struct translator *t, struct name name, bool saves)
{
    static const char reversed[][2][16] = {
        {"andn1_b32", "andn2_b32"},    {"andn1_b64", "andn2_b64"},  {"and_not0_b32", "andn2_b32"},
        {"and_not0_b64", "andn2_b64"}, {"orn1_b32", "orn2_b32"},    {"orn1_b64", "orn2_b64"},
        {"or_not0_b32", "orn2_b32"},   {"or_not0_b64", "orn2_b64"},
    };
    const char(*other)[16] = FIND_ROW(t, reversed, name.text);
    const struct scalar_row *row = FIND_ROW(t, rows, other ? other[1] : name.text);
    if (!row)
        return false;

    unsigned words = row->dst_words, dst = scalar_destination(t, t->instruction->dst, words);
    struct operand source = source_operand(t, t->instruction->src[0], row->kinds[0]);
    struct operand exec = in_scalar(CODE_EXEC);
    bool in_the_way =
        (source.index + words > dst && dst + words > source.index) || dst + words > CODE_EXEC;
    unsigned saved = in_the_way ? temporary_pair(t) : dst;
    if (saves)
        emit_scalar_move(t, saved, exec, words);
    emit_operation(t, row, CODE_EXEC, other ? exec : source, other ? source : exec);
    if (!saves || in_the_way)
        emit_scalar_move(t, dst, saves ? in_scalar(saved) : exec, words);
    return true;
}

bool translate_scalar_alu(struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    struct name name = name_of(instruction->name);
    bool saves = take_word(&name, "saveexec");
    if (saves || take_word(&name, "wrexec"))
        return translate_exec_change(t, name, saves);
    const struct scalar_row *row = FIND_ROW(t, rows, name.text);
    if (!row)
        return false;

    /* An instruction with a field too few takes its destination as a source. */
    unsigned dst = instruction->dst;
    struct operand a, b;
    if (instruction->format == FORMAT_SOPK) {
        bool is_unsigned = row->dst_words == 0 && take_type(&name).kind == 'u';
        b = constant(is_unsigned ? (uint16_t)instruction->immediate
                                 : (uint32_t)instruction->immediate);
        a = in_scalar(scalar_source(t, dst, 1));
    } else {
        a = source_operand(t, instruction->src[0], row->kinds[0]);
        b = source_operand(t, instruction->format == FORMAT_SOP1 ? dst : instruction->src[1],
                           row->kinds[1]);
    }
    emit_operation(t, row, scalar_destination(t, dst, row->dst_words), a, b);
    return true;
}
