/* gpu_route as the engine sees it. */
#include "graph/routes/route.h"

#include <inttypes.h>

#include "common/clock.h"
#include "graph/jobs/routing.h"

static void put_leg(const Chunk *rows, uint32_t row, uint32_t leg, double cost, double distance)
{
    chunk_put_integer(rows, ROUTE_SEQ, row, row + 1);
    chunk_put_integer(rows, ROUTE_LEG, row, leg + 1);
    chunk_put_real(rows, ROUTE_COST, row, cost);
    chunk_put_real(rows, ROUTE_DISTANCE, row, distance);
}

/* A leg that goes nowhere gets one row all the same. */
static JobResult *write_route(const Routing *routing, const Route *route)
{
    JobResult *result =
        result_of_rows(routing->assignment->host, route->count + route->legs_found, ROUTE_COLUMNS);
    if (!result)
        return NULL;
    Chunk *rows = &result->chunk;
    const Stretch *stretches = route->stretches.memory;
    double distance = 0;
    size_t next = 0;
    rows->rows = 0;
    for (uint32_t leg = 0; leg < route->legs_found; leg++) {
        if (next == route->count || stretches[next].leg != leg) {
            const Place *stop = &routing->sources.places[leg];
            chunk_put_integer(rows, ROUTE_EDGE, rows->rows, routing->lines->lines[stop->line].id);
            chunk_put_real(rows, ROUTE_FROM, rows->rows, stop->fraction);
            chunk_put_real(rows, ROUTE_TO, rows->rows, stop->fraction);
            put_leg(rows, rows->rows++, leg, 0, distance);
        }
        for (; next < route->count && stretches[next].leg == leg; next++) {
            const Stretch *own = &stretches[next];
            distance = own->distance;
            put_reach(routing, rows, ROUTE_EDGE, rows->rows,
                      (Reach){own->arc, own->from_fraction, own->to_fraction, .share = 1});
            put_leg(rows, rows->rows++, leg, own->cost, distance);
        }
    }
    return result;
}

/* Any rows would pass for the whole route, so there are none. */
static JobResult *report_no_route(const Routing *routing, uint32_t leg)
{
    Error notice =
        error_make(SQLSTATE_SUCCESS, "no route leads from stop %" PRIu32 " to stop %" PRIu32,
                   leg + 1, leg + 2);
    assignment_add_notice(routing->assignment, &notice);
    return result_of_rows(routing->assignment->host, 0, ROUTE_COLUMNS);
}

static bool check_stops(const Routing *routing)
{
    for (uint32_t stop = 0; stop < routing->sources.sites.count; stop++)
        if (isnan(routing->sources.points[stop].x))
            return monitor_refuse(workspace_monitor(routing->assignment->host), SQLSTATE_NULL_VALUE,
                                  "Leave that stop out, as array_agg with FILTER does.",
                                  "element %" PRIu32 " of stops is NULL", stop + 1);
    return true;
}

static bool find_route(Routing *routing, Route *route)
{
    PlacedList first = routing->sources;
    if (!route_find(&routing->streets, first.sites, route))
        return false;
    if (route->legs_found + 1 >= first.sites.count)
        return true;
    return routing_move_stranded(routing, "stops", &first, &routing->sources) &&
           (routing->sources.places == first.places ||
            route_find(&routing->streets, routing->sources.sites, route));
}

static JobResult *run(Assignment *assignment)
{
    Routing *routing = &(Routing){0};
    if (!routing_start(routing, assignment) || !check_stops(routing) ||
        !streets_find_hierarchy(&routing->streets, routing->asked->travel.method))
        return NULL;
    const Streets *streets = &routing->streets;
    Route route = {0};
    double began = clock_ms();
    if (!find_route(routing, &route))
        return NULL;
    streets_count_time(streets, clock_ms() - began, route.settled / GREATER(route.legs_found, 1));
    assignment_set_method(assignment, streets->terrain.hierarchy ? "hierarchy" : "dijkstra");
    assignment_set_detail(assignment, "settled", route.settled);
    routing_leave_gpu(routing);
    return route.legs_found + 1 < routing->sources.sites.count
               ? report_no_route(routing, route.legs_found)
               : write_route(routing, &route);
}

const Algorithm place_route = ROUTING(run);
