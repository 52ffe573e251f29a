/*
 * The a-contrario test, which decides what every finder reports (Desolneux, Moisan and Morel,
 * "Meaningful alignments", 2000).
 *
 * A finder states a chance model: what its input would be if it held no object, such as points
 * that are scattered at random, or edges that face any way. For a candidate object it counts the
 * evidence, and takes the probability that chance alone gives at least as much. It multiplies that
 * by the number of tests, which is how many different candidates it could have tried. The product
 * is the number of false alarms (NFA): how many candidates this good are expected by chance. A
 * candidate is meaningful if its NFA is below one small bound, and the same bound then limits the
 * expected number of rows from pure noise, whatever the input's size and density. Only the order
 * of magnitude of the number of tests matters, because the tail falls exponentially with the
 * evidence.
 *
 * Each piece of evidence explains one object (the exclusion principle). A finder accepts its best
 * candidate, takes that one's evidence away from the others, and tests them again on what is left.
 *
 * Probabilities as small as these underflow, so all are natural logarithms. The test runs on the
 * host, whatever the device.
 */
#pragma once

#include "common/portable.h"

/* The logarithm of the number of ways to choose k things among n, for whole 0 <= k <= n. */
double log_choose(double n, double k);

/*
 * ln P(at least `successes` of `trials` independent trials succeed, each with probability
 * `chance`). The counts are whole numbers. An impossible event gives -INFINITY.
 */
double log_binomial_tail(double trials, double successes, double chance);

/* -ln NFA, from the logarithms of the number of tests and of the tail. More is better. */
static inline double significance_of(double log_tests, double log_tail)
{
    return -(log_tests + log_tail);
}

/* ln 1000: noise gives a row in at most one search in a thousand. */
#define LEAST_SIGNIFICANCE 6.907755278982137

static inline bool is_meaningful(double significance)
{
    return significance >= LEAST_SIGNIFICANCE;
}
