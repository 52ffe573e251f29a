/* What a search does to one vertex or one arc. Each device runs these over all of them. */
#pragma once

#include "common/atomics.h"
#include "common/chunk.h"
#include "graph/graph.h"
#include "graph/parameters.h"

/* A vertex's parent is the tail of the arc that reaches it, in the high half, and that arc. */
#define NO_PARENT UINT64_MAX

typedef struct Signals {
    uint32_t found_source;
    uint32_t found_orphan;
    uint32_t overflowed;
    uint32_t improved;
} Signals;

typedef struct Search {
    Graph graph;
    const double *costs; /* the graph's, or others for the same arcs; NULL: every arc costs 1 */
    CostRange cost_range;
    int64_t source_id;
    double max_distance;
    double *distances;
    uint64_t *parents;
    Signals *signals;
} Search;

typedef struct SearchCounts {
    uint64_t rounds;
    uint64_t relaxed_arcs;
} SearchCounts;

PORTABLE double cost_of(const Search *search, uint32_t arc)
{
    return search->costs ? search->costs[arc] : 1;
}

PORTABLE uint32_t parent_tail(uint64_t parent)
{
    return (uint32_t)(parent >> 32);
}

PORTABLE uint32_t parent_arc(uint64_t parent)
{
    return (uint32_t)parent;
}

PORTABLE bool is_reached(const Search *search, size_t vertex)
{
    double distance = search->distances[vertex];
    return distance != INFINITE_COST && distance <= search->max_distance;
}

PORTABLE void start_vertex(const Search *search, size_t vertex)
{
    bool is_source = search->graph.vertex_ids[vertex] == search->source_id;
    search->distances[vertex] = is_source ? 0 : INFINITE_COST;
    search->parents[vertex] = NO_PARENT;
    if (is_source)
        search->signals->found_source = 1;
}

/* The tie rule: lowest vertex id, then lowest cost, then lowest edge id. Row order has no say. */
PORTABLE bool parent_precedes(const Graph *graph, uint64_t parent, uint64_t other)
{
    if (parent_tail(parent) != parent_tail(other))
        return parent < other;
    uint32_t a = parent_arc(parent);
    uint32_t b = parent_arc(other);
    if (graph->costs && graph->costs[a] != graph->costs[b])
        return graph->costs[a] < graph->costs[b];
    return arc_has_id(graph, a) &&
           (!arc_has_id(graph, b) || graph->edge_ids[a] < graph->edge_ids[b]);
}

PORTABLE void offer_parent(const Graph *graph, uint64_t *cell, uint32_t tail, uint32_t arc)
{
    uint64_t parent = (uint64_t)tail << 32 | arc;
    for (uint64_t held = atomic_peek64(cell); parent_precedes(graph, parent, held);) {
        uint64_t seen = atomic_swap_if64(cell, held, parent);
        if (seen == held)
            return;
        held = seen;
    }
}

/* Only an arc that gains distance may be a parent, so the parents cannot form a cycle. */
PORTABLE void choose_parent(const Search *search, uint32_t tail, uint32_t arc)
{
    double from = search->distances[tail];
    if (from == INFINITE_COST)
        return;
    uint32_t head = search->graph.heads[arc];
    double cost = cost_of(search, arc);
    double to = search->distances[head];
    if (from + cost != to || from == to)
        return;
    if (to != INFINITE_COST)
        offer_parent(&search->graph, &search->parents[head], tail, arc);
    else if (cost != INFINITE_COST && search->max_distance == INFINITE_COST)
        atomic_raise_flag(&search->signals->overflowed);
}

/* An orphan is reached only over arcs whose cost is zero or vanishes in rounding. */
PORTABLE bool is_orphan(const Search *search, size_t vertex)
{
    return search->parents[vertex] == NO_PARENT && is_reached(search, vertex) &&
           search->graph.vertex_ids[vertex] != search->source_id;
}

PORTABLE void find_orphan(const Search *search, size_t vertex)
{
    if (is_orphan(search, vertex))
        atomic_raise_flag(&search->signals->found_orphan);
}

/* A second search, which counts hops over those arcs from the vertices that have a parent. */
typedef struct Adoption {
    Search search;
    double *hop_costs;
    double *hops;
} Adoption;

PORTABLE void start_hops(const Adoption *adoption, size_t vertex)
{
    bool in_tree = is_reached(&adoption->search, vertex) && !is_orphan(&adoption->search, vertex);
    adoption->hops[vertex] = in_tree ? 0 : INFINITE_COST;
}

PORTABLE void price_hop(const Adoption *adoption, uint32_t tail, uint32_t arc)
{
    const Search *search = &adoption->search;
    double from = search->distances[tail];
    bool level =
        from + cost_of(search, arc) == from && search->distances[search->graph.heads[arc]] == from;
    adoption->hop_costs[arc] = level ? 1 : INFINITE_COST;
}

typedef struct TreeRows {
    Search search;
    uint32_t *rows_through; /* how many of the vertices up to and with each one have a row */
    Chunk rows;
    bool integer_distances;
} TreeRows;

PORTABLE void count_row(const TreeRows *tree, size_t vertex)
{
    tree->rows_through[vertex] = is_reached(&tree->search, vertex);
}

PORTABLE void write_integer(const Chunk *rows, int column, uint32_t row, const int64_t *integer)
{
    chunk_value(rows, column, row)->integer = integer ? *integer : 0;
    *chunk_null(rows, column, row) = !integer;
}

PORTABLE void write_row(const TreeRows *tree, size_t vertex)
{
    if (!is_reached(&tree->search, vertex))
        return;
    const Graph *graph = &tree->search.graph;
    const Chunk *rows = &tree->rows;
    uint32_t row = tree->rows_through[vertex] - 1;
    uint64_t parent = tree->search.parents[vertex];
    bool has_parent = parent != NO_PARENT;
    bool has_edge = has_parent && arc_has_id(graph, parent_arc(parent));
    write_integer(rows, TREE_VERTEX, row, &graph->vertex_ids[vertex]);
    write_integer(rows, TREE_PREDECESSOR, row,
                  has_parent ? &graph->vertex_ids[parent_tail(parent)] : NULL);
    write_integer(rows, TREE_EDGE, row, has_edge ? &graph->edge_ids[parent_arc(parent)] : NULL);

    double distance = tree->search.distances[vertex];
    if (tree->integer_distances)
        chunk_value(rows, TREE_DISTANCE, row)->integer = (int64_t)distance;
    else
        chunk_value(rows, TREE_DISTANCE, row)->real = distance;
    *chunk_null(rows, TREE_DISTANCE, row) = false;
}
