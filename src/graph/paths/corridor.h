/* The search for one route, kept to its corridor by a hierarchy. */
#pragma once

#include "engine/frontier.h"
#include "engine/threads.h"
#include "graph/hierarchy/hierarchy.h"
#include "graph/paths/vertex_map.h"

/* The graph as a call's searches see it, in host memory. */
typedef struct Terrain {
    const Hierarchy *hierarchy; /* without one, a corridor is all that is as near as its goal */
    const Drift *drift;
    Adjacency adjacency;
    bool is_transposed; /* they follow incoming arcs */
    Exclusions exclusions;
    double max_distance;
    uint64_t budget; /* the vertices that one search may settle */
} Terrain;

static inline Range arcs_leaving(const Terrain *terrain, uint32_t vertex)
{
    const uint32_t *first = terrain->is_transposed ? terrain->adjacency.first_incoming
                                                   : terrain->adjacency.graph.first_arc;
    return (Range){first[vertex], first[vertex + 1]};
}

typedef struct Move {
    uint32_t head;
    uint32_t arc;
    double cost; /* infinite if the arc is excluded */
} Move;

/* For a place in that range. */
static inline Move move_at(const Terrain *terrain, size_t place)
{
    const Graph *graph = &terrain->adjacency.graph;
    const IncomingArc *incoming = terrain->adjacency.incoming;
    uint32_t arc = terrain->is_transposed ? incoming[place].arc : (uint32_t)place;
    double cost = drifted_cost(graph, terrain->drift, arc);
    bool is_closed =
        cost > terrain->exclusions.max_cost || excludes_edge_of(graph, &terrain->exclusions, arc);
    return (Move){terrain->is_transposed ? incoming[place].tail : graph->heads[arc], arc,
                  is_closed ? INFINITE_COST : cost};
}

/* A seed's distance is that of the way to it, and a goal's that of the way on from it. */
typedef struct CorridorEnds {
    ReachedList seeds;
    ReachedList goals;     /* with none, the search goes as far as it may */
    bool needs_every_goal; /* and not only the nearest; their own distances then do not count */
} CorridorEnds;

/*
 * Every vertex that is on a shortest path between the ends, with the very distance that a full
 * search gives it. There may be others, with distances that are too great.
 */
typedef struct Corridor {
    Scratch reached; /* of Reached, in host memory */
    size_t count;
    VertexMap distances; /* of those, and of some that were seen but not settled */
    bool is_complete;    /* false if the budget ran out, or the job has stopped */
} Corridor;

/* The corridor is all zeros, or one whose memory is to be used again. Returns `is_complete`. */
bool corridor_find(Workspace *host, const Terrain *terrain, CorridorEnds ends, Corridor *corridor);

static inline double corridor_distance(const Corridor *corridor, uint32_t vertex)
{
    const double *distance = vertex_map_find(&corridor->distances, vertex);
    return distance ? *distance : INFINITE_COST;
}

static inline void corridor_release(Workspace *host, const Corridor *corridor)
{
    RELEASE(host, corridor->reached.memory, corridor->distances.values);
}
