/* The true residual of each grid, and the rule that says when it is solved. */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "poisson/cell_pass.h"

/*
 * The last step may change a value by TOLERANCE_SLACK times the tolerance, or by LEAST_CHANGE if
 * that is more. Both are relative to the greatest solved value. The flows have the same slack.
 */
#define TOLERANCE_SLACK 10
#define LEAST_CHANGE 1e-13

/*
 * A residual that has come down to the size of rounding may still lean one way, and add up to a
 * flow. The solve then goes on until the flows settle, or a step changes only the last bit.
 * The count of steps ends it if rounding keeps up a greater stir than that.
 */
#define MOST_STEPS_IN_ROUNDING 40

/* A first residual within this factor of 1 leaves floats room enough without being scaled. */
#define USUAL_SIZES 1e6

typedef enum ResidualTerm {
    RESIDUAL_SQUARES,
    ROUNDING_SQUARES,
    IMBALANCE,   /* the residual's 1-norm */
    THROUGHFLOW, /* all that enters and leaves, by sources and fixed cells */
    GREATEST_RESIDUAL,
    GREATEST_SOLVED,
    RESIDUAL_TERMS
} ResidualTerm;

typedef struct GridConvergence {
    double scale;        /* brings the next residual to about 1 */
    double stored_scale; /* the scale of the residual that is stored */
    double reference;    /* the norm that the tolerance is a share of */
    double change;       /* the greatest in the last step */
    double throughflow;  /* before that step */
    uint32_t steps_in_rounding;
    bool is_solved;
} GridConvergence;

/* Doubles that are not negative order as their bits do, so an integer maximum serves. */
typedef union OrderedReal {
    double real;
    uint64_t bits;
} OrderedReal;

/*
 * A grid is stored as the complement of its number. An atomic maximum then finds the first such
 * grid, and 0 means none.
 */
typedef struct BatchStatus {
    OrderedReal residual;          /* the worst, as a share of its reference */
    OrderedReal unsolved_residual; /* the same among the grids that are not solved */
    uint64_t unsolved_grid;
    uint64_t overflowed_grid;
    uint64_t slow_grid;
    uint64_t rescaled_grid;
} BatchStatus;

typedef enum MeasureStage { FIND_REFERENCE, TEST_CONVERGENCE } MeasureStage;

typedef struct Convergence {
    Stencil stencil;
    double *value;
    float *residual;
    GridConvergence *grids;
    const SumTerms *totals;
    BatchStatus *status;
    double tolerance;
    double initial;
    const double *datums; /* or NULL */
    MeasureStage stage;
    bool guesses_scale; /* a grid whose scale proves far off is left to be measured again */
    bool is_strict;     /* otherwise the residual's norm alone decides */
} Convergence;

PORTABLE void reset_convergence(const Convergence *convergence, size_t grid)
{
    GridConvergence opened = {1, 1, 0, INFINITY, 0, 0, false};
    convergence->grids[grid] = opened;
}

/*
 * If the right side is 0, so is the solution. That grid keeps its zeros, since from another guess
 * it could never meet a relative tolerance.
 */
PORTABLE SumTerms set_initial_guess(const Convergence *convergence, Place place)
{
    SumTerms none = {{0}};
    if (is_free_cell(convergence->stencil.cells[place.cell]) &&
        convergence->grids[place.grid].reference > 0)
        convergence->value[place.cell] =
            convergence->initial - (convergence->datums ? convergence->datums[place.grid] : 0);
    return none;
}
DECLARE_CELL_TERMS(set_initial_guess, Convergence, 0, 0)

PORTABLE SumTerms find_residual(const Convergence *convergence, Place place)
{
    Faces faces = faces_at(&convergence->stencil, place);
    double source = source_at(&convergence->stencil, convergence->value, place.cell);
    double excess = source - outflow(&faces, convergence->value, place.cell);
    double scale = READ(convergence->grids[place.grid].scale);
    double own = READ(convergence->value[place.cell]);
    double residual = faces.is_free ? excess : 0;
    own = faces.is_free ? own : 0;
    double scaled = residual * scale;
    convergence->residual[place.cell] = (float)scaled;
    double rounding = DBL_EPSILON * own * faces.sum * scale;
    SumTerms terms = {{scaled * scaled, rounding * rounding, fabs(residual),
                       fabs(faces.is_free ? source : excess), fabs(residual), fabs(own)}};
    return terms;
}
DECLARE_CELL_TERMS(find_residual, Convergence, GREATEST_RESIDUAL, RESIDUAL_TERMS)

PORTABLE void raise_real(OrderedReal *most, double real)
{
    OrderedReal given = {real};
    atomic_raise64(&most->bits, given.bits);
}

PORTABLE void test_convergence(const Convergence *convergence, size_t number)
{
    GridConvergence *grid = &convergence->grids[number];
    const double *terms = convergence->totals[number].of;
    double norm = sqrt(terms[RESIDUAL_SQUARES]) / grid->scale;
    grid->stored_scale = grid->scale;
    if (terms[GREATEST_RESIDUAL] > 0)
        grid->scale = 1 / GREATER(terms[GREATEST_RESIDUAL], DBL_MIN);
    double size = grid->stored_scale / grid->scale;
    if (convergence->guesses_scale && !(size < USUAL_SIZES && size > 1 / USUAL_SIZES)) {
        atomic_raise64(&convergence->status->rescaled_grid, ~(uint64_t)number);
        return;
    }
    if (!(norm < INFINITY))
        atomic_raise64(&convergence->status->overflowed_grid, ~(uint64_t)number);
    if (convergence->stage == FIND_REFERENCE)
        grid->reference = norm;

    /* Even the exact solution leaves about this residual once it is rounded to doubles. */
    bool is_rounding = terms[RESIDUAL_SQUARES] <= terms[ROUNDING_SQUARES];
    grid->steps_in_rounding += is_rounding;
    double slack = TOLERANCE_SLACK * convergence->tolerance;
    bool is_small = is_rounding || norm <= convergence->tolerance * grid->reference;
    bool has_settled = grid->change <= GREATER(slack, LEAST_CHANGE) * terms[GREATEST_SOLVED];
    double flow_slack = slack * terms[THROUGHFLOW];
    bool is_polished = fabs(terms[THROUGHFLOW] - grid->throughflow) <= flow_slack ||
                       grid->change <= DBL_EPSILON * terms[GREATEST_SOLVED] ||
                       grid->steps_in_rounding > MOST_STEPS_IN_ROUNDING;
    bool balances = terms[IMBALANCE] <= flow_slack || (is_rounding && is_polished);
    grid->throughflow = terms[THROUGHFLOW];
    grid->is_solved |= terms[GREATEST_RESIDUAL] == 0 ||
                       (is_small && (!convergence->is_strict || (has_settled && balances)));
    double share = grid->reference > 0 ? norm / grid->reference : 0;
    raise_real(&convergence->status->residual, share);
    if (!grid->is_solved) {
        raise_real(&convergence->status->unsolved_residual, share);
        atomic_raise64(&convergence->status->unsolved_grid, ~(uint64_t)number);
    }
}

#define CONVERGENCE_PASSES(PASS)                                                                   \
    PASS(INDEX, reset_convergence, Convergence)                                                    \
    PASS(SUM, set_initial_guess, Convergence)                                                      \
    PASS(SUM, find_residual, Convergence)                                                          \
    PASS(INDEX, test_convergence, Convergence)
CONVERGENCE_PASSES(DECLARE_PASS)
