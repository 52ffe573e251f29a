/* What revising a graph does to one arc, vertex or idle row. revise.c explains the method. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"

/* Looking for an arc among more than this would make a hub quadratic, so the graphs are merged. */
#define MAX_SEARCHED_DEGREE 256

typedef struct ChangeTally {
    uint32_t stale_arcs;
    uint32_t kept_idle_rows;
    uint32_t alters_topology;
} ChangeTally;

typedef struct Change {
    Graph old;
    Graph added; /* from the rows of the parts that have changed */
    Graph graph; /* the result */
    const uint16_t *old_parts;
    const uint16_t *added_parts;
    uint16_t *parts;
    const IdleRow *old_idle_rows;
    IdleRow *idle_rows;
    const uint16_t *new_parts; /* these two are as in Revision */
    const uint32_t *new_words;
    ChangeTally *tally;
    uint32_t *added_vertices; /* the number of each in the result */

    uint32_t *claims; /* a bit for each stale arc that has got its new cost */

    int64_t *renumbered_ids;
    uint32_t *kept_before; /* each old arc, and one more entry for the end */
    uint32_t *is_used;     /* each old vertex */
    uint32_t *through;     /* the result's vertices up to and including each old one */
} Change;

PORTABLE bool is_stale(const Change *change, uint32_t arc)
{
    return change->new_parts[change->old_parts[arc]] == NO_PART;
}

PORTABLE int64_t renumbered(const Change *change, int64_t id)
{
    return change->new_words ? change->new_words[id] : id;
}

PORTABLE uint32_t vertex_in(const Graph *graph, int64_t id)
{
    return place_of_id(graph->vertex_ids, graph->vertex_count, id);
}

/* A stale row may have been the last to name a vertex. */
PORTABLE void keep_idle_row(const Change *change, size_t place)
{
    IdleRow row = change->old_idle_rows[place];
    row.part = change->new_parts[row.part];
    row.id = row.has_id ? renumbered(change, row.id) : 0;
    for (int end = 0; end < 2 && row.has_ends; end++) {
        row.ends[end] = renumbered(change, row.ends[end]);
        if (row.part == NO_PART && vertex_in(&change->added, row.ends[end]) == NO_VERTEX)
            atomic_raise_flag(&change->tally->alters_topology);
    }
    if (row.part != NO_PART)
        change->idle_rows[atomic_add32(&change->tally->kept_idle_rows, 1)] = row;
}

/* New costs on the old topology. */

PORTABLE void find_added_vertex(const Change *change, size_t vertex)
{
    change->added_vertices[vertex] = vertex_in(&change->old, change->added.vertex_ids[vertex]);
    if (change->added_vertices[vertex] == NO_VERTEX)
        atomic_raise_flag(&change->tally->alters_topology);
}

PORTABLE void copy_old_costs(const Change *change, Span span)
{
    uint32_t stale = 0;
    FOR_EACH_IN_SPAN (arc, span) {
        uint16_t part = change->new_parts[change->old_parts[arc]];
        change->parts[arc] = part;
        stale += part == NO_PART;
        if (change->old.costs)
            change->graph.costs[arc] = change->old.costs[arc];
    }
    if (stale > 0)
        atomic_add32(&change->tally->stale_arcs, stale);
}

/* Several arcs can be alike in all but their costs, so each stale one is taken only once. */
PORTABLE bool claim_arc(const Change *change, uint32_t arc)
{
    uint32_t bit = 1U << arc % 32;
    return !(atomic_or32(&change->claims[arc / 32], bit) & bit);
}

PORTABLE void replace_cost(const Change *change, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Graph *old = &change->old;
    const Graph *added = &change->added;
    uint32_t head = change->added_vertices[added->heads[arc]];
    uint32_t first = old->first_arc[change->added_vertices[tail]];
    uint32_t end = old->first_arc[change->added_vertices[tail] + 1];
    for (uint32_t place = first; place < end && end - first <= MAX_SEARCHED_DEGREE; place++) {
        if (old->heads[place] == head && is_stale(change, place) &&
            (!old->edge_ids || old->edge_ids[place] == added->edge_ids[arc]) &&
            flags_of_arc(old, place) == flags_of_arc(added, arc) && claim_arc(change, place)) {
            change->parts[place] = change->added_parts[arc];
            if (old->costs)
                change->graph.costs[place] = added->costs[arc];
            return;
        }
    }
    atomic_raise_flag(&change->tally->alters_topology);
}

/* The merge. */

PORTABLE void renumber_vertex_id(const Change *change, size_t vertex)
{
    change->renumbered_ids[vertex] = renumbered(change, change->old.vertex_ids[vertex]);
}

PORTABLE void mark_kept_arc(const Change *change, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    if (is_stale(change, arc))
        return;
    change->kept_before[arc + 1] = 1;
    atomic_raise_flag(&change->is_used[tail]);
    atomic_raise_flag(&change->is_used[change->old.heads[arc]]);
}

PORTABLE void mark_kept_idle_row(const Change *change, size_t place)
{
    const IdleRow *row = &change->idle_rows[place];
    for (int end = 0; end < 2 && row->has_ends; end++)
        atomic_raise_flag(&change->is_used[vertex_in(&change->old, row->ends[end])]);
}

/* Sets `place` to the first old vertex whose id is no less. Returns whether it is the same. */
PORTABLE bool is_old_vertex(const Change *change, size_t added_vertex, uint32_t *place)
{
    const Graph *old = &change->old;
    int64_t id = change->added.vertex_ids[added_vertex];
    *place = first_at_least(old->vertex_ids, 0, old->vertex_count, id);
    return *place < old->vertex_count && old->vertex_ids[*place] == id;
}

PORTABLE void mark_added_vertex(const Change *change, size_t vertex)
{
    uint32_t place;
    if (is_old_vertex(change, vertex, &place))
        atomic_raise_flag(&change->is_used[place]);
    else
        atomic_add32(&change->through[place], 1);
}

PORTABLE void count_used_vertex(const Change *change, size_t vertex)
{
    change->through[vertex] += change->is_used[vertex];
}

PORTABLE uint32_t kept_before_vertex(const Change *change, size_t vertex)
{
    return change->kept_before[change->old.first_arc[vertex]];
}

PORTABLE void list_used_vertex(const Change *change, size_t vertex)
{
    if (!change->is_used[vertex])
        return;
    uint32_t number = change->through[vertex] - 1;
    change->graph.vertex_ids[number] = change->old.vertex_ids[vertex];
    change->graph.first_arc[number + 1] =
        kept_before_vertex(change, vertex + 1) - kept_before_vertex(change, vertex);
}

PORTABLE void list_added_vertex(const Change *change, size_t vertex)
{
    const Graph *added = &change->added;
    uint32_t place;
    uint32_t number = (uint32_t)vertex;
    if (is_old_vertex(change, vertex, &place)) {
        number = change->through[place] - 1;
    } else if (place > 0) {
        /* It follows an old vertex, and the new ones whose ids lie between. */
        int64_t after = change->old.vertex_ids[place - 1] + 1;
        number += change->through[place - 1] - first_at_least(added->vertex_ids, 0, number, after);
    }
    change->added_vertices[vertex] = number;
    change->graph.vertex_ids[number] = added->vertex_ids[vertex];
    change->graph.first_arc[number + 1] += added->first_arc[vertex + 1] - added->first_arc[vertex];
}

/* A vertex's kept arcs come first, and its added ones last. */
PORTABLE void place_kept_arc(const Change *change, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Graph *graph = &change->graph;
    if (is_stale(change, arc))
        return;
    uint32_t place = graph->first_arc[change->through[tail] - 1] + change->kept_before[arc] -
                     kept_before_vertex(change, tail);
    graph->heads[place] = change->through[change->old.heads[arc]] - 1;
    change->parts[place] = change->new_parts[change->old_parts[arc]];
    copy_arc(graph, place, &change->old, arc);
    if (change->new_words && arc_has_id(&change->old, arc))
        graph->edge_ids[place] = renumbered(change, change->old.edge_ids[arc]);
}

PORTABLE void place_added_arc(const Change *change, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Graph *graph = &change->graph;
    const Graph *added = &change->added;
    uint32_t place =
        graph->first_arc[change->added_vertices[tail] + 1] - (added->first_arc[tail + 1] - arc);
    graph->heads[place] = change->added_vertices[added->heads[arc]];
    change->parts[place] = change->added_parts[arc];
    copy_arc(graph, place, added, arc);
}

#define REVISION_PASSES(PASS)                                                                      \
    PASS(INDEX, keep_idle_row, Change)                                                             \
    PASS(INDEX, find_added_vertex, Change)                                                         \
    PASS(SPAN, copy_old_costs, Change, 65536, 0)                                                   \
    PASS(ARC, replace_cost, Change, any_tail)                                                      \
    PASS(INDEX, renumber_vertex_id, Change)                                                        \
    PASS(ARC, mark_kept_arc, Change, any_tail)                                                     \
    PASS(INDEX, mark_kept_idle_row, Change)                                                        \
    PASS(INDEX, mark_added_vertex, Change)                                                         \
    PASS(INDEX, count_used_vertex, Change)                                                         \
    PASS(INDEX, list_used_vertex, Change)                                                          \
    PASS(INDEX, list_added_vertex, Change)                                                         \
    PASS(ARC, place_kept_arc, Change, any_tail)                                                    \
    PASS(ARC, place_added_arc, Change, any_tail)
REVISION_PASSES(DECLARE_PASS)
