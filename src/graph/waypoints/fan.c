/*
 * The search ends once it has every target, or keeps to a corridor if there is a hierarchy and only
 * one target. Its parents are then chosen once, and each route is read off them when its rows are
 * wanted. So a source with very many targets costs one search, and holds one route at a time.
 *
 * Of equally cheap ways to reach a target, that which stays on one arc wins, and then that from the
 * state with the least name. Neither depends on the other targets, or on the hierarchy.
 */
#include "graph/waypoints/fan.h"

/* The best route that enters no state. Its arc is NO_ARC if it takes none. */
static double find_direct(const Fan *fan, const Site *target, uint32_t *arc)
{
    *arc = NO_ARC;
    if (target->vertex != NO_VERTEX && target->vertex == fan->source.vertex)
        return 0;
    double least = INFINITE_COST;
    for (size_t i = 0; i < fan->departures.count; i++)
        for (uint32_t passage = 0; passage < target->passage_count; passage++) {
            const Passage *to = &target->passages[passage];
            double cost = cost_along(fan->streets, &link_at(&fan->departures, i)->along, to);
            *arc = cost < least ? to->arc : *arc;
            least = LESSER(cost, least);
        }
    return least;
}

bool fan_add_target(Fan *fan, const Site *target)
{
    if (fan->target_count++ == 0 &&
        !list_departures(fan->streets, &fan->source, NO_PAST, &fan->departures))
        return false;
    double direct = find_direct(fan, target, &(uint32_t){0});
    fan->reach = GREATER(direct, fan->reach);
    return list_arrivals(fan->streets, target, &fan->arrivals);
}

bool fan_search(Fan *fan, bool needs_pieces)
{
    Terrain terrain = fan->streets->terrain;
    terrain.max_distance = fan->reach;
    CorridorEnds ends = {ends_of(&fan->departures), ends_of(&fan->arrivals), fan->target_count > 1};
    if (ends.goals.count == 0)
        return true;
    if (!corridor_find(fan->streets->assignment->host, &terrain, ends, &fan->corridor))
        return false;
    return !needs_pieces ||
           (fan->parents = choose_parents(fan->streets, &fan->corridor, ends.seeds));
}

static Piece *make_room(const Fan *fan, Trail *trail, size_t count)
{
    trail->count = count;
    return SCRATCH(fan->streets->assignment->host, &trail->pieces, Piece, count);
}

static double penalty_of_arrival(const Streets *streets, uint32_t state, const Passage *along)
{
    const TurnGraph *turns = streets->turns;
    return turns
               ? penalty_of(turns, turn_onto(turns, streets->plain, state, along->tail, along->arc))
               : 0;
}

/* The pieces are written from the end. Either all departures take an arc, or none does. */
static bool list_pieces(const Fan *fan, size_t arrival, Trail *trail)
{
    const Streets *streets = fan->streets;
    uint32_t state = ends_of(&fan->arrivals).items[arrival].vertex;
    const Passage *to = &link_at(&fan->arrivals, arrival)->along;
    const Parent *step = parent_of(&fan->corridor, fan->parents, state);
    bool has_first = link_at(&fan->departures, 0)->along.arc != NO_ARC;
    Piece *pieces = make_room(fan, trail, has_first + step->moves + (to->arc != NO_ARC));
    if (!pieces)
        return false;
    if (to->arc != NO_ARC)
        pieces[trail->count - 1] = (Piece){to->arc, penalty_of_arrival(streets, state, to)};
    for (; step->moves > 0; step = parent_of(&fan->corridor, fan->parents, step->tail))
        pieces[has_first + step->moves - 1] =
            (Piece){arc_of_move(streets, step->move), penalty_of_move(streets, step->move)};
    if (has_first)
        pieces[0] = (Piece){link_at(&fan->departures, step->move.arc)->along.arc, 0};
    return true;
}

bool fan_trace(Fan *fan, const Site *target, Trail *trail)
{
    const int64_t *names = fan->streets->terrain.adjacency.graph.vertex_ids;
    uint32_t direct_arc;
    trail->distance = find_direct(fan, target, &direct_arc);
    trail->count = fan->arrivals.count = 0;
    if (!list_arrivals(fan->streets, target, &fan->arrivals))
        return false;
    ReachedList goals = ends_of(&fan->arrivals);
    const Reached *best = NULL;
    for (size_t i = 0; i < goals.count; i++) {
        const Reached *goal = &goals.items[i];
        double total = corridor_distance(&fan->corridor, goal->vertex) + goal->distance;
        if (total < trail->distance ||
            (best && total == trail->distance && names[goal->vertex] < names[best->vertex])) {
            best = goal;
            trail->distance = total;
        }
    }
    if (best)
        return !fan->parents || list_pieces(fan, best - goals.items, trail);
    Piece *only = direct_arc == NO_ARC ? NULL : make_room(fan, trail, 1);
    if (only)
        *only = (Piece){direct_arc, 0};
    return only || direct_arc == NO_ARC;
}

void fan_release(const Fan *fan)
{
    Workspace *host = fan->streets->assignment->host;
    links_release(fan->streets, &fan->departures);
    links_release(fan->streets, &fan->arrivals);
    corridor_release(host, &fan->corridor);
    RELEASE(host, fan->parents);
}
