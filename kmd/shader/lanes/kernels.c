/* Expands each lane operation over a wave, once for each variant. */
#include "kmd/shader/lanes/elementary.h"
#include "kmd/shader/lanes/simd.h"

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
    uint64_t scalar;
    bool is_scalar;
};

#define IS_F64(T) _Generic((type_##T){0}, double : true, default : false)

ALWAYS_INLINE uint64_t scalar_source(const struct wave *wave, const struct step *step, unsigned n,
                                     unsigned words, unsigned scalars)
{
    if (!(scalars >> n & 1))
        return 0;
    return words == 2 ? source_u64(wave, step, n) : source_u32(wave, step, n);
}

ALWAYS_INLINE struct half open_source(uint32_t *row, size_t lanes, double *doubles, uint64_t scalar,
                                      bool is_scalar)
{
    if (doubles && !is_scalar)
        join_doubles(doubles, row, row + lanes);
    return (struct half){row, row + lanes, doubles, scalar, is_scalar};
}

#define READ_NONE(half, i) ((void)(half), 0)
#define READ_U32(half, i) ((half).is_scalar ? (uint32_t)(half).scalar : (half).low[i])
#define READ_I32(half, i) (int32_t) READ_U32(half, i)
#define READ_F32(half, i) as_f32(READ_U32(half, i))
#define READ_PAIR(half, i)                                                                         \
    pair_of(READ_U32(half, i), (half).is_scalar ? (uint32_t)((half).scalar >> 32) : (half).high[i])
#define READ_F64(half, i) ((half).is_scalar ? as_f64((half).scalar) : (half).doubles[i])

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

ALWAYS_INLINE struct step *merge(struct wave *wave, struct step *step, size_t words)
{
    uint32_t *dst = row_at(wave, step->dst);
    size_t lanes = wave->lanes;
    for (size_t first = 0; first < lanes; first += HALF_LANES) {
        uint32_t mask = wave->scalar[step->mask + first / HALF_LANES];
        for (size_t at = first; at < words * lanes; at += lanes)
            FOR_HALF(i)
            {
                uint32_t old = dst[at + i];
                dst[at + i] = old ^ ((old ^ wave->spill[at + i]) & spread_bit(mask, i));
            }
    }
    return next_step(wave, step);
}

/* These finish a step that left its result in the spill rows, as only some lanes take it. */
__attribute__((noinline)) static struct step *merge_one(struct wave *wave, struct step *step)
{
    return merge(wave, step, 1);
}

__attribute__((noinline)) static struct step *merge_two(struct wave *wave, struct step *step)
{
    return merge(wave, step, 2);
}

/* A long, which no real flag is. */
#define NO_FLAG ((long)0)
#define HAS_FLAG(test) _Generic(test, long : false, default : true)

#define OPEN_SOURCE(n, T, scalars)                                                                 \
    open_source(row_at(wave, rows[n]) + first, lanes, IS_F64(T) ? doubles[n] : NULL, values[n],    \
                (scalars) >> (n)&1)

/* step->option inverts the flags, which are zero outside the mask. */
#define DEFINE_STEP(scalars, name, D, A, B, C, value, test)                                        \
    static struct step *name##_with_##scalars(struct wave *wave, struct step *step)                \
    {                                                                                              \
        uint32_t rows[3] = {step->src[0], step->src[1], step->src[2]};                             \
        uint64_t values[3] = {scalar_source(wave, step, 0, WORDS_##A, scalars),                    \
                              scalar_source(wave, step, 1, WORDS_##B, scalars),                    \
                              scalar_source(wave, step, 2, WORDS_##C, scalars)};                   \
        size_t lanes = wave->lanes, first = 0;                                                     \
        bool whole = WORDS_##D == 0 || has_all_lanes(wave, step->mask);                            \
        uint32_t *out = row_at(wave, whole ? step->dst : ROW_SPILL);                               \
        do {                                                                                       \
            double doubles[4][HALF_LANES];                                                         \
            struct half half_a = OPEN_SOURCE(0, A, scalars), half_b = OPEN_SOURCE(1, B, scalars);  \
            struct half half_c = OPEN_SOURCE(2, C, scalars);                                       \
            struct half result = {out + first, out + first + lanes, doubles[3], 0, false};         \
            size_t half = first / HALF_LANES;                                                      \
            uint32_t flags_in = wave->scalar[step->flag_in + half], flags[HALF_LANES];             \
            bool has_flag = false;                                                                 \
            FOR_HALF(i)                                                                            \
            {                                                                                      \
                __attribute__((unused)) uint32_t lane = (uint32_t)(first + i);                     \
                __attribute__((unused)) uint32_t flag = spread_bit(flags_in, i);                   \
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
                wave->scalar[step->flag_out + half] =                                              \
                    (pack_flags(flags) ^ -(uint32_t)step->option) &                                \
                    wave->scalar[step->mask + half];                                               \
            first += HALF_LANES;                                                                   \
        } while (first < lanes);                                                                   \
        if (likely(whole))                                                                         \
            return next_step(wave, step);                                                          \
        return WORDS_##D == 2 ? merge_two(wave, step) : merge_one(wave, step);                     \
    }

#define ROWS(X, ...) X(0, __VA_ARGS__)
#define ANY1(X, ...) ROWS(X, __VA_ARGS__) X(1, __VA_ARGS__)
#define FIXED_B(X, ...) X(2, __VA_ARGS__)
#define FIXED_C(X, ...) X(4, __VA_ARGS__)
#define ANY2(X, ...) ANY1(X, __VA_ARGS__) FIXED_B(X, __VA_ARGS__)
#define ANY_C(X, ...) ROWS(X, __VA_ARGS__) FIXED_C(X, __VA_ARGS__)
#define ANY_BC(X, ...) ANY_C(X, __VA_ARGS__) FIXED_B(X, __VA_ARGS__) X(6, __VA_ARGS__)
#define ANY2_FIXED_C(X, ...) FIXED_C(X, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__)
#define ANY3(X, ...) ANY2(X, __VA_ARGS__) X(3, __VA_ARGS__) ANY2_FIXED_C(X, __VA_ARGS__)

#define FLAGGED(name, variants, ...) variants(DEFINE_STEP, name, __VA_ARGS__)
#include "kmd/shader/lanes/kernels.inc"
#undef FLAGGED

/* A switch, as a table of addresses would be relocated in every process that loads the library. */
step_function *WIDE(kernel_step)(enum kernel kernel, unsigned scalars)
{
    switch (kernel * 8 + scalars) {
#define CASE(scalars, name)                                                                        \
    case KERNEL_##name * 8 + (scalars):                                                            \
        return name##_with_##scalars;
#define FLAGGED(name, variants, ...) variants(CASE, name)
#include "kmd/shader/lanes/kernels.inc" /* NOLINT(readability-duplicate-include) */
    default:
        return NULL;
    }
}
