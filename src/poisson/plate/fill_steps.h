/* Making a plate of a batch of grids, and taking its heights back (see fill.c). */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "engine/sum.h"
#include "poisson/plate/energy.h"

/*
 * Walls can leave cells that only the weak axis holds. Its stiffness falls as the fourth power of
 * the spacings' ratio, and past this a cycle loses it in the rounding of the other's.
 */
#define FLIMSY_RATIO 100

/* Past this, the slack along the strong axis would outweigh that stiffness, and hold such cells. */
#define MOST_SLACK_RATIO 10

typedef struct FillGrid {
    Weights weights;
    double tension;
    double datum; /* a height is the value less this, */
    double unit;  /* over this */
    int skew;
    uint32_t has_oblong_corner; /* a wall's, with spacings more than MOST_SLACK_RATIO apart */
} FillGrid;

typedef struct PlateFill {
    Plate plate;
    const uint8_t *roles;
    bool runs_under_walls;
    double *value;
    const double *row_widths;
    FillGrid *grids;
    int skew; /* the grids with another are left out */
    uint8_t *cells;
    PlateRow *rows;
    float *slack;
    double *heights;
    const SumTerms *totals;
    uint64_t *findings;
} PlateFill;

/* The last is the complement of the first such grid. */
typedef enum FillFinding {
    MAY_BE_LOOSE,
    HAS_FLIMSY_GRID,
    OVERFLOWED_GRID,
    FILL_FINDINGS
} FillFinding;

PORTABLE uint32_t fill_grid_of(const PlateFill *fill, size_t cell)
{
    return (uint32_t)cell / (fill->plate.width * fill->plate.height);
}

/* A cell without an open face is as good as a wall. */
PORTABLE bool fill_has(const PlateFill *fill, size_t cell)
{
    return fill->runs_under_walls || (READ(fill->roles[cell]) & ALL_OPEN);
}

PORTABLE void join_plate_cell(const PlateFill *fill, size_t cell)
{
    uint32_t width = fill->plate.width;
    uint32_t x = (uint32_t)cell % width;
    uint32_t y = (uint32_t)cell / width % fill->plate.height;
    if (!fill_has(fill, cell) || fill->grids[fill_grid_of(fill, cell)].skew != fill->skew) {
        fill->cells[cell] = ROLE_WALL;
        return;
    }
    unsigned byte = (fill->roles[cell] & ROLE_BITS) == ROLE_FIXED ? ROLE_FIXED : ROLE_FREE;
    byte |= x > 0 && fill_has(fill, cell - 1) ? OPEN(WEST) : 0;
    byte |= x + 1 < width && fill_has(fill, cell + 1) ? OPEN(EAST) : 0;
    byte |= y > 0 && fill_has(fill, cell - width) ? OPEN(NORTH) : 0;
    byte |= y + 1 < fill->plate.height && fill_has(fill, cell + width) ? OPEN(SOUTH) : 0;
    byte |= are_open(byte, EAST, SOUTH) && fill_has(fill, cell + width + 1) ? HAS_TWIST : 0;
    fill->cells[cell] = (uint8_t)byte;
}

/* The square of `ratio` over that of the longer spacing to the shorter. */
PORTABLE double ratio_margin(Weights weights, double ratio)
{
    return ratio * ratio * weights.across * weights.down;
}

/* Where a face along a row meets one along a column, a rectangle has the fourth cell too. */
PORTABLE void find_oblong_corner(const PlateFill *fill, size_t cell)
{
    FillGrid *grid = &fill->grids[fill_grid_of(fill, cell)];
    uint8_t byte = fill->cells[cell];
    for (int side = WEST; side <= EAST && ratio_margin(grid->weights, MOST_SLACK_RATIO) < 1; side++)
        if ((byte & OPEN(side)) && (byte & ~fill->cells[side == WEST ? cell - 1 : cell + 1] &
                                    (OPEN(NORTH) | OPEN(SOUTH)))) {
            atomic_raise_flag(&grid->has_oblong_corner);
            atomic_raise64(&fill->findings[HAS_FLIMSY_GRID],
                           ratio_margin(grid->weights, FLIMSY_RATIO) < 1);
        }
}

/*
 * Cuts the slack along the strong axis to what it is at MOST_SLACK_RATIO. On a plane the faces
 * carry nothing else, and those of the weak axis make up for it, or their slack would be lost in
 * rounding.
 */
PORTABLE double slack_scale(const FillGrid *grid)
{
    return grid->has_oblong_corner ? ratio_margin(grid->weights, MOST_SLACK_RATIO) : 1;
}

PORTABLE void weigh_plate_row(const PlateFill *fill, size_t row)
{
    const FillGrid *grid = &fill->grids[row / fill->plate.height];
    const double *widths = fill->row_widths;
    bool is_last = (row + 1) % fill->plate.height == 0;
    fill->rows[row] = plate_row(grid->weights, widths ? widths[row] : 1,
                                widths ? widths[row + !is_last] : 1, 1, grid->tension);
    PlateRow *made = &fill->rows[row];
    if (widths)
        made->edge_pull = grid->weights.across * grid->weights.down *
                          fabs(widths[row + !is_last] - widths[row]) / (widths[row] * widths[row]);
    else
        *(grid->weights.across < 1 ? &made->face_x : &made->face_y) /= slack_scale(grid);
}

PORTABLE bool holds_plate(const PlateFill *fill, size_t cell)
{
    uint8_t byte = READ(fill->cells[cell]);
    return (byte & ROLE_BITS) == ROLE_FIXED && (byte & ALL_OPEN);
}

/* Sums keep only maxima that are not negative, so the extremes are found from a value among them.
 */
PORTABLE SumTerms find_plate_anchor(const PlateFill *fill, size_t cell)
{
    bool holds = holds_plate(fill, cell);
    SumTerms terms = {{(double)holds, holds ? (double)(uint32_t)cell : 0}};
    return terms;
}
DECLARE_TERMS(find_plate_anchor, PlateFill, 1, 2)

/* More fixed cells than fit on one line hold a plate that has no walls. */
PORTABLE void note_plate_anchor(const PlateFill *fill, size_t number)
{
    const double *terms = fill->totals[number].of;
    uint32_t longer = GREATER(fill->plate.width, fill->plate.height);
    bool is_line = LESSER(fill->plate.width, fill->plate.height) == 1;
    fill->grids[number].datum = terms[0] > 0 ? fill->value[(size_t)terms[1]] : 0;
    if (fill->grids[number].skew == fill->skew && terms[0] <= (is_line ? 1 : longer))
        atomic_raise64(&fill->findings[MAY_BE_LOOSE], 1);
}

PORTABLE SumTerms find_plate_range(const PlateFill *fill, size_t cell)
{
    double rise = holds_plate(fill, cell)
                      ? READ(fill->value[cell]) - READ(fill->grids[fill_grid_of(fill, cell)].datum)
                      : 0;
    SumTerms terms = {{GREATER(rise, 0), GREATER(-rise, 0)}};
    return terms;
}
DECLARE_TERMS(find_plate_range, PlateFill, 0, 2)

PORTABLE void note_plate_range(const PlateFill *fill, size_t number)
{
    const double *terms = fill->totals[number].of;
    fill->grids[number].datum += (terms[0] - terms[1]) / 2;
    fill->grids[number].unit = GREATER((terms[0] + terms[1]) / 2, DBL_MIN);
}

PORTABLE void set_plate_height(const PlateFill *fill, size_t cell)
{
    const FillGrid *grid = &fill->grids[fill_grid_of(fill, cell)];
    fill->heights[cell] =
        holds_plate(fill, cell) ? (fill->value[cell] - grid->datum) / grid->unit : 0;
}

/* The first cell of a run along a row or a column gives the whole run its slack. */
PORTABLE void slacken_run(const PlateFill *fill, size_t first, Side back, Side onward)
{
    if (fill->cells[first] & OPEN(back))
        return;
    size_t step = onward == EAST ? 1 : fill->plate.width;
    size_t length = 1;
    while (READ(fill->cells[first + (length - 1) * step]) & OPEN(onward))
        length++;
    const FillGrid *grid = &fill->grids[fill_grid_of(fill, first)];
    double weight = onward == EAST ? grid->weights.across : grid->weights.down;
    double faces = (double)GREATER(length - 1, 1);
    double slack = SLACK * slack_scale(grid) * weight / (faces * faces);
    for (size_t cell = first; cell < first + length * step; cell += step)
        fill->slack[cell] =
            onward == EAST || slack < fill->slack[cell] ? (float)slack : fill->slack[cell];
}

PORTABLE void slacken_rows(const PlateFill *fill, size_t cell)
{
    slacken_run(fill, cell, WEST, EAST);
}

PORTABLE void slacken_columns(const PlateFill *fill, size_t cell)
{
    slacken_run(fill, cell, NORTH, SOUTH);
}

PORTABLE void keep_plate_height(const PlateFill *fill, size_t cell)
{
    if (!is_free_cell(fill->cells[cell]) || !is_free_cell(fill->roles[cell]))
        return;
    uint32_t number = fill_grid_of(fill, cell);
    double value = fill->grids[number].datum + fill->heights[cell] * fill->grids[number].unit;
    fill->value[cell] = value;
    if (!(fabs(value) < INFINITY))
        atomic_raise64(&fill->findings[OVERFLOWED_GRID], ~(uint64_t)number);
}

#define PLATE_FILL_PASSES(PASS)                                                                    \
    PASS(INDEX, join_plate_cell, PlateFill)                                                        \
    PASS(INDEX, find_oblong_corner, PlateFill)                                                     \
    PASS(INDEX, weigh_plate_row, PlateFill)                                                        \
    PASS(SUM, find_plate_anchor, PlateFill)                                                        \
    PASS(INDEX, note_plate_anchor, PlateFill)                                                      \
    PASS(SUM, find_plate_range, PlateFill)                                                         \
    PASS(INDEX, note_plate_range, PlateFill)                                                       \
    PASS(INDEX, set_plate_height, PlateFill)                                                       \
    PASS(INDEX, slacken_rows, PlateFill)                                                           \
    PASS(INDEX, slacken_columns, PlateFill)                                                        \
    PASS(INDEX, keep_plate_height, PlateFill)
PLATE_FILL_PASSES(DECLARE_PASS)
