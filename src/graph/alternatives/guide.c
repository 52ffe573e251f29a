/*
 * A hierarchy gives the distance from any vertex to the target for a few microseconds
 * (potentials.c). Without one, Dijkstra's algorithm runs backward from the target until it has
 * passed the source. The vertices that it has not settled are at least that far away. That bound
 * is as good as the true one for nearly all of them, since the next shortest paths are seldom much
 * longer than the first.
 */
#include "graph/alternatives/guide.h"

#include <float.h>

#include "engine/long_loop.h"
#include "graph/paths/search_steps.h"

#define FIRST_BITS 11

static bool offer(Guide *guide, Reached at)
{
    const double *old = vertex_map_find(&guide->distances, at.vertex);
    return (old && *old <= at.distance) || at.distance == INFINITE_COST ||
           (vertex_map_put(&guide->distances, at.vertex, at.distance) &&
            frontier_add(&guide->frontier, (Queued){at.distance, at}));
}

static bool search_to(Guide *guide, uint32_t source)
{
    /* An undirected graph has no list of incoming arcs, since it is its own transpose. */
    Terrain turned = *guide->terrain;
    turned.is_transposed = turned.adjacency.incoming && !turned.is_transposed;
    double enough = turned.max_distance;
    while (guide->frontier.count > 0) {
        const double *known = vertex_map_find(&guide->distances, source);
        guide->radius = frontier_least(&guide->frontier);
        if (guide->radius > (known ? LESSER(*known, enough) : enough))
            return true;
        Reached head = frontier_take(&guide->frontier);
        if (head.distance > *vertex_map_find(&guide->distances, head.vertex))
            continue;
        if (!goes_on(guide->host, ++guide->settled))
            return false;
        Range arcs = arcs_leaving(&turned, head.vertex);
        for (size_t place = arcs.begin; place < arcs.end; place++) {
            Move move = move_at(&turned, place);
            guide->has_overflowed |= overflows(head.distance, move.cost);
            if (!offer(guide, (Reached){move.head, head.distance + move.cost}))
                return false;
        }
    }
    guide->radius = INFINITE_COST;
    return true;
}

bool guide_aim(Guide *guide, uint32_t source, uint32_t target)
{
    const Terrain *terrain = guide->terrain;
    guide->target = target;
    guide->has_overflowed = false;
    if (terrain->hierarchy) {
        if (guide->has_potentials)
            potentials_end(&guide->potentials);
        guide->has_potentials = true;
        return potentials_start(&guide->potentials, guide->host, terrain->hierarchy,
                                ONLY_VERTEX(target), terrain->is_transposed);
    }
    guide->distances.host = guide->frontier.host = guide->host;
    guide->frontier.count = 0;
    return vertex_map_clear(&guide->distances, FIRST_BITS) && offer(guide, (Reached){target, 0}) &&
           search_to(guide, source);
}

static double distance_left(Guide *guide, uint32_t vertex)
{
    if (guide->terrain->hierarchy)
        return potential_of(&guide->potentials, vertex);
    const double *known = vertex_map_find(&guide->distances, vertex);
    return known ? LESSER(*known, guide->radius) : guide->radius;
}

double guide_least_length(Guide *guide, Reached at)
{
    if (at.distance == INFINITE_COST)
        return INFINITE_COST;
    /* A path has fewer arcs than there are vertices, and each of its sums is rounded once. */
    double share = 1 - 4 * DBL_EPSILON * guide->terrain->adjacency.graph.vertex_count;
    double left = distance_left(guide, at.vertex);
    guide->has_overflowed |= overflows(at.distance, left);
    return GREATER((at.distance + left) * share, at.distance);
}
