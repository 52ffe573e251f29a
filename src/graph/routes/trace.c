/*
 * Arcs lie in another order each time that a graph is built, and a hierarchy changes which states a
 * search sees. Neither may show in a route. So of the paths that are equally cheap, the one with
 * the fewest moves is taken, which also keeps it out of cycles that cost nothing. Further ties go
 * by the ids of the state and the edge before. A breadth-first pass over the tight arcs does both.
 */
#include "graph/routes/trace.h"

#include "engine/long_loop.h"

static bool is_preferred(const Graph *graph, Parent new, Parent old)
{
    return COMPARE_OR(graph->vertex_ids[new.tail], graph->vertex_ids[old.tail],
                      COMPARE(graph->edge_ids[new.move.arc], graph->edge_ids[old.move.arc])) < 0;
}

Parent *choose_parents(const Streets *streets, const Corridor *corridor, ReachedList seeds)
{
    Workspace *host = streets->assignment->host;
    const Terrain *terrain = &streets->terrain;
    size_t places = vertex_map_capacity(&corridor->distances);
    Parent *parents = ALLOCATE(host, Parent, places);
    uint32_t *queue = ALLOCATE(host, uint32_t, corridor->distances.count);
    if (!parents || !queue)
        return NULL;
    for (size_t place = 0; place < places; place++)
        parents[place].moves = NO_VERTEX;
    size_t queued = 0;
    for (uint32_t i = 0; i < seeds.count; i++) {
        Reached seed = seeds.items[i];
        Parent *parent = parent_of(corridor, parents, seed.vertex);
        if (seed.distance == INFINITE_COST || parent->moves == 0 ||
            seed.distance != corridor_distance(corridor, seed.vertex))
            continue;
        *parent = (Parent){NO_VERTEX, 0, {.arc = i}};
        queue[queued++] = seed.vertex;
    }
    for (size_t next = 0; next < queued && goes_on(host, next); next++) {
        uint32_t tail = queue[next];
        double distance = corridor_distance(corridor, tail);
        uint32_t moves = parent_of(corridor, parents, tail)->moves + 1;
        Range arcs = arcs_leaving(terrain, tail);
        for (size_t place = arcs.begin; place < arcs.end; place++) {
            Parent new = {tail, moves, move_at(terrain, place)};
            double sum = distance + new.move.cost;
            if (sum == INFINITE_COST || sum != corridor_distance(corridor, new.move.head))
                continue;
            Parent *old = parent_of(corridor, parents, new.move.head);
            if (old->moves == NO_VERTEX)
                queue[queued++] = new.move.head;
            if (moves < old->moves ||
                (moves == old->moves && is_preferred(&terrain->adjacency.graph, new, *old)))
                *old = new;
        }
    }
    RELEASE(host, queue);
    return monitor_running(workspace_monitor(host)) ? parents : NULL;
}
