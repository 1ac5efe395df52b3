/* The sampler's numbers: positions and levels of detail have eight bits after the point. */
#pragma once

#include <float.h>
#include <math.h>

#define FRACTION_STEPS 256.0

/* Ties go to the even step. */
static inline double to_nearest_step(double value)
{
    return rint(value * FRACTION_STEPS) / FRACTION_STEPS;
}

static inline double clamp_real(double value, double least, double greatest)
{
    return value < least ? least : value > greatest ? greatest : value;
}

/* It takes NaN as zero, and infinity as the largest float. */
static inline double to_finite(double value)
{
    return isnan(value) ? 0 : clamp_real(value, -FLT_MAX, FLT_MAX);
}
