/* What the tests of searches among points share. */
#pragma once

#include <stdlib.h>

#include "hough/search.h"

static inline int compare_points(const void *left, const void *right)
{
    const Point *a = left;
    const Point *b = right;
    return COMPARE_OR(a->x, b->x, COMPARE(a->y, b->y));
}

/* The searches take a table's points in this order. */
static inline void sort_points(Point *points, size_t count)
{
    qsort(points, count, sizeof *points, compare_points);
}
