/* The steps of a cycle over aggregates. Solutions are doubles, since their differences matter. */
#pragma once

#include "poisson/multigrid/sparse_matrix.h"

/* Chebyshev's two dampings, for eigenvalues from 0.4 to 2. */
#define FIRST_DAMPING 0.5664
#define SECOND_DAMPING 1.5765

/*
 * Dot products for the inner conjugate gradients, of the new direction d, the first direction and
 * the residual r. A is the operator.
 */
typedef enum InnerTerm { D_A_D, D_R, FIRST_A_D, INNER_TERMS } InnerTerm;

typedef struct AmgLevel {
    SparseMatrix matrix;
    Aggregation aggregation; /* of the finer level's nodes */
    float *inverses;         /* of the diagonal */
    float *right_side;
    double *directions[2];
    double *spare;
    SumTerms *totals; /* of each inner step */
    int inner_steps;
} AmgLevel;

typedef struct AmgPass {
    AmgLevel level;
    AmgLevel coarse;
    const double *from;
    double *to;
    double damping;
    const double *inverse_matrix;
} AmgPass;

typedef struct CellPass {
    Stencil stencil;
    AmgLevel coarse;
    const float *right_side;
    float *residual;
    double *correction;
} CellPass;

PORTABLE void invert_diagonal(const AmgPass *pass, size_t node)
{
    pass->level.inverses[node] = (float)(1 / diagonal_of(&pass->level.matrix, node));
}

/* Both damped Jacobi sweeps at once, starting from 0. */
PORTABLE void presmooth_node(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    const SparseMatrix *matrix = &level->matrix;
    double inflow = 0;
    for (uint32_t i = matrix->starts[node], end = matrix->starts[node + 1]; i < end; i++) {
        StoredCoupling coupling = matrix->couplings[i];
        inflow += (double)coupling.weight * level->inverses[coupling.node] *
                  level->right_side[coupling.node];
    }
    const double both = FIRST_DAMPING * SECOND_DAMPING;
    pass->to[node] =
        level->inverses[node] *
        ((FIRST_DAMPING + SECOND_DAMPING - both) * level->right_side[node] + both * inflow);
}

PORTABLE double node_residual(const AmgPass *pass, uint32_t node)
{
    return pass->level.right_side[node] - node_outflow(&pass->level.matrix, pass->from, node);
}

PORTABLE void relax_node(const AmgPass *pass, size_t node)
{
    pass->to[node] =
        pass->from[node] + pass->damping * pass->level.inverses[node] * node_residual(pass, node);
}

PORTABLE void restrict_nodes(const AmgPass *pass, size_t aggregate)
{
    const Aggregation *aggregation = &pass->coarse.aggregation;
    double sum = 0;
    for (uint32_t i = aggregation->starts[aggregate], end = aggregation->starts[aggregate + 1];
         i < end; i++)
        sum += node_residual(pass, aggregation->members[i]);
    pass->coarse.right_side[aggregate] = (float)sum;
}

PORTABLE void restrict_cells(const CellPass *pass, size_t aggregate)
{
    const Aggregation *aggregation = &pass->coarse.aggregation;
    double sum = 0;
    for (uint32_t i = aggregation->starts[aggregate], end = aggregation->starts[aggregate + 1];
         i < end; i++) {
        uint32_t cell = aggregation->members[i];
        uint32_t grid = pass->stencil.grids > 1 ? cell / pass->stencil.grid_cells : 0;
        Faces faces = faces_at(&pass->stencil, place_in_grid(&pass->stencil, grid, cell));
        sum += pass->right_side[cell] - outflow(&faces, pass->correction, cell);
    }
    pass->coarse.right_side[aggregate] = (float)sum;
}

PORTABLE SumTerms k_cycle_products(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double flow = node_outflow(&level->matrix, pass->from, node);
    SumTerms terms = {{pass->from[node] * flow, pass->from[node] * level->right_side[node],
                       level->directions[0][node] * flow}};
    return terms;
}
DECLARE_TERMS(k_cycle_products, AmgPass, INNER_TERMS, INNER_TERMS)

PORTABLE double first_alpha(const AmgLevel *level)
{
    const double *terms = level->totals[0].of;
    return terms[D_A_D] > 0 ? terms[D_R] / terms[D_A_D] : 0;
}

PORTABLE void update_inner_residual(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double flow = node_outflow(&level->matrix, level->directions[0], node);
    level->right_side[node] = (float)(level->right_side[node] - first_alpha(level) * flow);
}

/* Leaves in `spare` the combination of the directions whose error has the least energy. */
PORTABLE void combine_directions(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double sum = first_alpha(level) * level->directions[0][node];
    const double *first = level->totals[0].of;
    const double *second = level->totals[1].of;
    if (level->inner_steps == 2 && first[D_A_D] > 0) {
        double beta = -second[FIRST_A_D] / first[D_A_D];
        double energy = second[D_A_D] + beta * second[FIRST_A_D];
        if (energy > 1e-10 * second[D_A_D])
            sum += second[D_R] / energy *
                   (level->directions[1][node] + beta * level->directions[0][node]);
    }
    level->spare[node] = sum;
}

/* The matrix is symmetric, so going down a column lets neighbouring threads read together. */
PORTABLE void solve_node(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double sum = 0;
    for (size_t other = 0; other < level->matrix.nodes; other++)
        sum += READ(pass->inverse_matrix[other * level->matrix.nodes + node]) *
               READ(level->right_side[other]);
    level->spare[node] = sum;
}

PORTABLE void prolong_to_node(const AmgPass *pass, size_t node)
{
    uint32_t aggregate = pass->coarse.aggregation.aggregate_of[node];
    if (aggregate != NO_NODE)
        pass->to[node] += pass->coarse.spare[aggregate];
}

PORTABLE SumTerms find_cell_residual(const CellPass *pass, Place place)
{
    Faces faces = faces_at(&pass->stencil, place);
    double residual =
        READ(pass->right_side[place.cell]) - outflow(&faces, pass->correction, place.cell);
    pass->residual[place.cell] = faces.is_free ? (float)residual : 0;
    SumTerms none = {{0}};
    return none;
}
DECLARE_CELL_TERMS(find_cell_residual, CellPass, 0, 0)

#define AGGREGATE_PASSES(PASS)                                                                     \
    PASS(INDEX, invert_diagonal, AmgPass)                                                          \
    PASS(INDEX, presmooth_node, AmgPass)                                                           \
    PASS(INDEX, relax_node, AmgPass)                                                               \
    PASS(INDEX, restrict_nodes, AmgPass)                                                           \
    PASS(INDEX, restrict_cells, CellPass)                                                          \
    PASS(SUM, k_cycle_products, AmgPass)                                                           \
    PASS(INDEX, update_inner_residual, AmgPass)                                                    \
    PASS(INDEX, combine_directions, AmgPass)                                                       \
    PASS(INDEX, solve_node, AmgPass)                                                               \
    PASS(INDEX, prolong_to_node, AmgPass)                                                          \
    PASS(SUM, find_cell_residual, CellPass)
AGGREGATE_PASSES(DECLARE_PASS)
