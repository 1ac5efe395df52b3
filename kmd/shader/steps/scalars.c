/* A step for each scalar operation. */
#include "kmd/shader/ir/operations/scalar_bits.h"
#include "kmd/shader/steps/functions.h"

typedef uint32_t type_NONE;
typedef uint32_t type_U32;
typedef int32_t type_I32;
typedef uint64_t type_U64;
typedef int64_t type_I64;
typedef struct pair type_PAIR;
typedef struct pair type_SIGNED_PAIR;

ALWAYS_INLINE void read_operand(const struct wave *wave, const struct ir_op *op, unsigned n,
                                void *operand, size_t size)
{
    uint64_t value = size == 8 ? scalar_source_pair(wave, op, n) : scalar_source_word(wave, op, n);
    memcpy(operand, &value, size);
}

#define SCALAR(name, names, scc_use, D, A, B, value, condition)                                    \
    static struct step *scalar_##name(struct wave *wave, struct step *step)                        \
    {                                                                                              \
        const struct ir_op *op = &step->op;                                                        \
        type_##A a;                                                                                \
        type_##B b;                                                                                \
        read_operand(wave, op, 0, &a, sizeof(a));                                                  \
        read_operand(wave, op, 1, &b, sizeof(b));                                                  \
        __attribute__((unused)) word scc = -scalar_source_word(wave, op, FLAGS_IN);                \
        type_##D d = value;                                                                        \
        word flag = (condition)&1;                                                                 \
        memcpy(&wave->scalar[op->dst.index], &d, WORDS_##D * sizeof(word));                        \
        wave->scalar[op->flags_out.words ? op->flags_out.index : SCALAR_SINK] = flag;              \
        return next_step(wave, step);                                                              \
    }
#include "kmd/shader/ir/operations/scalars.inc"
#undef SCALAR

/* A switch, as a table of addresses would be relocated in every process that loads the library. */
step_function *scalar_step(enum scalar_operation operation)
{
    switch (operation) {
#define SCALAR(name, ...)                                                                          \
    case SCALAR_OP_##name:                                                                         \
        return scalar_##name;
#include "kmd/shader/ir/operations/scalars.inc" /* NOLINT(readability-duplicate-include) */
    default:
        return NULL;
    }
}
