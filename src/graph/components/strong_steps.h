/* The steps of strong.c, which both devices run. */
#pragma once

#include "graph/components/steps.h"

/* A vertex with more arcs is not searched for an opposite one, or hubs would take square time. */
#define MAX_SEARCHED_ARCS 32

PORTABLE bool arc_is_present(const Graph *graph, uint32_t arc)
{
    return arc_cost(graph, arc) != INFINITE_COST;
}

PORTABLE uint32_t arcs_leaving(const Graph *graph, uint32_t vertex)
{
    return graph->first_arc[vertex + 1] - graph->first_arc[vertex];
}

/* One of two opposite arcs is enough to find the pair: that whose head has the fewer arcs. */
PORTABLE void link_opposite_arcs(const UnionFind *sets, uint32_t base, uint32_t tail, uint32_t arc)
{
    const Graph *graph = &sets->graph;
    uint32_t head = graph->heads[arc];
    uint32_t count = arcs_leaving(graph, head);
    if (count > MAX_SEARCHED_ARCS || bid_of(count, head) >= bid_of(arcs_leaving(graph, tail), tail))
        return;
    for (uint32_t back = graph->first_arc[head], end = back + count; back < end; back++)
        if (graph->heads[back] == tail && arc_is_present(graph, back)) {
            if (arc_is_present(graph, arc))
                link_arc(sets, base, tail, arc);
            return;
        }
}

typedef struct PivotFindings {
    uint64_t pivot; /* these two are the highest bids */
    uint64_t name;
    uint32_t has_spread;
} PivotFindings;

/* Its graph has no absent arcs. */
typedef struct PivotSearch {
    Graph graph;
    uint8_t *is_reached; /* from the pivot */
    uint8_t *reaches;
    PivotFindings *findings;
    uint32_t *group;
} PivotSearch;

PORTABLE void bid_for_pivot(const PivotSearch *search, size_t vertex)
{
    atomic_raise64(&search->findings->pivot, bid_of(arcs_leaving(&search->graph, vertex), vertex));
}

PORTABLE void mark_pivot(const PivotSearch *search, size_t vertex)
{
    search->is_reached[vertex] = search->reaches[vertex] =
        vertex == bidder_of(search->findings->pivot);
}

PORTABLE void spread_mark(const PivotSearch *search, uint8_t *marks, uint32_t from, uint32_t to)
{
    if (atomic_peek8(&marks[from]) && !atomic_peek8(&marks[to])) {
        atomic_put8(&marks[to], true);
        atomic_raise_flag(&search->findings->has_spread);
    }
}

/* A sweep sees every arc, so it can search backward too, without a reversed graph. */
PORTABLE void spread_from_pivot(const PivotSearch *search, uint32_t base, uint32_t tail,
                                uint32_t arc)
{
    (void)base;
    uint32_t head = search->graph.heads[arc];
    spread_mark(search, search->is_reached, tail, head);
    spread_mark(search, search->reaches, head, tail);
}

PORTABLE bool is_with_pivot(const PivotSearch *search, size_t vertex)
{
    return search->is_reached[vertex] && search->reaches[vertex];
}

PORTABLE void bid_to_name_group(const PivotSearch *search, size_t vertex)
{
    if (is_with_pivot(search, vertex))
        atomic_raise64(&search->findings->name, bid_of(0, vertex));
}

PORTABLE void join_pivot_group(const PivotSearch *search, size_t vertex)
{
    search->group[vertex] =
        is_with_pivot(search, vertex) ? bidder_of(search->findings->name) : vertex;
}

/* A graph's groups, and the smaller graph that has a vertex for each group that is not trimmed. */
typedef struct Condensation {
    Graph graph;
    uint32_t *group;
    uint8_t rounds;   /* of trimming, so far */
    uint8_t *entered; /* for each group, the number of rounds in which an arc entered it */
    uint8_t *left;
    uint32_t *ranks;  /* for each group, how many up to and including it are untrimmed */
    uint32_t *places; /* for each vertex, where its next arc goes among those of its group */
    Graph smaller;
    uint32_t *names; /* these two are for each vertex of the smaller graph */
    uint32_t *components;
} Condensation;

/* A round only raises the stamps of untrimmed groups, so this does not change while one runs. */
PORTABLE bool is_untrimmed(const Condensation *condensation, uint32_t group)
{
    return atomic_peek8(&condensation->entered[group]) >= condensation->rounds &&
           atomic_peek8(&condensation->left[group]) >= condensation->rounds;
}

PORTABLE bool in_untrimmed_group(const Condensation *condensation, uint32_t vertex)
{
    return is_untrimmed(condensation, condensation->group[vertex]);
}

PORTABLE uint32_t smaller_vertex(const Condensation *condensation, uint32_t vertex)
{
    return condensation->ranks[condensation->group[vertex]] - 1;
}

/* Whether an arc that leaves an untrimmed group enters another. */
PORTABLE bool arc_crosses(const Condensation *condensation, uint32_t tail, uint32_t arc)
{
    uint32_t group = condensation->group[condensation->graph.heads[arc]];
    return group != condensation->group[tail] && is_untrimmed(condensation, group) &&
           arc_is_present(&condensation->graph, arc);
}

/* Reads first, so that the threads of a large group do not fight over its cache line. */
PORTABLE void stamp_group(const Condensation *condensation, uint8_t *stamps, uint32_t vertex)
{
    uint8_t *stamp = &stamps[condensation->group[vertex]];
    if (atomic_peek8(stamp) == condensation->rounds)
        atomic_put8(stamp, condensation->rounds + 1);
}

PORTABLE void stamp_groups(const Condensation *condensation, uint32_t base, uint32_t tail,
                           uint32_t arc)
{
    (void)base;
    if (!arc_crosses(condensation, tail, arc))
        return;
    stamp_group(condensation, condensation->left, tail);
    stamp_group(condensation, condensation->entered, condensation->graph.heads[arc]);
}

/* A vertex that names no group has no stamps. */
PORTABLE void flag_untrimmed_group(const Condensation *condensation, size_t vertex)
{
    condensation->ranks[vertex] = is_untrimmed(condensation, vertex);
}

/* Arcs are counted by vertex first, or all those of a large group would queue for one counter. */
PORTABLE void count_crossing_arc(const Condensation *condensation, uint32_t base, uint32_t tail,
                                 uint32_t arc)
{
    (void)base;
    if (arc_crosses(condensation, tail, arc))
        atomic_add32(&condensation->places[tail], 1);
}

PORTABLE void reserve_crossing_arcs(const Condensation *condensation, size_t vertex)
{
    if (is_untrimmed(condensation, vertex))
        condensation->names[smaller_vertex(condensation, vertex)] = vertex;
    uint32_t *place = &condensation->places[vertex];
    if (*place > 0)
        *place = atomic_add32(
            &condensation->smaller.first_arc[smaller_vertex(condensation, vertex) + 1], *place);
}

PORTABLE void place_crossing_arc(const Condensation *condensation, uint32_t base, uint32_t tail,
                                 uint32_t arc)
{
    (void)base;
    if (!arc_crosses(condensation, tail, arc))
        return;
    const Graph *smaller = &condensation->smaller;
    uint32_t place = smaller->first_arc[smaller_vertex(condensation, tail)] +
                     atomic_add32(&condensation->places[tail], 1);
    smaller->heads[place] = smaller_vertex(condensation, condensation->graph.heads[arc]);
}

PORTABLE void rename_group(const Condensation *condensation, size_t vertex)
{
    if (in_untrimmed_group(condensation, vertex))
        condensation->group[vertex] =
            condensation->names[condensation->components[smaller_vertex(condensation, vertex)]];
}

#define STRONG_PASSES(PASS)                                                                        \
    PASS(ARC, link_opposite_arcs, UnionFind, any_tail)                                             \
    PASS(INDEX, bid_for_pivot, PivotSearch)                                                        \
    PASS(INDEX, mark_pivot, PivotSearch)                                                           \
    PASS(ARC, spread_from_pivot, PivotSearch, any_tail)                                            \
    PASS(INDEX, bid_to_name_group, PivotSearch)                                                    \
    PASS(INDEX, join_pivot_group, PivotSearch)                                                     \
    PASS(ARC, stamp_groups, Condensation, in_untrimmed_group)                                      \
    PASS(INDEX, flag_untrimmed_group, Condensation)                                                \
    PASS(ARC, count_crossing_arc, Condensation, in_untrimmed_group)                                \
    PASS(INDEX, reserve_crossing_arcs, Condensation)                                               \
    PASS(ARC, place_crossing_arc, Condensation, in_untrimmed_group)                                \
    PASS(INDEX, rename_group, Condensation)
STRONG_PASSES(DECLARE_PASS)
