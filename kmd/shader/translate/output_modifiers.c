#include "kmd/shader/translate/output_modifiers.h"

#include "kmd/shader/isa/number_formats.h"

uint32_t narrowing_options(const struct translator *t, enum denormals denormals)
{
    return rounding_of(t, F16) | (flushes(t, F16, denormals, DENORMAL_OUTPUTS) ? F16_FLUSHES : 0) |
           (t->mode & MODE_FP16_OVERFLOW ? F16_SATURATES : 0);
}

bool allows_omod(const struct translator *t)
{
    return t->instruction->omod && (t->isa->generation >= 12 || !(t->mode & MODE_IEEE));
}

struct result_rules usual_rules(const struct translator *t, enum type type,
                                enum denormals denormals)
{
    /* Before GFX12, omod is ignored where denormal results can be. */
    bool has_denormals =
        denormals != DENORMALS_FLUSHED && keeps_denormals(t, type, DENORMAL_OUTPUTS);
    return (struct result_rules){
        .denormals = denormals,
        .rounding = rounding_of(t, type),
        .takes_omod = allows_omod(t) && (t->isa->generation >= 12 || !has_denormals),
    };
}

bool flushes_result(const struct translator *t, enum type type, struct result_rules rules)
{
    return rules.takes_omod || flushes(t, type, rules.denormals, DENORMAL_OUTPUTS);
}

static struct operand narrow(struct translator *t, struct operand value, struct result_rules rules)
{
    uint32_t options = rules.rounding | (flushes_result(t, F16, rules) ? F16_FLUSHES : 0) |
                       (t->mode & MODE_FP16_OVERFLOW ? F16_SATURATES : 0);
    if (options)
        return compute2(t, LANE_f32_to_f16_as, value,
                        constant(options | (rules.keeps_signalling ? F16_KEEPS_SIGNALLING : 0)));
    return compute1(t, rules.keeps_signalling ? LANE_f32_to_f16_exactly : LANE_f32_to_f16, value);
}

/* It scales a result that is already rounded to its own format, and so undoes no overflow. */
static struct operand apply_omod(struct translator *t, struct operand value, enum type type,
                                 struct result_rules rules)
{
    static const float factors[] = {1, 2, 4, 0.5F};
    float factor = factors[t->instruction->omod];
    if (type == F16)
        value = unpack(t, narrow(t, value, rules), F16, 0, DENORMALS_KEPT);
    begin_rounding(t, rules.rounding);
    value = type == F64 ? compute2(t, LANE_omod_f64, value, constant(bits_f64(factor)))
                        : compute2(t, LANE_omod_f32, value, constant(bits_f32(factor)));
    end_rounding(t, rules.rounding);
    return value;
}

struct operand repack_by(struct translator *t, struct operand value, enum type type,
                         struct result_rules rules)
{
    if (!is_real(type))
        return value;
    if (rules.takes_omod)
        value = apply_omod(t, value, type, rules);
    if (t->instruction->clamp)
        value = compute2(t, type == F64 ? LANE_clamp_f64 : LANE_clamp_f32, value,
                         constant(t->mode & MODE_DX10_CLAMP || t->isa->generation >= 12));
    if (type == F16)
        return narrow(t, value, rules);
    return flushes(t, type, rules.denormals, DENORMAL_OUTPUTS) ? flush(t, value, type) : value;
}

struct operand repack(struct translator *t, struct operand value, enum type type,
                      enum denormals denormals)
{
    return repack_by(t, value, type, usual_rules(t, type, denormals));
}
