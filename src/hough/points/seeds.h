/* Asks the device for rough lines and circles among the marks that nothing explains yet. */
#pragma once

#include "hough/points/band.h"

typedef struct Seed {
    Strip strip;
    double merit;
    uint32_t number;
    uint32_t anchor_count; /* the marks that it was drawn through; a swept line has none */
    uint32_t anchors[CIRCLE_FREEDOMS];
} Seed;

typedef struct Seeds {
    Scratch list; /* the best first */
    uint32_t count;
    uint64_t votes; /* of all rounds */
} Seeds;

/* Replaces the seeds with those of a round's trials, or else with those of the accumulator. */
bool seeds_propose(Workspaces spaces, const Fitter *fitter, uint32_t round, bool sweeps,
                   Seeds *seeds);
