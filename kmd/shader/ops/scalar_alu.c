/* Scalar integer instructions. */
#include "kmd/shader/ops/scalar_alu.h"

#include "kmd/shader/lanes/integers.h"
#include "kmd/shader/ops/families.h"

static uint64_t field_of(uint64_t value, uint32_t control, unsigned size, bool is_signed)
{
    unsigned offset = control & (size - 1), width = bits(control, 22, 16);
    value = is_signed ? (uint64_t)((int64_t)value >> offset) : value >> offset;
    if (width == 0 || width >= 64)
        return width ? value : 0;
    uint64_t sign = (uint64_t)is_signed << (width - 1);
    return ((value & ~(UINT64_MAX << width)) ^ sign) - sign;
}

/* Bit 0 of each group of four is set if any of the group is. */
static uint64_t any_in_quad(uint64_t mask)
{
    return (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111111111111111;
}

static uint64_t quad_mask(uint64_t mask)
{
    uint64_t result = 0;
    FOR_EACH_LANE_IN(lane, mask)
    result |= (uint64_t)1 << lane / 4;
    return result;
}

static uint64_t doubled_bits(uint32_t mask)
{
    uint64_t result = 0;
    FOR_EACH_LANE_IN(lane, mask)
    result |= (uint64_t)3 << 2 * lane;
    return result;
}

static int first_one(uint64_t value)
{
    return value ? __builtin_ctzll(value) : -1;
}

static int zeros_above(uint64_t value, int size)
{
    return value ? __builtin_clzll(value) - (64 - size) : -1;
}

static uint32_t magnitude(uint32_t value)
{
    return value & SIGN_32 ? -value : value;
}

typedef uint32_t type_NONE;
typedef uint32_t type_U32;
typedef int32_t type_I32;
typedef uint64_t type_U64;
typedef int64_t type_I64;
typedef struct pair type_PAIR;
typedef struct pair type_SIGNED_PAIR;

#define KIND_OF_NONE KIND_32
#define KIND_OF_U32 KIND_32
#define KIND_OF_I32 KIND_32
#define KIND_OF_U64 KIND_U64
#define KIND_OF_I64 KIND_I64
#define KIND_OF_PAIR KIND_U64
#define KIND_OF_SIGNED_PAIR KIND_I64
#define SIZE_OF_NONE 0
#define SIZE_OF_U32 4
#define SIZE_OF_U64 8
#define SIZE_OF_PAIR 8

ALWAYS_INLINE void read_operand(const struct wave *wave, const struct step *step, unsigned n,
                                void *operand, size_t size)
{
    uint64_t value = size == 8 ? source_u64(wave, step, n) : source_u32(wave, step, n);
    memcpy(operand, &value, size);
}

#define OPERATION(name, names, D, A, B, value, condition)                                          \
    static struct step *scalar_##name(struct wave *wave, struct step *step)                        \
    {                                                                                              \
        type_##A a;                                                                                \
        type_##B b;                                                                                \
        read_operand(wave, step, 0, &a, sizeof(a));                                                \
        read_operand(wave, step, 1, &b, sizeof(b));                                                \
        __attribute__((unused)) word scc = -wave->scalar[SCALAR_SCC];                              \
        type_##D d = value;                                                                        \
        wave->scalar[SCALAR_SCC] = (condition)&1;                                                  \
        memcpy(&wave->scalar[step->dst], &d, SIZE_OF_##D);                                         \
        return next_step(wave, step);                                                              \
    }
#define SIMPLE_SCC OPERATION
#define SIMPLE(...) SIMPLE_SCC(__VA_ARGS__, scc)
#include "kmd/shader/ops/scalar_operations.inc"
#include "kmd/shader/ops/simple_scalars.inc"
#undef OPERATION
#undef SIMPLE_SCC

static const struct scalar_row {
    char names[50];
    uint8_t dst_size, kinds[2];
    uint16_t role;
    step_function *run;
} rows[] = {
#define ROW(role, run, names, D, A, B, ...)                                                        \
    {names, SIZE_OF_##D, {KIND_OF_##A, KIND_OF_##B}, role, run},
#define SIMPLE_SCC(name, ...) ROW(ROLE_SCALAR + SIMPLE_##name, scalar_##name, __VA_ARGS__)
#include "kmd/shader/ops/simple_scalars.inc" /* NOLINT(readability-duplicate-include) */
#define OPERATION(name, ...) ROW(ROLE_OPAQUE, scalar_##name, __VA_ARGS__)
#include "kmd/shader/ops/scalar_operations.inc" /* NOLINT(readability-duplicate-include) */
};

static void emit_operation(struct translator *t, const struct scalar_row *row, unsigned dst,
                           struct operand a, struct operand b)
{
    struct step *step = emit(t, row->run);
    step->role = row->role;
    step->dst = dst;
    set_source(step, 0, a);
    set_source(step, 1, b);
}

void emit_scalar_move(struct translator *t, unsigned dst, struct operand source, unsigned count)
{
    emit_operation(t, &rows[count == 2 ? SIMPLE_mov64 : SIMPLE_mov32], dst, source, constant(0));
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

    unsigned words = row->dst_size / 4U, dst = scalar_destination(t, t->instruction->dst, words);
    struct operand source = source_operand(t, t->instruction->src[0], row->kinds[0]);
    struct operand exec = in_scalar(CODE_EXEC);
    bool in_the_way =
        (source.at + words > dst && dst + words > source.at) || dst + words > CODE_EXEC;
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
        bool is_unsigned = row->dst_size == 0 && take_type(&name).kind == 'u';
        b = constant(is_unsigned ? (uint16_t)instruction->immediate
                                 : (uint32_t)instruction->immediate);
        a = in_scalar(scalar_source(t, dst, 1));
    } else {
        a = source_operand(t, instruction->src[0], row->kinds[0]);
        b = source_operand(t, instruction->format == FORMAT_SOP1 ? dst : instruction->src[1],
                           row->kinds[1]);
    }
    emit_operation(t, row, scalar_destination(t, dst, row->dst_size / 4U), a, b);
    return true;
}
