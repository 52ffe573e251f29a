/* gpu_route as the engine sees it. */
#include "graph/routes/route.h"

#include <inttypes.h>

#include "common/clock.h"
#include "graph/jobs/stranded.h"

static void put_leg(const Chunk *rows, uint32_t row, uint32_t leg, double cost, double distance)
{
    chunk_put_integer(rows, ROUTE_SEQ, row, row + 1);
    chunk_put_integer(rows, ROUTE_LEG, row, leg + 1);
    chunk_put_real(rows, ROUTE_COST, row, cost);
    chunk_put_real(rows, ROUTE_DISTANCE, row, distance);
}

/* It lies on the stretch before or after it, so that no edge seems to be turned into. */
static void put_standstill(const Routing *routing, const Route *route, size_t next,
                           const Chunk *rows)
{
    if (route->count == 0) {
        const Place *stop = routing->sources.places;
        chunk_put_integer(rows, ROUTE_EDGE, rows->rows, routing->lines->lines[stop->line].id);
        chunk_put_real(rows, ROUTE_FROM, rows->rows, stop->fraction);
        chunk_put_real(rows, ROUTE_TO, rows->rows, stop->fraction);
        return;
    }
    const Stretch *beside = (const Stretch *)route->stretches.memory + next - (next > 0);
    put_reach(routing, rows, ROUTE_EDGE, rows->rows,
              (Reach){beside->arc, beside->from_fraction, beside->to_fraction, .share = next > 0});
    *chunk_value(rows, ROUTE_FROM, rows->rows) = *chunk_value(rows, ROUTE_TO, rows->rows);
}

/* Each row would otherwise wait for memory twice: for its edge's id, and then for that line. */
PORTABLE void prefetch_lines(const Routing *routing, const Stretch *stretches, size_t count)
{
    const Lines *lines = routing->lines;
    const int64_t *ids = routing->streets.plain->edge_ids;
    for (size_t i = 0; i < count; i++) {
        const Line *line = &lines->lines[first_candidate(lines, ids[stretches[i].arc])];
        __builtin_prefetch(&line->id);
        __builtin_prefetch(&line->is_reversed);
    }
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
    prefetch_lines(routing, stretches, route->count);
    for (uint32_t leg = 0; leg < route->legs_found; leg++) {
        if (next == route->count || stretches[next].leg != leg) {
            put_standstill(routing, route, next, rows);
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

/* Moves what it must for each leg to have a route. A stop that moves changes the leg before it too.
 */
static bool move_stops(const Routing *routing, const PlacedList *second, Place *places, Site *sites)
{
    Route trial = {0};
    for (uint32_t leg = 0; leg + 1 < second->sites.count;) {
        bool may_move[2];
        for (uint32_t end = 0; end < 2; end++)
            may_move[end] = is_stranded(routing, &places[leg + end], end ? FROM_MAIN : TO_MAIN) &&
                            places[leg + end].line != second->places[leg + end].line;
        bool is_in_doubt = may_move[0] || may_move[1];
        if (is_in_doubt && !route_find(&routing->streets, (SiteList){sites + leg, 2}, &trial))
            return false;
        bool must_move = is_in_doubt && trial.legs_found == 0;
        for (uint32_t end = 0; end < 2; end++)
            if (must_move && may_move[end]) {
                places[leg + end] = second->places[leg + end];
                sites[leg + end] = second->sites.items[leg + end];
            }
        leg = must_move && may_move[0] && leg > 0 ? leg - 1 : leg + 1;
    }
    return true;
}

static bool find_route(Routing *routing, Route *route)
{
    Workspace *host = routing->assignment->host;
    const PlacedList first = routing->sources;
    PlacedList second;
    if (!find_second_places(routing, &first, BOTH_WAYS, &second))
        return false;
    if (second.places != first.places) {
        Place *places = UPLOAD(host, Place, first.places, first.sites.count);
        Site *sites = UPLOAD(host, Site, first.sites.items, first.sites.count);
        if (!places || !sites || !move_stops(routing, &second, places, sites))
            return false;
        routing->sources = (PlacedList){first.points, {sites, first.sites.count}, places};
        report_moves(routing, "stops", &first, &routing->sources);
    }
    routing->streets.terrain.max_distance = routing->asked->travel.max_distance;
    return route_find(&routing->streets, routing->sources.sites, route);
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
