#include "graph/jobs/routing.h"

#include "engine/algorithm/accept.h"
#include "engine/long_loop.h"
#include "engine/sort.h"
#include "graph/routes/opposite.h"

/* OpenStreetMap's precision. A plane's unit is unknown, so there it is also kept to the last
 * digits. */
#define JUNCTION_METRES 0.01
#define JUNCTION_SHARE 1e-8

/* No address is so far from its street. */
#define FAR_GAP_METRES 10000

bool accepts_routing(const JobOrder *order)
{
    static const int columns[ALGORITHM_COUNT] = {[ALGORITHM_ROUTE] = ROUTE_COLUMNS,
                                                 [ALGORITHM_ROUTE_MATRIX] = MATRIX_COLUMNS,
                                                 [ALGORITHM_CATCHMENT] = CATCHMENT_COLUMNS};
    RouteParameters asked;
    READ_PARAMETERS(asked, order);
    uint64_t points = (uint64_t)asked.source_count + asked.target_count;
    return accepts_travel(order, &asked.travel) && accepts_lines(order) &&
           is_result_shape(&order->output, columns[order->algorithm], 0) &&
           points * POINT_BYTES + asked.travel.excluded_count * sizeof(int64_t) ==
               order->inputs[GRAPH_IDS].bytes;
}

static void add_passages(const Routing *routing, Site *site, const Line *line, double fraction)
{
    const Graph *plain = routing->streets.plain;
    EdgePoint point = {line->id,
                       {place_of_id(plain->vertex_ids, plain->vertex_count, line->source),
                        place_of_id(plain->vertex_ids, plain->vertex_count, line->target)},
                       line->is_reversed ? 1 - fraction : fraction,
                       fraction};
    if (point.share == 0 || point.share == 1) {
        site->vertex = point.ends[point.share == 1];
        return;
    }
    site_add_passage(site, &routing->streets, point, false);
    site_add_passage(site, &routing->streets, point, true);
}

/*
 * A junction's coordinates seldom survive rounding or a projection exactly. A point that missed it
 * by a hair would lie on one of its streets, and might have to go round the block to leave by
 * another.
 */
static bool is_at_end(const Lines *lines, const Place *place, bool is_last)
{
    const Shapes *shapes = &lines->shapes;
    double length = shapes->lengths[shapes->first_corner[place->line + 1] - 1];
    double along = (is_last ? 1 - place->fraction : place->fraction) * length;
    double tolerance = shapes->is_on_earth
                           ? JUNCTION_METRES
                           : LESSER(JUNCTION_METRES, JUNCTION_SHARE * hypot(place->x, place->y) +
                                                         JUNCTION_SHARE * length);
    return hypot(along, place->gap) <= tolerance && (is_last == (place->fraction > 0.5));
}

Site site_of_place(const Routing *routing, const Place *place)
{
    Site site = NOWHERE;
    if (place->line == NO_LINE)
        return site;
    const Line *line = &routing->lines->lines[place->line];
    add_passages(routing, &site, line,
                 is_at_end(routing->lines, place, false)  ? 0
                 : is_at_end(routing->lines, place, true) ? 1
                                                          : place->fraction);
    uint32_t opposite = opposite_line(routing->streets.plain, routing->lines, place->line);
    if (opposite != NO_LINE && site.vertex == NO_VERTEX) {
        const Line *twin = &routing->lines->lines[opposite];
        double fraction =
            twin->is_reversed != line->is_reversed ? place->fraction : 1 - place->fraction;
        if (fraction > 0 && fraction < 1)
            add_passages(routing, &site, twin, fraction);
    }
    return site;
}

/* These results have no gap, so a geocoder's (0, 0) would pass for a place at the map's edge. */
static void report_far_point(const Routing *routing, const PlacedList *list)
{
    uint32_t far = 0;
    while (far < list->sites.count && list->places[far].gap <= FAR_GAP_METRES)
        far++;
    if (far == list->sites.count || !routing->lines->shapes.is_on_earth ||
        isfinite(routing->asked->places.rules.max_gap))
        return;
    Error notice =
        error_make(SQLSTATE_SUCCESS, "the point (%s,%s) is %.0f km from the nearest edge",
                   spell_real(list->points[far].x).text, spell_real(list->points[far].y).text,
                   list->places[far].gap / 1000);
    error_hint(&notice, "To refuse such points, pass the option max_gap, in metres.");
    assignment_add_notice(routing->assignment, &notice);
}

static bool place_points(Routing *routing, const Point *points, uint32_t count, PlacedList *list)
{
    Assignment *assignment = routing->assignment;
    const Streets *streets = &routing->streets;
    const uint8_t *is_eligible = lines_in_main_network(assignment);
    Place *places = ALLOCATE(assignment->host, Place, count);
    Site *sites = ALLOCATE(assignment->host, Site, count);
    if (!is_eligible || !places || !sites ||
        !snap_points(assignment, &routing->asked->places.rules, is_eligible,
                     &streets->terrain.exclusions, points, count, places))
        return false;
    for (uint32_t i = 0; i < count && goes_on(assignment->host, i); i++)
        sites[i] = site_of_place(routing, &places[i]);
    *list = (PlacedList){points, {sites, count}, places};
    report_far_point(routing, list);
    return monitor_running(workspace_monitor(assignment->host));
}

static void report_unknown_closures(const Routing *routing)
{
    const Exclusions *closed = &routing->streets.terrain.exclusions;
    uint32_t count = 0;
    int64_t first = 0;
    for (uint32_t i = 0; i < closed->edge_count; i++)
        if (line_of_id(routing->lines, closed->edge_ids[i]) == NO_LINE && count++ == 0)
            first = closed->edge_ids[i];
    if (count > 0)
        notice_unknown_edges(routing->assignment, assignment_spell(routing->assignment, first),
                             count);
}

bool routing_start(Routing *routing, Assignment *assignment)
{
    Workspace *host = assignment->host;
    const RouteParameters *asked = assignment->parameters;
    const Point *points = (const Point *)assignment->inputs[GRAPH_IDS].value;
    const Point *targets = points + asked->source_count;
    size_t closed_count = asked->travel.excluded_count;
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    report_graph(assignment, assignment->prepared[GRAPH_EDGES], false);
    report_lines(assignment);
    *routing = (Routing){assignment, asked, .lines = assignment->prepared[GRAPH_LINES]};
    int64_t *closed = UPLOAD(host, int64_t, targets + asked->target_count, closed_count);
    if (!closed || !sort_integers(host, closed, closed_count) ||
        !streets_open(&routing->streets, assignment, &asked->travel, closed) ||
        !place_points(routing, points, asked->source_count, &routing->sources) ||
        !place_points(routing, targets, asked->target_count, &routing->targets))
        return false;
    report_unknown_closures(routing);
    return true;
}

void put_reach(const Routing *routing, const Chunk *rows, int column, uint64_t row, Reach reach)
{
    const Graph *plain = routing->streets.plain;
    int64_t id = plain->edge_ids[reach.arc];
    uint32_t line = line_of_id(routing->lines, id);
    bool is_against = arc_has_flag(plain, reach.arc, ARC_RUNS_BACKWARD) !=
                      (line != NO_LINE && routing->lines->lines[line].is_reversed);
    double from = isnan(reach.from_fraction) ? is_against : reach.from_fraction;
    double to = isnan(reach.to_fraction) ? !is_against : reach.to_fraction;
    chunk_put_integer(rows, column, row, id);
    chunk_put_real(rows, column + 1, row, from);
    chunk_put_real(rows, column + 2, row, reach.share == 1 ? to : from + reach.share * (to - from));
}
