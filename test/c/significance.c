/* The tails of the a-contrario test, against sums of all their terms in long doubles. */
#include "hough/significance.h"

#include <math.h>

#include "jobs.h"

static long double log_sum(long double a, long double b)
{
    return fmaxl(a, b) + log1pl(expl(-fabsl(a - b)));
}

static bool is_close(double found, long double exact)
{
    return fabsl(found - exact) <= 1e-8 * (1 + fabsl(exact));
}

static const char *check_binomial(int trials, long double chance)
{
    long double tail = -INFINITY;
    for (int k = trials; k >= 0; k--) {
        tail = log_sum(tail, lgammal(trials + 1) - lgammal(k + 1) - lgammal(trials - k + 1) +
                                 k * logl(chance) + (trials - k) * log1pl(-chance));
        if (!is_close(log_binomial_tail(trials, k, (double)chance), tail))
            return "another tail";
    }
    return NULL;
}

int main(void)
{
    const int trials[] = {1, 2, 15, 16, 17, 100, 5000};
    const double chances[] = {1e-12, 0.001, 0.125, 0.5, 0.97};
    const char *binomial = NULL;

    for (size_t i = 0; i < COUNT_OF(trials); i++)
        for (size_t j = 0; j < COUNT_OF(chances); j++)
            binomial = binomial ? binomial : check_binomial(trials[i], chances[j]);
    report("binomial tail", "every count", binomial);
    bool impossible =
        log_binomial_tail(3, 4, 0.5) == -INFINITY && log_binomial_tail(3, 1, 0) == -INFINITY;
    bool certain = log_binomial_tail(3, 3, 1) == 0 && log_binomial_tail(0, 0, 0) == 0;
    report("tails", "impossible and certain events", impossible && certain ? NULL : "wrong");
    bool bound = is_meaningful(significance_of(log(1e6), log(0.9e-9))) &&
                 !is_meaningful(significance_of(log(1e6), log(1.1e-9)));
    report("false alarms", "one in a thousand", bound ? NULL : "another bound");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
