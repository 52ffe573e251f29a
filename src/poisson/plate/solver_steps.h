/* The steps of conjugate gradients on a plate, with each grid's own coefficients (see solver.c). */
#pragma once

#include "poisson/convergence_steps.h"
#include "poisson/plate/energy.h"

/* The error may be this many tolerances of the greatest height, or LEAST_ERROR of it. */
#define ERROR_TOLERANCES 10
#define LEAST_ERROR 1e-13

/* A round that moves the plate by more than this share of the last round's move is slow. */
#define SLOW_ROUND 0.1

/* The slack is cut by this factor after a slow round, down to the least share. */
#define SLACK_CUT 0.01
#define LEAST_SLACK_SHARE 1e-7

/* Rounding alone can move a loose plate by this share of its height in every round. */
#define ROUNDING_MOVE 1e-9

typedef struct PlateProgress {
    double reference; /* the norm that the tolerance is a share of */
    double goal;      /* the norm of the residual at which a round may end */
    double slack_share;
    double product;    /* of the residual and the correction; 0 at the start of a round */
    double correction; /* its greatest entry */
    double beta;       /* the new direction is the correction plus beta times the last */
    double alpha;      /* and the heights move by this multiple of it */
    double stretch;    /* the direction's squared length over the correction's */
    double shortfall;  /* the most by which the cycle has been seen to underrate an error */
    double move;       /* the sum of this round's greatest steps */
    double last_move;
    bool is_resting; /* until the next round */
    bool is_solved;
} PlateProgress;

typedef struct PlateStatus {
    BatchStatus batch;
    OrderedReal excess; /* the greatest factor by which a residual or an error must still fall */
    uint32_t has_cut_slack;
} PlateStatus;

typedef struct PlateIteration {
    Plate plate;
    double *heights;
    double *residual;
    const double *correction;
    double *direction;
    double *force; /* the matrix times the direction */
    const float *compliance;
    PlateProgress *progress;
    const SumTerms *totals;
    PlateStatus *status;
    double tolerance;
    uint32_t round;
    bool ends_round; /* this step does, if the plate is flimsy */
} PlateIteration;

/* Like DECLARE_TERMS, for a step that also takes its grid's progress, and only free cells. */
#define DECLARE_FREE_TERMS(step, skips, added, count)                                              \
    enum { step##_added = (added), step##_terms = (count) };                                       \
    PORTABLE SumTerms step##_if_free(const PlateIteration *cg, const PlateProgress *grid,          \
                                     size_t cell)                                                  \
    {                                                                                              \
        SumTerms none = {{0}};                                                                     \
        return is_free_cell(READ(cg->plate.cells[cell])) ? step(cg, grid, cell) : none;            \
    }                                                                                              \
    PORTABLE void step##_block(const PlateIteration *cg, SumBlock block, SumTerms *total)          \
    {                                                                                              \
        const PlateProgress grid = cg->progress[block.segment];                                    \
        if (grid.skips)                                                                            \
            return;                                                                                \
        COMBINE_OVER_BLOCK(total, block, cell, step##_if_free(cg, &grid, cell), added, count)      \
    }

/* In the first round the slack pulls toward a level plate, and later toward the plate as it is. */
PORTABLE SumTerms plate_true_residual(const PlateIteration *cg, const PlateProgress *grid,
                                      size_t cell)
{
    (void)grid;
    double load = cg->plate.load ? READ(cg->plate.load[cell]) : 0;
    double residual = load - plate_force(&cg->plate, cg->heights, cell, cg->round == 0);
    cg->residual[cell] = residual;
    double height = fabs(READ(cg->heights[cell]));
    double rounding = DBL_EPSILON * GREATER(height, 1) / READ(cg->compliance[cell]);
    SumTerms terms = {{residual * residual, rounding * rounding, height}};
    return terms;
}
DECLARE_FREE_TERMS(plate_true_residual, is_solved, 2, 3)

PORTABLE double allowed_error(const PlateIteration *cg, double greatest_height)
{
    return GREATER(ERROR_TOLERANCES * cg->tolerance, LEAST_ERROR) * GREATER(greatest_height, 1);
}

PORTABLE void report_unsolved(const PlateIteration *cg, size_t number, double norm)
{
    raise_real(&cg->status->batch.unsolved_residual, norm / cg->progress[number].reference);
    atomic_raise64(&cg->status->batch.unsolved_grid, ~(uint64_t)number);
}

PORTABLE void plate_begin_round(const PlateIteration *cg, size_t number)
{
    PlateProgress *grid = &cg->progress[number];
    const double *terms = cg->totals[number].of;
    if (grid->is_solved)
        return;
    double norm = sqrt(terms[0]);
    if (cg->round == 0) {
        grid->reference = GREATER(grid->reference, norm);
        grid->slack_share = 1;
        grid->last_move = grid->move = INFINITY;
    }
    /* Even the exact solution leaves about `rounding` once it is rounded to doubles. */
    double rounding = sqrt(terms[1]);
    double small = GREATER(cg->tolerance * grid->reference, rounding);
    bool is_slow = grid->move > SLOW_ROUND * grid->last_move;
    bool can_cut = grid->slack_share * SLACK_CUT >= LEAST_SLACK_SHARE;
    bool is_stuck = is_slow && (!can_cut || grid->move <= ROUNDING_MOVE * GREATER(terms[2], 1));
    grid->is_resting = grid->is_solved =
        norm == 0 || (norm <= small && grid->move <= allowed_error(cg, terms[2])) ||
        (norm <= rounding && is_stuck);
    if (grid->is_solved) {
        raise_real(&cg->status->batch.residual, norm > 0 ? norm / grid->reference : 0);
        return;
    }
    if (is_slow && can_cut) {
        grid->slack_share *= SLACK_CUT;
        atomic_raise_flag(&cg->status->has_cut_slack);
    }
    grid->goal = small / 2;
    grid->last_move = grid->move;
    grid->move = grid->product = 0;
    report_unsolved(cg, number, norm);
}

PORTABLE SumTerms plate_weigh_correction(const PlateIteration *cg, const PlateProgress *grid,
                                         size_t cell)
{
    (void)grid;
    double correction = READ(cg->correction[cell]);
    SumTerms terms = {{READ(cg->residual[cell]) * correction, fabs(correction)}};
    return terms;
}
DECLARE_FREE_TERMS(plate_weigh_correction, is_resting, 1, 2)

PORTABLE void plate_choose_direction(const PlateIteration *cg, size_t number)
{
    PlateProgress *grid = &cg->progress[number];
    const double *terms = cg->totals[number].of;
    grid->beta = grid->product > 0 ? terms[0] / grid->product : 0;
    grid->stretch = 1 + grid->beta * grid->stretch;
    grid->product = terms[0];
    grid->correction = terms[1];
}

PORTABLE SumTerms plate_turn(const PlateIteration *cg, const PlateProgress *grid, size_t cell)
{
    SumTerms none = {{0}};
    cg->direction[cell] = READ(cg->correction[cell]) + grid->beta * cg->direction[cell];
    return none;
}
DECLARE_FREE_TERMS(plate_turn, is_resting, 0, 0)

PORTABLE SumTerms plate_push(const PlateIteration *cg, const PlateProgress *grid, size_t cell)
{
    double force = plate_force(&cg->plate, cg->direction, cell, grid->slack_share);
    cg->force[cell] = force;
    SumTerms terms = {{force * READ(cg->direction[cell])}};
    return terms;
}
DECLARE_FREE_TERMS(plate_push, is_resting, 1, 1)

/* Alpha times the stretch is the reciprocal of the direction's Rayleigh quotient. */
PORTABLE void plate_choose_step(const PlateIteration *cg, size_t number)
{
    PlateProgress *grid = &cg->progress[number];
    double energy = cg->totals[number].of[0];
    grid->alpha = energy > 0 ? grid->product / energy : 0;
    grid->shortfall = GREATER(grid->shortfall, grid->alpha * grid->stretch);
}

PORTABLE SumTerms plate_step(const PlateIteration *cg, const PlateProgress *grid, size_t cell)
{
    double step = grid->alpha * READ(cg->direction[cell]);
    double height = cg->heights[cell] += step;
    double residual = cg->residual[cell] -= grid->alpha * READ(cg->force[cell]);
    SumTerms terms = {{residual * residual, fabs(step), fabs(height)}};
    return terms;
}
DECLARE_FREE_TERMS(plate_step, is_resting, 1, 3)

PORTABLE void plate_judge_step(const PlateIteration *cg, size_t number)
{
    PlateProgress *grid = &cg->progress[number];
    const double *terms = cg->totals[number].of;
    if (grid->is_resting)
        return;
    double norm = sqrt(terms[0]);
    double error = GREATER(grid->shortfall * grid->correction, terms[1]);
    grid->move += terms[1];
    grid->is_resting = cg->plate.is_flimsy
                           ? cg->ends_round
                           : norm <= grid->goal && error <= allowed_error(cg, terms[2]);
    if (grid->is_resting)
        return;
    report_unsolved(cg, number, norm);
    raise_real(&cg->status->excess,
               GREATER(norm / grid->goal, error / allowed_error(cg, terms[2])));
}

/* For a new cycle, which the earlier directions say nothing about. */
PORTABLE void plate_restart(const PlateIteration *cg, size_t number)
{
    cg->progress[number].product = cg->progress[number].shortfall = 0;
}

PORTABLE void plate_reopen(const PlateIteration *cg, size_t number)
{
    cg->progress[number].is_solved = false;
}

#define PLATE_SOLVER_PASSES(PASS)                                                                  \
    PASS(SUM, plate_true_residual, PlateIteration)                                                 \
    PASS(INDEX, plate_begin_round, PlateIteration)                                                 \
    PASS(SUM, plate_weigh_correction, PlateIteration)                                              \
    PASS(INDEX, plate_choose_direction, PlateIteration)                                            \
    PASS(SUM, plate_turn, PlateIteration)                                                          \
    PASS(SUM, plate_push, PlateIteration)                                                          \
    PASS(INDEX, plate_choose_step, PlateIteration)                                                 \
    PASS(SUM, plate_step, PlateIteration)                                                          \
    PASS(INDEX, plate_judge_step, PlateIteration)                                                  \
    PASS(INDEX, plate_restart, PlateIteration)                                                     \
    PASS(INDEX, plate_reopen, PlateIteration)
PLATE_SOLVER_PASSES(DECLARE_PASS)
