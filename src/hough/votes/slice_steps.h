/* Votes for a shape's place, in slices of one angle and one scale each, and their peaks. */
#pragma once

#include "common/atomics.h"
#include "hough/votes/voting.h"

BEGIN_C_LINKAGE

/*
 * Two votes or peaks are for one pose if no point of the shape is farther apart than this. A square
 * of four cells is as wide, so it holds the votes of a pose that lies between two slices.
 */
#define AGREEMENT_PIXELS 4
#define CELL_PIXELS ((int)(AGREEMENT_PIXELS / 2))

typedef struct Slice {
    Vec2f rotation; /* its angle and scale as one complex number */
    float angle;    /* in turns */
    float scale;
    float expected_votes; /* the votes that a whole copy of the shape can expect at its peak */
} Slice;

/* A square of four cells with more votes than the squares that overlap it. */
typedef struct SlicePeak {
    Vec2f place;
    float share; /* of its slice's `expected_votes` */
    uint32_t slice;
} SlicePeak;

typedef struct SliceTotals {
    int64_t votes;
    uint32_t peaks;
} SliceTotals;

/* The slices that are in memory at once. All of it is on the device. */
typedef struct SliceStack {
    const Slice *slices;
    uint32_t first;
    uint32_t count;
    CellPlane plane;
    uint32_t *cells;
    float min_share;
    SlicePeak *peaks;
    SliceTotals *totals;
} SliceStack;

PORTABLE size_t plane_cells(CellPlane plane)
{
    return (size_t)plane.width * plane.height;
}

/* The cell of a position, or -1 beyond the margin. */
PORTABLE int32_t cell_of_place(CellPlane plane, float x, float y)
{
    float column = (x + plane.margin) * (1.0F / CELL_PIXELS);
    float row = (y + plane.margin) * (1.0F / CELL_PIXELS);
    return column >= 0 && row >= 0 && column < (float)plane.width && row < (float)plane.height
               ? (int32_t)row * plane.width + (int32_t)column
               : -1;
}

PORTABLE uint32_t square_votes(const uint32_t *corner, int32_t width)
{
    return corner[0] + corner[1] + corner[width] + corner[width + 1];
}

/* Looks at the square whose first cell is (x, y). Of equal squares, the first is the peak. */
PORTABLE void list_slice_peak(const SliceStack *stack, uint32_t layer, int32_t x, int32_t y)
{
    CellPlane plane = stack->plane;
    if (x < 1 || y < 1 || x + 2 >= plane.width || y + 2 >= plane.height)
        return;
    const uint32_t *corner = stack->cells + layer * plane_cells(plane) + y * plane.width + x;
    uint32_t votes = square_votes(corner, plane.width);
    float expected_votes = stack->slices[stack->first + layer].expected_votes;
    if (votes == 0 || (float)votes / expected_votes < stack->min_share)
        return;
    for (int32_t i = 0; i < 9; i++)
        if (square_votes(corner + (i / 3 - 1) * plane.width + i % 3 - 1, plane.width) + (i < 4) >
            votes)
            return;
    float right = (float)(corner[1] + corner[plane.width + 1]) / (float)votes;
    float lower = (float)(corner[plane.width] + corner[plane.width + 1]) / (float)votes;
    SlicePeak peak = {{((float)x + 0.5F + right) * CELL_PIXELS - plane.margin,
                       ((float)y + 0.5F + lower) * CELL_PIXELS - plane.margin},
                      (float)votes / expected_votes,
                      stack->first + layer};
    stack->peaks[atomic_add32(&stack->totals->peaks, 1)] = peak;
}

/*
 * A run of the edges that are sorted by bearing. It may wrap around from the list's end to its
 * start.
 */
typedef struct EdgeRun {
    uint32_t first;
    uint32_t count;
} EdgeRun;

PORTABLE EdgeRun edges_around(Edges edges, int32_t bearing, int32_t slack)
{
    int32_t from = (uint16_t)(bearing - slack);
    int32_t to = (uint16_t)(bearing + slack + 1);
    uint32_t first = 0;
    uint32_t end = 0;
    BISECT(first, edges.count, middle, edges.items[middle].bearing < from);
    BISECT(end, edges.count, middle, edges.items[middle].bearing < to);
    EdgeRun run = {first, end + (to < from ? edges.count : 0) - first};
    return run;
}

PORTABLE EdgePoint edge_in_run(Edges edges, EdgeRun run, uint32_t i)
{
    return edges.items[run.first + i - (run.first + i < edges.count ? 0 : edges.count)];
}

bool gpu_list_slice_peaks(Workspace *workspace, const SliceStack *stack);

END_C_LINKAGE
