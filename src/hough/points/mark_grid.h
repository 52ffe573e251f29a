/* A point table's rows in hashed cells, so that memory follows their number and not their extent.
 */
#pragma once

#include "common/random.h"
#include "hough/angles.h"
#include "hough/axis.h"
#include "hough/finders.h"

typedef struct Mark {
    Vec2d at;
    Vec2f normal; /* zero if it has none */
} Mark;

typedef struct Marks {
    Mark *items;
    uint32_t count;
} Marks;

/* Cells may share a bucket, so whoever reads one checks the distances. */
typedef struct MarkGrid {
    Marks marks; /* by bucket */
    uint32_t *starts;
    uint32_t mask;
    double cells_per_unit;
} MarkGrid;

/* On the host. If `sources` is given, it gets the place in `marks` that each mark came from. */
bool mark_grid_build(Workspace *host, Marks marks, double cell, MarkGrid *grid, uint32_t *sources);
/* A view for the device, which on the CPU is the grid itself. */
bool mark_grid_send(Workspaces spaces, const MarkGrid *grid, MarkGrid *sent);
/* A new list with the first mark of each cell and direction. */
bool marks_thin(Workspace *host, Marks marks, double cell, Marks *thinned);

/* A vector is a place, or a turn and a scale as one complex number. */
PORTABLE Vec2d planar(double x, double y)
{
    Vec2d result = {x, y};
    return result;
}

PORTABLE Vec2d planar_minus(Vec2d a, Vec2d b)
{
    return planar(a.x - b.x, a.y - b.y);
}

PORTABLE Vec2d planar_times(Vec2d a, Vec2d b)
{
    return planar(a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y);
}

PORTABLE Vec2d planar_scaled(Vec2d a, double factor)
{
    return planar(a.x * factor, a.y * factor);
}

PORTABLE double planar_dot(Vec2d a, Vec2d b)
{
    return a.x * b.x + a.y * b.y;
}

PORTABLE double squared_distance(Vec2d a, Vec2d b)
{
    return planar_dot(planar_minus(a, b), planar_minus(a, b));
}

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
    int64_t first_column = grid_line(grid, centre.x - radius);
    GridWalk walk = {first_column,
                     grid_line(grid, centre.x + radius),
                     grid_line(grid, centre.y + radius),
                     first_column,
                     grid_line(grid, centre.y - radius),
                     0,
                     0};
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
