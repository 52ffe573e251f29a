/*
 * One search gives the least distance at which each arc can be entered. From there a way runs along
 * the arc, as far as the limit allows. Two ways may come towards each other on a two-way street,
 * and then each ends where they meet. So no part of an edge is listed twice, lengths can be added
 * up, and every distance is the true one for its place.
 *
 * The source cuts its own edge into two sides, each with ways of its own.
 */
#include "graph/routes/catchment.h"

#include "engine/long_loop.h"
#include "engine/sort.h"

#define FIRST_BITS 10

typedef struct Way {
    int64_t id;
    bool is_second_side; /* from the source to the row's target */
    bool is_backward;
    double start; /* the distance at which it begins */
    double cost;  /* of all of it */
    Reach whole;
} Way;

static int compare_ways(const void *left, const void *right)
{
    const Way *a = left;
    const Way *b = right;
    return COMPARE_OR(
        a->id, b->id,
        COMPARE_OR(a->is_second_side, b->is_second_side, COMPARE(a->is_backward, b->is_backward)));
}

/* From arcs to distances. A vertex's own arcs are entered at once, whatever the restrictions. */
static bool find_entries(const Streets *streets, const Site *source, VertexMap *entries)
{
    Workspace *host = streets->assignment->host;
    const Terrain *terrain = &streets->terrain;
    Links seeds = {0};
    Corridor corridor = {0};
    bool done = vertex_map_clear(entries, FIRST_BITS) &&
                list_departures(streets, source, NO_PAST, &seeds) &&
                corridor_find(host, terrain, (CorridorEnds){.seeds = ends_of(&seeds)}, &corridor);
    for (size_t i = 0; done && source->vertex != NO_VERTEX && i < seeds.count; i++)
        done = link_at(&seeds, i)->along.arc == NO_ARC ||
               vertex_map_put(entries, link_at(&seeds, i)->along.arc, 0);
    for (size_t i = 0; done && i < corridor.count; i++) {
        Reached state = ((const Reached *)corridor.reached.memory)[i];
        Range arcs = arcs_leaving(terrain, state.vertex);
        for (size_t place = arcs.begin; done && place < arcs.end; place++) {
            Move move = move_at(terrain, place);
            double entry = state.distance + penalty_of_move(streets, move);
            done = entry == INFINITE_COST || entry > terrain->max_distance ||
                   vertex_map_lower(entries, arc_of_move(streets, move), entry);
        }
        done = done && goes_on(host, i);
    }
    links_release(streets, &seeds);
    corridor_release(host, &corridor);
    return done;
}

static Way way_along(const Graph *plain, uint32_t arc, double start)
{
    return (Way){plain->edge_ids[arc],
                 false,
                 arc_has_flag(plain, arc, ARC_RUNS_BACKWARD),
                 start,
                 arc_cost(plain, arc),
                 {.arc = arc, NAN, NAN}};
}

static size_t list_ways(const Graph *plain, const Site *source, const VertexMap *entries, Way *ways)
{
    const Passage *passages = source->passages;
    Way *next = ways;
    for (const Passage *own = passages; own < passages + source->passage_count; own++, next++) {
        *next = way_along(plain, own->arc, 0);
        next->is_second_side = !next->is_backward;
        next->cost *= 1 - own->share;
        next->whole.from_fraction = own->fraction;
    }
    for (size_t place = 0; place < vertex_map_capacity(entries); place++) {
        if (entries->keys[place] == NO_VERTEX)
            continue;
        *next = way_along(plain, entries->keys[place], entries->values[place]);
        for (const Passage *own = passages; own < passages + source->passage_count; own++)
            if (own->arc == next->whole.arc) {
                next->is_second_side = next->is_backward;
                next->cost *= own->share;
                next->whole.to_fraction = own->fraction;
            }
        next++;
    }
    return next - ways;
}

/* The share of the first of two opposite ways that it reaches no later than the other does. */
static double share_before_meeting(const Way *first, const Way *second)
{
    if (first->start + first->cost <= second->start)
        return 1;
    if (second->start + second->cost <= first->start)
        return 0;
    return (second->start - first->start + second->cost) / (first->cost + second->cost);
}

static void add_reach(Catchment *catchment, const Way *way, double share, double max_distance)
{
    Reach reach = way->whole;
    reach.share = share;
    reach.distance = way->start + share * way->cost;
    if (reach.distance > max_distance) {
        reach.share = LESSER((max_distance - way->start) / way->cost, share);
        reach.distance = max_distance;
    }
    if (reach.share > 0)
        ((Reach *)catchment->reaches.memory)[catchment->count++] = reach;
}

bool catchment_find(const Streets *streets, const Site *source, Catchment *catchment)
{
    Workspace *host = streets->assignment->host;
    double limit = streets->rules->max_distance;
    VertexMap entries = {.host = host};
    Way *ways = find_entries(streets, source, &entries)
                    ? ALLOCATE(host, Way, entries.count + source->passage_count)
                    : NULL;
    size_t count = ways ? list_ways(streets->plain, source, &entries, ways) : 0;
    bool done = ways && sort_items(host, ways, count, sizeof *ways, compare_ways) &&
                SCRATCH(host, &catchment->reaches, Reach, count);
    catchment->count = 0;
    for (size_t i = 0; done && i < count; i++) {
        const Way *way = &ways[i];
        bool is_met =
            i + 1 < count && way[1].id == way->id && way[1].is_second_side == way->is_second_side;
        double share = is_met ? share_before_meeting(way, way + 1) : 1;
        add_reach(catchment, way, share, limit);
        if (is_met)
            add_reach(catchment, &ways[++i], 1 - share, limit);
    }
    RELEASE(host, ways, entries.values);
    return done;
}
