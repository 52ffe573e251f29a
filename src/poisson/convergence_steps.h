/* The true residual of each grid, and the rule that says when it is solved. */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "poisson/cell_pass.h"

/*
 * The last step may change a value by CHANGE_FACTOR times the tolerance, or by LEAST_CHANGE if that
 * is more. Both are relative to the greatest solved value.
 */
#define CHANGE_FACTOR 10
#define LEAST_CHANGE 1e-13

/*
 * If rounding keeps the bound on the error from falling, this many small steps in a row are
 * accepted instead.
 */
#define SMALL_STEPS 30

typedef enum ResidualTerm {
    RESIDUAL_SQUARES,
    ROUNDING_SQUARES,
    GREATEST_RESIDUAL,
    GREATEST_SOLVED,
    RESIDUAL_TERMS
} ResidualTerm;

typedef struct GridConvergence {
    double scale;        /* brings the next residual to about 1 */
    double stored_scale; /* the scale of the residual that is stored */
    double reference;    /* the norm that the tolerance is a share of */
    double change;       /* the greatest in the last step; the Jacobi methods leave it 0 */
    double bound;        /* on the error before that step; 0 if the change is a good enough guide */
    uint32_t small_steps;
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
} BatchStatus;

typedef enum MeasureStage { FIND_SCALE, FIND_REFERENCE, TEST_CONVERGENCE } MeasureStage;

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
} Convergence;

PORTABLE void reset_convergence(const Convergence *convergence, size_t grid)
{
    GridConvergence opened = {1, 1, 0, 0, 0, 0, false};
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

PORTABLE SumTerms residual_terms(const Convergence *convergence, Place place, bool is_free,
                                 double residual, double diagonal)
{
    double scale = READ(convergence->grids[place.grid].scale);
    double own = READ(convergence->value[place.cell]);
    residual = is_free ? residual : 0;
    own = is_free ? own : 0;
    double scaled = residual * scale;
    convergence->residual[place.cell] = (float)scaled;
    double rounding = DBL_EPSILON * own * diagonal * scale;
    SumTerms terms = {{scaled * scaled, rounding * rounding, fabs(residual), fabs(own)}};
    return terms;
}

PORTABLE SumTerms harmonic_residual(const Convergence *convergence, Place place)
{
    Faces faces = faces_at(&convergence->stencil, place);
    double source = source_at(&convergence->stencil, convergence->value, place.cell);
    return residual_terms(convergence, place, faces.is_free,
                          source - outflow(&faces, convergence->value, place.cell), faces.sum);
}
DECLARE_CELL_TERMS(harmonic_residual, Convergence, GREATEST_RESIDUAL, RESIDUAL_TERMS)

PORTABLE SumTerms biharmonic_residual(const Convergence *convergence, Place place)
{
    Faces faces = faces_at(&convergence->stencil, place);
    double per_area = inverse_area(&convergence->stencil, place);
    double own = outflow(&faces, convergence->value, place.cell) * per_area;
    double residual = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        Place next = place;
        next.cell = faces.beyond[side];
        Faces its_faces = faces_at(&convergence->stencil, next);
        double its = outflow(&its_faces, convergence->value, next.cell) *
                     inverse_area(&convergence->stencil, next);
        residual += faces.weight[side] * (its - own);
    }
    return residual_terms(convergence, place, faces.is_free, residual,
                          2 * faces.sum * faces.sum * per_area);
}
DECLARE_CELL_TERMS(biharmonic_residual, Convergence, GREATEST_RESIDUAL, RESIDUAL_TERMS)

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
    if (convergence->stage == FIND_SCALE)
        return;
    if (!(norm < INFINITY))
        atomic_raise64(&convergence->status->overflowed_grid, ~(uint64_t)number);
    if (convergence->stage == FIND_REFERENCE)
        grid->reference = norm;
    if (convergence->stage != TEST_CONVERGENCE)
        return;

    /* Even the exact solution leaves about this residual once it is rounded to doubles. */
    bool is_rounding = terms[RESIDUAL_SQUARES] <= terms[ROUNDING_SQUARES];
    bool is_small = is_rounding || norm <= convergence->tolerance * grid->reference;
    double allowed =
        GREATER(CHANGE_FACTOR * convergence->tolerance, LEAST_CHANGE) * terms[GREATEST_SOLVED];
    grid->small_steps = grid->change <= allowed ? grid->small_steps + 1 : 0;
    bool has_settled = grid->bound <= allowed ? grid->small_steps > 0
                                              : is_rounding && grid->small_steps >= SMALL_STEPS;
    grid->is_solved |= terms[GREATEST_RESIDUAL] == 0 || (is_small && has_settled);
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
    PASS(SUM, harmonic_residual, Convergence)                                                      \
    PASS(SUM, biharmonic_residual, Convergence)                                                    \
    PASS(INDEX, test_convergence, Convergence)
CONVERGENCE_PASSES(DECLARE_PASS)
