/* Checking a batch's numbers, opening its faces, and scaling it. */
#pragma once

#include "common/atomics.h"
#include "poisson/cell_pass.h"
#include "poisson/marks.h"

typedef enum BadNumber { BAD_VALUE, BAD_SOURCE, BAD_CONDUCTIVITY, BAD_NUMBERS } BadNumber;

typedef enum SurveyTerm {
    FREE_CELLS,
    FIXED_CELLS,
    CLOSED_CELLS,
    GREATEST_VALUE,
    GREATEST_SOURCE,
    GREATEST_CONDUCTIVITY,
    GREATEST_RESISTIVITY,
    SURVEY_TERMS
} SurveyTerm;

typedef struct GridScale {
    double conductivity; /* the greatest */
    double source_root;  /* the square root of the source's factor, which itself might overflow */
    bool is_empty;       /* it has neither a fixed cell nor a source */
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
    uint64_t *first_bad; /* for each BadNumber, the complement of the first such cell, or 0 */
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
    const bool is_bad[BAD_NUMBERS] = {!is_finite(value), !is_finite(source),
                                      !is_finite(conductivity) || conductivity < 0};
    UNROLLED
    for (int kind = 0; kind < BAD_NUMBERS; kind++)
        if (is_bad[kind])
            atomic_raise64(&batch->first_bad[kind], ~(uint64_t)cell);
    if (batch->has_marks && fabs(value) >= LEAST_MARK && is_usual_mark(value))
        atomic_raise_flag(batch->has_marks);
    bool conducts = conductivity > 0;
    batch->open_cells[cell] = conducts;
    SumTerms terms = {{(double)(role == ROLE_FREE && conducts), (double)(role == ROLE_FIXED),
                       (double)!conducts, conducts ? fabs(value) : 0, conducts ? fabs(source) : 0,
                       conductivity, batch->conductivity && conducts ? 1 / conductivity : 0}};
    return terms;
}
DECLARE_TERMS(survey_cell, Preparation, GREATEST_VALUE, SURVEY_TERMS)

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
    GridScale scale = batch->scales[grid];
    bool conducts = READ(batch->open_cells[cell]) && !scale.is_empty;
    if (role == ROLE_FREE && !conducts)
        role = ROLE_WALL;
    unsigned faces = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        if (inside[side] && READ(batch->open_cells[cell_beyond(stencil, cell, side)]))
            faces |= OPEN(side);
    batch->cells[cell] = role | (conducts ? faces : 0);

    if (role != ROLE_FIXED)
        batch->value[cell] = 0;
    /*
     * On a globe, a narrow cell has less area for its source. It conducts better along its row, and
     * worse from row to row.
     */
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

PORTABLE void blank_wall(const Preparation *batch, size_t cell)
{
    if ((batch->cells[cell] & ROLE_BITS) == ROLE_WALL)
        batch->value[cell] = NAN;
}

#define PROBLEM_PASSES(PASS)                                                                       \
    PASS(SUM, survey_cell, Preparation)                                                            \
    PASS(INDEX, scale_cell, Preparation)                                                           \
    PASS(INDEX, blank_wall, Preparation)
PROBLEM_PASSES(DECLARE_PASS)
