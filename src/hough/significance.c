/*
 * A tail is its first term, in logarithms, times the sum of the terms' ratios to it. The terms
 * fall away from the mean, so the sum soon stops changing. A count below the mean takes the other
 * tail, whose terms fall too, and subtracts it from one.
 */
#include "hough/significance.h"

#include <float.h>
#include <math.h>

double log_choose(double n, double k)
{
    int sign;
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

double log_binomial_tail(double trials, double successes, double chance)
{
    if (successes > trials || (successes > 0 && chance < DBL_MIN))
        return -INFINITY;
    if (successes <= 0 || chance >= 1)
        return 0;
    double odds = chance / (1 - chance);
    double log_term =
        log_choose(trials, successes) + successes * log(odds) + trials * log1p(-chance);
    bool falls = (trials - successes) * odds < successes + 1;
    double sum = falls ? 1 : 0;
    for (double k = successes, term = 1; term > sum * DBL_EPSILON; k += falls ? 1 : -1) {
        term *= falls ? (trials - k) * odds / (k + 1) : k / ((trials - k + 1) * odds);
        sum += term;
    }
    return falls ? log_term + log(sum) : log1p(-exp(log_term) * sum);
}
