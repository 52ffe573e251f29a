/* A graph in host memory whose arcs can be followed in both directions. */
#pragma once

#include "engine/workspace.h"
#include "graph/graph.h"

typedef struct IncomingArc {
    uint32_t tail;
    uint32_t arc;
} IncomingArc;

typedef struct Adjacency {
    Graph graph;
    /* One allocation. NULL for an undirected graph, where each arc has an opposite. */
    IncomingArc *incoming;
    uint32_t *first_incoming;
} Adjacency;

bool adjacency_list_incoming(Workspace *host, Adjacency *adjacency);

/* A vertex's neighbours are numbered: the heads of its arcs, then the incoming arcs' tails. */
static inline uint32_t count_neighbours(const Adjacency *adjacency, uint32_t vertex)
{
    const uint32_t *out = adjacency->graph.first_arc;
    const uint32_t *in = adjacency->first_incoming;
    return out[vertex + 1] - out[vertex] + (in ? in[vertex + 1] - in[vertex] : 0);
}

static inline uint32_t neighbour_of(const Adjacency *adjacency, uint32_t vertex, uint32_t number)
{
    const uint32_t *out = &adjacency->graph.first_arc[vertex];
    uint32_t degree = out[1] - out[0];
    return number < degree || !adjacency->first_incoming
               ? adjacency->graph.heads[out[0] + number]
               : adjacency->incoming[adjacency->first_incoming[vertex] + number - degree].tail;
}
