#pragma once

#include "poisson/multigrid/network.h"

/* The dense inverse of a small stored network's operator, on the device. NULL on failure. */
double *network_inverse(Workspace *device, Workspace *host, const Network *network);
