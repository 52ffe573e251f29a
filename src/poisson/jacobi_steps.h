/* The tiles and the update of a cell, which both devices use for the two Jacobi methods. */
#pragma once

#include "poisson/cell_pass.h"

/* Tiles cover the box around the free cells, from its first corner. The last may be cut short. */
typedef struct TileAxis {
    int origin;
    int extent;
    int size;
    int overlap;
    uint32_t tiles;
} TileAxis;

typedef struct Interval {
    int begin; /* in the grid */
    int length;
    int kept_begin; /* in the tile */
    int kept_end;
} Interval;

typedef struct JacobiTile {
    uint32_t grid;
    size_t first_cell;
    Interval across;
    Interval down;
} JacobiTile;

typedef struct Relaxation {
    Stencil stencil;
    double *from;
    double *to; /* agrees with `from` at the cells that are not free */
    TileAxis across;
    TileAxis down;
    uint32_t sub_iterations; /* 0 for plain sweeps */
} Relaxation;

/* A cell's next value is the constant and these multiples of its neighbours. */
typedef struct Update {
    double of[SIDES];
    double constant;
} Update;

typedef enum BoxTerm { FROM_RIGHT, FROM_BOTTOM, FROM_LEFT, FROM_TOP, BOX_TERMS } BoxTerm;

/*
 * The distance from each edge of the grid to a free cell's far side. The maxima of these give the
 * bounding box of the free cells.
 */
PORTABLE SumTerms reach_of_cell(const Relaxation *pass, size_t cell)
{
    const Stencil *stencil = &pass->stencil;
    uint32_t row = (uint32_t)cell / stencil->width;
    double x = (uint32_t)cell - row * stencil->width;
    double y = row % stencil->height;
    SumTerms terms = {{stencil->width - x, stencil->height - y, x + 1, y + 1}};
    SumTerms none = {{0}};
    return is_free_cell(stencil->cells[cell]) ? terms : none;
}
DECLARE_TERMS(reach_of_cell, Relaxation, 0, BOX_TERMS)

PORTABLE SumTerms relax_cell(const Relaxation *pass, Place place)
{
    Faces faces = faces_at(&pass->stencil, place);
    double inflow = source_at(&pass->stencil, pass->from, place.cell);
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        inflow += faces.weight[side] * READ(pass->from[faces.beyond[side]]);
    double own = READ(pass->from[place.cell]);
    pass->to[place.cell] = faces.is_free ? inflow / faces.sum : own;
    SumTerms none = {{0}};
    return none;
}
DECLARE_CELL_TERMS(relax_cell, Relaxation, 0, 0)

PORTABLE size_t jacobi_tiles(const Relaxation *pass)
{
    return (size_t)pass->stencil.grids * pass->across.tiles * pass->down.tiles;
}

PORTABLE Interval interval_at(const TileAxis *axis, uint32_t tile)
{
    int begin = (int)tile * (axis->size - axis->overlap);
    int length = LESSER(axis->size, axis->extent - begin);
    Interval interval = {axis->origin + begin, length, tile == 0 ? 0 : axis->overlap / 2,
                         tile + 1 == axis->tiles ? length : length - axis->overlap / 2};
    return interval;
}

PORTABLE JacobiTile jacobi_tile_at(const Relaxation *pass, uint32_t number)
{
    uint32_t band = number / pass->across.tiles;
    uint32_t grid = band / pass->down.tiles;
    Interval across = interval_at(&pass->across, number - band * pass->across.tiles);
    Interval down = interval_at(&pass->down, band - grid * pass->down.tiles);
    size_t row = (size_t)grid * pass->stencil.height + down.begin;
    JacobiTile tile = {grid, row * pass->stencil.width + across.begin, across, down};
    return tile;
}

PORTABLE bool is_kept(const JacobiTile *tile, int column, int row)
{
    return column >= tile->across.kept_begin && column < tile->across.kept_end &&
           row >= tile->down.kept_begin && row < tile->down.kept_end;
}

/* What lies outside the tile does not change in a cycle, and so is part of the constant. */
PORTABLE Update update_in_tile(const Relaxation *pass, const JacobiTile *tile, int column, int row)
{
    const Stencil *stencil = &pass->stencil;
    size_t cell = tile->first_cell + (size_t)row * stencil->width + column;
    Faces faces = faces_at(stencil, place_in_grid(stencil, tile->grid, cell));
    const bool outside[SIDES] = {column == 0, column + 1 == tile->across.length, row == 0,
                                 row + 1 == tile->down.length};
    double inverse = faces.is_free ? 1 / faces.sum : 0;
    Update update;
    update.constant = !faces.is_free    ? READ(pass->from[cell])
                      : stencil->source ? inverse * READ(stencil->source[cell])
                                        : 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        double share = inverse * faces.weight[side];
        update.of[side] = outside[side] ? 0 : share;
        if (outside[side] && share > 0)
            update.constant += share * READ(pass->from[faces.beyond[side]]);
    }
    return update;
}

#define JACOBI_PASSES(PASS)                                                                        \
    PASS(SUM, reach_of_cell, Relaxation)                                                           \
    PASS(SUM, relax_cell, Relaxation)
JACOBI_PASSES(DECLARE_PASS)
