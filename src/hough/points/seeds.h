/* Asks the device for rough lines and circles among the marks that nothing explains yet. */
#pragma once

#include "hough/points/band.h"

typedef struct Seed {
    Strip strip;
    double merit;
    uint32_t anchor_count; /* the marks that it was drawn through; a swept line has none */
    uint32_t anchors[CIRCLE_FREEDOMS];
} Seed;

typedef LIST(Seed) Seeds;

/* Replaces the seeds with a round's trials, or else with the accumulator's, best first. Adds its
 * votes. */
bool seeds_propose(Workspaces spaces, const Fitter *fitter, uint32_t round, bool sweeps,
                   Seeds *seeds, uint64_t *votes);
