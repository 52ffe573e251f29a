/*
 * Joins the corridors from one origin to each of its goals into a small graph, which then stands in
 * for the whole one, as a scout's does (cpu_scout.c). The usual passes choose parents and write
 * rows. Corridors are found some way ahead of the origin at hand, so that all threads have some to
 * find.
 */
#include <stdatomic.h>

#include "graph/paths/query.h"
#include "graph/paths/vertex_map.h"

#define CORRIDORS_PER_THREAD 8
#define FIRST_BITS 11

/* Once one corridor has failed, the rest of the query is searched. */
typedef struct Round {
    const Query *query;
    atomic_bool *has_failed;
} Round;

static void find_corridor(const void *context, size_t task)
{
    const Round *round = context;
    PairCorridor *pair = &round->query->corridors[task];
    Workspace *host = round->query->assignment->host;
    CorridorEnds ends = {ONLY_VERTEX(pair->origin), ONLY_VERTEX(pair->goal), false};
    if (*round->has_failed || !corridor_find(host, &round->query->terrain, ends, &pair->corridor))
        *round->has_failed = true;
    RELEASE(host, pair->corridor.distances.values);
    pair->corridor.distances = (VertexMap){0};
}

/* Begins with that goal of the current origin. */
static bool find_corridors(Query *query, uint32_t goal)
{
    const Plan *plan = &query->plan;
    Workspace *host = query->assignment->host;
    if (!query->corridors) {
        query->corridor_room =
            LESSER(plan_items(plan), (uint64_t)CORRIDORS_PER_THREAD * threads_limit());
        if (!(query->corridors = ALLOCATE_ZEROED(host, PairCorridor, query->corridor_room)))
            return false;
    }
    query->next_corridor = query->corridor_count = 0;
    for (uint32_t next = query->first_origin;
         next < plan->origin_count && query->corridor_count < query->corridor_room;) {
        const Origin *origin = &plan->origins[next];
        PairCorridor *pair = &query->corridors[query->corridor_count++];
        *pair = (PairCorridor){origin->vertex,
                               plan->goals[origin->first_goal + goal],
                               {.reached = pair->corridor.reached}};
        goal = (goal + 1) % origin->goal_count;
        next += goal == 0;
    }
    atomic_bool has_failed = false;
    return parallel_for(workspace_monitor(host), query->corridor_count, find_corridor,
                        &(Round){query, &has_failed});
}

/* A vertex that is off one goal's shortest paths may have too great a distance in its corridor. */
static bool join_corridors(Query *query, const SearchEnds *ends, VertexMap *distances)
{
    if (!vertex_map_clear(distances, FIRST_BITS) || !vertex_map_lower(distances, ends->seeds[0], 0))
        return false;
    for (uint32_t goal = 0; goal < ends->goal_count; goal++) {
        if (query->next_corridor == query->corridor_count && !find_corridors(query, goal))
            return false;
        const PairCorridor *pair = &query->corridors[query->next_corridor++];
        const Corridor *corridor = &pair->corridor;
        const Reached *reached = corridor->reached.memory;
        if (!corridor->is_complete || !vertex_map_lower(distances, pair->goal, INFINITE_COST))
            return false;
        for (size_t i = 0; i < corridor->count; i++)
            if (!vertex_map_lower(distances, reached[i].vertex, reached[i].distance))
                return false;
        query->counts.settled += corridor->count;
    }
    return true;
}

/* Only an arc that fits the distances exactly can be a parent, so no other is copied. */
static void copy_tight_arcs(const Terrain *terrain, const VertexMap *numbers, const Selection *kept,
                            Graph *subgraph)
{
    const Graph *whole = &terrain->adjacency.graph;
    subgraph->arc_count = 0;
    for (uint32_t tail = 0; tail < subgraph->vertex_count; tail++) {
        Range arcs = arcs_leaving(terrain, kept->vertices[tail]);
        for (size_t place = arcs.begin; place < arcs.end; place++) {
            Move move = move_at(terrain, place);
            uint32_t head = vertex_map_number(numbers, move.head);
            double distance = kept->distances[tail] + move.cost;
            if (head == NO_VERTEX || distance != kept->distances[head] || distance == INFINITE_COST)
                continue;
            copy_arc(subgraph, subgraph->arc_count, whole, move.arc);
            if (subgraph->costs)
                subgraph->costs[subgraph->arc_count] = move.cost;
            subgraph->heads[subgraph->arc_count++] = head;
        }
        subgraph->vertex_ids[tail] = whole->vertex_ids[kept->vertices[tail]];
        subgraph->first_arc[tail + 1] = subgraph->arc_count;
    }
}

/* Returns the distances, and leaves each vertex's new number in the map in their place. */
static double *extract(Workspace *host, const Terrain *terrain, const VertexMap *map,
                       Graph *subgraph)
{
    Selection kept;
    if (!vertex_map_select(map, INFINITE_COST, host, &kept))
        return NULL;
    subgraph->vertex_count = kept.count;
    subgraph->vertex_ids = ALLOCATE(host, int64_t, kept.count);
    for (uint32_t number = 0; number < kept.count; number++) {
        Range arcs = arcs_leaving(terrain, kept.vertices[number]);
        subgraph->arc_count += arcs.end - arcs.begin;
    }
    if (!graph_allocate_like(host, &terrain->adjacency.graph, subgraph))
        return NULL;
    copy_tight_arcs(terrain, map, &kept, subgraph);
    return kept.distances;
}

bool search_corridors(Query *query, const SearchEnds *ends)
{
    Workspace *host = query->assignment->on_cpu;
    Workspace *device = query->assignment->device;
    VertexMap map = {.host = query->assignment->host};
    Graph subgraph = {0};
    double *distances =
        join_corridors(query, ends, &map) ? extract(host, &query->terrain, &map, &subgraph) : NULL;
    if (distances && device != host) {
        distances = graph_copy(device, device, &subgraph)
                        ? UPLOAD(device, double, distances, subgraph.vertex_count)
                        : NULL;
        workspace_release_all(host);
    }
    if (distances) {
        ends->seeds[0] = vertex_map_number(&map, ends->seeds[0]);
        for (uint32_t i = 0; i < ends->goal_count; i++)
            ends->goals[i] = vertex_map_number(&map, ends->goals[i]);
        search_use_subgraph(&query->search, &subgraph, distances);
    }
    RELEASE(map.host, map.values);
    return distances != NULL;
}
