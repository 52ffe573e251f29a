/*
 * Finds a route with a hierarchy's help, and yet with the rows of a plain search.
 *
 * A hierarchy's own path would not do. Its shortcuts add the costs in another order, which rounds
 * differently, and they know nothing of the tie rule or of a call's exclusions. So this is
 * Dijkstra's algorithm on the real graph, and the hierarchy only says where it need not go: to any
 * vertex whose distance, plus its lower bound to the goal (potentials.c), exceeds the length of the
 * route. What is left is a corridor, hardly wider than the shortest paths. Each of those lies
 * wholly inside it, so their vertices get the same sums, and the same candidates for a parent, as
 * in a full search.
 *
 * The route's length is first taken to be the origin's own lower bound, which it is unless a cost
 * on the way has been raised or closed. If the goal is not reached within that, an A* search finds
 * some good route, and the corridor is searched again with its length.
 */
#include "graph/paths/corridor.h"

#include <float.h>

#include "engine/growing_list.h"
#include "engine/long_loop.h"
#include "graph/paths/potentials.h"
#include "graph/paths/search.h"

#define FIRST_BITS 11
#define GOAL_BITS_TO_SPARE 3 /* nearly every lookup misses, which is quick in a sparse table */

/* A few times what rounding the weights down to floats can take off a distance. */
#define FLOOR_ERROR (4 * FLT_EPSILON)

typedef struct RouteSearch {
    Workspace *host;
    const Terrain *terrain;
    CorridorEnds ends;
    Corridor *corridor;
    bool is_guided;
    Potentials potentials;
    VertexMap goals;
    Frontier frontier;
    uint64_t settled;
    bool is_a_star;
    bool has_overflowed;
    double reach; /* the most that a vertex's distance and potential may add up to */
} RouteSearch;

static double bound_from(RouteSearch *search, uint32_t vertex)
{
    return search->is_guided ? potential_of(&search->potentials, vertex) : 0;
}

static bool offer(RouteSearch *search, uint32_t vertex, double distance)
{
    const double *old = vertex_map_find(&search->corridor->distances, vertex);
    /* A* needs only a good route, and would settle vertices again for each last bit gained. */
    double to_beat = !old ? INFINITE_COST : search->is_a_star ? *old * (1 - FLOOR_ERROR) : *old;
    if (distance >= to_beat || distance > search->terrain->max_distance)
        return true;
    double estimate = distance + bound_from(search, vertex);
    if (estimate > search->reach || estimate == INFINITE_COST)
        return true;
    return vertex_map_put(&search->corridor->distances, vertex, distance) &&
           frontier_add(&search->frontier,
                        (Queued){search->is_a_star ? estimate : distance, {vertex, distance}});
}

/* Asks at once for what the search and the rows will need of a vertex's neighbours. */
static void prefetch_around(const Terrain *terrain, uint32_t vertex, Range arcs)
{
    const Graph *graph = &terrain->adjacency.graph;
    const Hierarchy *hierarchy = terrain->hierarchy;
    __builtin_prefetch(&graph->vertex_ids[vertex]);
    if (terrain->is_transposed)
        return;
    if (graph->edge_ids)
        __builtin_prefetch(&graph->edge_ids[arcs.begin]);
    if (graph->arc_flags)
        __builtin_prefetch(&graph->arc_flags[arcs.begin]);
    for (size_t arc = arcs.begin; arc < arcs.end; arc++) {
        uint32_t head = graph->heads[arc];
        __builtin_prefetch(&hierarchy->pruned_nodes[hierarchy->contraction.skeleton.ranks[head]]);
        __builtin_prefetch(&graph->heads[graph->first_arc[head]]);
        if (graph->costs)
            __builtin_prefetch(&graph->costs[graph->first_arc[head]]);
    }
}

static bool settle(RouteSearch *search, Reached tail)
{
    Corridor *corridor = search->corridor;
    if (++search->settled > search->terrain->budget || !goes_on(search->host, search->settled))
        return false;
    Reached *reached = ROOM_FOR_ONE(search->host, &corridor->reached, Reached, corridor->count);
    if (!reached)
        return false;
    reached[corridor->count++] = tail;
    Range arcs = arcs_leaving(search->terrain, tail.vertex);
    if (search->is_guided)
        prefetch_around(search->terrain, tail.vertex, arcs);
    for (size_t place = arcs.begin; place < arcs.end; place++) {
        Move move = move_at(search->terrain, place);
        search->has_overflowed |= overflows(tail.distance, move.cost);
        if (!offer(search, move.head, tail.distance + move.cost))
            return false;
    }
    return true;
}

/* Looks for routes no longer than `length`. Returns the goal's distance, or NaN if it gave up. */
static double explore(RouteSearch *search, double length, bool is_a_star)
{
    const Terrain *terrain = search->terrain;
    /* A path has fewer arcs than there are vertices, and each of its sums is rounded once. */
    double rounding = 4 * DBL_EPSILON * terrain->adjacency.graph.vertex_count;
    search->reach = (length + terrain->drift->slack) * (1 + rounding);
    search->is_a_star = is_a_star;
    search->frontier.count = search->corridor->count = 0;
    if (!vertex_map_clear(&search->corridor->distances, FIRST_BITS))
        return NAN;
    for (size_t i = 0; i < search->ends.seeds.count; i++)
        if (!offer(search, search->ends.seeds.items[i].vertex,
                   search->ends.seeds.items[i].distance))
            return NAN;
    /* Vertices as far as the goal are settled too, since the tie rule looks at them. */
    double found = INFINITE_COST;
    size_t goals_left = search->goals.count;
    while (search->frontier.count > 0 && !(is_a_star && found != INFINITE_COST)) {
        Reached tail = frontier_take(&search->frontier);
        if (tail.distance > found)
            break;
        if (tail.distance > *vertex_map_find(&search->corridor->distances, tail.vertex))
            continue;
        const double *rest = vertex_map_find(&search->goals, tail.vertex);
        search->has_overflowed |= rest && overflows(tail.distance, *rest);
        if (rest && !search->ends.needs_every_goal)
            found = LESSER(tail.distance + *rest, found);
        else if (rest && --goals_left == 0)
            found = tail.distance;
        if (!settle(search, tail))
            return NAN;
    }
    return found;
}

static bool search_corridor(RouteSearch *search)
{
    double max_distance = search->terrain->max_distance;
    double length = search->is_guided ? INFINITE_COST : max_distance;
    for (size_t i = 0; search->is_guided && i < search->ends.seeds.count; i++) {
        Reached seed = search->ends.seeds.items[i];
        length = LESSER(seed.distance + bound_from(search, seed.vertex), length);
    }
    length = LESSER(length * (1 + FLOOR_ERROR), max_distance);
    double found = explore(search, length, false);
    /* A goal may be missing only because its distance is no float8. */
    if (search->has_overflowed && found == INFINITE_COST && max_distance == INFINITE_COST)
        return search_refuse_overflow(workspace_monitor(search->host),
                                      &search->terrain->adjacency.graph.cost_range);
    if (isnan(found) || found <= length || length == max_distance)
        return !isnan(found);
    if (found == INFINITE_COST)
        found = explore(search, max_distance, true);
    /* A* ignores the smallest gains, so it can miss a route that only just keeps to the limit. */
    if (isnan(found) || (found == INFINITE_COST && max_distance == INFINITE_COST))
        return !isnan(found);
    return !isnan(explore(search, LESSER(found, max_distance), false));
}

static bool list_goals(RouteSearch *search)
{
    ReachedList goals = search->ends.goals;
    if (!vertex_map_clear(&search->goals, bit_length(goals.count | 1) + GOAL_BITS_TO_SPARE))
        return false;
    for (size_t i = 0; i < goals.count; i++)
        if (!vertex_map_lower(&search->goals, goals.items[i].vertex, goals.items[i].distance))
            return false;
    return true;
}

bool corridor_find(Workspace *host, const Terrain *terrain, CorridorEnds ends, Corridor *corridor)
{
    RouteSearch search = {host,
                          terrain,
                          ends,
                          corridor,
                          terrain->hierarchy && ends.goals.count > 0 && !ends.needs_every_goal,
                          .goals.host = host,
                          .frontier.host = host};
    corridor->distances.host = host;
    corridor->is_complete =
        (!search.is_guided || potentials_start(&search.potentials, host, terrain->hierarchy,
                                               ends.goals, terrain->is_transposed)) &&
        list_goals(&search) && search_corridor(&search) && monitor_running(workspace_monitor(host));
    RELEASE(host, search.frontier.heap.memory, search.goals.values);
    if (search.is_guided)
        potentials_end(&search.potentials);
    return corridor->is_complete;
}
