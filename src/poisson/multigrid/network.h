/* A level of aggregates: nodes that are tied to each other, and that leak to fixed cells. */
#pragma once

#include "poisson/cell_pass.h"

#define NO_NODE UINT32_MAX

typedef struct StoredTie {
    uint32_t node;
    float weight;
} StoredTie;

/* Without `starts` it is the grids themselves, whose cells are then the nodes. */
typedef struct Network {
    uint32_t nodes;
    uint32_t *starts; /* of each node's ties, and their end. Two nodes may be tied more than once */
    StoredTie *ties;
    float *leaks;
    Stencil stencil;
} Network;

/* Which nodes of a network make each node of a coarser one. */
typedef struct Grouping {
    uint32_t groups;
    uint32_t *group_of; /* NO_NODE for a node that is left to the smoother */
    uint32_t *starts;
    uint32_t *members; /* in ascending order within a group */
} Grouping;

/* A weight of 0 is no tie. */
typedef struct Tie {
    uint32_t node;
    double weight;
} Tie;

PORTABLE uint32_t first_tie(const Network *network, uint32_t node)
{
    return network->starts ? network->starts[node] : 0;
}

PORTABLE uint32_t end_of_ties(const Network *network, uint32_t node)
{
    if (network->starts)
        return network->starts[node + 1];
    return is_free_cell(network->stencil.cells[node]) ? SIDES : 0;
}

#define FOR_EACH_TIE(i, network, node)                                                             \
    for (uint32_t i = first_tie(network, node), end = end_of_ties(network, node); (i) < end; (i)++)

/* An open face, if what lies beyond is of the kind asked for. */
PORTABLE Tie face_tie(const Stencil *stencil, uint32_t cell, int side, bool to_free)
{
    Tie tie = {cell, 0};
    size_t beyond = cell_beyond(stencil, cell, side);
    if (!(stencil->cells[cell] & OPEN(side)) || is_free_cell(stencil->cells[beyond]) != to_free)
        return tie;
    Weights weights = stencil->weights[stencil->grids > 1 ? cell / stencil->grid_cells : 0];
    tie.node = (uint32_t)beyond;
    tie.weight = side < NORTH ? weights.across : weights.down;
    const double *resistivity = resistivity_at(stencil, side);
    if (resistivity)
        tie.weight = 2 * tie.weight / (resistivity[cell] + resistivity[beyond]);
    return tie;
}

PORTABLE Tie tie_at(const Network *network, uint32_t node, uint32_t i)
{
    if (!network->starts)
        return face_tie(&network->stencil, node, (int)i, true);
    Tie tie = {network->ties[i].node, network->ties[i].weight};
    return tie;
}

PORTABLE double leak_of(const Network *network, uint32_t node)
{
    if (network->starts)
        return network->leaks[node];
    double leak = 0;
    FOR_EACH_TIE (side, network, node)
        leak += face_tie(&network->stencil, node, (int)side, false).weight;
    return leak;
}

PORTABLE double diagonal_of(const Network *network, uint32_t node)
{
    double diagonal = leak_of(network, node);
    FOR_EACH_TIE (i, network, node)
        diagonal += tie_at(network, node, i).weight;
    return diagonal;
}

/* The operator's value at a node of a stored network. */
PORTABLE double node_outflow(const Network *network, const double *field, uint32_t node)
{
    double own = field[node];
    double flow = network->leaks[node] * own;
    for (uint32_t i = network->starts[node], end = network->starts[node + 1]; i < end; i++)
        flow += network->ties[i].weight * (own - field[network->ties[i].node]);
    return flow;
}
