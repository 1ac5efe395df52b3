/* Expands each lane operation over a wave, once for each variant. */
#include "kmd/shader/lanes/elementary.h"
#include "kmd/shader/lanes/simd.h"

typedef uint32_t type_NONE;
typedef uint32_t type_U32;
typedef int32_t type_I32;
typedef float type_F32;
typedef struct pair type_PAIR;
typedef double type_F64;

#define FROM_NONE(words) 0
#define FROM_U32(words) (words).low
#define FROM_I32(words) (int32_t)(words).low
#define FROM_F32(words) as_f32((words).low)
#define FROM_PAIR(words) (words)
#define FROM_F64(words) pair_to_f64(words)

#define TO_NONE(value) pair_of(value, 0)
#define TO_U32(value) pair_of((uint32_t)(value), 0)
#define TO_I32 TO_U32
#define TO_F32(value) pair_of(bits_f32((float)(value)), 0)
#define TO_PAIR(value) (value)
#define TO_F64(value) split(bits_f64((double)(value)))

ALWAYS_INLINE struct pair split(uint64_t value)
{
    return pair_of((uint32_t)value, (uint32_t)(value >> 32));
}

ALWAYS_INLINE double pair_to_f64(struct pair words)
{
    return as_f64(join_u64(words.low, words.high));
}

struct source {
    const uint32_t *low, *high;
    struct pair scalar;
    bool is_scalar;
};

ALWAYS_INLINE struct source open_source(struct wave *wave, const struct step *step, unsigned n,
                                        unsigned words, unsigned scalars)
{
    if (words == 0)
        return (struct source){.is_scalar = true};
    if (scalars >> n & 1) {
        uint64_t value = words == 2 ? source_u64(wave, step, n) : source_u32(wave, step, n);
        return (struct source){.scalar = split(value), .is_scalar = true};
    }
    const uint32_t *low = row_at(wave, step->src[n]);
    return (struct source){.low = low, .high = words == 2 ? low + wave->lanes : low};
}

ALWAYS_INLINE struct pair read_lane(struct source source, size_t lane)
{
    return source.is_scalar ? source.scalar : pair_of(source.low[lane], source.high[lane]);
}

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

/* step->option inverts the flags, which are zero outside the mask. */
#define DEFINE_STEP(scalars, name, D, A, B, C, value, test)                                        \
    static struct step *name##_with_##scalars(struct wave *wave, struct step *step)                \
    {                                                                                              \
        struct source source_a = open_source(wave, step, 0, WORDS_##A, scalars);                   \
        struct source source_b = open_source(wave, step, 1, WORDS_##B, scalars);                   \
        struct source source_c = open_source(wave, step, 2, WORDS_##C, scalars);                   \
        size_t lanes = wave->lanes, first = 0;                                                     \
        bool whole = WORDS_##D == 0 || has_all_lanes(wave, step->mask);                            \
        uint32_t *out = row_at(wave, whole ? step->dst : ROW_SPILL);                               \
        do {                                                                                       \
            size_t half = first / HALF_LANES;                                                      \
            uint32_t flags_in = wave->scalar[step->flag_in + half], flags[HALF_LANES];             \
            bool has_flag = false;                                                                 \
            FOR_HALF(i)                                                                            \
            {                                                                                      \
                __attribute__((unused)) uint32_t lane = (uint32_t)(first + i);                     \
                __attribute__((unused)) uint32_t flag = spread_bit(flags_in, i);                   \
                __attribute__((unused)) type_##A a = FROM_##A(read_lane(source_a, first + i));     \
                __attribute__((unused)) type_##B b = FROM_##B(read_lane(source_b, first + i));     \
                __attribute__((unused)) type_##C c = FROM_##C(read_lane(source_c, first + i));     \
                struct pair result = TO_##D(value);                                                \
                has_flag = HAS_FLAG(test);                                                         \
                flags[i] = (test) ? UINT32_MAX : 0;                                                \
                if (WORDS_##D >= 1)                                                                \
                    out[first + i] = result.low;                                                   \
                if (WORDS_##D == 2)                                                                \
                    out[lanes + first + i] = result.high;                                          \
            }                                                                                      \
            if (has_flag)                                                                          \
                wave->scalar[step->flag_out + half] =                                              \
                    (pack_flags(flags) ^ -(uint32_t)step->option) &                                \
                    wave->scalar[step->mask + half];                                               \
            first += HALF_LANES;                                                                   \
        } while (first < lanes);                                                                   \
        (void)source_b, (void)source_c;                                                            \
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
