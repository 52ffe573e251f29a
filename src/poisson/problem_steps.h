/* Checking a batch's numbers, opening its faces, and scaling it. */
#pragma once

#include "common/atomics.h"
#include "poisson/cell_pass.h"
#include "poisson/marks.h"

typedef enum Flaw { FLAW_VALUE, FLAW_SOURCE, FLAW_CONDUCTIVITY, FLAWS } Flaw;

typedef enum SurveyTerm {
    FREE_CELLS,
    FIXED_CELLS,
    CLOSED_CELLS,
    MOST_VALUE,
    MOST_SOURCE,
    MOST_CONDUCTIVITY,
    MOST_RESISTIVITY,
    SURVEY_TERMS
} SurveyTerm;

typedef struct GridScale {
    double conductivity; /* the greatest */
    double source_root;  /* applied twice, so that nothing overflows on the way */
} GridScale;

typedef struct Preparation {
    Stencil stencil;
    uint8_t *cells;
    double *value;
    double *source;
    double *conductivity;
    const double *row_widths; /* these two are NULL on a plane */
    double *resistivity_down;
    uint32_t row_length; /* of the grids as they were given */
    uint32_t *has_marks; /* NULL if they are not looked for */
    uint64_t *flaws;     /* the complement of the first cell with each */
    const GridScale *scales;
    uint8_t *open_cells; /* 1 for a cell that conducts */
} Preparation;

PORTABLE bool is_finite(double number)
{
    return fabs(number) < INFINITY;
}

PORTABLE SumTerms survey_cell(const Preparation *batch, size_t cell)
{
    uint8_t role = READ(batch->cells[cell]) & ROLE_BITS;
    double value = READ(batch->value[cell]);
    double source = batch->source ? READ(batch->source[cell]) : 0;
    double conductivity = batch->conductivity ? READ(batch->conductivity[cell]) : 1;
    value = role == ROLE_FIXED ? value : 0;
    source = role == ROLE_FREE ? source : 0;
    conductivity = role == ROLE_WALL ? 0 : conductivity;
    const bool flawed[FLAWS] = {!is_finite(value), !is_finite(source),
                                !is_finite(conductivity) || conductivity < 0};
    UNROLLED
    for (int flaw = 0; flaw < FLAWS; flaw++)
        if (flawed[flaw])
            atomic_raise64(&batch->flaws[flaw], ~(uint64_t)cell);
    if (batch->has_marks && fabs(value) >= LEAST_MARK && is_usual_mark(value))
        atomic_raise_flag(batch->has_marks);
    bool conducts = conductivity > 0;
    batch->open_cells[cell] = conducts;
    SumTerms terms = {{(double)(role == ROLE_FREE), (double)(role == ROLE_FIXED), (double)!conducts,
                       conducts ? fabs(value) : 0, fabs(source), conductivity,
                       batch->conductivity && conducts ? 1 / conductivity : 0}};
    return terms;
}
DECLARE_TERMS(survey_cell, Preparation, MOST_VALUE, SURVEY_TERMS)

PORTABLE void scale_cell(const Preparation *batch, size_t cell)
{
    const Stencil *stencil = &batch->stencil;
    uint32_t row = (uint32_t)cell / stencil->width;
    uint32_t x = (uint32_t)cell - row * stencil->width;
    uint32_t grid = row / stencil->height;
    uint32_t y = row - grid * stencil->height;
    const bool inside[SIDES] = {x > 0, x + 1 < stencil->width, y > 0, y + 1 < stencil->height};
    uint8_t role = batch->cells[cell] & ROLE_BITS;
    double source = batch->source ? batch->source[cell] : 0;
    double conductivity = batch->conductivity ? batch->conductivity[cell] : 1;
    bool conducts = READ(batch->open_cells[cell]);
    unsigned faces = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        if (inside[side] && READ(batch->open_cells[cell_beyond(stencil, cell, side)]))
            faces |= OPEN(side);
    batch->cells[cell] = role | (conducts ? faces : 0);

    GridScale scale = batch->scales[grid];
    if (role != ROLE_FIXED)
        batch->value[cell] = 0;
    /* A narrow cell holds less of the source, and is quicker to cross than to pass along. */
    double width = batch->row_widths ? batch->row_widths[cell / batch->row_length] : 1;
    double resistivity = batch->conductivity && conducts ? scale.conductivity / conductivity : 1;
    if (batch->source)
        batch->source[cell] =
            role == ROLE_FREE ? source * width * scale.source_root * scale.source_root : 0;
    if (batch->conductivity)
        batch->conductivity[cell] = resistivity * width;
    if (batch->row_widths)
        batch->resistivity_down[cell] = resistivity / width;
}

#define PROBLEM_PASSES(PASS)                                                                       \
    PASS(SUM, survey_cell, Preparation)                                                            \
    PASS(INDEX, scale_cell, Preparation)
PROBLEM_PASSES(DECLARE_PASS)
