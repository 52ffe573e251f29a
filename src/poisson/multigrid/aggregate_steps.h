/*
 * The steps of a cycle over aggregates. Solutions are doubles, since their differences matter. What
 * smoothing adds to them is small, so it and the residuals are floats.
 */
#pragma once

#include "poisson/multigrid/level.h"
#include "poisson/multigrid/sparse_matrix.h"

/* The last level has at most this many nodes, and is solved by its dense inverse. */
#define DIRECT_NODES 100

/* Of the one Jacobi sweep on each side of a coarse correction. More sweeps save no iterations. */
#define NODE_DAMPING 0.85F

/*
 * Dot products for the inner conjugate gradients, of the new direction d, the first direction and
 * the residual r. A is the operator.
 */
typedef enum InnerTerm { D_A_D, D_R, FIRST_A_D, INNER_TERMS } InnerTerm;

typedef struct AmgLevel {
    SparseMatrix matrix;
    Aggregation aggregation; /* of the finer level's nodes */
    float *inverses;         /* of the diagonal, times the damping */
    float *right_side;
    float *residual;       /* after presmoothing; later, the flow out of the new direction */
    double *directions[2]; /* the level's solution replaces the first */
    SumTerms *totals;      /* of each inner step */
    int inner_steps;
} AmgLevel;

/* A coarse level's solution, as the nodes of the finer level see it. */
typedef struct Prolongation {
    const uint32_t *aggregate_of;
    const double *solution;
} Prolongation;

PORTABLE double prolonged(const Prolongation *from, size_t node)
{
    uint32_t aggregate = READ(from->aggregate_of[node]);
    return aggregate == NO_NODE ? 0 : READ(from->solution[aggregate]);
}

typedef struct AmgPass {
    AmgLevel level;
    Prolongation prolongation;
    double *direction;
    const double *inverse_matrix;
} AmgPass;

typedef struct Restriction {
    Aggregation aggregation;
    const float *residual;
    float *right_side;
} Restriction;

typedef struct CellPass {
    Stencil stencil;
    Prolongation prolongation;
    float *residual;
    double *correction;
} CellPass;

#define FOR_EACH_STORED(coupling, matrix, node)                                                    \
    for (const StoredCoupling *coupling = (matrix)->couplings + (matrix)->starts[node],            \
                              *end = (matrix)->couplings + (matrix)->starts[(node) + 1];           \
         (coupling) < end; (coupling)++)

PORTABLE void invert_diagonal(const AmgPass *pass, size_t node)
{
    pass->level.inverses[node] = (float)(NODE_DAMPING / diagonal_of(&pass->level.matrix, node));
}

/* A sweep from 0 is this product, so it is never stored. */
PORTABLE float presmoothed(const AmgLevel *level, size_t node)
{
    return READ(level->inverses[node]) * READ(level->right_side[node]);
}

PORTABLE void find_node_residual(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    float residual = (1 - NODE_DAMPING) * level->right_side[node];
    FOR_EACH_STORED(coupling, &level->matrix, node)
    residual += coupling->weight * presmoothed(level, coupling->node);
    level->residual[node] = residual;
}

PORTABLE void restrict_to_aggregate(const Restriction *pass, size_t aggregate)
{
    const Aggregation *aggregation = &pass->aggregation;
    double sum = 0;
    for (uint32_t i = aggregation->starts[aggregate], end = aggregation->starts[aggregate + 1];
         i < end; i++)
        sum += pass->residual[aggregation->members[i]];
    pass->right_side[aggregate] = (float)sum;
}

/* Adds the coarse solution to the presmoothed one, and sweeps once more. */
PORTABLE void postsmooth_node(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double own = prolonged(&pass->prolongation, node);
    double flow = level->matrix.row_sums[node] * own;
    FOR_EACH_STORED(coupling, &level->matrix, node)
    flow += coupling->weight * (own - prolonged(&pass->prolongation, coupling->node));
    pass->direction[node] =
        own + presmoothed(level, node) + level->inverses[node] * (level->residual[node] - flow);
}

PORTABLE void find_node_flow(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double own = pass->direction[node];
    double flow = level->matrix.row_sums[node] * own;
    FOR_EACH_STORED(coupling, &level->matrix, node)
    flow += coupling->weight * (own - pass->direction[coupling->node]);
    level->residual[node] = (float)flow;
}

PORTABLE SumTerms k_cycle_products(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double direction = READ(pass->direction[node]);
    double flow = READ(level->residual[node]);
    SumTerms terms = {{direction * flow, direction * READ(level->right_side[node]),
                       READ(level->directions[0][node]) * flow}};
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
    level->right_side[node] =
        (float)(level->right_side[node] - first_alpha(level) * level->residual[node]);
}

/* The solution is the combination of the directions whose error has the least energy. */
PORTABLE void combine_directions(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    double sum = first_alpha(level) * level->directions[0][node];
    const double *first = level->totals[0].of;
    const double *second = level->totals[1].of;
    if (first[D_A_D] > 0) {
        double beta = -second[FIRST_A_D] / first[D_A_D];
        double energy = second[D_A_D] + beta * second[FIRST_A_D];
        if (energy > 1e-10 * second[D_A_D])
            sum += second[D_R] / energy *
                   (level->directions[1][node] + beta * level->directions[0][node]);
    }
    level->directions[0][node] = sum;
}

/*
 * The matrix is symmetric, so going down a column lets neighbouring threads read together. The loop
 * has a fixed length, so that its loads overlap.
 */
PORTABLE void solve_node(const AmgPass *pass, size_t node)
{
    const AmgLevel *level = &pass->level;
    const uint32_t nodes = level->matrix.nodes;
    double sum = 0;
    UNROLLED
    for (uint32_t i = 0; i < DIRECT_NODES; i++) {
        uint32_t other = LESSER(i, nodes - 1);
        double term =
            READ(pass->inverse_matrix[other * nodes + node]) * READ(level->right_side[other]);
        sum += i < nodes ? term : 0;
    }
    level->directions[0][node] = sum;
}

/* Adds the coarse solution to the cells' correction, and takes its flows out of their residual. */
PORTABLE SumTerms prolong_to_cell(const CellPass *pass, Place place)
{
    uint8_t cell = READ(pass->stencil.cells[place.cell]);
    double own = prolonged(&pass->prolongation, place.cell);
    double correction = READ(pass->correction[place.cell]) + own;
    float residual = READ(pass->residual[place.cell]);
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        size_t beyond = place.guarded && !(cell & OPEN(side))
                            ? place.cell
                            : cell_beyond(&pass->stencil, place.cell, side);
        residual -= fine_coupling(&pass->stencil, place, cell, side) *
                    (float)(own - prolonged(&pass->prolongation, beyond));
    }
    pass->correction[place.cell] = correction;
    pass->residual[place.cell] = is_free_cell(cell) ? residual : 0;
    SumTerms none = {{0}};
    return none;
}
DECLARE_CELL_TERMS(prolong_to_cell, CellPass, 0, 0)

#define AGGREGATE_PASSES(PASS)                                                                     \
    PASS(INDEX, invert_diagonal, AmgPass)                                                          \
    PASS(INDEX, find_node_residual, AmgPass)                                                       \
    PASS(INDEX, restrict_to_aggregate, Restriction)                                                \
    PASS(INDEX, postsmooth_node, AmgPass)                                                          \
    PASS(INDEX, find_node_flow, AmgPass)                                                           \
    PASS(SUM, k_cycle_products, AmgPass)                                                           \
    PASS(INDEX, update_inner_residual, AmgPass)                                                    \
    PASS(INDEX, combine_directions, AmgPass)                                                       \
    PASS(INDEX, solve_node, AmgPass)                                                               \
    PASS(SUM, prolong_to_cell, CellPass)
AGGREGATE_PASSES(DECLARE_PASS)
