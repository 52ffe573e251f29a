/*
 * Algebraic multigrid by aggregation, after Notay. Each node of a coarser level is an aggregate of
 * about four strongly coupled nodes (see pairing.c), so the levels follow walls and conductivities
 * of any shape. Restriction adds up an aggregate's residuals, and prolongation gives its value to
 * each member. The last level is small enough to have a dense inverse.
 *
 * So crude a prolongation would make a V-cycle worse with each level. The K-cycle makes up for it:
 * a level is solved by two steps of conjugate gradients, each preconditioned by a cycle over the
 * levels below. That doubles the visits to all of those, so a level has just one plain cycle unless
 * the total work stays in proportion to the cells. The small levels cost little work but many
 * launches, so every other one of them has a plain cycle too. All the grids of a batch form one
 * matrix.
 */
#include "poisson/multigrid/cycles.h"

#include "engine/cpu_sum.h"
#include "poisson/multigrid/aggregate_steps.h"
#include "poisson/multigrid/smoother.h"
#include "poisson/multigrid/sparse_matrix.h"

#define MAX_AMG_LEVELS 64
#define LEAST_STRENGTH 0.2

/*
 * A level has two inner steps only if its work is then within this share, raised to its depth, of
 * the work on the cells.
 */
#define WORK_SHARE 0.8

/* From this depth on, two levels in a row do not both have two inner steps. */
#define SMALL_DEPTH 2

AGGREGATE_PASSES(DEFINE_CPU_PASS)

/* Level 0 is the first coarse one. The last is solved directly, and has no inner steps. */
struct Aggregates {
    const Problem *problem;
    int count;
    AmgLevel levels[MAX_AMG_LEVELS];
    double *inverse_matrix;
    float *residual; /* of the cells */
    Sums sums;       /* every level uses its room for partial sums */
};

static bool build_levels(Aggregates *aggregates)
{
    const Problem *problem = aggregates->problem;
    SparseMatrix fine = {.nodes = stencil_cells(&problem->stencil), .stencil = problem->stencil};
    double least_strength = LEAST_STRENGTH;
    double visits = 1;
    double work = fine.nodes;
    do {
        if (aggregates->count == MAX_AMG_LEVELS)
            return monitor_refuse(workspace_monitor(problem->device), SQLSTATE_LIMIT_EXCEEDED,
                                  "Use method \"hierarchical\".",
                                  "the grid could not be coarsened in %d levels", MAX_AMG_LEVELS);
        AmgLevel *level = &aggregates->levels[aggregates->count++];
        if (!coarsen_by_pairs(problem->device, &fine, least_strength, &level->aggregation,
                              &level->matrix))
            return false;
        /* Coarsening has stalled. With a lower threshold, more nodes can pair. */
        if (level->matrix.nodes > fine.nodes / 2)
            least_strength /= 2;
        fine = level->matrix;
        work *= WORK_SHARE;
        bool takes_turn = aggregates->count <= SMALL_DEPTH || level[-1].inner_steps == 1;
        level->inner_steps = fine.nodes <= DIRECT_NODES                      ? 0
                             : takes_turn && 2 * visits * fine.nodes <= work ? 2
                                                                             : 1;
        visits *= level->inner_steps;
    } while (fine.nodes > DIRECT_NODES);
    return true;
}

static bool allocate_level(Workspace *device, AmgLevel *level)
{
    uint32_t nodes = level->matrix.nodes;
    for (int step = 0; step < GREATER(level->inner_steps, 1); step++)
        if (!(level->directions[step] = ALLOCATE(device, double, nodes)))
            return false;
    return (level->inverses = ALLOCATE(device, float, nodes)) &&
           (level->right_side = ALLOCATE(device, float, nodes)) &&
           (level->residual = ALLOCATE(device, float, nodes)) &&
           (level->totals = ALLOCATE(device, SumTerms, 2)) &&
           RUN_PASS(device, invert_diagonal, &(AmgPass){.level = *level}, nodes);
}

Aggregates *aggregates_open(const Problem *problem)
{
    Workspace *device = problem->device;
    Aggregates *aggregates = ALLOCATE_ZEROED(problem->host, Aggregates, 1);
    if (!aggregates)
        return NULL;
    aggregates->problem = problem;
    if (!build_levels(aggregates))
        return NULL;
    for (int depth = 0; depth < aggregates->count; depth++)
        if (!allocate_level(device, &aggregates->levels[depth]))
            return NULL;
    aggregates->inverse_matrix =
        sparse_inverse(device, problem->host, &aggregates->levels[aggregates->count - 1].matrix);
    aggregates->residual = ALLOCATE(device, float, stencil_cells(&problem->stencil));
    bool is_open = aggregates->inverse_matrix && aggregates->residual &&
                   sums_open(device, 1, aggregates->levels[0].matrix.nodes, &aggregates->sums);
    return is_open ? aggregates : NULL;
}

void aggregates_close(Aggregates *aggregates)
{
    Workspace *device = aggregates->problem->device;
    for (int depth = 0; depth < aggregates->count; depth++) {
        const AmgLevel *level = &aggregates->levels[depth];
        sparse_matrix_release(device, &level->matrix);
        RELEASE(device, level->aggregation.aggregate_of, level->aggregation.starts,
                level->aggregation.members, level->inverses, level->right_side,
                level->directions[0], level->directions[1], level->residual, level->totals);
    }
    RELEASE(device, aggregates->inverse_matrix, aggregates->residual, aggregates->sums.totals);
    RELEASE(aggregates->problem->host, aggregates);
}

static Prolongation prolongation_from(const AmgLevel *coarse)
{
    return (Prolongation){coarse->aggregation.aggregate_of, coarse->directions[0]};
}

static bool solve_level(const Aggregates *aggregates, int depth, const float *finer_residual);

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_AMG_LEVELS deep */
static bool find_direction(const Aggregates *aggregates, int depth, int step)
{
    Workspace *device = aggregates->problem->device;
    const AmgLevel *level = &aggregates->levels[depth];
    const uint32_t nodes = level->matrix.nodes;
    AmgPass pass = {*level, prolongation_from(level + 1), .direction = level->directions[step]};
    return RUN_PASS(device, find_node_residual, &pass, nodes) &&
           solve_level(aggregates, depth + 1, level->residual) &&
           RUN_PASS(device, postsmooth_node, &pass, nodes) &&
           (level->inner_steps == 1 ||
            (RUN_PASS(device, find_node_flow, &pass, nodes) &&
             RUN_PASS(device, k_cycle_products, &pass,
                      (Sums){1, nodes, aggregates->sums.partial, level->totals + step})));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool solve_level(const Aggregates *aggregates, int depth, const float *finer_residual)
{
    Workspace *device = aggregates->problem->device;
    const AmgLevel *level = &aggregates->levels[depth];
    const uint32_t nodes = level->matrix.nodes;
    Restriction restriction = {level->aggregation, finer_residual, level->right_side};
    AmgPass pass = {.level = *level, .inverse_matrix = aggregates->inverse_matrix};
    if (!RUN_PASS(device, restrict_to_aggregate, &restriction, nodes))
        return false;
    if (level->inner_steps == 0)
        return RUN_PASS(device, solve_node, &pass, nodes);
    return find_direction(aggregates, depth, 0) &&
           (level->inner_steps == 1 || (RUN_PASS(device, update_inner_residual, &pass, nodes) &&
                                        find_direction(aggregates, depth, 1) &&
                                        RUN_PASS(device, combine_directions, &pass, nodes)));
}

bool aggregates_cycle(const Aggregates *aggregates, const float *right_side, double *correction)
{
    const Problem *problem = aggregates->problem;
    Workspace *device = problem->device;
    const Stencil *stencil = &problem->stencil;
    Smoothing before = {.stencil = *stencil,
                        .fine = {.width = stencil->width, .height = stencil->height},
                        .right_side = right_side,
                        .stage = BEFORE_AGGREGATES,
                        .residual = aggregates->residual};
    before.correction = correction;
    Smoothing after = before;
    after.right_side = aggregates->residual;
    after.stage = AFTER_AGGREGATES;
    CellPass between = {*stencil, prolongation_from(aggregates->levels), aggregates->residual,
                        correction};
    return RUN_PASS(device, smooth, &before) && solve_level(aggregates, 0, aggregates->residual) &&
           RUN_PASS(device, prolong_to_cell, &between, problem->sums) &&
           RUN_PASS(device, smooth, &after);
}
