/*
 * What a search does to one state or one arc. Each device runs these over all of them.
 *
 * A search has lanes that run side by side, each from sources of its own. A state is a vertex in a
 * lane, numbered lane * vertex_count + vertex; the first state of a lane is its base.
 */
#pragma once

#include "common/atomics.h"
#include "graph/graph.h"

/* A parent is the state that an arc leaves, in the high half, and that arc. */
#define NO_PARENT UINT64_MAX
#define IS_SEED (NO_PARENT - 1)

typedef struct Signals {
    uint32_t found_orphan;
    uint32_t overflowed;
    uint32_t improved;
} Signals;

typedef struct SearchLane {
    double bound; /* distances up to it are wanted; lowered once the goals are found */
    double farthest_goal;
    uint32_t first_goal;
    uint32_t goal_count;
    uint32_t goals_settled;
    uint32_t first_item; /* an item is a goal in a lane */
} SearchLane;

/* Arcs that this search may not use. */
typedef struct Closures {
    double max_cost;
    const int64_t *edge_ids; /* ascending */
    uint32_t edge_count;
} Closures;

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
    bool is_special; /* whether either of the next two applies */
    Closures closures;
    const double *levels; /* if set, only arcs where these stay level are open, at a cost of 1 */

    double *distances;
    uint64_t *parents; /* NULL if only distances are wanted */
    Signals *signals;
} Search;

typedef struct SearchCounts {
    uint64_t rounds;
    uint64_t relaxed_arcs;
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

PORTABLE bool arc_is_closed(const Graph *graph, const Closures *closures, uint32_t arc)
{
    return arc_cost(graph, arc) > closures->max_cost ||
           (closures->edge_count && arc_has_id(graph, arc) &&
            place_of_id(closures->edge_ids, closures->edge_count, graph->edge_ids[arc]) !=
                NO_VERTEX);
}

PORTABLE double plain_cost(const Search *search, uint32_t arc)
{
    return search->costs ? search->costs[arc] : 1;
}

PORTABLE double cost_of(const Search *search, uint32_t tail, uint32_t head, uint32_t arc)
{
    double cost = plain_cost(search, arc);
    if (!search->is_special)
        return cost;
    if (arc_is_closed(&search->graph, &search->closures, arc))
        return INFINITE_COST;
    if (!search->levels)
        return cost;
    double level = search->levels[tail];
    return level + cost == level && search->levels[head] == level ? 1 : INFINITE_COST;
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

PORTABLE void plant_seed(const Search *search, size_t seed)
{
    search->distances[search->seeds[seed]] = 0;
    if (search->parents)
        search->parents[search->seeds[seed]] = IS_SEED;
}

/* The tie rule: lowest vertex id, lowest cost, lowest edge id, forward. Row order has no say. */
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
        atomic_raise_flag(&search->signals->overflowed);
}

/* An orphan is reached only over arcs whose cost is zero or vanishes in rounding. */
PORTABLE bool is_orphan(const Search *search, uint32_t state)
{
    return is_reached(search, state) && search->parents[state] == NO_PARENT;
}

PORTABLE void find_orphan(const Search *search, size_t state)
{
    if (is_orphan(search, state))
        atomic_raise_flag(&search->signals->found_orphan);
}

/* A second search, which counts hops over those arcs from the rest of the tree. */
typedef struct Adoption {
    Search search;
    double *hops;
} Adoption;

PORTABLE void start_hops(const Adoption *adoption, size_t state)
{
    bool in_tree = is_reached(&adoption->search, state) && !is_orphan(&adoption->search, state);
    adoption->hops[state] = in_tree ? 0 : INFINITE_COST;
}
