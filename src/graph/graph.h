/*
 * A directed graph in compressed sparse rows (CSR), in one device's memory.
 *
 * An edge is a row of the user's table. An arc is one direction in which it can be traveled, from a
 * tail to a head. The arcs that leave vertex v are those from first_arc[v] up to first_arc[v + 1],
 * in no particular order. An id is what the table calls a vertex or an edge, and vertices are
 * numbered from 0 in the order of their ids.
 */
#pragma once

#include <math.h>

#include "common/ordering.h"
#include "common/portable.h"

/* A row adds at most two arcs and two vertices, so both counts stay below 2^31. */
#define MAX_EDGE_ROWS 1000000000

#define INFINITE_COST ((double)INFINITY)

#define NO_VERTEX UINT32_MAX
#define NO_ARC UINT32_MAX

/* The last is on the forward arc of a row that its one-way column calls two-way; see twins.c. */
enum { ARC_RUNS_BACKWARD = 1, ARC_ID_IS_NULL = 2, ARC_OF_TWO_WAY_ROW = 4 };

/* A row that has no arc. Its ends, if it has both, are vertices all the same. */
typedef struct IdleRow {
    int64_t ends[2];
    int64_t id;
    uint16_t part;
    uint16_t has_ends; /* these three are flags, and so wide that no padding is copied unset */
    uint16_t has_id;
    uint16_t is_two_way;
} IdleRow;

typedef struct CostRange {
    double least_positive;
    double typical; /* the geometric mean, which a few huge costs do not drag along */
    double largest_magnitude;
    bool has_zero;
    bool has_negative;
} CostRange;

typedef struct Graph {
    uint32_t vertex_count;
    uint32_t arc_count;
    int64_t *vertex_ids;
    uint32_t *first_arc; /* one more entry than there are vertices */
    uint32_t *heads;
    double *costs;      /* NULL: every arc costs 1 */
    int64_t *edge_ids;  /* NULL without an id column */
    uint8_t *arc_flags; /* NULL if none is set */
    CostRange cost_range;
} Graph;

PORTABLE uint8_t flags_of_arc(const Graph *graph, uint32_t arc)
{
    return graph->arc_flags ? graph->arc_flags[arc] : 0;
}

PORTABLE bool arc_has_flag(const Graph *graph, uint32_t arc, uint8_t flag)
{
    return flags_of_arc(graph, arc) & flag;
}

PORTABLE bool arc_has_id(const Graph *graph, uint32_t arc)
{
    return graph->edge_ids && !arc_has_flag(graph, arc, ARC_ID_IS_NULL);
}

PORTABLE double arc_cost(const Graph *graph, uint32_t arc)
{
    return graph->costs ? graph->costs[arc] : 1;
}

/* Copies all that an arc has but its head. */
PORTABLE void copy_arc(const Graph *to, uint32_t place, const Graph *from, uint32_t arc)
{
    if (from->costs)
        to->costs[place] = from->costs[arc];
    if (from->edge_ids)
        to->edge_ids[place] = from->edge_ids[arc];
    if (to->arc_flags)
        to->arc_flags[place] = flags_of_arc(from, arc);
}

/* The first place in [begin, end) of an ascending list whose id is at least `id`. */
PORTABLE uint32_t first_at_least(const int64_t *ids, uint32_t begin, uint32_t end, int64_t id)
{
    BISECT(begin, end, middle, ids[middle] < id);
    return begin;
}

/* Returns NO_VERTEX if the list lacks the id. */
PORTABLE uint32_t place_of_id(const int64_t *ids, uint32_t count, int64_t id)
{
    uint32_t place = first_at_least(ids, 0, count, id);
    return place < count && ids[place] == id ? place : NO_VERTEX;
}

/* Arcs that one call may not use. */
typedef struct Exclusions {
    double max_cost;
    const int64_t *edge_ids; /* ascending */
    uint32_t edge_count;
} Exclusions;

PORTABLE bool excludes_edge_of(const Graph *graph, const Exclusions *exclusions, uint32_t arc)
{
    return exclusions->edge_count && arc_has_id(graph, arc) &&
           place_of_id(exclusions->edge_ids, exclusions->edge_count, graph->edge_ids[arc]) !=
               NO_VERTEX;
}

PORTABLE bool arc_is_excluded(const Graph *graph, const Exclusions *exclusions, uint32_t arc)
{
    return arc_cost(graph, arc) > exclusions->max_cost || excludes_edge_of(graph, exclusions, arc);
}
