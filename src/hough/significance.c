/*
 * A tail is its first term, in logarithms, times the sum of the terms' ratios to it. The terms
 * fall away from the mean, so the sum soon stops changing. A count below the mean takes the other
 * tail, whose terms fall too, and subtracts it from one.
 */
#include "hough/significance.h"

#include <float.h>
#include <math.h>

#include "common/repeatable_math.h"
#include "hough/angles.h"

/* From here on, Stirling's series with two corrections is good to 1e-9. */
#define STIRLING_FROM 16

double log_factorial(double n)
{
    if (n < STIRLING_FROM) {
        double product = 1;
        for (int factor = 2; factor <= (int)n; factor++)
            product *= factor;
        return repeatable_log(product);
    }
    return n * (repeatable_log(n) - 1) + repeatable_log(RADIANS_PER_TURN * n) / 2 +
           (1 - 1 / (30 * n * n)) / (12 * n);
}

double log_choose(double n, double k)
{
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

/*
 * ln P(X >= count), given ln P(X = count), for a law in which P(X = k + 1) / P(X = k) is
 * (rate - k * decline) / (k + 1). The binomial and Poisson laws both have this form.
 */
static double log_tail(double count, double log_term, double rate, double decline)
{
    bool falls = rate - count * decline < count + 1;
    double sum = falls ? 1 : 0;
    double term = 1;
    for (double k = count; term > sum * DBL_EPSILON;) {
        term *= falls ? (rate - k * decline) / (k + 1) : k / (rate - (k - 1) * decline);
        sum += term;
        k += falls ? 1 : -1;
    }
    return falls ? log_term + repeatable_log(sum)
                 : repeatable_log(1 - repeatable_exp(log_term) * sum);
}

double log_binomial_tail(double trials, double successes, double chance)
{
    if (successes > trials || (successes > 0 && chance < DBL_MIN))
        return -INFINITY;
    if (successes <= 0 || chance >= 1)
        return 0;
    double odds = chance / (1 - chance);
    double log_term = log_choose(trials, successes) + successes * repeatable_log(chance) +
                      (trials - successes) * repeatable_log(1 - chance);
    return log_tail(successes, log_term, trials * odds, odds);
}

double log_poisson_tail(double mean, double count)
{
    if (count <= 0)
        return 0;
    if (mean < DBL_MIN)
        return -INFINITY;
    return log_tail(count, count * repeatable_log(mean) - mean - log_factorial(count), mean, 0);
}
