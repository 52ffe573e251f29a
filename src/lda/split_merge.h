/* Moves that take a chain out of a state with one subject in two topics, and two in another. */
#pragma once

#include "lda/excerpt.h"
#include "lda/sampler.h"

/* Whether there are the three topics that a move takes, and an excerpt can show them all. */
bool split_merge_suits(uint32_t topics, uint64_t tokens);

/* How large an excerpt the moves need. */
uint64_t split_merge_tokens(uint32_t topics);

typedef struct Moving {
    const Excerpt *excerpt;
    uint32_t seeded; /* so many first topics keep their numbers */
    double *alpha;   /* follows the tokens, unless it is NULL */
    double progress; /* from 0 in the first round to 1 in the last */
} Moving;

/* One round. It makes the moves that promise to gain, and counts them. */
bool split_and_merge(Sampler *sampler, const Moving *moving, uint32_t *moves);
