/* Makes a matrix of about a quarter the size, by pairing the nodes and then the pairs. */
#pragma once

#include "poisson/multigrid/sparse_matrix.h"

/* A pair's coupling is at least `least_strength` times half the harmonic mean of its masses. */
bool coarsen_by_pairs(Workspace *device, const SparseMatrix *fine, double least_strength,
                      Aggregation *aggregation, SparseMatrix *coarse);

void sparse_matrix_release(Workspace *device, const SparseMatrix *matrix);
void aggregation_release(Workspace *device, const Aggregation *aggregation);
