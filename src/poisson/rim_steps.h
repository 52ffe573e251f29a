/* The fixed cells around each region, and what they say of its values (see rims.c). */
#pragma once

#include <float.h>

#include "common/ordering.h"
#include "poisson/region_steps.h"

/* The least and the greatest of some values, as keys that atomics can raise. Zeros mean none. */
typedef struct ValueRange {
    uint64_t least_complement;
    uint64_t greatest;
} ValueRange;

typedef struct Rim {
    ValueRange range;
    uint32_t has_fraction; /* the rim has, or else the solution within it */
} Rim;

/* What a grid's equation allows to be done with its solution. */
typedef enum GridKind {
    GRID_WITH_SOURCE, /* nothing */
    GRID_OF_FLOWS,    /* clamping only, since its conductivities differ */
    GRID_OF_VOIDS     /* rounding too */
} GridKind;

typedef struct RimCheck {
    uint64_t first_without_rim; /* the complement of that cell, or 0 */
    uint64_t widest_band;       /* the greatest range of a grid that has a rim of whole numbers */
    uint32_t touches_wall;      /* some free cell does */
} RimCheck;

typedef struct Rims {
    Regions regions;
    Stencil stencil;
    double *value;
    Rim *of_region;
    RimCheck *check;
    ValueRange *data_ranges; /* of each grid's fixed cells */
    const uint8_t *kinds;    /* a GridKind for each grid */
    uint32_t clamp;
    bool is_plate;
    double accuracy; /* as a share of the data's range */
} Rims;

/* A plate that bends has no exact test. Few values come this near to whole numbers by chance. */
#define MOST_BENT_ROUNDING 1e-4

/* That of 32 bits. No raster's integers span more. */
#define WIDEST_BAND 0x1p32

PORTABLE void widen_range(ValueRange *range, double least, double greatest)
{
    if (least > greatest)
        return;
    atomic_raise64(&range->least_complement, ~order_key(least));
    atomic_raise64(&range->greatest, order_key(greatest));
}

PORTABLE double least_of(ValueRange range)
{
    return value_of_key(~range.least_complement);
}

PORTABLE double greatest_of(ValueRange range)
{
    return value_of_key(range.greatest);
}

PORTABLE void measure_rim(const Rims *rims, size_t cell)
{
    uint8_t own = READ(rims->stencil.cells[cell]);
    if (!is_free_cell(own))
        return;
    double least = INFINITY;
    double greatest = -INFINITY;
    bool has_fraction = false;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        size_t beyond = cell_beyond(&rims->stencil, cell, side);
        if (!(own & OPEN(side)) || has_free_cell(&rims->regions, beyond))
            continue;
        double value = READ(rims->value[beyond]);
        least = LESSER(least, value);
        greatest = GREATER(greatest, value);
        has_fraction |= value != rint(value);
    }
    if (least > greatest)
        return;
    Rim *rim = &rims->of_region[region_of(&rims->regions, cell)];
    widen_range(&rim->range, least, greatest);
    if (has_fraction)
        atomic_raise_flag(&rim->has_fraction);
}

/* Whether a face is closed, other than those on the grid's edge. */
PORTABLE bool touches_wall(const Stencil *stencil, uint32_t cell)
{
    unsigned closed = ~READ(stencil->cells[cell]) & ALL_OPEN;
    if (!closed)
        return false;
    uint32_t x = cell % stencil->width;
    uint32_t y = cell / stencil->width % stencil->height;
    return closed & ((x > 0 ? OPEN(WEST) : 0) | (x + 1 < stencil->width ? OPEN(EAST) : 0) |
                     (y > 0 ? OPEN(NORTH) : 0) | (y + 1 < stencil->height ? OPEN(SOUTH) : 0));
}

PORTABLE void check_rim(const Rims *rims, size_t cell)
{
    if (!has_free_cell(&rims->regions, cell))
        return;
    if (touches_wall(&rims->stencil, (uint32_t)cell))
        atomic_raise_flag(&rims->check->touches_wall);
    if (begins_run(&rims->regions, cell) &&
        rims->of_region[region_of(&rims->regions, cell)].range.greatest == 0)
        atomic_raise64(&rims->check->first_without_rim, ~(uint64_t)cell);
}

/* A thread keeps its own extremes for as long as it stays in one grid. */
PORTABLE void measure_data(const Rims *rims, Span span)
{
    for (size_t cell = span.begin; cell < span.end;) {
        uint32_t grid = (uint32_t)cell / rims->stencil.grid_cells;
        size_t end = LESSER(span.end, (size_t)(grid + 1) * rims->stencil.grid_cells);
        double least = INFINITY;
        double greatest = -INFINITY;
        for (; cell < end; cell += span.stride) {
            bool is_fixed = (READ(rims->stencil.cells[cell]) & ROLE_BITS) == ROLE_FIXED;
            double value = READ(rims->value[cell]);
            least = is_fixed ? LESSER(least, value) : least;
            greatest = is_fixed ? GREATER(greatest, value) : greatest;
        }
        widen_range(&rims->data_ranges[grid], least, greatest);
    }
}

PORTABLE void measure_band(const Rims *rims, size_t cell)
{
    uint32_t grid = (uint32_t)cell / rims->stencil.grid_cells;
    if (!has_free_cell(&rims->regions, cell) || !begins_run(&rims->regions, cell) ||
        rims->kinds[grid] != GRID_OF_VOIDS ||
        rims->of_region[region_of(&rims->regions, cell)].has_fraction)
        return;
    double range = greatest_of(rims->data_ranges[grid]) - least_of(rims->data_ranges[grid]);
    if (range <= WIDEST_BAND)
        atomic_raise64(&rims->check->widest_band, (uint64_t)range);
}

/* Whether a cell's flows would balance, but for the weights' last bits, if all were rounded. */
PORTABLE bool balances_if_rounded(const Rims *rims, uint32_t grid, size_t cell)
{
    Faces faces = faces_at(&rims->stencil, place_in_grid(&rims->stencil, grid, cell));
    double net = 0;
    double gross = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        double rise = rint(READ(rims->value[faces.beyond[side]])) - rint(READ(rims->value[cell]));
        net += faces.weight[side] * rise;
        gross += faces.weight[side] * fabs(rise);
    }
    return fabs(net) <= SIDES * DBL_EPSILON * gross;
}

PORTABLE bool is_straight_if_rounded(const Rims *rims, size_t cell)
{
    uint8_t own = READ(rims->stencil.cells[cell]);
    for (int side = WEST; side < SIDES; side += 2)
        if ((own & OPEN(side)) && (own & OPEN(side + 1)) &&
            rint(READ(rims->value[cell_beyond(&rims->stencil, cell, side)])) +
                    rint(READ(rims->value[cell_beyond(&rims->stencil, cell, side + 1)])) !=
                2 * rint(READ(rims->value[cell])))
            return false;
    return true;
}

PORTABLE void find_fraction(const Rims *rims, size_t cell)
{
    uint32_t grid = (uint32_t)cell / rims->stencil.grid_cells;
    if (!has_free_cell(&rims->regions, cell) || rims->kinds[grid] != GRID_OF_VOIDS)
        return;
    ValueRange data = rims->data_ranges[grid];
    double miss = fabs(READ(rims->value[cell]) - rint(READ(rims->value[cell])));
    bool is_whole =
        miss <= rims->accuracy * (greatest_of(data) - least_of(data)) &&
        (rims->is_plate ? miss <= MOST_BENT_ROUNDING || is_straight_if_rounded(rims, cell)
                        : balances_if_rounded(rims, grid, cell));
    if (!is_whole)
        atomic_raise_flag(&rims->of_region[region_of(&rims->regions, cell)].has_fraction);
}

PORTABLE void tidy_cell(const Rims *rims, size_t cell)
{
    if (!has_free_cell(&rims->regions, cell))
        return;
    uint32_t grid = (uint32_t)cell / rims->stencil.grid_cells;
    if (rims->kinds[grid] == GRID_WITH_SOURCE)
        return;
    Rim rim = rims->of_region[region_of(&rims->regions, cell)];
    ValueRange data = rims->data_ranges[grid];
    double value = rims->value[cell];
    /* Adding 0 turns -0 into 0. */
    if (rims->kinds[grid] == GRID_OF_VOIDS && !rim.has_fraction)
        value = rint(value) + 0.0;
    if (rims->clamp != CLAMP_NONE) {
        ValueRange bounds = rims->clamp == CLAMP_RIM ? rim.range : data;
        value = GREATER(value, least_of(bounds));
        value = LESSER(value, greatest_of(bounds));
    }
    rims->value[cell] = value;
}

#define RIM_PASSES(PASS)                                                                           \
    PASS(INDEX, measure_rim, Rims)                                                                 \
    PASS(INDEX, check_rim, Rims)                                                                   \
    PASS(SPAN, measure_data, Rims, CPU_GRAIN, 0)                                                   \
    PASS(INDEX, measure_band, Rims)                                                                \
    PASS(INDEX, find_fraction, Rims)                                                               \
    PASS(INDEX, tidy_cell, Rims)
RIM_PASSES(DECLARE_PASS)
