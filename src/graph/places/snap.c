/*
 * Each point searches the tree of boxes by itself: it goes down by the nearer child, and comes back
 * for the other only if that may still hold a line as near as the best so far. One word records
 * where it has to come back to, so a GPU's thread needs no stack. Ties are kept in sight and go to
 * the least id, so the answer is that of trying every segment, to the last bit on both devices.
 *
 * A point deep in an island would try all of the island's lines before it found an eligible one. So
 * when there are enough points to pay for it, the boxes with an open line are flagged first.
 *
 * The nearest line to a point in the wrong coordinates is some corner of the map, and a route from
 * there looks like any other. Such points are told by lying far outside the box of all lines, in a
 * way that a mistake explains.
 */
#include "graph/places/snap.h"

#include "engine/cpu.h"
#include "graph/places/steps.h"

/* Fewer take the host's threads less time than the trip. */
#define GPU_PAYS_FROM_POINTS 2048

/* Flagging takes about as long for so many leaves as a search does. */
#define LEAVES_PER_SEARCH 128

SNAP_PASSES(DEFINE_CPU_PASS)

static void *copy_shapes(Assignment *assignment, const void *prepared)
{
    const Lines *lines = prepared;
    Workspace *gpu = assignment->device;
    Shapes shapes = lines->shapes;
    shapes.first_corner = UPLOAD(gpu, uint32_t, shapes.first_corner, lines->count + 1);
    shapes.points = UPLOAD(gpu, Point, shapes.points, shapes.corner_count);
    shapes.positions = UPLOAD(gpu, Vector, shapes.positions, shapes.corner_count);
    shapes.lengths = UPLOAD(gpu, double, shapes.lengths, shapes.corner_count);
    shapes.tree.boxes = UPLOAD(gpu, Box, shapes.tree.boxes, 2 * shapes.tree.leaves);
    shapes.tree.pieces = UPLOAD(gpu, Piece, shapes.tree.pieces, shapes.tree.piece_count);
    return monitor_running(workspace_monitor(gpu)) ? UPLOAD(assignment->host, Shapes, &shapes, 1)
                                                   : NULL;
}

/* The rest of what it fills in is for the caller to release. */
static bool move_to_gpu(Assignment *assignment, Snapping *snapping, size_t count)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    Workspace *gpu = assignment->device;
    const Shapes *shapes = assignment_derive_tagged(assignment, GRAPH_LINES, copy_shapes,
                                                    workspace_device(gpu)->status.ordinal);
    if (!shapes)
        return false;
    snapping->shapes = *shapes;
    snapping->points = UPLOAD(gpu, Point, snapping->points, count);
    if (snapping->is_eligible)
        snapping->is_eligible = UPLOAD(gpu, uint8_t, snapping->is_eligible, lines->count);
    snapping->closed = snapping->closed_count
                           ? UPLOAD(gpu, uint64_t, snapping->closed, snapping->closed_count)
                           : NULL;
    return monitor_running(workspace_monitor(gpu));
}

static bool list_closed_lines(const Assignment *assignment, const Exclusions *closed,
                              Snapping *snapping)
{
    if (!closed || closed->edge_count == 0)
        return true;
    uint64_t *lines = ALLOCATE(assignment->host, uint64_t, closed->edge_count);
    for (uint32_t i = 0; lines && i < closed->edge_count; i++) {
        uint32_t line = line_of_id(assignment->prepared[GRAPH_LINES], closed->edge_ids[i]);
        if (line != NO_LINE)
            lines[snapping->closed_count++] = line;
    }
    snapping->closed = lines;
    return lines != NULL;
}

static bool refuse_point(Workspace *host, const Snapping *snapping, size_t number)
{
    static const char *const faults[][2] = {
        [POINT_SWAPPED] = {"seems to have its coordinates swapped",
                           "Write point(x, y), with the longitude before the latitude."},
        [POINT_NOT_IN_DEGREES] = {"is no longitude and latitude, and so in another projection than "
                                  "the edges",
                                  "Convert it, as ST_Transform(geom, 4326)::point does. The "
                                  "longitude comes before the latitude."},
        [POINT_IN_DEGREES] = {"seems to be a longitude and latitude, but the edges are in another "
                              "projection",
                              "Convert it to the edges' SRID, with ST_Transform."},
        [POINT_IN_OTHER_PROJECTION] = {"seems to be in another projection than the edges",
                                       "Convert it to the edges' SRID, with ST_Transform."},
        [POINT_BEYOND_GAP] = {"is farther from the network than max_gap",
                              "Raise max_gap. To find all such points, look at the gap that "
                              "gpu_snap returns without that option."}};
    Point point = snapping->points[number];
    Place place;
    PointFault fault = place_point(snapping, point, &place);
    bool is_on_earth = snapping->shapes.is_on_earth;
    Error error = error_make(SQLSTATE_INVALID_VALUE, "the point (%s,%s) %s",
                             spell_real(point.x).text, spell_real(point.y).text,
                             fault == POINT_SWAPPED && is_on_earth
                                 ? "seems to have its latitude and longitude swapped"
                                 : faults[fault][0]);
    bool may_be_meant =
        fault != POINT_BEYOND_GAP && isfinite(distance_from_network(&snapping->shapes, point));
    error_hint(&error, "%s%s", faults[fault][1],
               may_be_meant ? " If it is meant, pass a max_gap that reaches it." : "");
    Point middle = point_at(is_on_earth, snapping->shapes.tree.frame.origin);
    if (fault == POINT_BEYOND_GAP)
        error_detail(&error, "It is element %zu of its array, and its gap is %.7g%s.", number + 1,
                     place.gap, is_on_earth ? " m" : "");
    else
        error_detail(&error, "It is element %zu of its array. The edges lie around (%.8g,%.8g).",
                     number + 1, middle.x, middle.y);
    return monitor_fail(workspace_monitor(host), &error);
}

/* Returns whether it ran. `first_refused` is on the host. */
static bool search(Workspace *workspace, Snapping *snapping, size_t count, uint64_t *first_refused)
{
    uint32_t leaves = snapping->shapes.tree.leaves;
    if ((snapping->is_eligible || snapping->closed_count) && count > leaves / LEAVES_PER_SEARCH &&
        !((snapping->has_open_line = ALLOCATE_ZEROED(workspace, uint8_t, 2 * leaves)) &&
          RUN_PASS(workspace, flag_open_boxes, snapping, leaves)))
        return false;
    snapping->places = ALLOCATE(workspace, Place, count);
    snapping->first_refused = ALLOCATE_ZEROED(workspace, uint64_t, 1);
    if (!snapping->places || !snapping->first_refused ||
        !RUN_PASS(workspace, place_points, snapping, count) ||
        !workspace_copy(workspace, first_refused, snapping->first_refused, sizeof *first_refused))
        return false;
    RELEASE(workspace, snapping->has_open_line, snapping->first_refused);
    return true;
}

FoundPlaces find_places(Assignment *assignment, const SnapRules *rules, const uint8_t *is_eligible,
                        const Exclusions *closed, const Point *points, size_t count)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    Snapping on_host = {lines->shapes, rules->max_gap,
                        rules->snap == SNAP_TO_MAIN ? is_eligible : NULL, .points = points};
    if (!list_closed_lines(assignment, closed, &on_host))
        return (FoundPlaces){0};
    bool takes_gpu =
        workspace_is_gpu(assignment->device) && count >= GPU_PAYS_FROM_POINTS && lines->count > 0;
    Workspace *workspace = takes_gpu ? assignment->device : assignment->host;
    Snapping snapping = on_host;
    uint64_t first_refused;
    if ((takes_gpu && !move_to_gpu(assignment, &snapping, count)) ||
        !search(workspace, &snapping, count, &first_refused) ||
        (first_refused && !refuse_point(assignment->host, &on_host, ~first_refused)))
        return (FoundPlaces){0};
    if (takes_gpu)
        RELEASE(workspace, snapping.points, snapping.is_eligible, snapping.closed);
    RELEASE(assignment->host, on_host.closed);
    return (FoundPlaces){workspace, snapping.places};
}

bool snap_points(Assignment *assignment, const SnapRules *rules, const uint8_t *is_eligible,
                 const Exclusions *closed, const Point *points, size_t count, Place *places)
{
    if (count == 0)
        return true;
    FoundPlaces found = find_places(assignment, rules, is_eligible, closed, points, count);
    if (!found.places ||
        !workspace_copy(found.workspace, places, found.places, count * sizeof *places))
        return false;
    RELEASE(found.workspace, found.places);
    return true;
}
