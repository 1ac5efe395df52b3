/* The rare cases of a sum by the card's rule, a lane at a time. */
#include "kmd/shader/steps/stage.h"

/* RDNA marks the result of a factor that is NaN with a payload of its own. */
static float factor_nan(const struct sum_rule *rule)
{
    if (rule->summation != SUM_RDNA3 && rule->summation != SUM_RDNA4)
        return as_f32(INVALID_NAN_32);
    return rule->result == ELEMENT_F16    ? f16_to_f32(0xfe3d)
           : rule->result == ELEMENT_BF16 ? bf16_to_f32(0xfffd)
                                          : as_f32(0xffc00a3d);
}

static double product_of(const struct sum_rule *rule, float significand, int32_t exponent)
{
    if (exponent > INFINITE_EXPONENT / 2)
        return significand * INFINITY;
    if (significand == 0)
        return significand;
    double product = significand * two_to(exponent - PRODUCT_FRACTION_BITS);
    return rule->summation == SUM_CDNA3 && fabs(product) >= 0x1p128 ? product * INFINITY : product;
}

/* What rounding took from sum, which is a + b. */
static double error_of_sum(double a, double b, double sum)
{
    double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

/* It overwrites the terms. */
static float round_exact_sum(double *terms, size_t count)
{
    /* The terms so far become pieces of their sum that share no bits, from the least up. */
    for (size_t last = 1; last < count; last++)
        for (size_t n = 0; n < last; n++) {
            double sum = terms[last] + terms[n];
            terms[n] = error_of_sum(terms[last], terms[n], sum);
            terms[last] = sum;
        }
    double sum = 0, error = 0;
    while (count-- && error == 0) {
        double above = sum;
        sum += terms[count];
        error = error_of_sum(above, terms[count], sum);
    }
    /* An odd last bit keeps what is left from looking like a tie. */
    if (error != 0 && bits_f64(sum) % 2 == 0)
        sum = nextafter(sum, error * INFINITY);
    return (float)sum;
}

float add_unusual_products(const struct sum_rule *rule, const struct stage *stage, size_t lane,
                           float addend)
{
    bool is_rdna = rule->summation == SUM_RDNA3 || rule->summation == SUM_RDNA4;
    float invalid = sums_fp8(rule) ? factor_nan(rule) : as_f32(INVALID_NAN_32);
    double terms[1 + MAX_STAGE_PRODUCTS] = {addend}, products = 0;
    for (size_t n = 0; n < rule->products; n++) {
        if (stage->exponents[n][lane] > NAN_EXPONENT * 3 / 4)
            return factor_nan(rule);
        terms[1 + n] = product_of(rule, stage->significands[n][lane], stage->exponents[n][lane]);
        products += terms[1 + n];
    }
    if (is_rdna && !isnan(products) && isnan(addend))
        return as_f32(bits_f32(addend) | QUIET_32);
    double sum = products + addend;
    if (isnan(sum))
        return invalid;
    return isinf(sum) ? (float)sum : round_exact_sum(terms, 1 + rule->products);
}
