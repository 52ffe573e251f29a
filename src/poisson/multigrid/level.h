/*
 * One level of geometric multigrid. A row of its operator is kept as couplings, which are the
 * negated entries off the diagonal, and the row's sum. The diagonal is the sum of all those.
 */
#pragma once

#include "poisson/cell_pass.h"

/* The cells of a 3 x 3 block, by rows. Cell k is opposite to AROUND - 1 - k. */
#define AROUND 9
#define CENTRE 4
#define OFFSET_X(k) ((k) % 3 - 1)
#define OFFSET_Y(k) ((k) / 3 - 1)

/* Which of a level's sides the next coarser one halves, with a bit for each. */
typedef enum Halving { HALVES_NONE, HALVES_WIDTH, HALVES_HEIGHT, HALVES_BOTH } Halving;

/* How many fine cells apart the coarse ones lie. */
#define STRIDE_X(halving) ((halving)&HALVES_WIDTH ? 2 : 1)
#define STRIDE_Y(halving) ((halving)&HALVES_HEIGHT ? 2 : 1)

/* Calls `step(arguments, halving)` with a constant, so that its loops unroll. */
#define WITH_HALVING(halving, step, ...)                                                           \
    ((halving) == HALVES_BOTH    ? step(__VA_ARGS__, HALVES_BOTH)                                  \
     : (halving) == HALVES_WIDTH ? step(__VA_ARGS__, HALVES_WIDTH)                                 \
                                 : step(__VA_ARGS__, HALVES_HEIGHT))

/*
 * The arrays of a coarse level are padded with zeros for a row and a cell at both ends, and a
 * coefficient that points out of a grid is 0. So a neighbour can be read without a test.
 */
typedef struct Level {
    uint32_t width;
    uint32_t height;
    uint32_t shift_x; /* its cell (x, y) lies on the grids' (x << shift_x, y << shift_y) */
    uint32_t shift_y;
    Halving halving; /* that made it from the finer level; none for the finest */
    float *row_sum;
    float *couplings[AROUND];     /* only those after the centre, since they are symmetric */
    float *interpolation[AROUND]; /* its weights in the finer cells around it */
    float *right_side;
    float *smoothed; /* the result of presmoothing */
    float *solution;
} Level;

/* Whether a level has cell k of the block at all. */
PORTABLE bool is_neighbour(int k, bool is_1d, bool is_finest)
{
    return k != CENTRE && !(is_1d && OFFSET_Y(k) != 0) && !(is_finest && k % 2 == 0);
}

/* Whether cell k of the block around a coarse cell lies between coarse cells. */
PORTABLE bool is_interpolated(int k, Halving halving)
{
    return k != CENTRE && (OFFSET_X(k) == 0 || STRIDE_X(halving) == 2) &&
           (OFFSET_Y(k) == 0 || STRIDE_Y(halving) == 2);
}

PORTABLE int side_of(int k)
{
    return k == 1 ? NORTH : k == 3 ? WEST : k == 5 ? EAST : SOUTH;
}

PORTABLE ptrdiff_t offset_of(int k, uint32_t width)
{
    return OFFSET_Y(k) * (ptrdiff_t)width + OFFSET_X(k);
}

PORTABLE ptrdiff_t level_cell(const Level *level, uint32_t grid, int x, int y)
{
    return ((ptrdiff_t)grid * level->height + y) * level->width + x;
}

PORTABLE bool level_has(const Level *level, int x, int y)
{
    return (uint32_t)x < level->width && (uint32_t)y < level->height;
}

PORTABLE float coarse_coupling(const Level *level, ptrdiff_t cell, int k)
{
    return k > CENTRE ? READ(level->couplings[k][cell])
                      : READ(level->couplings[AROUND - 1 - k][cell + offset_of(k, level->width)]);
}

/*
 * A coupling of the finest level, as a float. `place` must be guarded unless all four neighbours
 * are within the arrays.
 */
PORTABLE float fine_coupling(const Stencil *stencil, Place place, uint8_t cell, int side)
{
    bool is_open = cell & OPEN(side);
    float weight = (float)(side < NORTH ? place.weights.across : place.weights.down);
    if (place.varies) {
        size_t beyond =
            place.guarded && !is_open ? place.cell : cell_beyond(stencil, place.cell, side);
        const double *resistivity = resistivity_at(stencil, side);
        float both = (float)READ(resistivity[place.cell]) + (float)READ(resistivity[beyond]);
        weight = GPU_OR_CPU(__fdividef(2 * weight, both), 2 * weight / both);
    }
    return is_open ? weight : 0;
}
