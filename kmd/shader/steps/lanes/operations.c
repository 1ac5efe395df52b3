/* A step for each lane operation. */
#include "kmd/shader/ir/operations/trigonometry.h"
#include "kmd/shader/ir/transcendentals.h"
#include "kmd/shader/steps/lanes/simd.h"

typedef uint32_t type_NONE;
typedef uint32_t type_U32;
typedef int32_t type_I32;
typedef float type_F32;
typedef struct pair type_PAIR;
typedef double type_F64;

/* A source or the result, in half a wave. */
struct half {
    uint32_t *low, *high;
    double *doubles; /* the rows, joined: compilers do that badly lane by lane */
};

#define IS_F64(T) _Generic((type_##T){0}, double : true, default : false)

/* Where a result waits when only some lanes take it. The other step_rows hold scalar sources. */
#define PARTIAL_RESULT 3

__attribute__((noinline)) static uint32_t *spread_scalar(struct wave *wave, const struct ir_op *op,
                                                         unsigned n)
{
    uint32_t *rows = wave->step_rows[n];
    uint64_t value = scalar_source_pair(wave, op, n);
    size_t lanes = wave->lanes, words = op->src[n].words;
    for (size_t word = 0; word < words; word++, value >>= 32)
        for (size_t first = 0; first < lanes; first += HALF_LANES)
            FOR_HALF (i) {
                rows[word * lanes + first + i] = (uint32_t)value;
            }
    return rows;
}

ALWAYS_INLINE uint32_t *rows_of(struct wave *wave, const struct ir_op *op, unsigned n,
                                unsigned words)
{
    return !words || is_row(op->src[n]) ? source_row(wave, op, n) : spread_scalar(wave, op, n);
}

ALWAYS_INLINE struct half open_source(uint32_t *row, size_t lanes, double *doubles)
{
    if (doubles)
        join_doubles(doubles, row, row + lanes);
    return (struct half){row, row + lanes, doubles};
}

#define READ_NONE(half, i) ((void)(half), 0)
#define READ_U32(half, i) (half).low[i]
#define READ_I32(half, i) (int32_t) READ_U32(half, i)
#define READ_F32(half, i) as_f32(READ_U32(half, i))
#define READ_PAIR(half, i) pair_of((half).low[i], (half).high[i])
#define READ_F64(half, i) (half).doubles[i]

ALWAYS_INLINE void write_pair(struct half half, size_t i, struct pair value)
{
    half.low[i] = value.low;
    half.high[i] = value.high;
}

#define WRITE_NONE(half, i, value) (void)(value)
#define WRITE_U32(half, i, value) (half).low[i] = (uint32_t)(value)
#define WRITE_I32 WRITE_U32
#define WRITE_F32(half, i, value) (half).low[i] = bits_f32((float)(value))
#define WRITE_PAIR write_pair
#define WRITE_F64(half, i, value) (half).doubles[i] = (double)(value)

/* Finishes a step that left a partial result. */
__attribute__((noinline)) static struct step *merge(struct wave *wave, struct step *step,
                                                    uint64_t active)
{
    const struct ir_op *op = &step->op;
    const uint32_t *result = wave->step_rows[PARTIAL_RESULT];
    uint32_t *dst = result_row(wave, op);
    size_t lanes = wave->lanes, count = op->dst.words * lanes;
    for (size_t first = 0; first < lanes; first += HALF_LANES) {
        uint32_t mask = (uint32_t)(active >> first);
        for (size_t at = first; at < count; at += lanes)
            FOR_HALF (i) {
                dst[at + i] = blend_bits(spread_bit(mask, i), result[at + i], dst[at + i]);
            }
    }
    return next_step(wave, step);
}

/* An operation without flags is told by this test's type, which no expression of words has. */
#define NO_FLAG ((long)0)
#define HAS_FLAG(test) _Generic(test, long : false, default : true)

#define OPEN_SOURCE(n, T) open_source(rows[n] + first, lanes, IS_F64(T) ? doubles[n] : NULL)

#define FLAGGED(name, D, A, B, C, value, test)                                                     \
    static struct step *run_##name(struct wave *wave, struct step *step)                           \
    {                                                                                              \
        const struct ir_op *op = &step->op;                                                        \
        uint32_t *rows[3] = {rows_of(wave, op, 0, WORDS_##A), rows_of(wave, op, 1, WORDS_##B),     \
                             rows_of(wave, op, 2, WORDS_##C)};                                     \
        size_t lanes = wave->lanes, first = 0;                                                     \
        bool whole = WORDS_##D == 0 || has_all_lanes(wave, op);                                    \
        uint32_t *out = whole ? result_row(wave, op) : wave->step_rows[PARTIAL_RESULT];            \
        uint64_t flags_in = scalar_pair(wave, op->src[FLAGS_IN].index), flags_out = 0;             \
        bool has_flag = false;                                                                     \
        do {                                                                                       \
            double doubles[4][HALF_LANES];                                                         \
            struct half half_a = OPEN_SOURCE(0, A), half_b = OPEN_SOURCE(1, B);                    \
            struct half half_c = OPEN_SOURCE(2, C);                                                \
            struct half result = {out + first, out + first + lanes, doubles[3]};                   \
            uint32_t flags[HALF_LANES];                                                            \
            FOR_HALF (i) {                                                                         \
                __attribute__((unused)) uint32_t lane = (uint32_t)(first + i);                     \
                __attribute__((unused)) uint32_t flag =                                            \
                    spread_bit((uint32_t)(flags_in >> first), i);                                  \
                __attribute__((unused)) type_##A a = READ_##A(half_a, i);                          \
                __attribute__((unused)) type_##B b = READ_##B(half_b, i);                          \
                __attribute__((unused)) type_##C c = READ_##C(half_c, i);                          \
                has_flag = HAS_FLAG(test);                                                         \
                flags[i] = (test) ? UINT32_MAX : 0;                                                \
                WRITE_##D(result, i, value);                                                       \
            }                                                                                      \
            if (IS_F64(D))                                                                         \
                split_doubles(result.doubles, result.low, result.high);                            \
            if (has_flag)                                                                          \
                flags_out |= (uint64_t)pack_flags(flags) << first;                                 \
            first += HALF_LANES;                                                                   \
        } while (first < lanes);                                                                   \
        uint64_t active = active_lanes(wave, op); /* the flags may replace it */                   \
        if (has_flag)                                                                              \
            write_flags(wave, op, (op->lanes.inverts_flags ? ~flags_out : flags_out) & active);    \
        return likely(whole) ? next_step(wave, step) : merge(wave, step, active);                  \
    }
#include "kmd/shader/ir/operations/lanes.inc"
#undef FLAGGED

/* A switch, as a table of addresses would be relocated in every process that loads the library. */
step_function *WIDE(lane_step)(enum lane_operation operation)
{
    switch (operation) {
#define FLAGGED(name, ...)                                                                         \
    case LANE_##name:                                                                              \
        return run_##name;
#include "kmd/shader/ir/operations/lanes.inc" /* NOLINT(readability-duplicate-include) */
    default:
        return NULL;
    }
}
