/*
 * A point is snapped as gpu_snap does it, whatever the restrictions, and keeps that place for every
 * route that exists from there. Only where none does is an end moved, and only the end that is at
 * fault: a source that cannot be left, or a target that cannot be reached.
 *
 * A route that is merely too long does exist. So these calls search without their limit.
 */
#include "graph/jobs/stranded.h"

#include <float.h>
#include <inttypes.h>

#include "engine/long_loop.h"

bool is_stranded(const Routing *routing, const Place *place, uint8_t ways)
{
    const TurnGraph *turns = routing->streets.turns;
    return turns && routing->asked->places.rules.snap == SNAP_TO_MAIN && place->line != NO_LINE &&
           (ways & ~turns->is_legal[routing->lines->count + place->line]);
}

bool find_second_places(Routing *routing, const PlacedList *list, uint8_t ways, PlacedList *second)
{
    Workspace *host = routing->assignment->host;
    Streets *streets = &routing->streets;
    uint32_t count = list->sites.count;
    uint32_t stranded = 0;
    for (uint32_t i = 0; i < count; i++)
        stranded += is_stranded(routing, &list->places[i], ways);
    *second = *list;
    if (stranded == 0)
        return true;
    Point *points = ALLOCATE(host, Point, stranded);
    Place *found = ALLOCATE(host, Place, stranded);
    Place *places = UPLOAD(host, Place, list->places, count);
    Site *sites = UPLOAD(host, Site, list->sites.items, count);
    if (!points || !found || !places || !sites)
        return false;
    for (uint32_t i = 0, next = 0; i < count; i++)
        if (is_stranded(routing, &places[i], ways))
            points[next++] = list->points[i];
    /* A finite gap lets through the far points that the first snapping has. */
    if (!snap_points(routing->assignment, &(SnapRules){SNAP_TO_MAIN, DBL_MAX},
                     streets->turns->is_legal, &streets->terrain.exclusions, points, stranded,
                     found))
        return false;
    for (uint32_t i = 0; i < count && goes_on(host, i); i++) {
        const Place *place = is_stranded(routing, &places[i], ways) ? found++ : NULL;
        if (!place || place->line == NO_LINE || place->gap > routing->asked->places.rules.max_gap)
            continue;
        places[i] = *place;
        sites[i] = site_of_place(routing, place);
    }
    *second = (PlacedList){list->points, {sites, count}, places};
    streets->terrain.max_distance = INFINITY;
    return monitor_running(workspace_monitor(host));
}

void report_moves(const Routing *routing, const char *name, const PlacedList *list,
                  const PlacedList *moved)
{
    uint32_t count = 0;
    uint32_t first = 0;
    for (uint32_t i = 0; i < list->sites.count; i++)
        if (list->places[i].line != moved->places[i].line && count++ == 0)
            first = i;
    if (count == 0)
        return;
    Error notice =
        error_make(SQLSTATE_SUCCESS, "restrictions cut off the street of element %" PRIu32 " of %s",
                   first + 1, name);
    error_detail(&notice,
                 "Where no route exists otherwise, edge %" PRId64 " is used in its place. Of the "
                 "%s, that holds for %" PRIu32 ".",
                 routing->lines->lines[moved->places[first].line].id, name, count);
    error_hint(&notice, "To move no point, pass options => '{\"snap\": \"any\"}'.");
    assignment_add_notice(routing->assignment, &notice);
}
