/*
 * Dijkstra's algorithm from the spur, which enters no earlier vertex of the root, and no vertex
 * through which the guide says that a path would be longer than the limit. So it sees a narrow
 * corridor, and yet the best way within the limit lies wholly inside that. If there is none, the
 * least of the lengths that were turned away tells how far the limit has to rise.
 *
 * Sums go on from the spur's own distance, so they round as they do along the whole path.
 *
 * Ties are broken by the rule of search.c, so the way depends on neither the guide nor the order of
 * the arcs. That rule prefers the fewest hops over arcs that add no distance. The vertices at one
 * distance are therefore settled in the order of those hops, from a second queue.
 */
#include "graph/alternatives/spur.h"

#include "engine/growing_list.h"
#include "engine/long_loop.h"
#include "graph/paths/search_steps.h"

#define FIRST_BITS 11
#define FIRST_BAN_BITS 3

/* Clearing a table takes as long as it is large, so one that has grown this much is let go. */
#define MOST_KEPT_BITS 15

/* The best way to a vertex so far. The spur's is the first. */
typedef struct Visit {
    Reached at;
    uint32_t hops;
    uint32_t parent; /* a visit */
    uint32_t arc;
} Visit;

static Visit *visit_at(const SpurSearch *search, uint32_t place)
{
    return (Visit *)search->visits.memory + place;
}

static bool add_visit(SpurSearch *search, Visit visit)
{
    uint32_t count = search->visit_count;
    if (!ROOM_FOR_ONE(search->guide->host, &search->visits, Visit, count))
        return false;
    *visit_at(search, count) = visit;
    return vertex_map_put(&search->places, visit.at.vertex, search->visit_count++);
}

static bool clear(Workspace *host, VertexMap *map, int bits)
{
    if (map->bits > MOST_KEPT_BITS) {
        RELEASE(host, map->values);
        *map = (VertexMap){0};
    }
    map->host = host;
    return vertex_map_clear(map, bits);
}

static bool follow_path(SpurSearch *search, const PathVertex *path, uint32_t size)
{
    Workspace *host = search->guide->host;
    search->path = path;
    if (!clear(host, &search->along_path, FIRST_BITS))
        return false;
    for (uint32_t i = 0; i < size; i++)
        if (!goes_on(host, i) || !vertex_map_put(&search->along_path, path[i].vertex, i))
            return false;
    return true;
}

bool spur_start(SpurSearch *search, const PathVertex *path, uint32_t size, uint32_t spur)
{
    Workspace *host = search->guide->host;
    search->spur = spur;
    search->by_distance.host = search->by_hops.host = host;
    search->by_distance.count = search->by_hops.count = search->visit_count = 0;
    return (path == search->path || follow_path(search, path, size)) &&
           clear(host, &search->bans, FIRST_BAN_BITS) && clear(host, &search->places, FIRST_BITS) &&
           add_visit(search, (Visit){{path[spur].vertex, path[spur].distance}, 0, 0, NO_ARC});
}

bool spur_ban(SpurSearch *search, const PathVertex *path)
{
    return vertex_map_put(&search->bans, search->joins_parallels ? path[1].vertex : path->arc, 0);
}

static uint64_t parent_of(const SpurSearch *search, const Visit *visit)
{
    return (uint64_t)visit_at(search, visit->parent)->at.vertex << 32 | visit->arc;
}

static int compare_progress(const Visit *a, const Visit *b)
{
    return a->at.distance != b->at.distance ? COMPARE(a->at.distance, b->at.distance)
                                            : COMPARE(a->hops, b->hops);
}

/* The queues hold a visit's number in the place of a vertex. */
static bool enqueue(SpurSearch *search, uint32_t place)
{
    const Visit *visit = visit_at(search, place);
    Reached entry = {place, visit->at.distance};
    return visit->hops > 0 ? frontier_add(&search->by_hops, (Queued){visit->hops, entry})
                           : frontier_add(&search->by_distance, (Queued){entry.distance, entry});
}

static bool offer(SpurSearch *search, Visit visit)
{
    const double *place = vertex_map_find(&search->places, visit.at.vertex);
    if (!place) {
        if (vertex_map_number(&search->along_path, visit.at.vertex) < search->spur)
            return true;
        double least = guide_least_length(search->guide, visit.at);
        if (least <= search->limit && least != INFINITE_COST)
            return add_visit(search, visit) && enqueue(search, search->visit_count - 1);
        search->length = LESSER(least, search->length);
        return true;
    }
    if (*place == 0)
        return true;
    Visit *old = visit_at(search, (uint32_t)*place);
    int order = compare_progress(&visit, old);
    if (order < 0 ||
        (order == 0 && parent_precedes(&search->guide->terrain->adjacency.graph,
                                       parent_of(search, &visit), parent_of(search, old))))
        *old = visit;
    return order >= 0 || enqueue(search, (uint32_t)*place);
}

static bool settle(SpurSearch *search, uint32_t place)
{
    const Terrain *terrain = search->guide->terrain;
    Visit tail = *visit_at(search, place);
    Range arcs = arcs_leaving(terrain, tail.at.vertex);
    for (size_t next = arcs.begin; next < arcs.end; next++) {
        Move move = move_at(terrain, next);
        if (place == 0 &&
            vertex_map_find(&search->bans, search->joins_parallels ? move.head : move.arc))
            continue;
        double distance = tail.at.distance + move.cost;
        uint32_t hops = distance == tail.at.distance ? tail.hops + 1 : 0;
        search->guide->has_overflowed |= overflows(tail.at.distance, move.cost);
        if (!offer(search, (Visit){{move.head, distance}, hops, place, move.arc}))
            return false;
    }
    return goes_on(search->guide->host, ++search->settled);
}

bool spur_explore(SpurSearch *search, double limit)
{
    search->limit = limit;
    search->length = INFINITE_COST;
    if (!enqueue(search, 0))
        return false;
    double distance = visit_at(search, 0)->at.distance;
    while (search->by_distance.count + search->by_hops.count > 0) {
        bool counts_hops =
            search->by_hops.count > 0 &&
            (search->by_distance.count == 0 || frontier_least(&search->by_distance) > distance);
        Reached entry = frontier_take(counts_hops ? &search->by_hops : &search->by_distance);
        const Visit *visit = visit_at(search, entry.vertex);
        distance = entry.distance;
        if (distance > visit->at.distance)
            continue;
        if (visit->at.vertex == search->guide->target) {
            search->length = LESSER(distance, search->length);
            break;
        }
        if (!settle(search, entry.vertex))
            return false;
    }
    /* The potentials are infinite once the job has stopped. */
    return monitor_running(workspace_monitor(search->guide->host));
}

static uint32_t place_of_target(const SpurSearch *search)
{
    return vertex_map_number(&search->places, search->guide->target);
}

uint32_t spur_way_size(const SpurSearch *search)
{
    uint32_t size = 1;
    for (uint32_t place = place_of_target(search); place != 0; size++)
        place = visit_at(search, place)->parent;
    return size;
}

void spur_write_way(const SpurSearch *search, PathVertex *way, uint32_t size)
{
    const Visit *visit = visit_at(search, place_of_target(search));
    for (uint32_t arc = NO_ARC; size-- > 0; visit = visit_at(search, visit->parent)) {
        way[size] = (PathVertex){visit->at.vertex, arc, visit->at.distance};
        arc = visit->arc;
    }
}
