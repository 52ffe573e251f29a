/* A rim as the host weighs it, alone and against one other. */
#pragma once

#include "hough/circles/rim_steps.h"

typedef struct Claim {
    const Rim *rim;
    Hoop hoop;       /* in the picture's pixels */
    uint64_t hits;   /* those that no better rim explains */
    uint64_t hidden; /* rays that miss where it touches another */
    double surprise; /* -ln of the probability of its hits by chance, for each sample */
    double priority; /* of its choice of edges */
    bool is_kept;
    bool is_sure;     /* it also has the score of a circle, so it makes others expected */
    bool is_adjacent; /* to a sure one, which it touches or whose centre it shares */
    uint32_t visit;   /* the last search for neighbours that met it */
    Circle circle;
} Claim;

Claim claim_of(const Rim *rim);

/* Whether its hits are meaningful among so many tests, if some samples count for nothing. */
bool is_beyond_chance(const Claim *claim, double tests, double free_samples);

/* The share of its circumference that has an edge, less its roughness. One that is expected may be
 * rougher. */
double claim_score(const Claim *claim, bool is_expected);

/* Unless it is kept, gives up its hits on the edge of one that is. Notes where the two touch. */
void meet_claim(Claim *claim, const Claim *kept);

static inline float centres_apart(const Claim *a, const Claim *b)
{
    return norm_of(moved(a->hoop.centre, -1, b->hoop.centre));
}
