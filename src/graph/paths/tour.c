/*
 * A tour visits vertices in a given order, by the shortest path from each to the next.
 *
 * All legs are found in one query, so that they share its threads or lanes. Where U-turns are to be
 * avoided, a leg that leaves by the edge on which the one before it arrived is then found again
 * with that edge closed. If that leaves no way, as at the end of a blind alley, the U-turn stays.
 * The new leg may arrive by another edge, so the legs are looked at in order.
 */
#include "graph/paths/itinerary.h"

/* pgRouting's edge for the last row of a whole tour. */
#define END_OF_TOUR (-2)

static bool has_path(const Leg *leg)
{
    return leg->waypoints.begin < leg->waypoints.end;
}

static bool avoid_u_turn(Itinerary *tour, const Leg *before, Leg *leg)
{
    if (!has_path(before) || !has_path(leg))
        return true;
    int64_t arrival = waypoint_at(tour, before->waypoints.end - 2)->edge;
    if (waypoint_at(tour, leg->waypoints.begin)->edge != arrival)
        return true;
    Leg detour = *leg;
    if (!itinerary_route(tour, &detour, 1, &arrival))
        return false;
    if (has_path(&detour))
        *leg = detour;
    return true;
}

/* Legs with the same ends share their waypoints, so the last gets copies before it is marked. */
static bool mark_end(Itinerary *tour)
{
    while (tour->leg_count > 0 && !has_path(&tour->legs[tour->leg_count - 1]))
        tour->leg_count--;
    if (tour->leg_count == 0)
        return true;
    Range *last = &tour->legs[tour->leg_count - 1].waypoints;
    size_t first_copy = tour->waypoint_count;
    for (size_t place = last->begin; place < last->end; place++) {
        Waypoint copy = *waypoint_at(tour, place);
        copy.edge = place + 1 < last->end ? copy.edge : END_OF_TOUR;
        if (!itinerary_add(tour, &copy))
            return false;
    }
    *last = (Range){first_copy, tour->waypoint_count};
    return true;
}

JobResult *tour_find(const Query *query)
{
    const PathParameters *asked = query->asked;
    size_t count = GREATER(asked->source_count, 1) - 1;
    Itinerary *tour = itinerary_open(query);
    if (!tour || !(tour->legs = ALLOCATE(tour->host, Leg, count)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        tour->legs[i] = (Leg){.source = query_id(query, i), .target = query_id(query, i + 1)};
    if (!itinerary_route(tour, tour->legs, count, NULL))
        return NULL;
    for (size_t i = 0; asked->needs_every_leg && i < count; i++)
        if (!has_path(&tour->legs[i]))
            return &tour->result;
    for (size_t i = 1; asked->avoids_u_turns && i < count; i++)
        if (!avoid_u_turn(tour, &tour->legs[i - 1], &tour->legs[i]))
            return NULL;
    tour->leg_count = count;
    return mark_end(tour) ? &tour->result : NULL;
}
