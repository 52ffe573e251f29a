/* The rules by which a row of the edge table becomes zero, one or two arcs. */
#pragma once

#include "common/chunk.h"
#include "graph/graph.h"
#include "graph/parameters.h"

typedef enum EdgeFault { FAULT_NONE, FAULT_NAN, FAULT_NEGATIVE } EdgeFault;

typedef struct Edge {
    bool has_ends;
    int64_t source;
    int64_t target;
    double forward; /* INFINITE_COST where there is no arc */
    double backward;
    EdgeFault fault;
} Edge;

PORTABLE int last_column(const EdgeLayout *layout)
{
    int last_cost = GREATER(layout->cost_column, layout->reverse_cost_column);
    return GREATER(GREATER(last_cost, layout->id_column), (int)EDGE_TARGET);
}

/* The last end of a row that an arc can leave from. */
PORTABLE int last_tail_end(const EdgeLayout *layout)
{
    return layout->directed && layout->reverse_cost_column == NO_COLUMN ? EDGE_SOURCE : EDGE_TARGET;
}

PORTABLE bool row_has_ends(const Chunk *chunk, uint32_t row)
{
    return !chunk_is_null(chunk, EDGE_SOURCE, row) && !chunk_is_null(chunk, EDGE_TARGET, row);
}

PORTABLE double read_cost(const EdgeLayout *layout, const Chunk *chunk, int column, uint32_t row,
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
    else if (cost == -INFINITE_COST || layout->negative == NEGATIVE_SKIP)
        return INFINITE_COST;
    else if (layout->negative == NEGATIVE_ALLOW)
        return cost;
    else
        *fault = FAULT_NEGATIVE;
    return INFINITE_COST;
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
                       : read_cost(layout, chunk, layout->cost_column, row, &edge.fault);
    if (layout->reverse_cost_column != NO_COLUMN)
        edge.backward = read_cost(layout, chunk, layout->reverse_cost_column, row, &edge.fault);
    if (!layout->directed)
        edge.forward = edge.backward = LESSER(edge.forward, edge.backward);
    return edge;
}
