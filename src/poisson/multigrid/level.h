/* One lattice of the hierarchy: the grids themselves, or every other row and column of the last. */
#pragma once

#include "poisson/cell_pass.h"

/* The cells of a 3 x 3 block, by rows. Cell k is opposite to AROUND - 1 - k. */
#define AROUND 9
#define CENTRE 4
#define OFFSET_X(k) ((k) % 3 - 1)
#define OFFSET_Y(k) ((k) / 3 - 1)

/*
 * The arrays of a coarse level have a row and a cell of zeros at both ends, and what would reach
 * out of a grid is 0, so that a neighbour can be read without a test.
 */
typedef struct Level {
    uint32_t width;
    uint32_t height;
    uint32_t depth;        /* its cell (x, y) lies on the grids' (x << depth, y << depth) */
    float *leak;           /* the sum of the operator's row */
    float *ties[AROUND];   /* the negated entries, stored for the cells after the centre */
    float *shares[AROUND]; /* of its value, for the cells around it on the finer level */
    float *right_side;
    float *smoothed; /* on the way down */
    float *solution;
} Level;

/* Whether a level has cell k of the block at all. */
PORTABLE bool is_neighbour(int k, bool is_flat, bool is_finest)
{
    return k != CENTRE && !(is_flat && OFFSET_Y(k) != 0) && !(is_finest && k % 2 == 0);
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

PORTABLE float coarse_tie(const Level *level, ptrdiff_t cell, int k)
{
    return k > CENTRE ? READ(level->ties[k][cell])
                      : READ(level->ties[AROUND - 1 - k][cell + offset_of(k, level->width)]);
}

/* On the finest level, as floats. Guarded unless the cell is known to have all four neighbours. */
PORTABLE float fine_tie(const Stencil *stencil, Place place, uint8_t cell, int side)
{
    bool is_open = cell & OPEN(side);
    float weight = (float)(side < NORTH ? place.weights.across : place.weights.down);
    if (place.varies) {
        size_t beyond =
            place.guarded && !is_open ? place.cell : cell_beyond(stencil, place.cell, side);
        const double *resistivity = resistivity_at(stencil, side);
        float both = (float)READ(resistivity[place.cell]) + (float)READ(resistivity[beyond]);
#ifdef __CUDA_ARCH__
        weight = __fdividef(2 * weight, both);
#else
        weight = 2 * weight / both;
#endif
    }
    return is_open ? weight : 0;
}
