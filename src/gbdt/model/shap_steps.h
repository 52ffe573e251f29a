/*
 * The walk of shap.c, for rows that take it in step. One row in a backend, a GPU's thread and a
 * CPU's vectors all do the same operations on a row in the same order, and so give the same bits.
 */
#pragma once

#include "common/loop_hints.h"
#include "gbdt/model/shap.h"

/* A GPU's warp. On a CPU, the stack of so many rows still fits in the first cache. */
#define SHAP_BLOCK_ROWS 32

/* Rows are side by side. The last three should be constants, so that the loops are simple. */
typedef struct ShapRows {
    const double *values;  /* for each of the forest's features, and then its derived ones */
    double *contributions; /* for each explained feature */
    double *stack;
    size_t value_stride; /* from one of a row's values to its next */
    size_t stride;       /* the same for the other two */
    uint32_t count;
} ShapRows;

#define FOR_EACH_SHAP_ROW(row, rows)                                                               \
    INDEPENDENT                                                                                    \
    for (uint32_t row = 0; row < (rows)->count; row++)

/*
 * The stack has a frame above the root, and one for each split on the current path. It holds the
 * row's way, and then two cells for each point. A side's cell has the probability of reaching that
 * side until it has been visited, and afterwards its mean.
 */
PORTABLE size_t shap_frame_size(uint32_t point_count)
{
    return 1 + 2 * point_count;
}

PORTABLE double *shap_frame(const ShapRows *rows, const ShapSplit *split, uint32_t number)
{
    return rows->stack + number * shap_frame_size(split->point_count) * rows->stride;
}

PORTABLE double *shap_cell(const ShapRows *rows, double *frame, uint32_t point, uint32_t side)
{
    return frame + (1 + 2 * point + side) * rows->stride;
}

/* A way is -1 for left and 1 for right, or 0 if the value does not pass the earlier splits. */
PORTABLE void shap_find_ways(const ShapRows *rows, const ShapSplit *split, const uint32_t *sets,
                             double *ways)
{
    const Step step = split->step;
    const double *values = rows->values + step_feature(&step) * rows->value_stride;
    if (step.slot & STEP_BY_CATEGORY) {
        FOR_EACH_SHAP_ROW (row, rows)
            ways[row] = 2 * step_goes_right(&step, sets, values[row]) - 1;
    } else {
        double missing = step.slot & 1 ? INFINITY : NAN;
        FOR_EACH_SHAP_ROW (row, rows)
            ways[row] = (isnan(values[row]) ? missing : values[row]) >= step.bound ? 1 : -1;
    }
    if (split->earlier_way) {
        const double *earlier = shap_frame(rows, split, split->earlier_depth + 1);
        double needed = split->earlier_way;
        FOR_EACH_SHAP_ROW (row, rows)
            ways[row] = earlier[row] == needed ? ways[row] : 0;
    }
}

PORTABLE void shap_find_pulls(const ShapRows *rows, double right_share, const double *ways,
                              double *pulls)
{
    FOR_EACH_SHAP_ROW (row, rows)
        pulls[row] = ways[row] * (ways[row] > 0 ? 1 - right_share : right_share);
}

/* Shares the probability of reaching a split between its sides. A leaf is its own mean. */
PORTABLE void shap_open(const ShapRows *rows, const ShapSplit *split, const ShapPoint *points,
                        const double *pulls)
{
    const ShapSplit own = *split;
    double *above = shap_frame(rows, &own, own.depth);
    double *frame = shap_frame(rows, &own, own.depth + 1);
    for (uint32_t point = 0; point < own.point_count; point++) {
        const double *reach = shap_cell(rows, above, point, own.side);
        double *left = shap_cell(rows, frame, point, 0);
        double *right = shap_cell(rows, frame, point, 1);
        double known = points[point].known;
        FOR_EACH_SHAP_ROW (row, rows) {
            double to_right = reach[row] * (own.right_share + known * pulls[row]);
            left[row] = reach[row] - to_right;
            right[row] = to_right;
        }
        if (own.is_leaf[0] || own.is_leaf[1]) {
            double *leaf = own.is_leaf[0] ? left : right;
            double value = own.is_leaf[0] ? own.leaves[0] : own.leaves[1];
            FOR_EACH_SHAP_ROW (row, rows)
                leaf[row] = value;
        }
    }
}

/* Credits the split's feature, and hands its mean up. A split of two leaves has no frame. */
PORTABLE void shap_close(const ShapRows *rows, const ShapSplit *split, const ShapPoint *points,
                         const double *pulls, bool has_frame)
{
    const ShapSplit own = *split;
    double *above = shap_frame(rows, &own, own.depth);
    double *frame = shap_frame(rows, &own, own.depth + 1);
    double credits[SHAP_BLOCK_ROWS];
    FOR_EACH_SHAP_ROW (row, rows)
        credits[row] = 0;
    for (uint32_t point = 0; point < own.point_count; point++) {
        double *cell = shap_cell(rows, above, point, own.side);
        const double *lefts = shap_cell(rows, frame, point, 0);
        const double *rights = shap_cell(rows, frame, point, 1);
        ShapPoint at = points[point];
        FOR_EACH_SHAP_ROW (row, rows) {
            double left = has_frame ? lefts[row] : own.leaves[0];
            double rise = (has_frame ? rights[row] : own.leaves[1]) - left;
            credits[row] += cell[row] * (at.weight * rise);
            cell[row] = left + (own.right_share + at.known * pulls[row]) * rise;
        }
    }
    double *contributions = rows->contributions + own.feature * rows->stride;
    FOR_EACH_SHAP_ROW (row, rows)
        contributions[row] += pulls[row] * credits[row];
}

/* Visits some of the splits. With the same stack, another call can go on from any split. */
PORTABLE void shap_walk(const ShapRows *rows, const ShapTrees *trees, uint32_t first, uint32_t end)
{
    for (const ShapSplit *split = trees->splits + first; split < trees->splits + end; split++) {
        allow_cancel();
        double *ways = shap_frame(rows, split, split->depth + 1);
        double pulls[SHAP_BLOCK_ROWS];
        for (uint32_t point = 0; split->depth == 0 && point < split->point_count; point++)
            FOR_EACH_SHAP_ROW (row, rows)
                shap_cell(rows, rows->stack, point, 0)[row] = 1;
        shap_find_ways(rows, split, trees->sets, ways);
        shap_find_pulls(rows, split->right_share, ways, pulls);
        if (!split->is_leaf[0] || !split->is_leaf[1]) {
            shap_open(rows, split, trees->points + split->first_point, pulls);
            continue;
        }
        shap_close(rows, split, trees->points + split->first_point, pulls, false);
        const ShapSplit *done = split;
        for (uint32_t left = split->closes; left > 0; left--) {
            done -= done->back_to_parent;
            shap_find_pulls(rows, done->right_share, shap_frame(rows, done, done->depth + 1),
                            pulls);
            shap_close(rows, done, trees->points + done->first_point, pulls, true);
        }
    }
}
