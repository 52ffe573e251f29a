/* How much better two topics explain some tokens than one does (see separation.c). */
#pragma once

#include "engine/monitor.h"

typedef struct SoftToken {
    uint32_t document;
    uint32_t word;
    float share; /* of it that is in the second topic */
} SoftToken;

typedef struct WordShares {
    float tokens;
    float second;
} WordShares;

typedef struct TwoTopics {
    SoftToken *tokens; /* by document */
    uint32_t count;
    WordShares *words; /* for each word of the vocabulary; zero between calls */
} TwoTopics;

/*
 * Improves the shares so many times, and returns the gain in log-likelihood, which may be negative.
 * It stops early if the job does.
 */
double separation_fit(Monitor *monitor, const TwoTopics *two, int rounds);

/* Sums the tokens into `words`, which the caller must zero again. Returns the second's total. */
double separation_count(const TwoTopics *two);
