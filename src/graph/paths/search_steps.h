/*
 * What a search does to one state or one arc. Each device runs these over all of them.
 *
 * A search has lanes that run side by side, each from starting vertices of its own, called seeds. A
 * state is a vertex in a lane, numbered lane * vertex_count + vertex, and the first state of a lane
 * is its base. A goal is a vertex whose distance is wanted, so a lane may stop once it has settled
 * all of its goals.
 */
#pragma once

#include "common/atomics.h"
#include "graph/graph.h"

/*
 * A parent holds the predecessor's state in its high half, and the arc from there in its low half.
 */
#define NO_PARENT UINT64_MAX
#define IS_SEED (NO_PARENT - 1)

/* What the passes report to the host. `improved` says that a round changed something. */
typedef struct SearchFlags {
    uint32_t lacks_parent;
    uint32_t overflowed;
    uint32_t improved;
} SearchFlags;

typedef struct SearchLane {
    double bound; /* distances up to it are wanted; lowered once the goals are found */
    double farthest_goal;
    uint32_t first_goal;
    uint32_t goal_count;
    uint32_t goals_settled;
    uint32_t first_item; /* an item is a goal in a lane */
} SearchLane;

typedef struct Search {
    Graph graph;
    uint32_t lane_count;
    uint32_t state_count;
    SearchLane *lanes;
    const uint32_t *seeds; /* states */
    const uint32_t *goals; /* vertices; NULL: every vertex is one */
    bool stops_early;
    double max_distance;

    const double *costs; /* NULL: every arc costs 1 */
    CostRange cost_range;
    bool is_restricted; /* whether either of the next two applies */
    Exclusions exclusions;
    /* In a HopSearch, only the arcs that add nothing to these are open, at a cost of 1. */
    const double *true_distances;

    double *distances;
    uint64_t *parents; /* NULL if only distances are wanted */
    SearchFlags *flags;
} Search;

typedef struct SearchCounts {
    uint64_t rounds;
    uint64_t relaxed_arcs;
    uint64_t settled; /* vertices, in corridors */
} SearchCounts;

PORTABLE uint32_t lane_of(const Search *search, uint32_t state)
{
    return search->lane_count == 1 ? 0 : state / search->graph.vertex_count;
}

PORTABLE uint32_t base_of(const Search *search, uint32_t state)
{
    return lane_of(search, state) * search->graph.vertex_count;
}

PORTABLE int64_t id_of_state(const Search *search, uint32_t state)
{
    return search->graph.vertex_ids[state - base_of(search, state)];
}

PORTABLE double plain_cost(const Search *search, uint32_t arc)
{
    return search->costs ? search->costs[arc] : 1;
}

PORTABLE double cost_of(const Search *search, uint32_t tail, uint32_t head, uint32_t arc)
{
    double cost = plain_cost(search, arc);
    if (!search->is_restricted)
        return cost;
    if (arc_is_excluded(&search->graph, &search->exclusions, arc))
        return INFINITE_COST;
    if (!search->true_distances)
        return cost;
    double distance = search->true_distances[tail];
    return distance + cost == distance && search->true_distances[head] == distance ? 1
                                                                                   : INFINITE_COST;
}

PORTABLE bool has_parent(uint64_t parent)
{
    return parent < IS_SEED;
}

PORTABLE uint32_t parent_tail(uint64_t parent)
{
    return (uint32_t)(parent >> 32);
}

PORTABLE uint32_t parent_arc(uint64_t parent)
{
    return (uint32_t)parent;
}

PORTABLE bool is_reached(const Search *search, uint32_t state)
{
    double distance = search->distances[state];
    return distance != INFINITE_COST &&
           distance <= (search->stops_early ? search->lanes[lane_of(search, state)].bound
                                            : search->max_distance);
}

PORTABLE void clear_state(const Search *search, size_t state)
{
    search->distances[state] = INFINITE_COST;
    if (search->parents)
        search->parents[state] = NO_PARENT;
}

PORTABLE void start_seed(const Search *search, size_t seed)
{
    search->distances[search->seeds[seed]] = 0;
    if (search->parents)
        search->parents[search->seeds[seed]] = IS_SEED;
}

/*
 * The tie rule prefers the lowest vertex id, then the lowest cost, then the lowest edge id, and
 * then a forward arc. The order of the table's rows plays no part.
 */
PORTABLE bool parent_precedes(const Graph *graph, uint64_t parent, uint64_t other)
{
    if (parent_tail(parent) != parent_tail(other))
        return parent < other;
    uint32_t a = parent_arc(parent);
    uint32_t b = parent_arc(other);
    if (arc_cost(graph, a) != arc_cost(graph, b))
        return arc_cost(graph, a) < arc_cost(graph, b);
    if (arc_has_id(graph, a) != arc_has_id(graph, b))
        return arc_has_id(graph, a);
    if (arc_has_id(graph, a) && graph->edge_ids[a] != graph->edge_ids[b])
        return graph->edge_ids[a] < graph->edge_ids[b];
    return !arc_has_flag(graph, a, ARC_RUNS_BACKWARD) && arc_has_flag(graph, b, ARC_RUNS_BACKWARD);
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

PORTABLE bool overflows(double from, double cost)
{
    return cost != INFINITE_COST && from + cost == INFINITE_COST;
}

/* An overflow is harmless where every wanted vertex has its distance without it. */
PORTABLE bool wants_unreached(const Search *search, uint32_t base)
{
    if (search->max_distance != INFINITE_COST || !search->goals)
        return search->max_distance == INFINITE_COST;
    const SearchLane *lane = &search->lanes[lane_of(search, base)];
    for (uint32_t i = 0; i < lane->goal_count; i++)
        if (search->distances[base + search->goals[lane->first_goal + i]] == INFINITE_COST)
            return true;
    return false;
}

/* Only an arc that gains distance may be a parent, so the parents cannot form a cycle. */
PORTABLE void choose_parent(const Search *search, uint32_t base, uint32_t tail, uint32_t arc)
{
    uint32_t head = base + search->graph.heads[arc];
    double cost = cost_of(search, tail, head, arc);
    double from = search->distances[tail];
    double to = search->distances[head];
    if (from + cost != to || from == to)
        return;
    if (to != INFINITE_COST)
        offer_parent(&search->graph, &search->parents[head], tail, arc);
    else if (overflows(from, cost) && wants_unreached(search, base))
        atomic_raise_flag(&search->flags->overflowed);
}

/* This happens to a state that is reached only over arcs whose cost is zero or lost in rounding. */
PORTABLE bool lacks_parent(const Search *search, uint32_t state)
{
    return is_reached(search, state) && search->parents[state] == NO_PARENT;
}

PORTABLE void flag_missing_parent(const Search *search, size_t state)
{
    if (lacks_parent(search, state))
        atomic_raise_flag(&search->flags->lacks_parent);
}

/* A second search, which counts hops over those arcs from the rest of the tree. */
typedef struct HopSearch {
    Search search;
    double *hops;
} HopSearch;

PORTABLE void start_hops(const HopSearch *by_hops, size_t state)
{
    bool in_tree = is_reached(&by_hops->search, state) && !lacks_parent(&by_hops->search, state);
    by_hops->hops[state] = in_tree ? 0 : INFINITE_COST;
}
