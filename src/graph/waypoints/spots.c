/*
 * pgRouting cuts each edge at its points and builds a new graph. Here the graph is shared, so the
 * points are only sorted along their edges, and those that a call names become sites (streets.c).
 *
 * On a two-way street, a point on one side belongs to the lane that the driving side gives it. A
 * route from it gets to the other lane by turning round at the next point that is on both sides, or
 * else at the end of the edge. A route to it does the reverse. That turn is part of the site, as a
 * passage with a detour, so it is possible even where restrictions leave no other U-turn. Otherwise
 * nothing could leave a dead end.
 */
#include "graph/waypoints/spots.h"

#include <inttypes.h>

#include "engine/long_loop.h"
#include "engine/sort.h"

static bool check_point(const Streets *streets, const Waypoint *point)
{
    Monitor *monitor = workspace_monitor(streets->assignment->host);
    const Graph *plain = streets->plain;
    if (point->pid < 0)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                              "Give points positive pids, and negate them only as starts and ends.",
                              "a point has the pid %" PRId64, point->pid);
    if (!(point->fraction >= 0 && point->fraction <= 1))
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                              "Use a number from 0 to 1, as ST_LineLocatePoint gives.",
                              "point %" PRId64 " has a fraction of %s", point->pid,
                              spell_real(point->fraction).text);
    return place_of_id(plain->vertex_ids, plain->vertex_count, -point->pid) == NO_VERTEX ||
           monitor_refuse(monitor, SQLSTATE_INVALID_VALUE, "Give the point another pid.",
                          "%" PRId64 " is the id of both a vertex and point %" PRId64, -point->pid,
                          point->pid);
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(((const Waypoint *)left)->pid, ((const Waypoint *)right)->pid);
}

static int compare_places(const void *left, const void *right)
{
    const Waypoint *a = left;
    const Waypoint *b = right;
    return COMPARE_OR(a->edge, b->edge,
                      COMPARE_OR(a->fraction, b->fraction, COMPARE(a->pid, b->pid)));
}

static int compare_names(const void *left, const void *right)
{
    return COMPARE(((const NamedSpot *)left)->id, ((const NamedSpot *)right)->id);
}

static bool refuse_two_places(Monitor *monitor, const Waypoint *a, const Waypoint *b)
{
    return monitor_refuse(
        monitor, SQLSTATE_INVALID_VALUE,
        "Give each point one row, as DISTINCT ON (pid) does, or each row a pid of its own.",
        "point %" PRId64 " is both at %s of edge %" PRId64 " and at %s of edge %" PRId64 "%s",
        a->pid, spell_real(a->fraction).text, a->edge, spell_real(b->fraction).text, b->edge,
        a->side == b->side ? "" : ", on another side");
}

/* Leaves one row for each pid, in the order of their places. */
static bool sort_points(const Streets *streets, Waypoint *points, uint32_t *count)
{
    Workspace *host = streets->assignment->host;
    if (!sort_items(host, points, *count, sizeof *points, compare_pids))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        if (!goes_on(host, i) || !check_point(streets, &points[i]))
            return false;
        if (kept == 0 || points[kept - 1].pid != points[i].pid)
            points[kept++] = points[i];
        else if (compare_places(&points[kept - 1], &points[i]) != 0 ||
                 points[kept - 1].side != points[i].side)
            return refuse_two_places(workspace_monitor(host), &points[kept - 1], &points[i]);
    }
    *count = kept;
    return sort_items(host, points, kept, sizeof *points, compare_places);
}

/* A fraction counts from the source, so rows with one id must agree even on which end that is. */
static bool find_arcs(const Streets *streets, const Directory *directory, Range listed, Spot *spot)
{
    const uint32_t *ends = directory->arcs[listed.begin].ends;
    for (size_t place = listed.begin; place < listed.end; place++)
        if (memcmp(directory->arcs[place].ends, ends, sizeof spot->ends) != 0)
            return monitor_refuse(workspace_monitor(streets->assignment->host),
                                  SQLSTATE_INVALID_VALUE, "Give each edge an id of its own.",
                                  "point %" PRId64 " lies on edge %" PRId64
                                  ", which is the id of several edges",
                                  spot->given.pid, spot->given.edge);
    for (int way = 0; way < 2; way++) {
        Site site = NOWHERE;
        site_add_passage(&site, streets, (EdgePoint){spot->given.edge, {ends[0], ends[1]}, 0, 0},
                         way);
        spot->ends[way] = ends[way];
        spot->arcs[way] = site.passage_count > 0 ? site.passages[0].arc : NO_ARC;
    }
    return true;
}

/* On a one-way street, either side will do. */
static void add_spot(Spots *spots, Spot spot, Side driving_side)
{
    bool has_one_lane = driving_side != SIDE_BOTH && spot.given.side != SIDE_BOTH &&
                        spot.arcs[0] != NO_ARC && spot.arcs[1] != NO_ARC;
    for (int way = 0; way < 2; way++) {
        Lane *lane = &spots->lanes[way];
        spot.stops[way] =
            has_one_lane ? (spot.given.side != driving_side) == way : spot.arcs[way] != NO_ARC;
        if (spot.stops[way])
            lane->spots[lane->count++] = spots->count;
    }
    if (spot.stops[0] && spot.stops[1] && !is_on_junction(&spot))
        spots->turnings.spots[spots->turnings.count++] = spots->count;
    spots->names[spots->count] = (NamedSpot){-spot.given.pid, spots->count};
    spots->items[spots->count++] = spot;
}

static void notice_strays(Assignment *assignment, const Waypoint *example, uint32_t count)
{
    Error notice = error_make(SQLSTATE_SUCCESS, "skipped %" PRIu32 " of the points", count);
    error_detail(&notice,
                 "No route leads to or from them. For one, point %" PRId64 " lies on edge %" PRId64
                 ", which is the id of no edge.",
                 example->pid, example->edge);
    assignment_add_notice(assignment, &notice);
}

static bool list_spots(Spots *spots, const Waypoint *sorted, uint32_t count, Side driving_side)
{
    Assignment *assignment = spots->streets->assignment;
    const Directory *directory = graph_directory(assignment);
    const Waypoint *stray = NULL;
    Spot spot = {0};
    Range listed = {0};
    for (uint32_t i = 0; directory && i < count && goes_on(assignment->host, i); i++) {
        spot.given = sorted[i];
        if (i == 0 || sorted[i].edge != sorted[i - 1].edge) {
            listed = directory_find(directory, sorted[i].edge);
            if (listed.begin < listed.end && !find_arcs(spots->streets, directory, listed, &spot))
                return false;
        }
        if (listed.begin < listed.end)
            add_spot(spots, spot, driving_side);
        else if (!stray)
            stray = &sorted[i];
    }
    if (stray)
        notice_strays(assignment, stray, count - spots->count);
    return monitor_running(workspace_monitor(assignment->host));
}

bool spots_place(Spots *spots, const Streets *streets, const Waypoint *points, uint32_t count,
                 Side driving_side)
{
    Workspace *host = streets->assignment->host;
    *spots = (Spots){.streets = streets};
    if (count == 0)
        return true;
    Waypoint *sorted = UPLOAD(host, Waypoint, points, count);
    if (!sorted || !sort_points(streets, sorted, &count))
        return false;
    spots->items = ALLOCATE(host, Spot, count);
    spots->names = ALLOCATE(host, NamedSpot, count);
    spots->lanes[0].spots = ALLOCATE(host, uint32_t, count);
    spots->lanes[1].spots = ALLOCATE(host, uint32_t, count);
    spots->turnings.spots = ALLOCATE(host, uint32_t, count);
    if (!monitor_running(workspace_monitor(host)) ||
        !list_spots(spots, sorted, count, driving_side))
        return false;
    RELEASE(host, sorted);
    return sort_items(host, spots->names, spots->count, sizeof *spots->names, compare_names);
}

uint32_t spot_of_id(const Spots *spots, int64_t id)
{
    uint32_t place = 0;
    BISECT(place, spots->count, middle, spots->names[middle].id < id);
    return place < spots->count && spots->names[place].id == id ? spots->names[place].spot
                                                                : NO_SPOT;
}

uint32_t spot_after(const Spots *spots, const Lane *lane, int64_t edge, uint32_t from,
                    bool is_backward)
{
    uint32_t place = 0;
    if (from == NO_SPOT)
        BISECT(place, lane->count, middle,
               COMPARE(spots->items[lane->spots[middle]].given.edge, edge) < is_backward);
    else
        BISECT(place, lane->count, middle, lane->spots[middle] < from + !is_backward);
    place -= is_backward;
    return place < lane->count && spots->items[lane->spots[place]].given.edge == edge
               ? lane->spots[place]
               : NO_SPOT;
}

/* One at the very same place counts, even if its pid puts it behind. */
uint32_t turning_from(const Spots *spots, uint32_t spot, bool is_backward)
{
    const Waypoint *own = &spots->items[spot].given;
    uint32_t behind = spot_after(spots, &spots->turnings, own->edge, spot, !is_backward);
    return behind != NO_SPOT && spots->items[behind].given.fraction == own->fraction
               ? behind
               : spot_after(spots, &spots->turnings, own->edge, spot, is_backward);
}

static Passage passage_at(const Spot *spot, bool is_backward, double fraction, double detour)
{
    return (Passage){spot->ends[is_backward], spot->arcs[is_backward],
                     is_backward ? 1 - fraction : fraction, fraction, detour};
}

static bool is_restricted(const Streets *streets, uint32_t from, uint32_t onto)
{
    const TurnGraph *turns = streets->turns;
    const Graph *plain = streets->plain;
    return turns &&
           !arc_has_flag(&turns->states, turn_onto(turns, plain, from, plain->heads[from], onto),
                         TURN_IS_U_TURN);
}

/* A U-turn that a restriction bans or prices is left to the search, which knows its cost. */
static void add_other_lane(const Spots *spots, uint32_t place, bool is_target, Site *site)
{
    const Spot *spot = &spots->items[place];
    bool own_way = spot->stops[1];
    bool first_way = own_way != is_target;
    uint32_t turning = turning_from(spots, place, first_way);
    if (turning == NO_SPOT &&
        is_restricted(spots->streets, spot->arcs[first_way], spot->arcs[!first_way]))
        return;
    double fraction = fraction_towards(spots, turning, first_way);
    double cost = arc_cost(spots->streets->plain, spot->arcs[own_way]);
    site->passages[site->passage_count++] =
        passage_at(spot, !own_way, fraction, fabs(fraction - spot->given.fraction) * cost);
}

Site site_of_id(const Spots *spots, int64_t id, bool is_target)
{
    const Graph *plain = spots->streets->plain;
    uint32_t place = spot_of_id(spots, id);
    if (place == NO_SPOT)
        return (Site){.vertex = place_of_id(plain->vertex_ids, plain->vertex_count, id)};
    const Spot *spot = &spots->items[place];
    if (is_on_junction(spot))
        return (Site){.vertex = junction_of(spot)};
    Site site = NOWHERE;
    for (int way = 0; way < 2; way++)
        if (spot->stops[way])
            site.passages[site.passage_count++] = passage_at(spot, way, spot->given.fraction, 0);
    if (site.passage_count == 1 && spot->arcs[0] != NO_ARC && spot->arcs[1] != NO_ARC)
        add_other_lane(spots, place, is_target, &site);
    return site;
}
