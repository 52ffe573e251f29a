/* Marks in hashed cells, so that memory follows their number and not their extent. */
#pragma once

#include "common/random.h"
#include "hough/points/marks.h"

/* Cells may share a bucket, so whoever reads one checks the distances. */
typedef struct MarkGrid {
    Marks marks; /* by bucket */
    uint32_t *starts;
    uint32_t mask;
    double cells_per_unit;
} MarkGrid;

/* On the host. */
bool mark_grid_build(Workspace *host, Marks marks, double cell, MarkGrid *grid);

/*
 * Keeps the first of the items in each cell of four dimensions, for one of each group of like
 * things. `cell_of` gives where an item is, as two vectors in cells.
 */
typedef void CellOf(const void *item, double cell, Vec2d place[2]);
bool keep_one_per_cell(Workspace *host, void *items, uint32_t *count, size_t size, CellOf *cell_of,
                       double cell);

PORTABLE int64_t grid_line(const MarkGrid *grid, double coordinate)
{
    double cells = coordinate * grid->cells_per_unit;
    int64_t whole = (int64_t)cells;
    return whole - ((double)whole > cells);
}

/* A row's cells are neighbours in memory too. */
PORTABLE uint32_t grid_bucket(const MarkGrid *grid, int64_t column, int64_t row)
{
    return (uint32_t)(random_bits(0, (uint64_t)row) + (uint64_t)column) & grid->mask;
}

/* A walk over the marks in the cells that a disc touches. It may meet one twice. */
typedef struct GridWalk {
    int64_t first_column;
    int64_t last_column;
    int64_t last_row;
    int64_t column;
    int64_t row;
    uint32_t next;
    uint32_t end;
} GridWalk;

PORTABLE GridWalk walk_around(const MarkGrid *grid, Vec2d centre, double radius)
{
    int64_t first = grid_line(grid, centre.x - radius);
    int64_t last = grid_line(grid, centre.x + radius);
    int64_t row = grid_line(grid, centre.y - radius);
    GridWalk walk = {first, last, grid_line(grid, centre.y + radius), first, row, 0, 0};
    return walk;
}

PORTABLE bool walk_to_bucket(const MarkGrid *grid, GridWalk *walk)
{
    if (walk->row > walk->last_row)
        return false;
    uint32_t bucket = grid_bucket(grid, walk->column, walk->row);
    walk->next = grid->starts[bucket];
    walk->end = grid->starts[bucket + 1];
    if (walk->column++ == walk->last_column) {
        walk->column = walk->first_column;
        walk->row++;
    }
    return true;
}

PORTABLE bool walk_on(const MarkGrid *grid, GridWalk *walk, uint32_t *mark)
{
    while (walk->next == walk->end)
        if (!walk_to_bucket(grid, walk))
            return false;
    *mark = walk->next++;
    return true;
}
