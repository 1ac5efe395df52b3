/* Chooses and chains the kernels for a row of the ALU table. */
#include "kmd/shader/formats.h"
#include "kmd/shader/ops/alu_table.h"

static void exchange(struct operand sources[3], unsigned *neg)
{
    struct operand first = sources[0];
    sources[0] = sources[1];
    sources[1] = first;
    *neg = (*neg & 4) | (*neg >> 1 & 1) | (*neg & 1) << 1;
}

/* Negating a row takes a step of its own, unless a sibling kernel or a scalar can take it on. */
static enum kernel fold_signs(enum kernel kernel, struct operand sources[3], unsigned *neg)
{
    bool wide = kernel == KERNEL_add_f64 || kernel == KERNEL_fma_f64;
    bool fused = kernel == KERNEL_fma_f32 || kernel == KERNEL_fma_f64;
    if (fused || kernel == KERNEL_mul_f32 || kernel == KERNEL_mul_f64) {
        unsigned product = (*neg ^ *neg >> 1) & 1;
        *neg = (*neg & 4) | product << !sources[1].is_row;
    }
    if (fused && *neg & 1 && sources[0].is_row) {
        *neg ^= 1;
        return wide ? KERNEL_fnma_f64 : KERNEL_fnma_f32;
    }
    if (fused && *neg & 4 && sources[2].is_row) {
        *neg ^= 4;
        return wide ? KERNEL_fms_f64 : KERNEL_fms_f32;
    }
    if ((kernel == KERNEL_add_f32 || kernel == KERNEL_add_f64) && *neg & 3) {
        if (!(*neg & 2))
            exchange(sources, neg);
        *neg ^= 2;
        return wide ? KERNEL_sub_f64 : KERNEL_sub_f32;
    }
    return kernel;
}

static struct operand apply(struct translator *t, enum kernel kernel, struct operand a,
                            struct operand b, struct operand c)
{
    if (kernel == KERNEL_mov || kernel == KERNEL_mov64)
        return a;
    if (kernel == KERNEL_min_f32 || kernel == KERNEL_max_f32 || kernel == KERNEL_min_f64 ||
        kernel == KERNEL_max_f64)
        c = constant((t->mode & MODE_IEEE) != 0);
    if (kernel == KERNEL_med3_f32 && t->mode & MODE_IEEE)
        kernel = KERNEL_med3_ieee;
    if (kernel == KERNEL_shl_add64 && is_constant(b) && b.constant == 0)
        return compute2(t, KERNEL_add64, a, c);
    return compute(t, kernel, a, b, c);
}

static struct operand pack_halves(struct translator *t, const struct alu_row *row,
                                  const struct operand sources[3])
{
    uint32_t options = narrowing_options(t, DENORMALS_BY_MODE);
    options = row->constant ? (options & ~3U) | row->constant : options;
    struct operand low = compute2(t, row->kernel, sources[0], constant(options));
    return compute2(t, KERNEL_pack16, low, compute2(t, row->kernel, sources[1], constant(options)));
}

static struct operand run_with_flags(struct translator *t, const struct alu_row *row,
                                     enum kernel kernel, const struct operand sources[3])
{
    const struct instruction *instruction = t->instruction;
    bool named = row->flags & FLAG_IN && instruction->format == FORMAT_VOP3;
    uint8_t flag_in = mask_source(t, named ? instruction->src[2] : CODE_VCC);
    struct operand value = compute(t, kernel, sources[0], sources[1], sources[2]);
    t->computed->flag_in = flag_in;
    if (row->flags & FLAG_OUT) {
        t->computed->mask = t->write_mask;
        t->computed->flag_out =
            scalar_destination(t, instruction->scalar_dst, t->lanes / HALF_LANES);
    }
    return value;
}

static struct operand run_kernels(struct translator *t, const struct alu_row *row,
                                  enum kernel kernel, const struct operand sources[3])
{
    enum kernel saturating = t->instruction->clamp ? row->saturating : 0;
    if (row->flags & PACKS)
        return pack_halves(t, row, sources);
    if (row->then) {
        struct operand first = apply(t, kernel, sources[0], sources[1], NO_OPERAND);
        return apply(t, saturating ? saturating : row->then, first, sources[2], NO_OPERAND);
    }
    if (!(row->flags & (FLAG_IN | FLAG_OUT | READS_VCC)))
        return apply(t, saturating ? saturating : kernel, sources[0], sources[1], sources[2]);
    if (t->instruction->clamp && !saturating && row->flags & FLAG_OUT && row->dst != F32 &&
        row->dst != F64)
        reject(t, "is not implemented with clamp");
    /* First, as the flags may overwrite a source. */
    struct operand saturated =
        saturating ? compute2(t, saturating, sources[0], sources[1]) : NO_OPERAND;
    struct operand value = run_with_flags(t, row, kernel, sources);
    return saturating ? saturated : value;
}

static struct operand product_in_f16(struct translator *t, struct operand a, struct operand b)
{
    struct operand half = compute2(t, KERNEL_f32_to_f16_as, compute2(t, KERNEL_mul_f32, a, b),
                                   constant(narrowing_options(t, DENORMALS_FLUSHED)));
    return unpack(t, half, F16, 0, DENORMALS_KEPT);
}

struct operand evaluate(struct translator *t, const struct alu_row *row, struct operand sources[3],
                        unsigned neg)
{
    enum rounding rounding = row->flags & ROUNDS ? rounding_of(t, row->dst) : ROUND_NEAREST;
    enum kernel kernel = row->kernel;
    /* Rounding to nearest twice could go wrong, which in one direction it cannot. */
    if (kernel == KERNEL_fma_f32 && row->dst == F16 && rounding == ROUND_NEAREST)
        kernel = KERNEL_fma_f16;
    if (!(row->flags & UNFUSED))
        kernel = fold_signs(kernel, sources, &neg);
    for (unsigned n = 0; n < 3; n++)
        if (neg >> n & 1 && row->src[n])
            sources[n] = negate(t, sources[n], row->src[n]);
    if (row->flags & REVERSED)
        exchange(sources, &neg);
    if (row->flags & WITH_CONSTANT)
        sources[1] = constant(row->constant);
    if (row->flags & UNFUSED) {
        sources[0] = product_in_f16(t, sources[0], sources[1]);
        sources[1] = sources[2];
    }

    begin_rounding(t, rounding);
    struct operand value = run_kernels(t, row, kernel, sources);
    end_rounding(t, rounding);

    if (t->instruction->clamp && row->dst == U16)
        return compute2(t, KERNEL_min_u32, value, constant(UINT16_MAX));
    if (t->instruction->clamp && row->dst == I16)
        return compute(t, KERNEL_med3_i32, value, constant((uint32_t)INT16_MIN),
                       constant(INT16_MAX));
    return value;
}
