/*
 * Each row has a node, and the edge by which the route leaves it. The search knows only arcs, so
 * the points go in here: the route's own ends, a point at which it turns round next to one of
 * those, and with `details` every point that it passes on its own side of the street. Without
 * `details`, all that a route does on one edge is one row, even if it turns round there.
 *
 * A point on a junction was searched for as that vertex. Unless the route takes the point's own
 * lane, a row that costs nothing joins the two.
 */
#include "graph/waypoints/course.h"

#include "engine/growing_list.h"
#include "engine/long_loop.h"

typedef struct Writer {
    const Spots *spots;
    const Graph *plain;
    bool details;
    Course *course;
} Writer;

static bool add_node(const Writer *writer, Step step)
{
    Course *course = writer->course;
    Workspace *host = writer->spots->streets->assignment->host;
    if (!ROOM_FOR_ONE(host, &course->steps, Step, course->count))
        return false;
    ((Step *)course->steps.memory)[course->count++] = step;
    return goes_on(host, course->count);
}

static bool step_to(const Writer *writer, int64_t node, int64_t edge, double cost)
{
    Course *course = writer->course;
    Step *last = (Step *)course->steps.memory + course->count - 1;
    if (!writer->details && course->count > 1 && last[-1].edge == edge) {
        last--;
        course->count--;
    }
    last->edge = edge;
    last->cost += cost;
    return add_node(writer, (Step){.node = node, NO_EDGE_ID, 0, last->distance + last->cost});
}

/* Between two spots of an arc, where NO_SPOT is the arc's own end. */
static bool travel(const Writer *writer, Piece piece, uint32_t from, uint32_t to)
{
    const Spots *spots = writer->spots;
    const Graph *plain = writer->plain;
    int64_t edge = plain->edge_ids[piece.arc];
    bool is_backward = arc_has_flag(plain, piece.arc, ARC_RUNS_BACKWARD);
    /* One end of a route may be the very point at which the other turns round. */
    if (from == to && to != NO_SPOT)
        return true;
    for (;; piece.penalty = 0) {
        uint32_t next = writer->details
                            ? spot_after(spots, &spots->lanes[is_backward], edge, from, is_backward)
                            : to;
        if (next == NO_SPOT || (to != NO_SPOT && (next < to) == is_backward))
            next = to;
        double share = fabs(fraction_towards(spots, next, is_backward) -
                            fraction_towards(spots, from, !is_backward));
        int64_t node = next == NO_SPOT ? plain->vertex_ids[plain->heads[piece.arc]]
                                       : -spots->items[next].given.pid;
        if (!step_to(writer, node, edge, piece.penalty + share * arc_cost(plain, piece.arc)))
            return false;
        if (next == to)
            return true;
        from = next;
    }
}

/* How a route's first or last piece is joined to the vertex or point at that end. */
typedef struct Joint {
    uint32_t spot; /* at which the piece ends, or NO_SPOT */
    uint32_t arc;  /* between that and the point, if the route turns round; or NO_ARC */
    bool is_apart; /* the point is on the junction, but not in the piece's lane */
} Joint;

static Joint joint_of(const Writer *writer, uint32_t place, const Trail *trail, bool is_last)
{
    if (place == NO_SPOT || trail->count == 0)
        return (Joint){NO_SPOT, NO_ARC, place != NO_SPOT};
    const Spot *spot = &writer->spots->items[place];
    uint32_t arc = ((const Piece *)trail->pieces.memory)[is_last ? trail->count - 1 : 0].arc;
    bool is_backward = arc_has_flag(writer->plain, arc, ARC_RUNS_BACKWARD);
    if (is_on_junction(spot)) {
        bool is_apart = writer->plain->edge_ids[arc] != spot->given.edge ||
                        spot->given.fraction != (is_backward != is_last) ||
                        !spot->stops[is_backward];
        return (Joint){is_apart ? NO_SPOT : place, NO_ARC, is_apart};
    }
    if (spot->stops[is_backward])
        return (Joint){place, NO_ARC, false};
    return (Joint){turning_from(writer->spots, place, is_backward == is_last),
                   spot->arcs[!is_backward], false};
}

bool course_describe(Course *course, const Journeys *journeys, int64_t start, int64_t end,
                     const Trail *trail)
{
    const Spots *spots = &journeys->spots;
    const Graph *plain = journeys->streets.plain;
    const Writer *writer = &(Writer){spots, plain, journeys->asked->details, course};
    uint32_t from = spot_of_id(spots, start);
    uint32_t to = spot_of_id(spots, end);
    Joint first = joint_of(writer, from, trail, false);
    Joint last = joint_of(writer, to, trail, true);
    course->count = 0;
    if (!add_node(writer, (Step){.node = start, NO_EDGE_ID, 0, 0}) ||
        (first.is_apart && !step_to(writer, plain->vertex_ids[junction_of(&spots->items[from])],
                                    spots->items[from].given.edge, 0)) ||
        (first.arc != NO_ARC && !travel(writer, (Piece){first.arc, 0}, from, first.spot)))
        return false;
    for (size_t i = 0; i < trail->count; i++)
        if (!travel(writer, ((const Piece *)trail->pieces.memory)[i], i == 0 ? first.spot : NO_SPOT,
                    i + 1 == trail->count ? last.spot : NO_SPOT))
            return false;
    return (last.arc == NO_ARC || travel(writer, (Piece){last.arc, 0}, last.spot, to)) &&
           (!last.is_apart || step_to(writer, end, spots->items[to].given.edge, 0));
}
