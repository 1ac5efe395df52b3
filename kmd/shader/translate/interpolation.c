/* VINTERP: a multiply-add whose parameters lie in the lanes of each quad, as P0, P10 and P20. */
#include "kmd/shader/translate/alu_table.h"
#include "kmd/shader/translate/cross_lane.h"
#include "kmd/shader/translate/families.h"

enum {
    SECOND_PASS = 1,
    HAS_HALVES = 2,
    TOWARD_ZERO = 4
};

static struct operand read_parameter(struct translator *t, unsigned n, enum type type,
                                     unsigned member)
{
    return broadcast_in_quads(t, read_source(t, n, t->instruction->src[n], type, DENORMALS_BY_MODE),
                              member);
}

/* The first pass gives P10 I + P0, and the second P20 J plus that. */
static void interpolate(struct translator *t, unsigned kind)
{
    const struct instruction *instruction = t->instruction;
    enum type parameter = kind & HAS_HALVES ? F16 : F32;
    bool is_second = kind & SECOND_PASS;
    struct operand sources[3];
    sources[0] = read_parameter(t, 0, parameter, is_second ? 2 : 1);
    sources[1] = read_source(t, 1, instruction->src[1], F32, DENORMALS_BY_MODE);
    sources[2] = is_second ? read_source(t, 2, instruction->src[2], F32, DENORMALS_BY_MODE)
                           : read_parameter(t, 2, parameter, 0);

    const struct alu_row *row = mixed_fma_row(t, is_second ? parameter : F32);
    uint32_t mode = t->mode;
    if (kind & TOWARD_ZERO)
        t->mode |= (ROUND_TOWARD_ZERO | ROUND_TOWARD_ZERO << 2) << MODE_ROUND_SHIFT;
    struct operand value = evaluate(t, row, sources, instruction->neg);
    t->mode = mode;
    write_result(t, value, row->dst);
}

static const struct special_row rows[] = {
    {"v_interp_p10_f32", interpolate, 0},
    {"v_interp_p2_f32", interpolate, SECOND_PASS},
    {"v_interp_p10_f16_f32", interpolate, HAS_HALVES},
    {"v_interp_p2_f16_f32", interpolate, HAS_HALVES | SECOND_PASS},
    {"v_interp_p10_rtz_f16_f32", interpolate, HAS_HALVES | TOWARD_ZERO},
    {"v_interp_p2_rtz_f16_f32", interpolate, HAS_HALVES | SECOND_PASS | TOWARD_ZERO},
};

bool translate_interpolation(struct translator *t)
{
    return t->isa->generation >= 11 && TRANSLATE_SPECIAL(t, rows);
}
