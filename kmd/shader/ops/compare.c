/* Comparisons: a few tests, with their sources exchanged or their answers inverted. */
#include "kmd/shader/ops/compare.h"

#include "kmd/shader/formats.h"
#include "kmd/shader/ops/families.h"
#include "kmd/shader/ops/modifiers.h"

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
        KERNEL_eq_##t, KERNEL_lt_##t, KERNEL_le_##t, KERNEL_lg_##t, KERNEL_unordered_##t,          \
            KERNEL_class_##t                                                                       \
    }

static const struct compared_type {
    struct type_word word;
    enum type type;
    uint16_t kernels[NEVER];  /* by enum test */
    uint64_t smallest_normal; /* unpacked */
} types[] = {
    {{'f', 16}, F16, REAL_TESTS(f32), 0x38800000},
    {{'f', 32}, F32, REAL_TESTS(f32), 0x00800000},
    {{'f', 64}, F64, REAL_TESTS(f64), 0x0010000000000000},
    {{'u', 16}, U16, {KERNEL_eq, KERNEL_lt_i32}, 0},
    {{'i', 16}, I16, {KERNEL_eq, KERNEL_lt_i32}, 0},
    {{'u', 32}, B32, {KERNEL_eq, KERNEL_lt_u32}, 0},
    {{'i', 32}, B32, {KERNEL_eq, KERNEL_lt_i32}, 0},
    {{'u', 64}, U64, {KERNEL_eq64, KERNEL_lt_u64}, 0},
    {{'i', 64}, I64, {KERNEL_eq64, KERNEL_lt_i64}, 0},
};

/* For a name such as "lt_f32". The caller says where the flags go. NULL for any other name. */
static struct step *emit_test(struct translator *t, struct name name)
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
    enum denormals denormals = is_class ? DENORMALS_KEPT : DENORMALS_BY_MODE;
    enum type second_type = !is_class ? compared->type : word.bits == 16 ? U16 : B32;
    struct operand a = read_modified(t, 0, compared->type, denormals);
    struct operand b = read_modified(t, 1, second_type, denormals);
    bool exchanged = predicate->changes & EXCHANGED;
    if (predicate->test == NEVER)
        compute2(t, KERNEL_lt_u32, NO_OPERAND, NO_OPERAND);
    else
        compute(t, compared->kernels[predicate->test], exchanged ? b : a, exchanged ? a : b,
                constant(compared->smallest_normal));
    t->computed->option = (predicate->changes & INVERTED) != 0;
    return t->computed;
}

bool translate_compare(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    bool sets_exec = take_word(&name, "cmpx");
    struct step *step = sets_exec || take_word(&name, "cmp") ? emit_test(t, name) : NULL;
    if (!step)
        return false;

    unsigned words = t->lanes / HALF_LANES;
    step->mask = t->write_mask;
    step->flag_out =
        sets_exec ? CODE_EXEC : scalar_destination(t, t->instruction->scalar_dst, words);
    if (sets_exec && t->isa->generation == 9)
        emit_scalar_move(t, scalar_destination(t, t->instruction->scalar_dst, words),
                         in_scalar(CODE_EXEC), words);
    return true;
}

static struct step *set_condition(struct wave *wave, struct step *step)
{
    wave->scalar[SCALAR_SCC] = wave->scalar[step->src[0]] & 1;
    return next_step(wave, step);
}

bool translate_scalar_compare(struct translator *t)
{
    struct name name = name_of(t->instruction->name);
    struct step *step = take_word(&name, "cmp") ? emit_test(t, name) : NULL;
    if (!step)
        return false;
    uint8_t flags = step->flag_out = temporary_pair(t);
    emit(t, set_condition)->src[0] = flags;
    return true;
}
