/* What each stage of brandes.c does to one vertex. */
#pragma once

#include "common/loop_hints.h"
#include "graph/betweenness/group.h"
#include "graph/betweenness/lane.h"

/* A thread loads this many neighbours before it looks at any, so that its waits overlap. */
#define LINKS_AT_ONCE 4

/* An atomic operation takes a processor many cycles, and a lane's only thread needs none. */
PORTABLE bool is_alone(const LaneView *view)
{
    return GPU_OR_CPU(((void)view, false), !view->tallies->is_shared);
}

/* Each of these three returns what the cell held before. */
PORTABLE uint32_t add_in_lane(const LaneView *view, uint32_t *cell, uint32_t amount)
{
    return is_alone(view) ? (*cell += amount) - amount : atomic_add32(cell, amount);
}

PORTABLE uint32_t swap_in_lane(const LaneView *view, uint32_t *cell, uint32_t value)
{
    if (!is_alone(view))
        return atomic_swap32(cell, value);
    uint32_t old = *cell;
    *cell = value;
    return old;
}

PORTABLE double lower_in_lane(const LaneView *view, double *cell, double value)
{
    if (!is_alone(view))
        return atomic_lower(cell, value);
    double old = *cell;
    *cell = LESSER(old, value);
    return old;
}

PORTABLE void append_vertex(const LaneView *view, uint32_t *list, uint32_t *count, uint32_t vertex)
{
#ifdef __CUDA_ARCH__
    /* The threads of a warp that have come here for the same list make one addition. */
    (void)view;
    unsigned peers = __match_any_sync(__activemask(), (unsigned long long)count);
    int rank = __popc(peers & ((1U << threadIdx.x % WARP_THREADS) - 1));
    uint32_t first = rank == 0 ? atomicAdd(count, __popc(peers)) : 0;
    list[__shfl_sync(peers, first, __ffs((int)peers) - 1) + rank] = vertex;
#else
    list[add_in_lane(view, count, 1)] = vertex;
#endif
}

PORTABLE void append_reached(const LaneView *view, uint32_t vertex)
{
    append_vertex(view, list_of(view, LIST_REACHED), &view->tallies->reached, vertex);
}

/* Another thread may be lowering it, and then a GPU may read what it was before this round. */
PORTABLE double peek_label(const double *label)
{
    return GPU_OR_CPU(*label, double_of_bits(atomic_peek64((const uint64_t *)label)));
}

typedef struct End {
    uint32_t vertex;
    double distance;
} End;

PORTABLE End end_at(const LaneView *view, uint32_t vertex)
{
    End end = {vertex, view->depths ? (double)GPU_OR_CPU(view->depths[vertex],
                                                         atomic_peek32(&view->depths[vertex]))
                                    : peek_label(&view->visits[vertex].distance)};
    return end;
}

typedef struct Neighbours {
    End ends[LINKS_AT_ONCE];
    double costs[LINKS_AT_ONCE];
} Neighbours;

/* Past the vertex's last link, that one is loaded again, which spares a branch. */
PORTABLE Neighbours load_neighbours(const LaneView *view, const Graph *graph, uint32_t first,
                                    uint32_t end, Group group)
{
    Neighbours batch;
    UNROLLED
    for (uint32_t i = 0; i < LINKS_AT_ONCE; i++) {
        uint32_t link = LESSER(first + i * group.size, end - 1);
        batch.ends[i].vertex = graph->heads[link];
        batch.costs[i] = arc_cost(graph, link);
    }
    UNROLLED
    for (uint32_t i = 0; i < LINKS_AT_ONCE; i++)
        batch.ends[i] = end_at(view, batch.ends[i].vertex);
    return batch;
}

/* Runs the statements for this member's share of the links, with `link`, `other` and `cost`. */
#define FOR_EACH_LINK(view, graph, vertex, group, ...)                                             \
    for (uint32_t first_link = (graph)->first_arc[vertex] + (group).rank,                          \
                  end_link = (graph)->first_arc[(vertex) + 1];                                     \
         first_link < end_link; first_link += LINKS_AT_ONCE * (group).size) {                      \
        Neighbours batch = load_neighbours(view, graph, first_link, end_link, group);              \
        UNROLLED                                                                                   \
        for (uint32_t in_batch = 0; in_batch < LINKS_AT_ONCE; in_batch++) {                        \
            uint32_t link = first_link + in_batch * (group).size;                                  \
            End other = batch.ends[in_batch];                                                      \
            double cost = batch.costs[in_batch];                                                   \
            if (link < end_link) {                                                                 \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }                                                                                          \
    }

PORTABLE bool is_on_cheapest_path(End tail, double cost, End head)
{
    return tail.distance + cost == head.distance && head.distance != INFINITE_COST;
}

/* Whether the link is on a path that counts. Such links form no cycle. */
PORTABLE bool is_tight(const LaneView *view, End tail, double cost, End head)
{
    return is_on_cheapest_path(tail, cost, head) &&
           (!view->free_arcs || view->free_arcs[tail.vertex] + (tail.distance == head.distance) ==
                                    view->free_arcs[head.vertex]);
}

PORTABLE void clear_vertex(const LaneView *view, uint32_t vertex)
{
    Visit unreached = {INFINITE_COST, 0, 0, 0, 0};
    if (view->depths)
        view->depths[vertex] = UNREACHED_DEPTH;
    else
        view->visits[vertex] = unreached;
    if (view->free_arcs)
        view->free_arcs[vertex] = INFINITE_COST;
}

/* A vertex joins the far list only when it is first reached, and the near list once in a round. */
PORTABLE void offer_label(const LaneView *view, uint32_t vertex, double label)
{
    double old = lower_in_lane(view, label_of(view, vertex), label);
    if (label >= old)
        return;
    if (old == INFINITE_COST)
        append_reached(view, vertex);
    if (label <= view->round.near_limit) {
        uint32_t number = view->round.number;
        if (swap_in_lane(view, &view->visits[vertex].mark, number) != number)
            append_vertex(view, next_near_list(view), &view->tallies->near, vertex);
    } else if (old == INFINITE_COST) {
        append_vertex(view, next_far_list(view), &view->tallies->far, vertex);
    }
}

PORTABLE void relax_links(const Brandes *brandes, const LaneView *view, End own, Group group)
{
    bool counts_free_arcs = view->round.counts_free_arcs;
    double from = counts_free_arcs ? peek_label(&view->free_arcs[own.vertex]) : own.distance;
    FOR_EACH_LINK(view, &brandes->links.out, own.vertex, group, {
        if (counts_free_arcs ? is_on_cheapest_path(own, cost, other) : from + cost < other.distance)
            offer_label(view, other.vertex,
                        from + (counts_free_arcs ? own.distance == other.distance : cost));
    })
}

/*
 * Returns its label if it stays in the far list, and otherwise infinity. One that has come near
 * since it joined that list has been relaxed already.
 */
PORTABLE double refill_with(const LaneView *view, uint32_t vertex)
{
    double label = *label_of(view, vertex);
    if (label > view->round.near_limit) {
        append_vertex(view, next_far_list(view), &view->tallies->far, vertex);
        return label;
    }
    if (label > view->round.settled_limit)
        append_vertex(view, next_near_list(view), &view->tallies->near, vertex);
    return INFINITE_COST;
}

PORTABLE void count_predecessors(const Brandes *brandes, const LaneView *view, End own, Group group)
{
    if (own.distance == INFINITE_COST)
        return;
    GroupTotal total = {0, 0};
    FOR_EACH_LINK(view, &brandes->links.in, own.vertex, group,
                  { total.sum += is_tight(view, other, cost, own); })
    total = total_of_group(group, total);
    if (group.rank == 0)
        view->visits[own.vertex].mark = total.sum;
}

/* Puts the head in the next level if this tail is the first to reach it, or by cost the last. */
PORTABLE void release_head(const Brandes *brandes, const LaneView *view, End tail, double cost,
                           End head)
{
    if (view->depths) {
        if (head.distance == UNREACHED_DEPTH &&
            swap_in_lane(view, &view->depths[head.vertex], (uint32_t)tail.distance + 1) ==
                UNREACHED_DEPTH)
            append_reached(view, head.vertex);
    } else if (head.distance == INFINITE_COST) {
        atomic_raise_flag(&brandes->status->has_overflowed);
    } else if (is_tight(view, tail, cost, head) &&
               add_in_lane(view, &view->visits[head.vertex].mark, (uint32_t)-1) == 1) {
        append_reached(view, head.vertex);
    }
}

PORTABLE PathCount paths_to(const LaneView *view, uint32_t vertex)
{
    PathCount count = {view->visits[vertex].path_digits, view->visits[vertex].path_exponent};
    return count;
}

/*
 * The predecessors' counts are first added as plain integers. If they prove too large for that,
 * they are added again, at the exponent that the largest of them calls for.
 */
PORTABLE void count_paths(const Brandes *brandes, const LaneView *view, End own, Group group)
{
    const Links *links = &brandes->links;
    uint32_t terms = links->in.first_arc[own.vertex + 1] - links->in.first_arc[own.vertex];
    int32_t exponent = 0;
    GroupTotal total;
    for (;;) {
        total.sum = total.greatest = 0;
        bool releases = links->is_symmetric && exponent == 0;
        FOR_EACH_LINK(view, &links->in, own.vertex, group, {
            if (is_tight(view, other, cost, own)) {
                PathCount term = paths_to(view, other.vertex);
                total.sum += digits_at(term, exponent);
                total.greatest = GREATER(total.greatest, bits_in(term.digits) + term.exponent);
            } else if (releases) {
                release_head(brandes, view, own, cost, other);
            }
        })
        total = total_of_group(group, total);
        if (exponent == exponent_for_sum(total.greatest, terms))
            break;
        exponent = exponent_for_sum(total.greatest, terms);
    }
    if (group.rank == 0) {
        view->visits[own.vertex].path_digits = own.vertex == view->round.source ? 1 : total.sum;
        view->visits[own.vertex].path_exponent = exponent;
    }
    if (!links->is_symmetric)
        FOR_EACH_LINK(view, &links->out, own.vertex, group,
                      { release_head(brandes, view, own, cost, other); })
}

/* A link carries its tail's share of the paths that end at its head, or go on from there. */
PORTABLE void add_dependencies(const Brandes *brandes, const LaneView *view, End own, Group group)
{
    uint64_t one = (uint64_t)1 << brandes->fraction_bits;
    PathCount paths = paths_to(view, own.vertex);
    GroupTotal total = {0, 0};
    FOR_EACH_LINK(view, &brandes->links.out, own.vertex, group, {
        if (is_tight(view, own, cost, other)) {
            uint64_t carried = part_of_amount(one + view->visits[other.vertex].dependency, paths,
                                              paths_to(view, other.vertex));
            total.sum += carried;
            if (brandes->of_edges)
                add_to_score(&brandes->scores[link], carried, brandes->fraction_bits);
        }
    })
    total = total_of_group(group, total);
    if (group.rank != 0)
        return;
    view->visits[own.vertex].dependency = total.sum;
    if (!brandes->of_edges && own.vertex != view->round.source)
        add_to_score(&brandes->scores[own.vertex], total.sum, brandes->fraction_bits);
}

PORTABLE bool follows_links(Stage stage)
{
    return stage != STAGE_CLEAR && stage != STAGE_REFILL;
}

/* For a stage that follows links. All of the group call it together. */
PORTABLE void visit_vertex(const Brandes *brandes, const LaneView *view, uint32_t vertex,
                           Group group)
{
    End own = end_at(view, vertex);
    if (view->round.stage == STAGE_RELAX)
        relax_links(brandes, view, own, group);
    else if (view->round.stage == STAGE_COUNT_PREDECESSORS)
        count_predecessors(brandes, view, own, group);
    else if (view->round.stage == STAGE_COUNT_PATHS)
        count_paths(brandes, view, own, group);
    else
        add_dependencies(brandes, view, own, group);
}
