/* The multigrid cycle that preconditions a plate. */
#pragma once

#include "poisson/plate/level.h"

/* Enough for a side of 2^30 cells, after the other has been halved 30 times by itself. */
#define MOST_PLATE_LEVELS 64

typedef struct PlateCycle {
    Workspace *device;
    int count;
    PlateLevel levels[MOST_PLATE_LEVELS];
} PlateCycle;

#define MOST_SKEW 30

/* The number of times that x must be halved to make the cells about square; negative for y. */
int plate_skew(Spacing spacing, double narrowest_row);

bool plate_cycle_open(PlateCycle *cycle, Workspace *device, const Plate *plate, int skew);
void plate_cycle_close(PlateCycle *cycle);

/* Replaces the coarse levels with those of sheets.c. The plate has no springs. */
bool plate_cycle_cut(PlateCycle *cycle, Workspace *host, const Plate *plate);

/*
 * Finds the finest level's `heights` from its `load`, by a symmetric and positive linear map. Those
 * and its `spare` must be 0 at the cells that are not free, and stay so.
 */
bool plate_cycle_run(const PlateCycle *cycle);
