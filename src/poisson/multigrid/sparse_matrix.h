/*
 * The operator of a level of algebraic multigrid. A row is kept as its couplings, which are the
 * negated entries off the diagonal, and its sum, which comes from couplings to fixed cells. None of
 * these is negative, and the diagonal is their total, so no digits are lost to cancellation.
 */
#pragma once

#include "poisson/cell_pass.h"

#define NO_NODE UINT32_MAX

typedef struct StoredCoupling {
    uint32_t node;
    float weight;
} StoredCoupling;

/* Compressed sparse rows. Without `starts` it is the stencil itself, whose cells are the nodes. */
typedef struct SparseMatrix {
    uint32_t nodes;
    uint32_t *starts; /* of each row, and the last one's end; a row may list a node twice */
    StoredCoupling *couplings;
    float *row_sums;
    uint32_t *keys; /* the Morton code of each node's first cell */
    Stencil stencil;
} SparseMatrix;

/* Which nodes of a level make each node of the next coarser one. */
typedef struct Aggregation {
    uint32_t aggregate_count;
    uint32_t *aggregate_of; /* NO_NODE for a node that is left to the smoother */
    uint32_t *starts;
    uint32_t *members; /* in ascending order within an aggregate */
} Aggregation;

/* A weight of 0 means that there is none. */
typedef struct Coupling {
    uint32_t node;
    double weight;
} Coupling;

PORTABLE uint32_t first_coupling(const SparseMatrix *matrix, uint32_t node)
{
    return matrix->starts ? matrix->starts[node] : 0;
}

PORTABLE uint32_t end_of_couplings(const SparseMatrix *matrix, uint32_t node)
{
    if (matrix->starts)
        return matrix->starts[node + 1];
    return is_free_cell(matrix->stencil.cells[node]) ? SIDES : 0;
}

#define FOR_EACH_COUPLING(i, matrix, node)                                                         \
    for (uint32_t i = first_coupling(matrix, node), end = end_of_couplings(matrix, node);          \
         (i) < end; (i)++)

/* The coupling through a face, if that is open and the cell beyond is free or not as asked. */
PORTABLE Coupling face_coupling(const Stencil *stencil, uint32_t cell, int side, bool to_free)
{
    Coupling coupling = {cell, 0};
    size_t beyond = cell_beyond(stencil, cell, side);
    if (!(stencil->cells[cell] & OPEN(side)) || is_free_cell(stencil->cells[beyond]) != to_free)
        return coupling;
    Weights weights = stencil->weights[stencil->grids > 1 ? cell / stencil->grid_cells : 0];
    coupling.node = (uint32_t)beyond;
    coupling.weight = side < NORTH ? weights.across : weights.down;
    const double *resistivity = resistivity_at(stencil, side);
    if (resistivity)
        coupling.weight =
            over_resistivity(2 * coupling.weight, resistivity[cell] + resistivity[beyond]);
    return coupling;
}

PORTABLE Coupling coupling_at(const SparseMatrix *matrix, uint32_t node, uint32_t i)
{
    if (!matrix->starts)
        return face_coupling(&matrix->stencil, node, (int)i, true);
    Coupling coupling = {matrix->couplings[i].node, matrix->couplings[i].weight};
    return coupling;
}

PORTABLE double row_sum_of(const SparseMatrix *matrix, uint32_t node)
{
    if (matrix->starts)
        return matrix->row_sums[node];
    double row_sum = 0;
    FOR_EACH_COUPLING (side, matrix, node)
        row_sum += face_coupling(&matrix->stencil, node, (int)side, false).weight;
    return row_sum;
}

PORTABLE double diagonal_of(const SparseMatrix *matrix, uint32_t node)
{
    double diagonal = row_sum_of(matrix, node);
    FOR_EACH_COUPLING (i, matrix, node)
        diagonal += coupling_at(matrix, node, i).weight;
    return diagonal;
}

/*
 * Makes a matrix of about a quarter the size, by pairing the nodes and then the pairs. A pair's
 * coupling is at least `least_strength` times half the harmonic mean of its masses.
 */
bool coarsen_by_pairs(Workspace *device, const SparseMatrix *fine, double least_strength,
                      Aggregation *aggregation, SparseMatrix *coarse);

void sparse_matrix_release(Workspace *device, const SparseMatrix *matrix);

/* The dense inverse of a small stored matrix, on the device. NULL on failure. */
double *sparse_inverse(Workspace *device, Workspace *host, const SparseMatrix *matrix);
