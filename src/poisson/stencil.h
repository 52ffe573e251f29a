/*
 * The five-point operator on a batch of grids. It is always applied to differences between
 * neighbours, so that neither a large offset nor a large conductivity cancels digits.
 */
#pragma once

#include <math.h>

#include "common/loop_hints.h"
#include "poisson/solve.h"

/* A cell's byte holds its role, and then which of its faces are open. */
typedef enum Side { WEST, EAST, NORTH, SOUTH, SIDES } Side;
#define OPEN(side) (4U << (side))
#define ALL_OPEN (OPEN(WEST) | OPEN(EAST) | OPEN(NORTH) | OPEN(SOUTH))

/*
 * The weights of the faces within a row and between rows, where both cells have the grid's greatest
 * conductivity. The larger of the two is 1.
 */
typedef struct Weights {
    double across;
    double down;
} Weights;

typedef struct Stencil {
    uint32_t grids;
    uint32_t width;
    uint32_t height;
    uint32_t grid_cells;
    uint32_t row_step; /* the width, or 0 if there is one row */
    const uint8_t *cells;
    const double *resistivity;      /* within a row; NULL if it is all 1 */
    const double *resistivity_down; /* from row to row; the same array, unless rows narrow */
    const double *source;           /* scaled as the weights are; NULL for 0 */
    const Weights *weights;         /* for each grid */
} Stencil;

/*
 * The cell that a step works on. A pass makes the two flags constants at compile time, so that its
 * loop has no branches.
 */
typedef struct Place {
    uint32_t grid;
    size_t cell;
    Weights weights;
    bool guarded; /* whether a neighbour behind a closed face may be outside the arrays */
    bool varies;  /* whether there is a resistivity */
} Place;

typedef struct Faces {
    double weight[SIDES]; /* 0 if closed */
    size_t beyond[SIDES]; /* if closed, any cell */
    double sum;
    bool is_free;
} Faces;

/*
 * Loads memory that no other thread of the pass writes. A GPU may then start the load ahead of
 * earlier stores.
 */
#define READ(place) GPU_OR_CPU(__ldg(&(place)), (place))

PORTABLE size_t stencil_cells(const Stencil *stencil)
{
    return (size_t)stencil->grids * stencil->grid_cells;
}

PORTABLE bool is_free_cell(uint8_t cell)
{
    return (cell & ROLE_BITS) == ROLE_FREE;
}

PORTABLE Place place_in_grid(const Stencil *stencil, uint32_t grid, size_t cell)
{
    Place place = {grid, cell, stencil->weights[grid], true, stencil->resistivity != NULL};
    return place;
}

PORTABLE size_t cell_beyond(const Stencil *stencil, size_t cell, int side)
{
    size_t step = side < NORTH ? 1 : stencil->row_step;
    return side == WEST || side == NORTH ? cell - step : cell + step;
}

PORTABLE const double *resistivity_at(const Stencil *stencil, int side)
{
    return side < NORTH ? stencil->resistivity : stencil->resistivity_down;
}

/*
 * A GPU's division of doubles has branches for extreme numbers, which keep its loads from
 * overlapping. A resistivity fits in a float, so two of Newton's steps from there do as well.
 */
PORTABLE double over_resistivity(double weight, double resistivity)
{
#ifdef __CUDA_ARCH__
    double inverse = __fdividef(1, (float)resistivity);
    inverse = fma(inverse, fma(-resistivity, inverse, 1.0), inverse);
    return weight * fma(inverse, fma(-resistivity, inverse, 1.0), inverse);
#else
    return weight / resistivity;
#endif
}

PORTABLE Faces faces_at(const Stencil *stencil, Place place)
{
    Faces faces;
    uint8_t cell = READ(stencil->cells[place.cell]);
    faces.is_free = is_free_cell(cell);
    faces.sum = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        bool is_open = cell & OPEN(side);
        size_t beyond = cell_beyond(stencil, place.cell, side);
        faces.beyond[side] = place.guarded && !is_open ? place.cell : beyond;
        double weight = side < NORTH ? place.weights.across : place.weights.down;
        const double *resistivity = resistivity_at(stencil, side);
        if (place.varies)
            weight = over_resistivity(2 * weight, READ(resistivity[place.cell]) +
                                                      READ(resistivity[faces.beyond[side]]));
        faces.weight[side] = is_open ? weight : 0;
        faces.sum += faces.weight[side];
    }
    return faces;
}

/*
 * Without a source this loads from `field` and multiplies by 0, since a loop that loads only
 * sometimes is not vectorized.
 */
PORTABLE double source_at(const Stencil *stencil, const double *field, size_t cell)
{
    double loaded = READ((stencil->source ? stencil->source : field)[cell]);
    return (stencil->source ? 1.0 : 0.0) * loaded;
}

/* What flows out of a cell: the operator's value there. */
PORTABLE double outflow(const Faces *faces, const double *field, size_t cell)
{
    double own = READ(field[cell]);
    double flow = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        flow += faces->weight[side] * (own - READ(field[faces->beyond[side]]));
    return flow;
}
