/* The steps of flexible conjugate gradients, with each grid's own coefficients. */
#pragma once

#include "poisson/convergence_steps.h"

/* A grid is slow if its steps keep this share of their A-norm from one iteration to the next. */
#define SLOW_SHARE 0.73

/*
 * Dot products of the correction z (the preconditioned residual), the last direction p and the
 * residual r. A is the operator.
 */
typedef enum ProductTerm { Z_A_Z, Z_A_P, P_A_P, R_Z, R_P, PRODUCT_TERMS } ProductTerm;

typedef struct GridStep {
    double beta;  /* the new direction is z + beta * p */
    double alpha; /* and the values move by this multiple of it */
    double earlier_step_norm;
} GridStep;

typedef struct ConjugateGradients {
    Stencil stencil;
    double *value;
    const float *residual;
    void *correction; /* z and p are floats on lattices, and doubles on aggregates */
    void *direction;
    GridStep *steps;
    GridConvergence *convergence;
    const SumTerms *totals;
    BatchStatus *status;
    uint64_t iteration; /* since the direction was last 0 */
    uint32_t window;    /* the iterations over which a grid is judged to be slow */
} ConjugateGradients;

PORTABLE double entry_of(const void *vector, size_t cell, bool is_float)
{
    return is_float ? READ(((const float *)vector)[cell]) : READ(((const double *)vector)[cell]);
}

/*
 * The products with A are summed over faces, so that no digits cancel. Both vectors are 0 at fixed
 * cells.
 */
PORTABLE SumTerms products(const ConjugateGradients *cg, Place place, bool is_float)
{
    Faces faces = faces_at(&cg->stencil, place);
    double correction = entry_of(cg->correction, place.cell, is_float);
    double direction = entry_of(cg->direction, place.cell, is_float);
    double residual = READ(cg->residual[place.cell]);
    double zz = 0, zp = 0, pp = 0;
    UNROLLED
    for (int side = EAST; side < SIDES; side += SOUTH - EAST) {
        double z = correction - entry_of(cg->correction, faces.beyond[side], is_float);
        double p = direction - entry_of(cg->direction, faces.beyond[side], is_float);
        zz += faces.weight[side] * z * z;
        zp += faces.weight[side] * z * p;
        pp += faces.weight[side] * p * p;
    }
    SumTerms terms = {{zz, zp, pp, residual * correction, residual * direction}};
    return terms;
}

PORTABLE SumTerms float_products(const ConjugateGradients *cg, Place place)
{
    return products(cg, place, true);
}
DECLARE_CELL_TERMS(float_products, ConjugateGradients, PRODUCT_TERMS, PRODUCT_TERMS)

PORTABLE SumTerms double_products(const ConjugateGradients *cg, Place place)
{
    return products(cg, place, false);
}
DECLARE_CELL_TERMS(double_products, ConjugateGradients, PRODUCT_TERMS, PRODUCT_TERMS)

PORTABLE void choose_step(const ConjugateGradients *cg, size_t grid)
{
    const double *terms = cg->totals[grid].of;
    const GridConvergence *convergence = &cg->convergence[grid];
    GridStep *step = &cg->steps[grid];
    double beta = terms[P_A_P] > 0 ? -terms[Z_A_P] / terms[P_A_P] : 0;
    double energy = terms[Z_A_Z] + beta * terms[Z_A_P];
    /*
     * If z is nearly parallel to p, the new direction would be mostly rounding, so restart from z.
     */
    if (!(energy > 1e-10 * terms[Z_A_Z])) {
        beta = 0;
        energy = terms[Z_A_Z];
    }
    double slope = terms[R_Z] + beta * terms[R_P];
    bool moves = !convergence->is_solved && energy > 0;
    step->beta = moves ? beta : 0;
    step->alpha = moves ? slope / energy / convergence->stored_scale : 0;

    double step_norm = fabs(step->alpha) * sqrt(GREATER(energy, 0));
    if (cg->iteration % cg->window != 1)
        return;
    double slow_norm = step->earlier_step_norm;
    for (uint32_t i = 0; i < cg->window; i++)
        slow_norm *= SLOW_SHARE;
    if (cg->iteration > 1 && !convergence->is_solved && !(step_norm < slow_norm))
        atomic_raise64(&cg->status->slow_grid, ~(uint64_t)grid);
    step->earlier_step_norm = step_norm;
}

PORTABLE SumTerms take_step(const ConjugateGradients *cg, Place place, bool is_float)
{
    const GridStep *step = &cg->steps[place.grid];
    /* Each cell is read before it is written, and by no other thread. */
    double direction = entry_of(cg->correction, place.cell, is_float) +
                       READ(step->beta) * entry_of(cg->direction, place.cell, is_float);
    double change = READ(step->alpha) * direction;
    double value = READ(cg->value[place.cell]);
    if (is_float)
        ((float *)cg->direction)[place.cell] = (float)direction;
    else
        ((double *)cg->direction)[place.cell] = direction;
    cg->value[place.cell] = change != 0 ? value + change : value;
    SumTerms terms = {{fabs(change)}};
    return terms;
}

PORTABLE SumTerms take_float_step(const ConjugateGradients *cg, Place place)
{
    return take_step(cg, place, true);
}
DECLARE_CELL_TERMS(take_float_step, ConjugateGradients, 0, 1)

PORTABLE SumTerms take_double_step(const ConjugateGradients *cg, Place place)
{
    return take_step(cg, place, false);
}
DECLARE_CELL_TERMS(take_double_step, ConjugateGradients, 0, 1)

PORTABLE void note_change(const ConjugateGradients *cg, size_t grid)
{
    cg->convergence[grid].change = cg->totals[grid].of[0];
}

PORTABLE void reopen_grid(const Convergence *convergence, size_t grid)
{
    convergence->grids[grid].change = INFINITY;
    convergence->grids[grid].steps_in_rounding = 0;
    convergence->grids[grid].is_solved = false;
}

#define MULTIGRID_PASSES(PASS)                                                                     \
    PASS(SUM, float_products, ConjugateGradients)                                                  \
    PASS(SUM, double_products, ConjugateGradients)                                                 \
    PASS(INDEX, choose_step, ConjugateGradients)                                                   \
    PASS(SUM, take_float_step, ConjugateGradients)                                                 \
    PASS(SUM, take_double_step, ConjugateGradients)                                                \
    PASS(INDEX, note_change, ConjugateGradients)                                                   \
    PASS(INDEX, reopen_grid, Convergence)
MULTIGRID_PASSES(DECLARE_PASS)
