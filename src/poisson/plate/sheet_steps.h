/* The steps of a V-cycle on levels that are cut along the walls (see sheets.c). */
#pragma once

#include "poisson/plate/cycle_steps.h"

/* The sum of a row's weights times the vector's entries, less `datum`. */
PORTABLE double sparse_product(const SparseRows *matrix, size_t row, const double *vector,
                               double datum)
{
    double sum = 0;
    for (uint32_t at = READ(matrix->starts[row]); at < READ(matrix->starts[row + 1]); at++)
        sum += READ(matrix->weights[at]) * (READ(vector[READ(matrix->columns[at])]) - datum);
    return sum;
}

PORTABLE double unbalanced_sheet_load(const PlateSweep *sweep, size_t node)
{
    const PlateLevel *level = &sweep->level;
    double own = READ(sweep->from[node]);
    return READ(level->load[node]) - READ(level->anchor[node]) * own -
           sparse_product(&level->sheets.ties, node, sweep->from, own);
}

PORTABLE void sheet_sweep(const PlateSweep *sweep, size_t node)
{
    sweep->to[node] = READ(sweep->from[node]) + sweep->damping *
                                                    READ(sweep->level.compliance[node]) *
                                                    unbalanced_sheet_load(sweep, node);
}

PORTABLE void sheet_residual(const PlateSweep *sweep, size_t node)
{
    sweep->to[node] = unbalanced_sheet_load(sweep, node);
}

PORTABLE void sheet_restrict(const PlateSweep *sweep, size_t node)
{
    const PlateLevel *coarse = &sweep->coarse;
    double load =
        level_gain(coarse) * sparse_product(&coarse->sheets.children, node, sweep->from, 0);
    coarse->load[node] = load;
    sweep->to[node] = sweep->damping * READ(coarse->compliance[node]) * load;
}

/* A piece that is solved on this level has no parents, and takes its change from the residual. */
PORTABLE void sheet_interpolate(const PlateSweep *sweep, size_t node)
{
    const PlateLevel *coarse = &sweep->coarse;
    if (READ(sweep->level.compliance[node]) > 0)
        sweep->to[node] += sparse_product(&coarse->sheets.parents, node, coarse->heights, 0) +
                           sparse_product(&coarse->sheets.inverse, node, sweep->from, 0);
}

#define PLATE_SHEET_PASSES(PASS)                                                                   \
    PASS(INDEX, sheet_sweep, PlateSweep)                                                           \
    PASS(INDEX, sheet_residual, PlateSweep)                                                        \
    PASS(INDEX, sheet_restrict, PlateSweep)                                                        \
    PASS(INDEX, sheet_interpolate, PlateSweep)
PLATE_SHEET_PASSES(DECLARE_PASS)
