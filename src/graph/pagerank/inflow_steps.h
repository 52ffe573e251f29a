/* The steps of inflow.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/pagerank/inflow.h"

/* Vertices with up to so many arcs keep their order, which on roads keeps neighbours together. */
#define QUIET_DEGREE 15

/* A key is the leading zeros of a degree, and above those a flag. */
#define KEY_OF_NO_INFLOW 32
#define PLACE_KEY_BITS 6

typedef struct InflowBuild {
    Graph graph; /* with costs only if they are weights */
    bool is_directed;
    Inflow inflow;

    /* These four are by vertex. */
    uint32_t *in_degrees;
    uint32_t *repeated_loops;
    uint64_t *heaviest; /* the bits of the greatest weight that leaves it */
    int64_t *total_units;

    /* These three are by place. */
    uint64_t *keys;
    uint32_t *vertices;
    uint32_t *first_in; /* one more entry than there are places */
} InflowBuild;

PORTABLE uint32_t arcs_leaving(const InflowBuild *build, size_t vertex)
{
    return build->graph.first_arc[vertex + 1] - build->graph.first_arc[vertex];
}

/* An undirected graph has two arcs for a loop, which is still only one way to go. */
PORTABLE bool repeats_loop(const InflowBuild *build, uint32_t tail, uint32_t arc)
{
    return !build->is_directed && build->graph.heads[arc] == tail &&
           arc_has_flag(&build->graph, arc, ARC_RUNS_BACKWARD);
}

PORTABLE void count_inflow(const InflowBuild *build, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    if (repeats_loop(build, tail, arc))
        atomic_add32(&build->repeated_loops[tail], 1);
    else
        atomic_add32(&build->in_degrees[build->graph.heads[arc]], 1);
    if (build->graph.costs)
        atomic_raise64(&build->heaviest[tail], bits_of_double(build->graph.costs[arc]));
}

/*
 * A weight as an integer, so that a sum of them has no order. Each tail has its own unit, the least
 * that keeps its sum below 2^62, so the weights of different tails may be of any sizes.
 */
PORTABLE int64_t units_of_weight(const InflowBuild *build, uint32_t tail, uint32_t arc)
{
    double weight = build->graph.costs[arc];
    int64_t most = (int64_t)1 << (30 + leading_zeros(arcs_leaving(build, tail)));
    return weight > 0 ? (int64_t)(weight / double_of_bits(build->heaviest[tail]) * (double)most)
                      : 0;
}

PORTABLE void add_up_weight(const InflowBuild *build, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    if (!repeats_loop(build, tail, arc))
        atomic_add64(&build->total_units[tail], units_of_weight(build, tail, arc));
}

PORTABLE void key_for_place(const InflowBuild *build, size_t vertex)
{
    build->keys[vertex] = leading_zeros(arcs_leaving(build, vertex) | QUIET_DEGREE) +
                          (build->in_degrees[vertex] == 0 ? KEY_OF_NO_INFLOW : 0);
    build->vertices[vertex] = vertex;
}

PORTABLE void take_place(const InflowBuild *build, size_t place)
{
    uint32_t vertex = build->vertices[place];
    build->inflow.places[vertex] = place;
    build->first_in[place] = build->in_degrees[vertex];
    build->inflow.fanouts[place] =
        build->graph.costs ? build->heaviest[vertex] != 0
                           : arcs_leaving(build, vertex) - build->repeated_loops[vertex];
}

PORTABLE void place_inflow(const InflowBuild *build, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    if (repeats_loop(build, tail, arc))
        return;
    const Inflow *inflow = &build->inflow;
    /* first_in starts at the end of each head's arcs, and is counted down to their start. */
    uint32_t head = inflow->places[build->graph.heads[arc]];
    uint32_t slot = atomic_add32(&build->first_in[head], (uint32_t)-1) - 1;
    inflow->tails[slot] = inflow->places[tail];
    if (build->graph.costs)
        inflow->fractions[slot] = (uint64_t)((double)units_of_weight(build, tail, arc) /
                                             (double)GREATER(build->total_units[tail], 1) * 0x1p63);
}

PORTABLE void mark_last_inflow(const InflowBuild *build, size_t head)
{
    uint32_t end = build->first_in[head + 1];
    if (end > build->first_in[head])
        build->inflow.tails[end - 1] |= LAST_INTO_HEAD;
}

PORTABLE void find_run_head(const InflowBuild *build, size_t run)
{
    uint32_t next = 1;
    BISECT(next, build->inflow.vertex_count, middle, build->first_in[middle] <= run * INFLOW_RUN);
    build->inflow.run_heads[run] = next - 1;
}

#define INFLOW_PASSES(PASS)                                                                        \
    PASS(ARC, count_inflow, InflowBuild, any_tail)                                                 \
    PASS(ARC, add_up_weight, InflowBuild, any_tail)                                                \
    PASS(INDEX, key_for_place, InflowBuild)                                                        \
    PASS(INDEX, take_place, InflowBuild)                                                           \
    PASS(ARC, place_inflow, InflowBuild, any_tail)                                                 \
    PASS(INDEX, mark_last_inflow, InflowBuild)                                                     \
    PASS(INDEX, find_run_head, InflowBuild)
INFLOW_PASSES(DECLARE_PASS)
