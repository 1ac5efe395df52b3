#include "kmd/shader/steps/lanes/matrix.h"

#include "kmd/shader/steps/lanes/sums.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define UNROLLED _Pragma("GCC unroll 16")
#define FOR_TILE(row, column)                                                                      \
    UNROLLED for (size_t row = 0; row < TILE_ROWS; row++)                                          \
        UNROLLED for (size_t column = 0; column < COLUMNS; column++)

#define T f32
#define REAL float
#define FUSED fmaf
#include "kmd/shader/steps/lanes/matrix_tiles.inc"

#define T f64
#define REAL double
#define FUSED fma
#include "kmd/shader/steps/lanes/matrix_tiles.inc"

static const union dense_matrix zeros;

struct work {
    const struct matrix_plan *plan;
    struct wave *wave;
    const struct ir_op *op;
    const uint32_t *c;
    uint32_t *d;
    size_t lanes, count; /* of D's elements */
    struct product product;
    struct dense_factors dense;
    union dense_matrix sums, partial, saved_addends;
};

static void accumulate_f64(struct work *w)
{
    for (size_t first = 0; first < w->count; first += MAX_LANES) {
        const uint32_t *low = w->c + 2 * first;
        FOR_ELEMENTS (lane, MAX_LANES)
            w->sums.f64[first + lane] = as_f64(join_u64(low[lane], low[MAX_LANES + lane]));
    }
    multiply_f64(&w->product);
    for (size_t first = 0; first < w->count; first += MAX_LANES) {
        uint32_t *low = w->d + 2 * first;
        FOR_ELEMENTS (lane, MAX_LANES) {
            uint64_t word = bits_f64(w->sums.f64[first + lane]);
            low[lane] = (uint32_t)word;
            low[MAX_LANES + lane] = (uint32_t)(word >> 32);
        }
    }
}

/* Whether an addend is near enough to a limit for any part of its sum to pass it. */
static bool may_saturate(const struct work *w)
{
    const uint32_t reach = 32 * UINT8_MAX * UINT8_MAX;
    unsigned is_near = 0;
    FOR_ELEMENTS (i, w->count)
        is_near |= w->c[i] - (SIGN_32 - reach) <= 2 * reach;
    return is_near;
}

static void accumulate_i32(struct work *w)
{
    struct product part = w->product;
    part.addends = &zeros;
    if (w->plan->clamped_depth && may_saturate(w))
        part.a_elements = w->plan->clamped_depth * part.width;
    uint32_t saturating = w->plan->saturates ? SIGN_32 : 0;
    const uint32_t *addends = w->c;
    for (size_t at = 0; at < w->product.a_elements; at += part.a_elements, addends = w->d) {
        part.a = w->dense.values[FACTOR_A].f32 + at;
        if (part.kind == TILE_SPARSE)
            part.choices = w->dense.choices + at;
        else
            part.b = w->dense.values[FACTOR_B].f32 + at;
        multiply_f32(&part);
        FOR_ELEMENTS (i, w->count) {
            uint32_t addend = addends[i], product = (uint32_t)(int32_t)w->sums.f32[i];
            uint32_t sum = addend + product;
            w->d[i] =
                (sum ^ addend) & (sum ^ product) & saturating ? INT32_MAX + (addend >> 31) : sum;
        }
    }
}

static double scale_of(const struct work *w, enum factor which, size_t lane)
{
    uint8_t exponent =
        source_row(w->wave, w->op, MATRIX_FIELDS + which)[lane] >> w->plan->field_shifts[which];
    return exponent == UINT8_MAX ? NAN : as_f64((uint64_t)(exponent - 127 + 1023) << 52);
}

/*
 * The scales apply to each partial sum. Either alone could take an element out of f32's range, and
 * so could one partial sum that the next cancels.
 */
static void multiply_scaled(struct work *w)
{
    struct product part = w->product;
    part.a_elements = SCALED_DEPTH * part.width;
    part.addends = &zeros;
    part.results = &w->partial;
    double *sums = w->saved_addends.f64;
    FOR_ELEMENTS (i, w->count)
        sums[i] = w->sums.f32[i];
    for (size_t first_lane = 0; first_lane < MAX_LANES; first_lane += part.width) {
        part.a = w->dense.values[FACTOR_A].f32 + first_lane * SCALED_DEPTH;
        part.b = w->dense.values[FACTOR_B].f32 + first_lane * SCALED_DEPTH;
        multiply_f32(&part);
        for (size_t n = 0; n < part.tile_count * TILE_ROWS; n++) {
            struct tile tile = part.tiles[n / TILE_ROWS].tile;
            size_t row = n % TILE_ROWS, first = tile.result + row * part.stride;
            double row_scale = scale_of(w, FACTOR_A, first_lane + tile.a + row);
            for (size_t i = 0; i < TILE_BYTES / sizeof(float); i++) {
                double scale = row_scale * scale_of(w, FACTOR_B, first_lane + tile.b + i);
                sums[first + i] += w->partial.f32[first + i] * scale;
            }
        }
    }
    FOR_ELEMENTS (i, w->count)
        w->sums.f32[i] = isnan(sums[i]) ? part.nan : (float)sums[i];
}

/* A 16-bit item of C or D: its register's first word, and its place in that word. */
struct half {
    size_t word;
    unsigned shift;
};

static struct half half_of(const struct work *w, size_t item)
{
    if (w->plan->halves == BOTH_HALVES)
        return (struct half){item / 2 * w->lanes, item % 2 * 16};
    return (struct half){item * w->lanes, w->plan->halves == HIGH_HALF ? 16 : 0};
}

static void read_addends(const struct work *w, float *restrict addends)
{
    if (w->plan->result == ELEMENT_F32) {
        flush_below(w->plan->flushes_addends ? FLT_MIN : 0, (const register_f32 *)w->c, addends,
                    w->count);
        return;
    }
    bool is_f16 = w->plan->result == ELEMENT_F16;
    for (size_t item = 0; item < w->plan->result_items; item++, addends += w->lanes) {
        struct half half = half_of(w, item);
        FOR_ELEMENTS (lane, w->lanes) {
            uint32_t code = w->c[half.word + lane] >> half.shift;
            addends[lane] = is_f16 ? f16_to_f32(code) : bf16_to_f32(code);
        }
    }
}

static void write_results(const struct work *w)
{
    const float *sums = w->sums.f32;
    if (w->plan->result == ELEMENT_F32) {
        flush_below(w->plan->flushes_results ? FLT_MIN : 0, sums, (register_f32 *)w->d, w->count);
        return;
    }
    bool is_f16 = w->plan->result == ELEMENT_F16;
    for (size_t item = 0; item < w->plan->result_items; item++, sums += w->lanes) {
        struct half half = half_of(w, item);
        uint32_t *restrict words = w->d + half.word;
        FOR_ELEMENTS (lane, w->lanes) {
            uint32_t code = is_f16 ? f32_to_f16(sums[lane]) : f32_to_bf16(sums[lane]);
            words[lane] = (words[lane] & ~(0xffffU << half.shift)) | code << half.shift;
        }
    }
}

static void multiply_by_zero(float *values, size_t count)
{
    FOR_ELEMENTS (i, count)
        values[i] *= 0;
}

/* Sums that overflow become the greatest number. Those with an infinite term stay infinite. */
static void saturate(struct work *w)
{
    unsigned beyond = 0;
    FOR_ELEMENTS (i, w->count)
        beyond |= fabsf(w->sums.f32[i]) > FLT_MAX;
    if (!beyond)
        return;

    /* The same sums, with every finite term zero and every other NaN. */
    float *witnesses = w->partial.f32;
    read_addends(w, witnesses);
    multiply_by_zero(witnesses, w->count);
    for (unsigned n = 0; n < 2; n++)
        multiply_by_zero(w->dense.values[n].f32, w->plan->factors[n].depth * w->product.width);
    w->product.addends = w->product.results = witnesses;
    multiply_f32(&w->product);
    FOR_ELEMENTS (i, w->count)
        if (fabsf(w->sums.f32[i]) > FLT_MAX && witnesses[i] == 0)
            w->sums.f32[i] = copysignf(FLT_MAX, w->sums.f32[i]);
}

/* The card may keep a sum finite that a fused one does not, as when huge products cancel. */
static void mend_overflows(struct work *w)
{
    register_f32 *sums = w->product.results;
    const float *addends = w->saved_addends.f32;
    uint32_t threshold = overflow_threshold(w->plan->result);
    unsigned any = 0;
    FOR_ELEMENTS (i, w->count)
        any |= has_overflowed(sums[i], addends[i], threshold);
    if (likely(!any))
        return;
    struct product again = w->product;
    again.addends = addends;
    again.results = &w->partial;
    WIDE(multiply_by_rule)(w->plan, &again);
    FOR_ELEMENTS (i, w->count) {
        float mended = isnan(w->partial.f32[i]) ? again.nan : w->partial.f32[i];
        sums[i] = has_overflowed(sums[i], addends[i], threshold) ? mended : sums[i];
    }
}

static void sum_products(struct work *w)
{
    const struct matrix_plan *plan = w->plan;
    if (plan->follows_rule) {
        WIDE(multiply_by_rule)(plan, &w->product);
    } else if (plan->scaled) {
        multiply_scaled(w);
    } else if (plan->rule.summation == SUM_FUSED) {
        multiply_f32(&w->product);
    } else {
        w->product.saved_addends = &w->saved_addends;
        if (!multiply_f32(&w->product) || plan->result != ELEMENT_F32)
            mend_overflows(w);
    }
}

static void accumulate_f32(struct work *w)
{
    const struct matrix_plan *plan = w->plan;
    if (plan->result == ELEMENT_F32 && !plan->flushes_addends && !plan->flushes_results &&
        !plan->saturates && !plan->scaled) {
        w->product.addends = w->c;
        w->product.results = w->d;
        sum_products(w);
        return;
    }
    read_addends(w, w->sums.f32);
    if (plan->follows_rule && plan->rule.summation == SUM_CDNA2) {
        FOR_ELEMENTS (i, w->count)
            w->sums.f32[i] += 0.0F; /* it reads every zero as positive */
    }
    sum_products(w);
    if (plan->saturates)
        saturate(w);
    write_results(w);
}

/* Not inlined, as its arrays would keep the step from ending in a jump. */
__attribute__((noinline)) static void run_plan(struct wave *wave, const struct ir_op *op)
{
    const struct matrix_plan *plan = op->table.bytes;
    const struct matrix_factor *factors = plan->factors;
    struct work w; /* an initialiser would clear the arrays */
    w.plan = plan;
    w.wave = wave;
    w.op = op;
    w.c = source_row(wave, op, 2);
    w.d = result_row(wave, op);
    w.lanes = wave->lanes;
    w.count = plan->result_items * w.lanes;
    w.product = (struct product){
        .a = &w.dense.values[FACTOR_A],
        .b = &w.dense.values[FACTOR_B],
        .addends = &w.sums,
        .results = &w.sums,
        .choices = w.dense.choices,
        .tiles = plan->parts + factors[FACTOR_A].piece_count + factors[FACTOR_B].piece_count,
        .tile_count = plan->tile_count,
        .stride = plan->tile_stride,
        .width = plan->width,
        .a_elements = factors[FACTOR_A].depth * plan->width,
        .kind = plan->tile_kind,
        .nan = plan->has_negative_nan ? -NAN : NAN,
    };
    WIDE(unpack_factors)(wave, op, &w.dense);
    if (plan->result == ELEMENT_F64)
        accumulate_f64(&w);
    else if (plan->result == ELEMENT_I32)
        accumulate_i32(&w);
    else
        accumulate_f32(&w);
}

struct step *WIDE(multiply_matrices)(struct wave *wave, struct step *step)
{
    run_plan(wave, &step->op);
    return next_step(wave, step);
}
