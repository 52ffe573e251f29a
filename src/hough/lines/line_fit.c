#include "hough/lines/line_fit.h"

#include <stdlib.h>

#include "common/ordering.h"
#include "hough/angles.h"

/* Rounding must not turn an upright line's theta of 0 into one of nearly 180. */
#define UPRIGHT_SINE 1e-9

Line line_along(const Axis *axis, double from, double to, double score)
{
    Vec2d normal = axis_normal(axis);
    if (fabs(normal.y) < UPRIGHT_SINE)
        normal = (Vec2d){1, 0};
    else if (normal.y < 0)
        normal = (Vec2d){-normal.x, -normal.y};
    bool is_steep = fabs(axis->direction.y) > fabs(axis->direction.x);
    bool is_forward = (is_steep ? axis->direction.y : axis->direction.x) > 0;
    Vec2d first = place_on_axis(axis, is_forward ? from : to);
    Vec2d last = place_on_axis(axis, is_forward ? to : from);
    return (Line){axis->centre.x * normal.x + axis->centre.y * normal.y,
                  atan2(normal.y, normal.x) * (DEGREES_PER_TURN / RADIANS_PER_TURN),
                  first.x,
                  first.y,
                  last.x,
                  last.y,
                  score};
}

static int compare_lines(const void *left, const void *right)
{
    const Line *a = left;
    const Line *b = right;
    return COMPARE_OR(b->score, a->score, COMPARE_OR(a->theta, b->theta, COMPARE(a->rho, b->rho)));
}

void rank_lines(Detections *lines, const LineQuery *query)
{
    Line *items = lines->items;
    if (lines->count > 0)
        qsort(items, lines->count, sizeof *items, compare_lines);
    while (lines->count > 0 && items[lines->count - 1].score < query->min_score)
        lines->count--;
    if (query->max_matches)
        lines->count = LESSER(lines->count, query->max_matches);
}
