/*
 * A directed graph in compressed sparse rows, in one device's memory. Vertices are numbered in
 * the order of their ids. The arcs of one vertex are in no particular order.
 */
#pragma once

#include <math.h>

#include "common/portable.h"

/* Two arcs or two new vertices to a row still number below 2^31. */
#define MAX_EDGE_ROWS 1000000000

#define INFINITE_COST ((double)INFINITY)

typedef struct CostRange {
    double least_positive;
    double typical; /* the geometric mean, which a few huge costs do not drag along */
    double largest_magnitude;
    bool has_negative;
} CostRange;

typedef struct Graph {
    uint32_t vertex_count;
    uint32_t arc_count;
    int64_t *vertex_ids;
    uint32_t *first_arc; /* one more entry than there are vertices */
    uint32_t *heads;
    double *costs;            /* NULL: every arc costs 1 */
    int64_t *edge_ids;        /* NULL without an id column */
    uint8_t *edge_id_is_null; /* NULL if none is */
    CostRange cost_range;
} Graph;

PORTABLE bool arc_has_id(const Graph *graph, uint32_t arc)
{
    return graph->edge_ids && !(graph->edge_id_is_null && graph->edge_id_is_null[arc]);
}
