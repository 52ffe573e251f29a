/* The steps of flexible conjugate gradients, with each grid's own coefficients. */
#pragma once

#include "poisson/gauge_steps.h"

/* A grid is slow if this many iterations leave more than this share of a step's energy. */
#define SLOW_WINDOW 4
#define SLOW_ENERGY_SHARE 0.08

/* Products of the preconditioned residual z, the last direction p and the residual r. */
typedef enum ProductTerm { Z_A_Z, Z_A_P, P_A_P, R_Z, R_P, PRODUCT_TERMS } ProductTerm;

typedef struct GridStep {
    double turn;   /* the new direction is z + turn * p */
    double length; /* and the values move by this multiple of it */
    double earlier_gain;
} GridStep;

typedef struct Descent {
    Stencil stencil;
    double *value;
    const float *residual;
    double *estimate; /* z */
    double *direction;
    float *narrowed; /* z as a right side */
    double *halfway; /* between two solves */
    GridStep *steps;
    GridGauge *gauges;
    const SumTerms *totals;
    Verdict *verdict;
    bool is_biharmonic;
    uint64_t iteration; /* since the direction was last 0 */
} Descent;

PORTABLE SumTerms product_terms(const Descent *descent, size_t cell, double zz, double zp,
                                double pp)
{
    double residual = READ(descent->residual[cell]);
    SumTerms terms = {{zz, zp, pp, residual * READ(descent->estimate[cell]),
                       residual * READ(descent->direction[cell])}};
    return terms;
}

/* Summed over faces, so that nothing cancels. Both vectors are 0 at fixed cells. */
PORTABLE SumTerms harmonic_products(const Descent *descent, Place place)
{
    Faces faces = faces_at(&descent->stencil, place);
    double zz = 0, zp = 0, pp = 0;
    UNROLLED
    for (int side = EAST; side < SIDES; side += SOUTH - EAST) {
        size_t next = faces.beyond[side];
        double z = READ(descent->estimate[place.cell]) - READ(descent->estimate[next]);
        double p = READ(descent->direction[place.cell]) - READ(descent->direction[next]);
        zz += faces.weight[side] * z * z;
        zp += faces.weight[side] * z * p;
        pp += faces.weight[side] * p * p;
    }
    return product_terms(descent, place.cell, zz, zp, pp);
}
DECLARE_CELL_TERMS(harmonic_products, Descent, PRODUCT_TERMS, PRODUCT_TERMS)

PORTABLE SumTerms biharmonic_products(const Descent *descent, Place place)
{
    Faces faces = faces_at(&descent->stencil, place);
    double z = outflow(&faces, descent->estimate, place.cell);
    double p = outflow(&faces, descent->direction, place.cell);
    double per_area = inverse_area(&descent->stencil, place);
    return product_terms(descent, place.cell, z * z * per_area, z * p * per_area, p * p * per_area);
}
DECLARE_CELL_TERMS(biharmonic_products, Descent, PRODUCT_TERMS, PRODUCT_TERMS)

PORTABLE void narrow_estimate(const Descent *descent, size_t cell)
{
    const double *per_area = descent->stencil.resistivity_down;
    descent->narrowed[cell] = (float)(descent->estimate[cell] / (per_area ? per_area[cell] : 1));
}

/* Between two solves on narrowing rows: a curvature, times its cell's area, is a source. */
PORTABLE void weigh_by_area(const Descent *descent, size_t cell)
{
    descent->halfway[cell] /= descent->stencil.resistivity_down[cell];
}

PORTABLE void widen_residual(const Descent *descent, size_t cell)
{
    descent->estimate[cell] = descent->residual[cell];
}

PORTABLE void choose_step(const Descent *descent, size_t grid)
{
    const double *terms = descent->totals[grid].of;
    const GridGauge *gauge = &descent->gauges[grid];
    GridStep *step = &descent->steps[grid];
    double turn = terms[P_A_P] > 0 ? -terms[Z_A_P] / terms[P_A_P] : 0;
    double energy = terms[Z_A_Z] + turn * terms[Z_A_P];
    /* Rounding would make up most of a direction that is nearly the last one. */
    if (!(energy > 1e-10 * terms[Z_A_Z])) {
        turn = 0;
        energy = terms[Z_A_Z];
    }
    double slope = terms[R_Z] + turn * terms[R_P];
    bool moves = !gauge->is_solved && energy > 0;
    step->turn = moves ? turn : 0;
    step->length = moves ? slope / energy / gauge->stored_unit : 0;

    double gain = fabs(step->length) * sqrt(GREATER(energy, 0));
    if (descent->iteration % SLOW_WINDOW != 1)
        return;
    if (descent->iteration > 1 && !gauge->is_solved &&
        !(gain < sqrt(SLOW_ENERGY_SHARE) * step->earlier_gain))
        atomic_raise64(&descent->verdict->slow_grid, ~(uint64_t)grid);
    step->earlier_gain = gain;
}

PORTABLE SumTerms take_step(const Descent *descent, Place place)
{
    const GridStep *step = &descent->steps[place.grid];
    /* Each cell is read before it is written, and by no other thread. */
    double estimate = READ(descent->estimate[place.cell]);
    double direction = estimate + READ(step->turn) * READ(descent->direction[place.cell]);
    double change = READ(step->length) * direction;
    double value = READ(descent->value[place.cell]);
    descent->direction[place.cell] = direction;
    descent->value[place.cell] = change != 0 ? value + change : value;
    SumTerms terms = {{fabs(change), fabs(estimate)}};
    return terms;
}
DECLARE_CELL_TERMS(take_step, Descent, 0, 2)

/*
 * Biharmonic steps can be tiny while the error is not. But the preconditioner inverts an operator
 * that is weaker than the true one, so its estimate errs on the large side.
 */
PORTABLE void note_change(const Descent *descent, size_t grid)
{
    GridGauge *gauge = &descent->gauges[grid];
    gauge->change = descent->totals[grid].of[0];
    gauge->bound = descent->is_biharmonic ? descent->totals[grid].of[1] / gauge->stored_unit : 0;
}

PORTABLE void reopen_grid(const Descent *descent, size_t grid)
{
    descent->gauges[grid].change = INFINITY;
    descent->gauges[grid].is_solved = false;
}

#define MULTIGRID_PASSES(PASS)                                                                     \
    PASS(SUM, harmonic_products, Descent)                                                          \
    PASS(SUM, biharmonic_products, Descent)                                                        \
    PASS(INDEX, narrow_estimate, Descent)                                                          \
    PASS(INDEX, weigh_by_area, Descent)                                                            \
    PASS(INDEX, widen_residual, Descent)                                                           \
    PASS(INDEX, choose_step, Descent)                                                              \
    PASS(SUM, take_step, Descent)                                                                  \
    PASS(INDEX, note_change, Descent)                                                              \
    PASS(INDEX, reopen_grid, Descent)
MULTIGRID_PASSES(DECLARE_PASS)
