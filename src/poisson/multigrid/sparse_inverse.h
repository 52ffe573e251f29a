#pragma once

#include "poisson/multigrid/sparse_matrix.h"

/* The dense inverse of a small stored matrix, on the device. NULL on failure. */
double *sparse_inverse(Workspace *device, Workspace *host, const SparseMatrix *matrix);
