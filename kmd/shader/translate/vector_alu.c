/* The encodings that lead to the ALU table: plain vector, VOPD, and scalar floating point. */
#include "kmd/shader/translate/alu_table.h"
#include "kmd/shader/translate/arithmetic.h"
#include "kmd/shader/translate/compare.h"
#include "kmd/shader/translate/dot.h"
#include "kmd/shader/translate/families.h"

/* The result, repacked. */
static struct operand run_row(struct translator *t, const struct alu_row *row)
{
    const struct instruction *instruction = t->instruction;
    unsigned codes[3] = {instruction->src[0], instruction->src[1], instruction->src[2]};
    if (row->flags & (LITERAL_B | LITERAL_C)) {
        codes[2] = row->flags & LITERAL_B ? codes[1] : CODE_LITERAL;
        codes[1] = row->flags & LITERAL_B ? CODE_LITERAL : codes[1];
    }
    /* In VOP3, a scalar destination takes the place of abs. */
    unsigned abs =
        row->flags & FLAG_OUT && instruction->format == FORMAT_VOP3 ? 0 : instruction->abs;

    t->keeps_signalling = row->flags & SELECTS;
    struct operand sources[3] = {NO_OPERAND, NO_OPERAND, NO_OPERAND};
    for (unsigned n = 0; n < 3 && row->src[n]; n++) {
        bool accumulator = n == 2 && row->flags & ACCUMULATES;
        sources[n] =
            read_source(t, accumulator ? DESTINATION : n, accumulator ? instruction->dst : codes[n],
                        row->src[n], denormals_of(row));
        if (abs >> n & 1)
            sources[n] = absolute(t, sources[n], row->src[n]);
    }
    struct alu_row chosen = row_in_arithmetic(t, row);
    return evaluate(t, &chosen, sources, instruction->neg);
}

bool translate_vector_alu(struct translator *t)
{
    const struct alu_row *row = find_alu_row(t, name_of(t->instruction->name));
    if (row)
        write_result(t, run_row(t, row), row->dst);
    return row != NULL;
}

static struct operand run_half(struct translator *t, const struct instruction *half)
{
    struct name name = name_of(half->name);
    take_word(&name, "dual");
    const struct alu_row *row = find_alu_row(t, name);
    struct operand value = NO_OPERAND;
    t->instruction = half;
    if (row)
        value = run_row(t, row);
    else if (!run_dot(t, name, &value))
        t->problem = NOT_IMPLEMENTED;
    return value;
}

static bool reads(const struct instruction *half, unsigned code)
{
    return half->src[0] == code || half->src[1] == code;
}

/* Both halves read before either writes. Mostly, one order of the two is as good. */
bool translate_dual(struct translator *t)
{
    const struct instruction *whole = t->instruction;
    struct instruction halves[2] = {*whole, *whole};
    halves[1].name = whole->second.name;
    halves[1].dst = whole->second.dst;
    halves[1].src[0] = whole->second.src[0];
    halves[1].src[1] = whole->second.src[1];
    if (t->lanes != HALF_LANES)
        reject(t, "needs wave32");

    bool reversed = reads(&halves[1], halves[0].dst);
    const struct instruction *first = &halves[reversed], *second = &halves[!reversed];
    bool must_wait = reads(second, first->dst);
    struct operand value = run_half(t, first);
    if (must_wait)
        value = compute1(t, LANE_mov, value);
    else
        write_rows(t, vector_rows(t, first->dst, 1), value, 1);
    write_rows(t, vector_rows(t, second->dst, 1), run_half(t, second), 1);
    if (must_wait)
        write_rows(t, vector_rows(t, first->dst, 1), value, 1);
    t->instruction = whole;
    return true;
}

/* These are rare enough to be worked out in every lane, by the same operations. */
bool translate_scalar_float(struct translator *t)
{
    const struct instruction *original = t->instruction;
    if (original->format == FORMAT_SOPC)
        return translate_scalar_compare(t);

    struct instruction instruction = *original;
    struct name name = name_of(instruction.name);
    if (take_word(&name, "s"))
        instruction.dst = (uint16_t)scalar_in_vector_field(t);
    if (take_word(&name, "hi"))
        instruction.op_sel = 1;
    const struct alu_row *row = find_alu_row(t, name);
    if (!row || instruction.dst >= CODE_VGPR)
        return false;

    t->instruction = &instruction;
    uint32_t result = as_rows(t, run_row(t, row), 1);
    t->instruction = original;
    struct ir_op *op = emit(t, IR_READ_LANE);
    op->src[0] = in_row(result);
    op->src[1] = constant(0);
    op->dst = in_scalar(scalar_destination(t, instruction.dst, 1));
    return true;
}
