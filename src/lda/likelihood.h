/* The terms of the joint log-likelihood, and the histogram that alpha is learnt from. */
#pragma once

#include "common/atomics.h"
#include "lda/draw.h"

/* Terms are summed as integers, so that their order does not matter. */
#define LIKELIHOOD_UNIT 0x1p24

/* Counts below this have a bucket each. Above it, there are 16 for each doubling. */
#define EXACT_COUNTS 64

/* Stirling's series: the logarithm of the gamma function, less a constant, for x of 8 or more. */
PORTABLE double stirling(double x)
{
    double inverse = 1 / x;
    double square = inverse * inverse;
    return (x - 0.5) * repeatable_log(x) - x +
           inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260)));
}

/* The logarithm of x (x + 1) ... (x + count - 1), in fixed point. */
PORTABLE int64_t log_rising(double x, uint32_t count)
{
    const uint32_t multiplied = 8;
    double product = 1;
    for (uint32_t i = 0; i < LESSER(count, multiplied); i++)
        product *= x + i;
    double sum = repeatable_log(product);
    if (count > multiplied)
        sum += stirling(x + count) - stirling(x + multiplied);
    return (int64_t)(sum * LIKELIHOOD_UNIT);
}

PORTABLE uint32_t bucket_of(uint32_t count)
{
    uint32_t doublings = 0;
    while (count >> doublings >= EXACT_COUNTS / 2)
        doublings++;
    return count < EXACT_COUNTS ? count : 16 * (doublings + 1) + (count >> doublings);
}

/* Adds one entry of D to the histogram, and returns its term of the likelihood. */
PORTABLE int64_t measure_entry(const Sweep *sweep, uint32_t topic, uint32_t count)
{
    if (sweep->histogram)
        atomic_add32(&sweep->histogram[topic * COUNT_BUCKETS + bucket_of(count)], 1);
    return log_rising((double)sweep->factors.alpha[topic] / (1 << ALPHA_BITS), count);
}
