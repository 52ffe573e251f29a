/* The steps of components.c and largest.c, which both devices run. */
#pragma once

#include "common/union_find.h"
#include "graph/arc_pass.h"
#include "graph/components/parameters.h"

/* Linking this many arcs of each vertex joins most of a large component. */
#define SAMPLED_ARCS 2

typedef struct UnionFind {
    Graph graph;
    uint64_t *parents; /* never greater than the vertex itself, so a root is its tree's least */
    uint32_t *roots;   /* the result */
} UnionFind;

PORTABLE void make_set(const UnionFind *sets, size_t vertex)
{
    sets->parents[vertex] = vertex;
}

PORTABLE void link_arc(const UnionFind *sets, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    join_sets(sets->parents, tail, sets->graph.heads[arc]);
}

PORTABLE void link_first_arcs(const UnionFind *sets, size_t tail)
{
    const uint32_t *first = &sets->graph.first_arc[tail];
    for (uint32_t arc = first[0]; arc < LESSER(first[0] + SAMPLED_ARCS, first[1]); arc++)
        link_arc(sets, 0, tail, arc);
}

PORTABLE void flatten_set(const UnionFind *sets, size_t vertex)
{
    atomic_put64(&sets->parents[vertex], find_root(sets->parents, vertex));
}

PORTABLE void name_set(const UnionFind *sets, size_t vertex)
{
    sets->roots[vertex] = find_root(sets->parents, vertex);
}

/* The highest bid is that of the greatest amount, and then of the least vertex. */
PORTABLE uint64_t bid_of(uint32_t amount, uint32_t vertex)
{
    return (uint64_t)amount << 32 | ~vertex;
}

PORTABLE uint32_t amount_of(uint64_t bid)
{
    return bid >> 32;
}

/* NO_VERTEX for a bid of 0. */
PORTABLE uint32_t bidder_of(uint64_t bid)
{
    return ~(uint32_t)bid;
}

typedef struct Census {
    const uint32_t *component;
    uint32_t *sizes;   /* at each component's least vertex */
    uint64_t *largest; /* the highest bid */
} Census;

/* Runs are added at once, or a large component's threads would queue for its counter. */
PORTABLE void count_members(const Census *census, Span vertices)
{
    uint32_t component = 0;
    uint32_t members = 0;
    FOR_EACH_IN_SPAN (vertex, vertices) {
        uint32_t own = census->component[vertex];
        if (own != component && members > 0)
            atomic_add32(&census->sizes[component], members);
        members = own == component ? members + 1 : 1;
        component = own;
    }
    if (members > 0)
        atomic_add32(&census->sizes[component], members);
}

PORTABLE void bid_for_largest(const Census *census, size_t vertex)
{
    atomic_raise64(census->largest, bid_of(census->sizes[vertex], vertex));
}

typedef struct ComponentRows {
    Census census;
    const int64_t *ids;
    Chunk rows;
} ComponentRows;

PORTABLE void write_component(const ComponentRows *table, size_t vertex)
{
    uint32_t least = table->census.component[vertex];
    chunk_value(&table->rows, COMPONENT_VERTEX, vertex)->integer = table->ids[vertex];
    chunk_value(&table->rows, COMPONENT_NAME, vertex)->integer = table->ids[least];
    chunk_value(&table->rows, COMPONENT_SIZE, vertex)->integer = table->census.sizes[least];
}

#define COMPONENT_PASSES(PASS)                                                                     \
    PASS(INDEX, make_set, UnionFind)                                                               \
    PASS(INDEX, link_first_arcs, UnionFind)                                                        \
    PASS(INDEX, flatten_set, UnionFind)                                                            \
    PASS(ARC, link_arc, UnionFind, any_tail)                                                       \
    PASS(INDEX, name_set, UnionFind)                                                               \
    PASS(SPAN, count_members, Census, CPU_GRAIN, 32)                                               \
    PASS(INDEX, bid_for_largest, Census)                                                           \
    PASS(INDEX, write_component, ComponentRows)
COMPONENT_PASSES(DECLARE_PASS)
