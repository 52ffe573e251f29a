/* Labelling the regions of free cells (see regions.c), for both devices. */
#pragma once

#include "common/union_find.h"
#include "engine/pass.h"
#include "poisson/stencil.h"

#define CELLS_PER_GROUP 32

/*
 * A run is a stretch of free cells in one row. Runs are numbered in the order of their cells, and a
 * region has the number of its first run.
 */
typedef struct Regions {
    const uint8_t *cells; /* with their roles */
    uint32_t cell_count;
    uint32_t width;
    uint32_t height;
    bool joins_corners; /* whether cells that touch only at a corner are in one region */

    uint32_t run_count;
    uint32_t *run_starts;   /* for each group of cells, a bit for each that begins a run */
    uint32_t *runs_through; /* for each group, the runs that begin in it or before it */
    uint64_t *parents;      /* of the runs, while they are being united */
    uint32_t *of_run;       /* the result */
} Regions;

PORTABLE bool has_free_cell(const Regions *regions, size_t cell)
{
    return is_free_cell(READ(regions->cells[cell]));
}

PORTABLE void find_run_starts(const Regions *regions, size_t group)
{
    uint32_t first = (uint32_t)group * CELLS_PER_GROUP;
    uint32_t count = LESSER(regions->cell_count - first, CELLS_PER_GROUP);
    uint32_t free_bits = 0;
    for (uint32_t i = 0; i < count; i++)
        free_bits |= (uint32_t)has_free_cell(regions, first + i) << i;
    uint32_t continues = free_bits << 1 | (first > 0 && has_free_cell(regions, first - 1));
    uint32_t to_next_row = (regions->width - first % regions->width) % regions->width;
    for (uint32_t i = to_next_row; i < count; i += regions->width)
        continues &= ~(1U << i);
    regions->run_starts[group] = free_bits & ~continues;
    regions->runs_through[group] = count_bits(free_bits & ~continues);
}

PORTABLE bool begins_run(const Regions *regions, size_t cell)
{
    return READ(regions->run_starts[cell / CELLS_PER_GROUP]) >> cell % CELLS_PER_GROUP & 1;
}

/* These two are for a free cell. */
PORTABLE uint32_t run_of(const Regions *regions, size_t cell)
{
    size_t group = cell / CELLS_PER_GROUP;
    uint32_t later_starts = READ(regions->run_starts[group]) >> cell % CELLS_PER_GROUP >> 1;
    return READ(regions->runs_through[group]) - count_bits(later_starts) - 1;
}

PORTABLE uint32_t region_of(const Regions *regions, size_t cell)
{
    return READ(regions->of_run[run_of(regions, cell)]);
}

PORTABLE void separate_run(const Regions *regions, size_t run)
{
    regions->parents[run] = run;
}

/* Unites the run that begins at `start` with one that holds `beside` or, by a corner, its left. */
PORTABLE void unite_with_row(const Regions *regions, uint32_t start, uint32_t beside)
{
    if (regions->joins_corners && !has_free_cell(regions, beside) && beside % regions->width > 0)
        beside--;
    if (has_free_cell(regions, beside))
        unite_sets(regions->parents, run_of(regions, start), run_of(regions, beside));
}

/* If two runs touch, then they do so where the later one begins. So only such cells look. */
PORTABLE void unite_runs(const Regions *regions, size_t group)
{
    for (uint32_t starts = READ(regions->run_starts[group]); starts; starts &= starts - 1) {
        uint32_t cell = (uint32_t)group * CELLS_PER_GROUP + count_bits(~starts & (starts - 1));
        uint32_t y = cell / regions->width % regions->height;
        if (y > 0)
            unite_with_row(regions, cell, cell - regions->width);
        if (y + 1 < regions->height)
            unite_with_row(regions, cell, cell + regions->width);
    }
}

PORTABLE void name_region(const Regions *regions, size_t run)
{
    regions->of_run[run] = (uint32_t)find_root(regions->parents, run);
}

#define REGION_PASSES(PASS)                                                                        \
    PASS(INDEX, find_run_starts, Regions)                                                          \
    PASS(INDEX, separate_run, Regions)                                                             \
    PASS(INDEX, unite_runs, Regions)                                                               \
    PASS(INDEX, name_region, Regions)
REGION_PASSES(DECLARE_PASS)
