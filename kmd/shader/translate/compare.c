/* Comparisons: a few tests, with their sources exchanged or their answers inverted. */
#include "kmd/shader/translate/compare.h"

#include "kmd/shader/isa/number_formats.h"
#include "kmd/shader/translate/families.h"
#include "kmd/shader/translate/modifiers.h"

enum test {
    EQUAL,
    LESS,
    LESS_OR_EQUAL,
    LESS_OR_GREATER,
    UNORDERED,
    CLASS,
    NEVER
};
enum {
    EXCHANGED = 1,
    INVERTED = 2
};

static const struct predicate {
    char names[8];
    enum test test;
    unsigned changes;
} real_predicates[] =
    {
        {"f", NEVER, 0},
        {"t tru", NEVER, INVERTED},
        {"eq", EQUAL, 0},
        {"neq", EQUAL, INVERTED},
        {"lt", LESS, 0},
        {"nlt", LESS, INVERTED},
        {"gt", LESS, EXCHANGED},
        {"ngt", LESS, EXCHANGED | INVERTED},
        {"le", LESS_OR_EQUAL, 0},
        {"nle", LESS_OR_EQUAL, INVERTED},
        {"ge", LESS_OR_EQUAL, EXCHANGED},
        {"nge", LESS_OR_EQUAL, EXCHANGED | INVERTED},
        {"lg", LESS_OR_GREATER, 0},
        {"nlg", LESS_OR_GREATER, INVERTED},
        {"u", UNORDERED, 0},
        {"o", UNORDERED, INVERTED},
        {"class", CLASS, 0},
},
  integer_predicates[] = {
      {"f", NEVER, 0},         {"t", NEVER, INVERTED},
      {"eq", EQUAL, 0},        {"ne", EQUAL, INVERTED},
      {"lt", LESS, 0},         {"ge", LESS, INVERTED},
      {"gt", LESS, EXCHANGED}, {"le", LESS, EXCHANGED | INVERTED},
};

#define REAL_TESTS(t)                                                                              \
    {                                                                                              \
        LANE_eq_##t, LANE_lt_##t, LANE_le_##t, LANE_lg_##t, LANE_unordered_##t, LANE_class_##t     \
    }

static const struct compared_type {
    struct type_word word;
    enum type type;
    uint16_t operations[NEVER]; /* by enum test */
    uint64_t smallest_normal;   /* unpacked */
} types[] = {
    {{'f', 16}, F16, REAL_TESTS(f32), 0x38800000},
    {{'f', 32}, F32, REAL_TESTS(f32), 0x00800000},
    {{'f', 64}, F64, REAL_TESTS(f64), 0x0010000000000000},
    {{'u', 16}, U16, {LANE_eq, LANE_lt_i32}, 0},
    {{'i', 16}, I16, {LANE_eq, LANE_lt_i32}, 0},
    {{'u', 32}, B32, {LANE_eq, LANE_lt_u32}, 0},
    {{'i', 32}, B32, {LANE_eq, LANE_lt_i32}, 0},
    {{'u', 64}, U64, {LANE_eq64, LANE_lt_u64}, 0},
    {{'i', 64}, I64, {LANE_eq64, LANE_lt_i64}, 0},
};

/* For a name such as "lt_f32". The caller says where the flags go. NULL for any other name. */
static struct ir_op *emit_test(struct translator *t, struct name name)
{
    struct type_word word = take_type(&name);
    const struct compared_type *compared = types;
    while (compared->word.kind != word.kind || compared->word.bits != word.bits)
        if (++compared == types + ARRAY_SIZE(types))
            return NULL;
    const struct predicate *predicate = word.kind == 'f'
                                            ? FIND_ROW(t, real_predicates, name.text)
                                            : FIND_ROW(t, integer_predicates, name.text);
    if (!predicate)
        return NULL;

    bool is_class = predicate->test == CLASS;
    t->keeps_signalling = is_class;
    enum denormals denormals = is_class ? DENORMALS_KEPT : DENORMALS_BY_MODE;
    enum type second_type = !is_class ? compared->type : word.bits == 16 ? U16 : B32;
    struct operand a = read_modified(t, 0, compared->type, denormals);
    struct operand b = read_modified(t, 1, second_type, denormals);
    bool exchanged = predicate->changes & EXCHANGED;
    if (predicate->test == NEVER)
        compute2(t, LANE_lt_u32, NO_OPERAND, NO_OPERAND);
    else
        compute(t, compared->operations[predicate->test], exchanged ? b : a, exchanged ? a : b,
                constant(compared->smallest_normal));
    t->computed->lanes.inverts_flags = predicate->changes & INVERTED;
    return t->computed;
}

bool translate_compare(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    bool sets_exec = take_word(&name, "cmpx");
    struct ir_op *op = sets_exec || take_word(&name, "cmp") ? emit_test(t, name) : NULL;
    if (!op)
        return false;

    unsigned words = t->lanes / HALF_LANES;
    op->mask = in_mask(t, t->write_mask);
    op->flags_out = in_mask(
        t, sets_exec ? CODE_EXEC : scalar_destination(t, t->instruction->scalar_dst, words));
    if (sets_exec && t->isa->generation == 9)
        emit_scalar_move(t, scalar_destination(t, t->instruction->scalar_dst, words),
                         in_scalar(CODE_EXEC), words);
    return true;
}

bool translate_scalar_compare(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    struct ir_op *op = take_word(&name, "cmp") ? emit_test(t, name) : NULL;
    if (!op)
        return false;
    op->flags_out = in_mask(t, temporary_pair(t));
    emit_scalar(t, SCALAR_OP_and32, SCALAR_SCC, op->flags_out, constant(1));
    return true;
}
