/*
 * The scout: a local search with a budget, here for the CPU.
 *
 * A full search clears and scans arrays that are as long as the graph. For a route of a few streets
 * in the map of a continent, that is nearly all of its time. The scout instead runs Dijkstra's
 * algorithm with a binary heap, and keeps its distances in a hash table that grows with what it
 * explores.
 *
 * It stops when it has settled its goals, or everything within the greatest distance. It then
 * copies the settled vertices and the arcs among them into a small graph, on which the usual passes
 * choose parents and write rows. That graph keeps the vertices in the order of their ids, and holds
 * every vertex that is as near as the last goal, so ties are broken just as in a full search.
 *
 * If the budget runs out first, the scout gives up and the full search runs. The budget is in
 * proportion to the graph, so a failure adds little to that search's time.
 */
#include "engine/frontier.h"
#include "engine/threads.h"
#include "graph/build.h"
#include "graph/paths/ops.h"
#include "graph/paths/vertex_map.h"

/* Scouting an arc costs several times what clearing this many vertices' states does. */
#define VERTICES_PER_SCOUTED_ARC 16
#define MAX_SCOUTED_ARCS ((size_t)1 << 18)
#define FIRST_BITS 10

typedef struct LocalSearch {
    Workspace *workspace;
    const Search *search;
    size_t budget;
    VertexMap distances;
    VertexMap goals;
    Frontier frontier;
    double bound; /* the distance of the last goal; all that is as near has been settled */
} LocalSearch;

/* False once the budget or the memory has run out. */
static bool offer(LocalSearch *scout, uint32_t vertex, double distance)
{
    if (scout->budget-- == 0)
        return false;
    const double *old = vertex_map_find(&scout->distances, vertex);
    if (distance >= (old ? *old : INFINITE_COST) || distance > scout->search->max_distance)
        return true;
    return vertex_map_put(&scout->distances, vertex, distance) &&
           frontier_add(&scout->frontier, (Queued){distance, {vertex, distance}});
}

/* A goal is in the small graph even if it is never reached. */
static bool start(LocalSearch *scout, const SearchEnds *ends)
{
    if (ends->goal_count > scout->budget || !vertex_map_clear(&scout->distances, FIRST_BITS) ||
        !vertex_map_clear(&scout->goals, bit_length(ends->goal_count | 1) + 1))
        return false;
    scout->budget -= ends->goal_count;
    for (uint32_t i = 0; i < ends->goal_count; i++)
        if (!vertex_map_put(&scout->goals, ends->goals[i], 0) ||
            !vertex_map_put(&scout->distances, ends->goals[i], INFINITE_COST))
            return false;
    for (uint32_t i = 0; i < ends->seed_count; i++)
        if (!offer(scout, ends->seeds[i], 0))
            return false;
    return true;
}

/* Vertices as far as the last goal are settled too, since the tie rule looks at them. */
static bool explore(LocalSearch *scout)
{
    const Search *search = scout->search;
    for (size_t goals_left = scout->goals.count; scout->frontier.count > 0;) {
        Reached tail = frontier_take(&scout->frontier);
        if (tail.distance > scout->bound)
            break;
        if (tail.distance > *vertex_map_find(&scout->distances, tail.vertex))
            continue;
        if (vertex_map_find(&scout->goals, tail.vertex) && --goals_left == 0)
            scout->bound = tail.distance;
        const uint32_t *arcs = &search->graph.first_arc[tail.vertex];
        for (uint32_t arc = arcs[0]; arc < arcs[1]; arc++) {
            uint32_t head = search->graph.heads[arc];
            double cost = cost_of(search, tail.vertex, head, arc);
            if (overflows(tail.distance, cost) || !offer(scout, head, tail.distance + cost))
                return false;
        }
    }
    return true;
}

static Range arcs_if_settled(const Graph *whole, const Selection *kept, uint32_t number)
{
    const uint32_t *arcs = &whole->first_arc[kept->vertices[number]];
    return (Range){arcs[0], arcs[kept->distances[number] != INFINITE_COST]};
}

/* Returns the distances. */
static double *extract(const LocalSearch *scout, Graph *subgraph)
{
    const Graph *whole = &scout->search->graph;
    Selection kept;
    if (!vertex_map_select(&scout->distances, scout->bound, scout->workspace, &kept))
        return NULL;
    subgraph->vertex_count = kept.count;
    subgraph->vertex_ids = ALLOCATE(scout->workspace, int64_t, kept.count);
    for (uint32_t i = 0; i < kept.count; i++) {
        Range arcs = arcs_if_settled(whole, &kept, i);
        subgraph->arc_count += arcs.end - arcs.begin;
    }
    if (!graph_allocate_like(scout->workspace, whole, subgraph))
        return NULL;

    subgraph->arc_count = 0;
    for (uint32_t i = 0; i < kept.count; i++) {
        Range arcs = arcs_if_settled(whole, &kept, i);
        for (uint32_t arc = arcs.begin; arc < arcs.end; arc++) {
            uint32_t head = vertex_map_number(&scout->distances, whole->heads[arc]);
            if (head == NO_VERTEX)
                continue;
            subgraph->heads[subgraph->arc_count] = head;
            copy_arc(subgraph, subgraph->arc_count++, whole, arc);
        }
        subgraph->vertex_ids[i] = whole->vertex_ids[kept.vertices[i]];
        subgraph->first_arc[i + 1] = subgraph->arc_count;
    }
    return kept.distances;
}

size_t cpu_scout_budget(const Graph *graph)
{
    return LESSER(graph->vertex_count / VERTICES_PER_SCOUTED_ARC, MAX_SCOUTED_ARCS);
}

bool cpu_scout(Workspace *workspace, Search *search, const SearchEnds *ends)
{
    LocalSearch scout = {workspace,
                         search,
                         cpu_scout_budget(&search->graph),
                         .distances.host = workspace,
                         .goals.host = workspace,
                         .frontier.host = workspace,
                         .bound = INFINITE_COST};
    Graph subgraph = {0};
    double *distances = start(&scout, ends) && explore(&scout) ? extract(&scout, &subgraph) : NULL;
    if (distances) {
        for (uint32_t i = 0; i < ends->seed_count; i++)
            ends->seeds[i] = vertex_map_number(&scout.distances, ends->seeds[i]);
        for (uint32_t i = 0; i < ends->goal_count; i++)
            ends->goals[i] = vertex_map_number(&scout.distances, ends->goals[i]);
        search_use_subgraph(search, &subgraph, distances);
    }
    RELEASE(workspace, scout.distances.values, scout.goals.values, scout.frontier.heap.memory);
    return distances != NULL;
}
