/*
 * Sweeps that solve a whole row at a time. Toward a pole the cells narrow, and their ties along the
 * row outgrow the others as the fourth power of that. No node can then move without its row.
 */
#pragma once

#include "poisson/plate/coarsen_steps.h"
#include "poisson/plate/cycle_steps.h"

/* This share of a row's stiffness is added as tension, which outweighs the rounding of the ties. */
#define LINE_MARGIN 1e-6

/* A node's entries in its line's matrix: on the diagonal, and for the next two nodes. */
typedef struct LineEntries {
    double own;
    double near;
    double far;
} LineEntries;

/* The weight of the first difference to the east. */
PORTABLE double line_pull(const Material *made, Node node)
{
    Stiffness own = stiffness_at(made, node);
    double twists = (double)own.twist + stiffness_at(made, node_moved(node, 0, -1)).twist;
    double bends = (double)own.bend_x + stiffness_at(made, node_moved(node, 1, 0)).bend_x;
    return own.pull_x + 2 * twists + LINE_MARGIN * bends;
}

/*
 * The line's matrix is never below the level's, so the spectrum is again bounded by 1. A twist or a
 * square's springs are at most twice what they are within each of their two rows.
 */
PORTABLE LineEntries line_entries(const Material *made, Node node)
{
    Stiffness own = stiffness_at(made, node);
    Stiffness north = stiffness_at(made, node_moved(node, 0, -1));
    double west = stiffness_at(made, node_moved(node, -1, 0)).bend_x;
    double east = stiffness_at(made, node_moved(node, 1, 0)).bend_x;
    double pull = line_pull(made, node);
    double across_rows =
        4.0 * (north.bend_y + 2 * own.bend_y + stiffness_at(made, node_moved(node, 0, 1)).bend_y) +
        2.0 * (north.pull_y + own.pull_y);
    LineEntries entries = {west + 4.0 * own.bend_x + east + pull +
                               line_pull(made, node_moved(node, -1, 0)) + across_rows,
                           -2 * (own.bend_x + east) - pull, east};
    for (int corner = 0; corner < CORNERS; corner++) {
        const Springs *springs = springs_with_corner(made, node, corner);
        entries.own += springs ? 2 * springs->of[spring_between(corner, corner)] : 0;
        if (springs && corner % 2 == 0)
            entries.near += 2 * springs->of[spring_between(corner, corner + 1)];
    }
    return entries;
}

/* Gaussian elimination of a band of five. A node that stays 0 has an inverse pivot of 0. */
PORTABLE void plate_factor_line(const Material *made, size_t row)
{
    const PlateLevel *level = &made->level;
    LineFactor last = {0, 0, 0};
    LineFactor earlier = last;
    for (size_t node = row * level->width; node < (row + 1) * level->width; node++) {
        LineEntries entries = line_entries(made, node_numbered(level, node));
        double pivot = entries.own - last.near * last.near * last.inverse_pivot -
                       earlier.far * earlier.far * earlier.inverse_pivot;
        LineFactor own = {level->compliance[node] > 0 && pivot > 0 ? 1 / pivot : 0,
                          entries.near - last.near * last.far * last.inverse_pivot, entries.far};
        level->lines[node] = own;
        earlier = last;
        last = own;
    }
}

/* The residual is in `to`. Without `from`, the heights are 0, and the residual is the load. */
PORTABLE void plate_sweep_line(const PlateSweep *sweep, size_t row)
{
    const PlateLevel *level = &sweep->level;
    size_t first = row * level->width;
    const double *residual = sweep->from ? sweep->to : level->load;
    double carried[2] = {0, 0};
    for (size_t node = first; node < first + level->width; node++) {
        const LineFactor *own = &level->lines[node];
        double scaled = (residual[node] - carried[0]) * READ(own->inverse_pivot);
        carried[0] = carried[1] + READ(own->near) * scaled;
        carried[1] = READ(own->far) * scaled;
        sweep->to[node] = scaled;
    }
    double next[2] = {0, 0};
    for (size_t node = first + level->width; node-- > first;) {
        const LineFactor *own = &level->lines[node];
        double change = sweep->to[node] - READ(own->inverse_pivot) * (READ(own->near) * next[0] +
                                                                      READ(own->far) * next[1]);
        next[1] = next[0];
        next[0] = change;
        sweep->to[node] = (sweep->from ? READ(sweep->from[node]) : 0) + sweep->damping * change;
    }
}

PORTABLE void plate_sweep_lines(const PlateSweep *sweep, Span rows)
{
    FOR_EACH_IN_SPAN (row, rows)
        plate_sweep_line(sweep, row);
}

#define PLATE_LINE_PASSES(PASS)                                                                    \
    PASS(INDEX, plate_factor_line, Material)                                                       \
    PASS(SPAN, plate_sweep_lines, PlateSweep, 16, 1)
PLATE_LINE_PASSES(DECLARE_PASS)
