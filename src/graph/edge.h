/* The rules by which a row of the edge table becomes zero, one or two arcs. */
#pragma once

#include <float.h>

#include "common/chunk.h"
#include "graph/graph.h"
#include "graph/parameters.h"

/* Some loaders close a direction by making it far costlier than the other, and not negative. */
#define PENALTY_FACTOR 1000

typedef enum EdgeFault {
    FAULT_NONE,
    FAULT_NAN,
    FAULT_NEGATIVE,
    FAULT_ONEWAY, /* it closes a direction that the costs leave open */
    FAULT_PENALTY /* in the sign columns, where only a sign is looked at */
} EdgeFault;

typedef struct Edge {
    bool has_ends;
    int64_t source;
    int64_t target;
    double forward; /* INFINITE_COST where there is no arc */
    double backward;
    EdgeFault fault;
} Edge;

/* The last of the columns that pgRouting knows: the ends, the id and the two costs. */
PORTABLE int last_column(const EdgeLayout *layout)
{
    int last_cost = GREATER(layout->cost_column, layout->reverse_cost_column);
    return GREATER(GREATER(last_cost, layout->id_column), (int)EDGE_TARGET);
}

/* EDGE_TARGET if a row can give a backward arc as well as a forward one, or else EDGE_SOURCE. */
PORTABLE int last_tail_end(const EdgeLayout *layout)
{
    bool runs_backward =
        !layout->directed || costs_tell_directions(layout) || layout->oneway_column != NO_COLUMN;
    return runs_backward ? EDGE_TARGET : EDGE_SOURCE;
}

PORTABLE bool row_has_ends(const Chunk *chunk, uint32_t row)
{
    return !chunk_is_null(chunk, EDGE_SOURCE, row) && !chunk_is_null(chunk, EDGE_TARGET, row);
}

PORTABLE double read_cost(NegativeCosts negative, const Chunk *chunk, int column, uint32_t row,
                          EdgeFault *fault)
{
    if (chunk_is_null(chunk, column, row))
        return INFINITE_COST;
    double cost = chunk_value(chunk, column, row)->real;
    if (cost > 0)
        return cost;
    if (cost == 0)
        return 0; /* never -0 */
    if (isnan(cost))
        *fault = FAULT_NAN;
    else if (cost == -INFINITE_COST || negative == NEGATIVE_SKIP)
        return INFINITE_COST;
    else if (negative == NEGATIVE_ALLOW)
        return cost;
    else
        *fault = FAULT_NEGATIVE;
    return INFINITE_COST;
}

PORTABLE int64_t oneway_of(const EdgeLayout *layout, const Chunk *chunk, uint32_t row)
{
    int column = layout->oneway_column;
    return column == NO_COLUMN || chunk_is_null(chunk, column, row)
               ? 0
               : chunk_value(chunk, column, row)->integer;
}

PORTABLE bool is_penalty(double cost, double opposite)
{
    return opposite > 0 && cost != INFINITE_COST && cost >= PENALTY_FACTOR * opposite;
}

/* Opens and closes the edge's directions, by its one-way column and its sign columns. */
PORTABLE void direct_edge(const EdgeLayout *layout, const Chunk *chunk, uint32_t row, Edge *edge)
{
    int64_t way = oneway_of(layout, chunk, row);
    bool has_twin = way == 0 && layout->oneway_rule == ONEWAY_HAS_TWINS;
    if (layout->reverse_cost_column == NO_COLUMN && !has_twin)
        edge->backward = edge->forward;
    double forward = edge->forward;
    double backward = edge->backward;
    if (layout->sign_columns[0] != NO_COLUMN) {
        forward = read_cost(NEGATIVE_SKIP, chunk, layout->sign_columns[0], row, &edge->fault);
        backward = read_cost(NEGATIVE_SKIP, chunk, layout->sign_columns[1], row, &edge->fault);
        if (way == 0 && layout->directed && !layout->pairs_weights &&
            (is_penalty(forward, backward) || is_penalty(backward, forward)))
            edge->fault = FAULT_PENALTY;
    }
    /*
     * The costs should close the same direction as the one-way column. A cost of 0 is excused,
     * because it cannot be made negative, and so is a loop, which is on no shortest path.
     */
    double closed = way > 0 ? backward : forward;
    if (way != 0 && costs_tell_directions(layout) && layout->oneway_rule != ONEWAY_OVERRULES &&
        closed != INFINITE_COST && closed != 0 && edge->source != edge->target &&
        !is_penalty(closed, way > 0 ? forward : backward))
        edge->fault = FAULT_ONEWAY;
    if (way < 0 || forward == INFINITE_COST)
        edge->forward = INFINITE_COST;
    if (way > 0 || backward == INFINITE_COST)
        edge->backward = INFINITE_COST;
}

/* Without direction a row has the lesser of two lengths, but the sum of two weights. */
PORTABLE double undirected_cost(const EdgeLayout *layout, double forward, double backward)
{
    if (layout->pairs_weights && forward != INFINITE_COST && backward != INFINITE_COST)
        return LESSER(forward + backward, DBL_MAX);
    return LESSER(forward, backward);
}

PORTABLE Edge read_edge(const EdgeLayout *layout, const Chunk *chunk, uint32_t row)
{
    Edge edge = {row_has_ends(chunk, row), 0, 0, INFINITE_COST, INFINITE_COST, FAULT_NONE};
    if (!edge.has_ends)
        return edge;
    edge.source = chunk_value(chunk, EDGE_SOURCE, row)->integer;
    edge.target = chunk_value(chunk, EDGE_TARGET, row)->integer;
    edge.forward = layout->cost_column == NO_COLUMN
                       ? 1
                       : read_cost(layout->negative, chunk, layout->cost_column, row, &edge.fault);
    if (layout->reverse_cost_column != NO_COLUMN)
        edge.backward =
            read_cost(layout->negative, chunk, layout->reverse_cost_column, row, &edge.fault);
    if (layout->oneway_column != NO_COLUMN || layout->sign_columns[0] != NO_COLUMN)
        direct_edge(layout, chunk, row, &edge);
    if (!layout->directed)
        edge.forward = edge.backward = undirected_cost(layout, edge.forward, edge.backward);
    return edge;
}
