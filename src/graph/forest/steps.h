/* The steps of forest.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "common/team.h"
#include "graph/arc_pass.h"
#include "graph/forest/parameters.h"

/* A team keeps so many links, at the front of its own stretch of the list. */
#define LINKS_PER_TEAM 1024

/* A vertex with up to so many arcs, as on roads and grids, is searched for an arc's opposite. */
#define MOST_ARCS_SEARCHED 8

/* A pass follows so many parents, so that a chain of any length takes only a few passes. */
#define MOST_PARENTS_FOLLOWED 32

/* An arc between two trees, which are named by their roots. */
typedef struct __attribute__((aligned(16))) Link {
    uint32_t trees[2];
    uint32_t tail;
    uint32_t arc;
} Link;

/*
 * The best link that leaves a tree. Both fields are complements, so that the greatest bid wins and
 * 0 is none. When a root is hooked, its bid stays as the record of that edge of the forest.
 */
typedef struct __attribute__((aligned(16))) LinkBid {
    uint64_t cost;
    uint64_t ends; /* the lesser vertex, and then the greater */
} LinkBid;

/* What tells apart the rows that join two vertices at one cost. */
typedef struct RowName {
    bool has_id;
    bool descends; /* its source is the greater vertex */
    int64_t id;
} RowName;

/* The rows that could be an edge of the forest, for each value of `descends`. */
typedef struct Claims {
    uint64_t least_ids[2]; /* as bids */
    uint32_t have_rows[2];
    uint32_t have_ids[2];
} Claims;

typedef struct RoundFlags {
    uint32_t has_hooked;
    uint32_t has_deep_trees;
} RoundFlags;

typedef struct Forest {
    Graph graph;

    /* These four are by vertex. */
    uint32_t *parents;
    uint32_t *roots; /* as of the round's start */
    LinkBid *bids;
    Claims *claims;
    RoundFlags *flags;

    /* A stage lists the arcs up to this cost that join two trees. */
    double most_cost;
    uint32_t *links_before; /* each arc, and the end */
    Link *links;
    uint32_t link_count;
    uint32_t *dropped; /* by each team */
} Forest;

PORTABLE void plant_tree(const Forest *forest, size_t vertex)
{
    forest->parents[vertex] = forest->roots[vertex] = vertex;
}

typedef struct CostSample {
    Graph graph;
    double *costs;
} CostSample;

PORTABLE void sample_arc_cost(const CostSample *sample, size_t index)
{
    sample->costs[index] = sample->graph.costs[random_bits(0, index) % sample->graph.arc_count];
}

PORTABLE RowName name_of_row(const Graph *graph, uint32_t tail, uint32_t arc)
{
    bool has_id = arc_has_id(graph, arc);
    RowName name = {has_id,
                    (tail > graph->heads[arc]) != arc_has_flag(graph, arc, ARC_RUNS_BACKWARD),
                    has_id ? graph->edge_ids[arc] : 0};
    return name;
}

/* The least id comes first, a NULL one last, and of two equal ones the row that ascends. */
PORTABLE int compare_row_names(RowName a, RowName b)
{
    return COMPARE_OR(b.has_id, a.has_id, COMPARE_OR(a.id, b.id, COMPARE(a.descends, b.descends)));
}

/* Most graphs have an arc each way, and only the better of the two need be listed. */
PORTABLE bool has_better_opposite(const Graph *graph, uint32_t tail, uint32_t arc)
{
    uint32_t head = graph->heads[arc];
    uint32_t end = graph->first_arc[head + 1];
    uint32_t other = graph->first_arc[head];
    if (end - other > MOST_ARCS_SEARCHED)
        return false;
    while (other < end && graph->heads[other] != tail)
        other++;
    if (other == end)
        return false;
    int order = COMPARE_OR(
        arc_cost(graph, other), arc_cost(graph, arc),
        compare_row_names(name_of_row(graph, head, other), name_of_row(graph, tail, arc)));
    return order == 0 ? head < tail : order < 0;
}

PORTABLE void choose_link(const Forest *forest, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Graph *graph = &forest->graph;
    forest->links_before[arc + 1] = arc_cost(graph, arc) <= forest->most_cost &&
                                    forest->roots[tail] != forest->roots[graph->heads[arc]] &&
                                    !has_better_opposite(graph, tail, arc);
}

PORTABLE void list_link(const Forest *forest, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    uint32_t place = forest->links_before[arc];
    if (forest->links_before[arc + 1] == place)
        return;
    Link link = {{forest->roots[tail], forest->roots[forest->graph.heads[arc]]}, tail, arc};
    forest->links[place] = link;
}

PORTABLE uint32_t links_of_team(const Forest *forest, size_t team)
{
    return LESSER(forest->link_count - team * LINKS_PER_TEAM, LINKS_PER_TEAM) -
           forest->dropped[team];
}

PORTABLE uint64_t cost_bid(const Forest *forest, Link link)
{
    return ~order_key(arc_cost(&forest->graph, link.arc));
}

PORTABLE uint64_t ends_bid(const Forest *forest, Link link)
{
    uint32_t head = forest->graph.heads[link.arc];
    return ~((uint64_t)LESSER(link.tail, head) << 32 | GREATER(link.tail, head));
}

PORTABLE uint32_t lesser_end(LinkBid bid)
{
    return ~bid.ends >> 32;
}

PORTABLE uint32_t greater_end(LinkBid bid)
{
    return (uint32_t)~bid.ends;
}

/* The bid is greatest for the least id. The same operation gives the id back. */
PORTABLE uint64_t flip_id(uint64_t bits)
{
    return bits ^ INT64_MAX;
}

/* For a link whose trees have just been joined. Only a root that was hooked still has `ends`. */
PORTABLE void claim_edge(const Forest *forest, Link link)
{
    uint64_t ends = ends_bid(forest, link);
    uint32_t owner = forest->bids[link.trees[0]].ends == ends ? link.trees[0] : link.trees[1];
    if (forest->bids[owner].ends != ends || forest->bids[owner].cost != cost_bid(forest, link))
        return;
    RowName name = name_of_row(&forest->graph, link.tail, link.arc);
    Claims *claims = &forest->claims[owner];
    atomic_put32(&claims->have_rows[name.descends], true);
    if (name.has_id) {
        atomic_put32(&claims->have_ids[name.descends], true);
        atomic_raise64(&claims->least_ids[name.descends], flip_id(name.id));
    }
}

/* Brings the link's trees up to date, and bids for both. False if they have become one. */
PORTABLE bool renew_link(const Forest *forest, Link *link)
{
    uint32_t one = forest->roots[link->trees[0]];
    uint32_t other = forest->roots[link->trees[1]];
    if (one == other) {
        claim_edge(forest, *link);
        return false;
    }
    uint64_t bid = cost_bid(forest, *link);
    atomic_raise64(&forest->bids[one].cost, bid);
    atomic_raise64(&forest->bids[other].cost, bid);
    link->trees[0] = one;
    link->trees[1] = other;
    return true;
}

PORTABLE void bid_costs(const Forest *forest, size_t team)
{
    Link *links = &forest->links[team * LINKS_PER_TEAM];
    uint32_t count = links_of_team(forest, team);
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += TEAM_MEMBERS) {
        Link link = {{0, 0}, 0, 0};
        bool is_kept = first + TEAM_MEMBER < count;
        if (is_kept) {
            link = links[first + TEAM_MEMBER];
            is_kept = renew_link(forest, &link);
        }
        /* Each member has read its link by now, and none writes beyond those. */
        uint32_t place = team_append(is_kept, &kept);
        if (is_kept)
            links[place] = link;
    }
    if (leads_team() && kept < count)
        forest->dropped[team] += count - kept;
}

PORTABLE void bid_ends(const Forest *forest, size_t team)
{
    uint32_t count = links_of_team(forest, team);
    FOR_EACH_IN_TEAM (i, count) {
        Link link = forest->links[team * LINKS_PER_TEAM + i];
        uint64_t cost = cost_bid(forest, link);
        LinkBid *one = &forest->bids[link.trees[0]];
        LinkBid *other = &forest->bids[link.trees[1]];
        if (one->cost == cost)
            atomic_raise64(&one->ends, ends_bid(forest, link));
        if (other->cost == cost)
            atomic_raise64(&other->ends, ends_bid(forest, link));
    }
}

/* If two trees have chosen the same link, the lesser root stays one. */
PORTABLE void hook_tree(const Forest *forest, size_t root)
{
    if (forest->roots[root] != root || forest->bids[root].ends == 0)
        return;
    LinkBid bid = forest->bids[root];
    uint32_t one = forest->roots[lesser_end(bid)];
    uint32_t other = one == root ? forest->roots[greater_end(bid)] : one;
    if (other < root || forest->bids[other].ends != bid.ends) {
        forest->parents[root] = other;
        atomic_raise_flag(&forest->flags->has_hooked);
    }
}

/* Any ancestor will do as a parent, so it does not matter how up to date the ones read are. */
PORTABLE void flatten_tree(const Forest *forest, size_t vertex)
{
    uint32_t ancestor = atomic_glance32(&forest->parents[vertex]);
    if (ancestor == vertex) {
        LinkBid none = {0, 0};
        forest->bids[vertex] = none;
        return;
    }
    uint32_t next = atomic_glance32(&forest->parents[ancestor]);
    for (int followed = 0; next != ancestor && followed < MOST_PARENTS_FOLLOWED; followed++) {
        ancestor = next;
        next = atomic_glance32(&forest->parents[ancestor]);
    }
    if (next != ancestor)
        atomic_raise_flag(&forest->flags->has_deep_trees);
    atomic_put32(&forest->parents[vertex], next);
    forest->roots[vertex] = next;
}

/* In the end, every vertex that is no root owns one edge. */
typedef struct ForestRows {
    Forest forest;
    uint64_t *keys;
    uint32_t *owners;
    int64_t *edge_count;
    Chunk rows;
} ForestRows;

/* Edges sort by their ends, and the roots after them all. */
PORTABLE void key_forest_edges(const ForestRows *table, Span vertices)
{
    uint64_t count = table->forest.graph.vertex_count;
    int64_t edges = 0;
    FOR_EACH_IN_SPAN (vertex, vertices) {
        LinkBid bid = table->forest.bids[vertex];
        table->keys[vertex] = bid.ends ? lesser_end(bid) * count + greater_end(bid) : count * count;
        table->owners[vertex] = vertex;
        edges += bid.ends != 0;
    }
    atomic_add_together(table->edge_count, edges);
}

PORTABLE RowName best_claim(const Claims *claims, bool descends)
{
    bool has_id = claims->have_ids[descends];
    RowName name = {has_id, descends, has_id ? (int64_t)flip_id(claims->least_ids[descends]) : 0};
    return name;
}

PORTABLE void write_forest_edge(const ForestRows *table, size_t row)
{
    const Forest *forest = &table->forest;
    LinkBid bid = forest->bids[table->owners[row]];
    const Claims *claims = &forest->claims[table->owners[row]];
    bool descends = !claims->have_rows[false] ||
                    (claims->have_rows[true] &&
                     compare_row_names(best_claim(claims, true), best_claim(claims, false)) < 0);
    RowName name = best_claim(claims, descends);
    int64_t lesser = forest->graph.vertex_ids[lesser_end(bid)];
    int64_t greater = forest->graph.vertex_ids[greater_end(bid)];
    Value id = {name.id};
    chunk_put(&table->rows, FOREST_EDGE, row, id, !name.has_id);
    chunk_put_integer(&table->rows, FOREST_SOURCE, row, descends ? greater : lesser);
    chunk_put_integer(&table->rows, FOREST_TARGET, row, descends ? lesser : greater);
    chunk_put_real(&table->rows, FOREST_COST, row, value_of_key(~bid.cost));
}

#define SPANNING_FOREST_PASSES(PASS)                                                               \
    PASS(INDEX, plant_tree, Forest)                                                                \
    PASS(INDEX, sample_arc_cost, CostSample)                                                       \
    PASS(ARC, choose_link, Forest, any_tail)                                                       \
    PASS(ARC, list_link, Forest, any_tail)                                                         \
    PASS(TEAM, bid_costs, Forest)                                                                  \
    PASS(TEAM, bid_ends, Forest)                                                                   \
    PASS(INDEX, hook_tree, Forest)                                                                 \
    PASS(INDEX, flatten_tree, Forest)                                                              \
    PASS(SPAN, key_forest_edges, ForestRows, CPU_GRAIN, 0)                                         \
    PASS(INDEX, write_forest_edge, ForestRows)
SPANNING_FOREST_PASSES(DECLARE_PASS)
