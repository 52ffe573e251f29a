/* The steps of a V-cycle over the plate's levels (see cycle.c). */
#pragma once

#include "engine/pass.h"
#include "poisson/plate/level.h"

typedef struct PlateSweep {
    PlateLevel level;
    PlateLevel coarse; /* the next, for the steps that go between the two */
    const double *from;
    double *to;
    double damping;
} PlateSweep;

/* The ties multiply differences, so their rounding to floats puts no force on a level plate. */
PORTABLE double unbalanced_load(const PlateLevel *level, const double *heights, size_t node)
{
    const double *here = heights + node;
    double own = READ(*here);
    double force = READ(level->anchor[node]) * own;
    UNROLLED
    for (int tie = 0; tie < TIES; tie++) {
        ptrdiff_t step = tie_step(level, tie);
        const float *weight = level->ties[tie] + node;
        force += READ(*weight) * (READ(here[step]) - own) +
                 READ(weight[-step]) * (READ(here[-step]) - own);
    }
    return READ(level->load[node]) - force;
}

/* The first sweep, from heights of 0. */
PORTABLE void plate_node_start(const PlateSweep *sweep, size_t node)
{
    const PlateLevel *level = &sweep->level;
    sweep->to[node] = sweep->damping * READ(level->compliance[node]) * READ(level->load[node]);
}

PORTABLE void plate_node_sweep(const PlateSweep *sweep, size_t node)
{
    const PlateLevel *level = &sweep->level;
    sweep->to[node] = READ(sweep->from[node]) + sweep->damping * READ(level->compliance[node]) *
                                                    unbalanced_load(level, sweep->from, node);
}

PORTABLE void plate_node_residual(const PlateSweep *sweep, size_t node)
{
    double residual = unbalanced_load(&sweep->level, sweep->from, node);
    sweep->to[node] = READ(sweep->level.compliance[node]) > 0 ? residual : 0;
}

/* Gives a coarse node its load, and makes its first sweep. */
PORTABLE void plate_node_restrict(const PlateSweep *sweep, size_t number)
{
    const PlateLevel *coarse = &sweep->coarse;
    double compliance = READ(coarse->compliance[number]);
    if (compliance == 0)
        return;
    Node node = node_numbered(coarse, number);
    double load = 0;
    UNROLLED
    for (int south = FIRST_CHILD; south <= LAST_CHILD; south++) {
        double row = 0;
        UNROLLED
        for (int east = FIRST_CHILD; east <= LAST_CHILD; east++) {
            Node child = child_node(coarse, node, east, south);
            if (level_has(&sweep->level, child))
                row += child_share(east, coarse->halves_x) *
                       READ(sweep->from[node_number(&sweep->level, child)]);
        }
        load += child_share(south, coarse->halves_y) * row;
    }
    load *= level_gain(coarse);
    coarse->load[number] = load;
    sweep->to[number] = sweep->damping * compliance * load;
}

PORTABLE void plate_node_interpolate(const PlateSweep *sweep, size_t number)
{
    const PlateLevel *coarse = &sweep->coarse;
    if (READ(sweep->level.compliance[number]) == 0)
        return;
    Node node = node_numbered(&sweep->level, number);
    Node parent = {node.grid, node.x >> coarse->halves_x, node.y >> coarse->halves_y};
    const double *north = coarse->heights + node_number(coarse, parent);
    const double *south = north + coarse->row_step;
    double x = second_share(node.x, coarse->halves_x);
    double y = second_share(node.y, coarse->halves_y);
    sweep->to[number] += (1 - y) * ((1 - x) * READ(north[0]) + x * READ(north[1])) +
                         y * ((1 - x) * READ(south[0]) + x * READ(south[1]));
}

/*
 * Makes a pass of a step for one node, over the strips of `which` level. A GPU's thread takes one
 * node of a strip, and the CPU's all of them, in a loop that can be vectorized.
 */
#define STRIP_LANES GPU_OR_CPU(1, STRIP_NODES)
#define OVER_STRIPS(pass, step, which)                                                             \
    PORTABLE void pass(const PlateSweep *sweep, Span span)                                         \
    {                                                                                              \
        for (size_t item = span.begin; item < span.end; item += STRIP_LANES) {                     \
            size_t strip = READ(sweep->which.strips[item / STRIP_NODES]);                          \
            size_t first = strip * STRIP_NODES + item % STRIP_NODES;                               \
            INDEPENDENT                                                                            \
            for (size_t lane = 0; lane < STRIP_LANES; lane++)                                      \
                step(sweep, first + lane);                                                         \
        }                                                                                          \
    }
OVER_STRIPS(plate_start, plate_node_start, level)
OVER_STRIPS(plate_sweep, plate_node_sweep, level)
OVER_STRIPS(plate_residual, plate_node_residual, level)
OVER_STRIPS(plate_restrict, plate_node_restrict, coarse)
OVER_STRIPS(plate_interpolate, plate_node_interpolate, level)

#define COARSEST_NODES (COARSEST_SIDE * COARSEST_SIDE)

/* Gaussian elimination. The last column is the load. */
PORTABLE void plate_solve_coarsest(const PlateSweep *sweep, size_t grid)
{
    const PlateLevel *level = &sweep->level;
    int count = (int)(level->width * level->height);
    size_t first = grid * count;
    const float *compliance = level->compliance + first;
    double matrix[COARSEST_NODES][COARSEST_NODES + 1] = {{0}};
    for (int i = 0; i < count; i++) {
        matrix[i][i] +=
            compliance[i] > 0 ? level->anchor[first + i] + COARSEST_SHIFT / compliance[i] : 1;
        matrix[i][count] = compliance[i] > 0 ? level->load[first + i] : 0;
        for (int tie = 0; tie < TIES; tie++) {
            double weight = level->ties[tie][first + i];
            int j = i + (int)tie_step(level, tie);
            if (weight == 0 || j >= count)
                continue;
            matrix[i][i] -= compliance[i] > 0 ? weight : 0;
            matrix[j][j] -= compliance[j] > 0 ? weight : 0;
            matrix[i][j] += compliance[i] > 0 && compliance[j] > 0 ? weight : 0;
        }
    }
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++) {
            double multiple = matrix[i][j] / matrix[i][i];
            for (int k = j; k <= count; k++)
                matrix[j][k] -= multiple * matrix[i][k];
        }
    for (int i = count - 1; i >= 0; i--) {
        for (int j = i + 1; j < count; j++)
            matrix[i][count] -= matrix[i][j] * matrix[j][count];
        level->heights[first + i] = matrix[i][count] /= matrix[i][i];
    }
}

/* The CPU's tasks are whole strips. */
#define STRIP_TASK 4096

#define PLATE_CYCLE_PASSES(PASS)                                                                   \
    PASS(SPAN, plate_start, PlateSweep, STRIP_TASK, 1)                                             \
    PASS(SPAN, plate_sweep, PlateSweep, STRIP_TASK, 1)                                             \
    PASS(SPAN, plate_residual, PlateSweep, STRIP_TASK, 1)                                          \
    PASS(SPAN, plate_restrict, PlateSweep, STRIP_TASK, 1)                                          \
    PASS(SPAN, plate_interpolate, PlateSweep, STRIP_TASK, 1)                                       \
    PASS(INDEX, plate_solve_coarsest, PlateSweep)
PLATE_CYCLE_PASSES(DECLARE_PASS)
