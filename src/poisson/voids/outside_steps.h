/* Telling the voids that are to be filled from the outside (see outside.c), for both devices. */
#pragma once

#include "poisson/region_steps.h"

typedef struct Outside {
    Regions regions;
    uint8_t *roles;
    uint8_t *reaches_edge; /* for each region */
    uint64_t reach_squared;
    /* These are NULL if the reach is 0. */
    uint32_t *first_x; /* for each run */
    uint32_t *last_x;
    uint32_t *cover; /* by x and then y */
} Outside;

/* A single row has only its two ends for an edge. */
PORTABLE void mark_edge_region(const Outside *outside, size_t cell)
{
    const Regions *regions = &outside->regions;
    if (!has_free_cell(regions, cell))
        return;
    uint32_t x = (uint32_t)cell % regions->width;
    uint32_t y = (uint32_t)cell / regions->width;
    if (x == 0 || x + 1 == regions->width ||
        (regions->height > 1 && (y == 0 || y + 1 == regions->height)))
        atomic_put8(&outside->reaches_edge[region_of(regions, cell)], 1);
    if (!outside->cover)
        return;
    if (begins_run(regions, cell))
        outside->first_x[run_of(regions, cell)] = x;
    if (x + 1 == regions->width || !has_free_cell(regions, cell + 1))
        outside->last_x[run_of(regions, cell)] = x;
}

PORTABLE bool is_in_open_void(const Outside *outside, size_t cell)
{
    return has_free_cell(&outside->regions, cell) &&
           READ(outside->reaches_edge[region_of(&outside->regions, cell)]);
}

#define NO_DATA_IN_ROW UINT32_MAX

PORTABLE uint32_t distance_along_row(const Outside *outside, size_t cell, uint32_t x)
{
    uint32_t run = run_of(&outside->regions, cell);
    uint32_t first = READ(outside->first_x[run]);
    uint32_t last = READ(outside->last_x[run]);
    uint32_t left = first > 0 ? x - first + 1 : NO_DATA_IN_ROW;
    uint32_t right = last + 1 < outside->regions.width ? last - x + 1 : NO_DATA_IN_ROW;
    return LESSER(left, right);
}

/* Rounded down. Beyond 2^52, a double's root may be rounded up to a whole number. */
PORTABLE uint64_t whole_root(uint64_t square)
{
    uint64_t root = (uint64_t)sqrt((double)square);
    return root - (root * root > square);
}

/* Adds 1 where the stretch of its column that this cell covers begins, and -1 after its end. */
PORTABLE void cover_column(const Outside *outside, size_t cell)
{
    const uint32_t width = outside->regions.width;
    const uint32_t height = outside->regions.height;
    uint32_t x = (uint32_t)cell % width;
    uint32_t y = (uint32_t)cell / width;
    uint64_t across = NO_DATA_IN_ROW;
    if (is_in_open_void(outside, cell))
        across = distance_along_row(outside, cell, x);
    else if ((y > 0 && is_in_open_void(outside, cell - width)) ||
             (y + 1 < height && is_in_open_void(outside, cell + width)))
        across = 0;
    if (across == NO_DATA_IN_ROW || across * across > outside->reach_squared)
        return;
    uint64_t down = whole_root(outside->reach_squared - across * across);
    uint32_t *own = &outside->cover[(size_t)x * height + y];
    atomic_add32(own - LESSER(down, y), 1);
    atomic_add32(own + LESSER(down + 1, height - y), UINT32_MAX);
}

/* It reads and writes only its own cell's role. */
PORTABLE void wall_off_cell(const Outside *outside, size_t cell)
{
    const Regions *regions = &outside->regions;
    if (!is_free_cell(outside->roles[cell]) || !outside->reaches_edge[region_of(regions, cell)])
        return;
    size_t x = (uint32_t)cell % regions->width;
    size_t y = (uint32_t)cell / regions->width;
    if (!outside->cover || outside->cover[x * regions->height + y] == 0)
        outside->roles[cell] = ROLE_WALL;
}

#define OUTSIDE_PASSES(PASS)                                                                       \
    PASS(INDEX, mark_edge_region, Outside)                                                         \
    PASS(INDEX, cover_column, Outside)                                                             \
    PASS(INDEX, wall_off_cell, Outside)
OUTSIDE_PASSES(DECLARE_PASS)
