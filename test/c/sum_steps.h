/* The step that sum.c adds up. */
#pragma once

#include <math.h>

#include "engine/sum.h"

enum { OF_NUMBERS, OF_PLACES, GREATEST_NUMBER, TEST_TERMS };

typedef struct Numbers {
    const double *values;
} Numbers;

/* The sum of the places is exact, so it shows any item that is left out or taken twice. */
PORTABLE SumTerms test_terms(const Numbers *numbers, size_t item)
{
    SumTerms terms = {{numbers->values[item], (double)(item + 1), fabs(numbers->values[item])}};
    return terms;
}
DECLARE_TERMS(test_terms, Numbers, GREATEST_NUMBER, TEST_TERMS)

#define TEST_PASSES(PASS) PASS(SUM, test_terms, Numbers)
TEST_PASSES(DECLARE_PASS)
