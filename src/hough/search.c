#include "hough/search.h"

#include <stdlib.h>

/* The score is the last column. Of equally good circles, the larger comes first. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const double *a = left;
    const double *b = right;
    size_t last = *(const size_t *)context - 1;
    int order = COMPARE(b[last], a[last]);
    if (order == 0 && last + 1 == CIRCLE_COLUMNS)
        order = COMPARE(b[last - 1], a[last - 1]);
    for (size_t column = 0; order == 0 && column < last; column++)
        order = COMPARE(a[column], b[column]);
    return order;
}

void rank_rows(Detections *rows, size_t columns, double min_score, uint32_t max_matches)
{
    if (rows->count > 0)
        qsort_r(rows->items, rows->count, columns * sizeof(double), compare_rows, &columns);
    while (rows->count > 0 && ((double *)rows->items)[rows->count * columns - 1] < min_score)
        rows->count--;
    if (max_matches)
        rows->count = LESSER(rows->count, max_matches);
}
