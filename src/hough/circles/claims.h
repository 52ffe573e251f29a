/* A rim as the host weighs it, alone and against one other. */
#pragma once

#include "hough/circles/rim_steps.h"

typedef struct Claim {
    const Rim *rim;
    Hoop hoop;       /* in the picture's pixels */
    uint64_t hits;   /* those that no better rim explains */
    uint64_t hidden; /* rays that miss where it touches another */
    double samples;  /* how many independent ones its circumference has */
    double surprise; /* -ln of the probability of its hits by chance, for each sample */
    double priority; /* of its first choice of edges */
    double score;
    bool is_ring;
    uint32_t visit; /* the last search for neighbours that met it */
} Claim;

Claim claim_of(const Rim *rim);

/* -ln of the probability of its hits by chance, if some samples count for nothing. */
double claim_evidence(const Claim *claim, double free_samples);

/* The tests that claim_evidence takes the best of. */
#define CLAIM_TESTS 8

/* The share of its rays, other than the hidden, that have a hit beyond what chance gives. */
double claim_score(const Claim *claim, double free_samples);

/* Those of its hits that are on the other's edge. */
uint64_t hits_shared(const Claim *claim, const Claim *other);

/* Keeps only these hits, and weighs them again. */
void claim_keep_hits(Claim *claim, uint64_t hits);

/* Its rays that end where it touches the other, so that they need not find an edge. */
uint64_t rays_in_contact(const Claim *claim, const Claim *other);

static inline float distance_between(Vec2f a, Vec2f b)
{
    Vec2f apart = {a.x - b.x, a.y - b.y};
    return sqrtf(dot(apart, apart));
}
