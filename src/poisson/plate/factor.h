/* The plate's exact inverse, for the walls that no multigrid copes with. */
#pragma once

#include "poisson/plate/dissection.h"

/* All of it is on the host. */
typedef struct PlateFactor {
    Workspace *host;
    Plate plate;
    Dissection dissection;
    double *rows;   /* those of each front's pivots; NULL until the plate is factored */
    double *vector; /* with an entry for each cell */
} PlateFactor;

/* Only chooses the order, which tells what factoring would cost. The plate has no springs. */
bool plate_factor_open(PlateFactor *factor, Workspace *device, Workspace *host, const Plate *plate);
void plate_factor_close(const PlateFactor *factor);

/* With a share of the slack for each grid. It may be called again with others. */
bool plate_factor_compute(PlateFactor *factor, const double *slack_shares);

/* Both vectors are on the device, and 0 at the cells that are not free. */
bool plate_factor_solve(const PlateFactor *factor, Workspace *device, const double *load,
                        double *heights);

/*
 * The forces on the free cells, each summed as if with twice the digits. Their rounding then puts
 * no force on what is loose. Both vectors are on the device.
 */
bool plate_factor_residual(const PlateFactor *factor, Workspace *device, const double *heights,
                           double slack_share, double *residual);
