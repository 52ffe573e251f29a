/* The true residual of each grid, and the rule that says when it is solved. */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "poisson/cell_pass.h"

/* The last change may be this many tolerances of the greatest value, and never need be tinier. */
#define CHANGE_TOLERANCES 10
#define LEAST_CHANGE 1e-13

/* Where rounding alone keeps a bound on the error large, this many small steps stand in for it. */
#define CALM_STEPS 30

typedef enum ResidualTerm {
    RESIDUAL_SQUARES,
    ROUNDING_SQUARES,
    MOST_RESIDUAL,
    MOST_SOLVED,
    RESIDUAL_TERMS
} ResidualTerm;

typedef struct GridGauge {
    double unit;        /* scales the next residual to about 1, for its squares and for a float */
    double stored_unit; /* scaled the last one */
    double reference;   /* the norm that the tolerance is a share of */
    double change;      /* the greatest of the last step; the two Jacobi methods leave it 0 */
    double bound;       /* on the error before that step; 0 where the change itself tells */
    uint32_t calm_steps;
    bool is_solved;
} GridGauge;

/* Doubles that are not negative order as their bits do. */
typedef union OrderedReal {
    double real;
    uint64_t bits;
} OrderedReal;

/* Grids are given as the complement of the first one, so that 0 is none. */
typedef struct Verdict {
    OrderedReal residual;          /* the worst, as a share of its reference */
    OrderedReal unsolved_residual; /* the same among the grids that are not solved */
    uint64_t unsolved_grid;
    uint64_t overflowed_grid;
    uint64_t slow_grid;
} Verdict;

typedef enum GaugeStage { FIND_UNIT, FIND_REFERENCE, JUDGE } GaugeStage;

typedef struct Gauge {
    Stencil stencil;
    double *value;
    float *residual;
    GridGauge *grids;
    const SumTerms *totals;
    Verdict *verdict;
    double tolerance;
    double initial;
    GaugeStage stage;
} Gauge;

PORTABLE void open_gauge(const Gauge *gauge, size_t grid)
{
    GridGauge opened = {1, 1, 0, 0, 0, 0, false};
    gauge->grids[grid] = opened;
}

/* Where the right side is 0 so is the solution, and no tolerance would be met on the way to it. */
PORTABLE SumTerms place_guess(const Gauge *gauge, Place place)
{
    SumTerms none = {{0}};
    if (is_free_cell(gauge->stencil.cells[place.cell]) && gauge->grids[place.grid].reference > 0)
        gauge->value[place.cell] = gauge->initial;
    return none;
}
DECLARE_CELL_TERMS(place_guess, Gauge, 0, 0)

PORTABLE SumTerms residual_terms(const Gauge *gauge, Place place, bool is_free, double residual,
                                 double diagonal)
{
    double unit = READ(gauge->grids[place.grid].unit);
    double own = READ(gauge->value[place.cell]);
    residual = is_free ? residual : 0;
    own = is_free ? own : 0;
    double scaled = residual * unit;
    gauge->residual[place.cell] = (float)scaled;
    double rounding = DBL_EPSILON * own * diagonal * unit;
    SumTerms terms = {{scaled * scaled, rounding * rounding, fabs(residual), fabs(own)}};
    return terms;
}

PORTABLE SumTerms harmonic_residual(const Gauge *gauge, Place place)
{
    Faces faces = faces_at(&gauge->stencil, place);
    double source = source_at(&gauge->stencil, gauge->value, place.cell);
    return residual_terms(gauge, place, faces.is_free,
                          source - outflow(&faces, gauge->value, place.cell), faces.sum);
}
DECLARE_CELL_TERMS(harmonic_residual, Gauge, MOST_RESIDUAL, RESIDUAL_TERMS)

PORTABLE SumTerms biharmonic_residual(const Gauge *gauge, Place place)
{
    Faces faces = faces_at(&gauge->stencil, place);
    double per_area = inverse_area(&gauge->stencil, place);
    double own = outflow(&faces, gauge->value, place.cell) * per_area;
    double residual = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        Place next = place;
        next.cell = faces.beyond[side];
        Faces its_faces = faces_at(&gauge->stencil, next);
        double its =
            outflow(&its_faces, gauge->value, next.cell) * inverse_area(&gauge->stencil, next);
        residual += faces.weight[side] * (its - own);
    }
    return residual_terms(gauge, place, faces.is_free, residual,
                          2 * faces.sum * faces.sum * per_area);
}
DECLARE_CELL_TERMS(biharmonic_residual, Gauge, MOST_RESIDUAL, RESIDUAL_TERMS)

PORTABLE void raise_real(OrderedReal *most, double real)
{
    OrderedReal given = {real};
    atomic_raise64(&most->bits, given.bits);
}

PORTABLE void judge_grid(const Gauge *gauge, size_t number)
{
    GridGauge *grid = &gauge->grids[number];
    const double *terms = gauge->totals[number].of;
    double norm = sqrt(terms[RESIDUAL_SQUARES]) / grid->unit;
    grid->stored_unit = grid->unit;
    if (terms[MOST_RESIDUAL] > 0)
        grid->unit = 1 / GREATER(terms[MOST_RESIDUAL], DBL_MIN);
    if (gauge->stage == FIND_UNIT)
        return;
    if (!(norm < INFINITY))
        atomic_raise64(&gauge->verdict->overflowed_grid, ~(uint64_t)number);
    if (gauge->stage == FIND_REFERENCE)
        grid->reference = norm;
    if (gauge->stage != JUDGE)
        return;

    /* No doubles have a residual much below that of the solution, rounded. */
    bool is_rounding = terms[RESIDUAL_SQUARES] <= terms[ROUNDING_SQUARES];
    bool is_small = is_rounding || norm <= gauge->tolerance * grid->reference;
    double allowed =
        GREATER(CHANGE_TOLERANCES * gauge->tolerance, LEAST_CHANGE) * terms[MOST_SOLVED];
    grid->calm_steps = grid->change <= allowed ? grid->calm_steps + 1 : 0;
    bool has_settled = grid->bound <= allowed ? grid->calm_steps > 0
                                              : is_rounding && grid->calm_steps >= CALM_STEPS;
    grid->is_solved |= terms[MOST_RESIDUAL] == 0 || (is_small && has_settled);
    double share = grid->reference > 0 ? norm / grid->reference : 0;
    raise_real(&gauge->verdict->residual, share);
    if (!grid->is_solved) {
        raise_real(&gauge->verdict->unsolved_residual, share);
        atomic_raise64(&gauge->verdict->unsolved_grid, ~(uint64_t)number);
    }
}

#define GAUGE_PASSES(PASS)                                                                         \
    PASS(INDEX, open_gauge, Gauge)                                                                 \
    PASS(SUM, place_guess, Gauge)                                                                  \
    PASS(SUM, harmonic_residual, Gauge)                                                            \
    PASS(SUM, biharmonic_residual, Gauge)                                                          \
    PASS(INDEX, judge_grid, Gauge)
GAUGE_PASSES(DECLARE_PASS)
