/*
 * Decides whether coordinates are degrees or planar, and measures the lines accordingly.
 *
 * The engine has no table of SRIDs, but EPSG hands out its codes in ranges, which settle the usual
 * ones. Otherwise the coordinates must tell. A projected map lies far outside the range of degrees,
 * so one with any other of EPSG's codes that lies within it is geographic. Without such a code it
 * may be a drawing, such as a grid from 0 to 10. Its edges would then be a hundred kilometres long,
 * which a street's are not.
 */
#include <inttypes.h>

#include "engine/cpu.h"
#include "graph/places/making.h"

#define WGS_84 4326
#define WEB_MERCATOR 3857
#define FIRST_EPSG_SRID 2000
#define LAST_EPSG_SRID 32767

/* In degrees. Around (0, 0) there is only sea, and there are many drawings. */
#define LONGEST_STREET 0.1
#define OPEN_SEA 4
#define LONGEST_STREET_AT_SEA 0.005

/* Between antipodes there is no shortest way. This is how near the centre a chord may pass. */
#define LEAST_HEIGHT 1e4

typedef struct Survey {
    uint32_t stray_line; /* the first with a point that cannot be in degrees, or NO_LINE */
    Point stray;
    bool is_at_sea;
    bool is_round; /* all coordinates are halves */
} Survey;

static Survey survey_points(const Lines *lines)
{
    const Shapes *shapes = &lines->shapes;
    Survey survey = {NO_LINE, .is_at_sea = true, .is_round = true};
    for (uint32_t line = 0; line < lines->count; line++)
        for (uint32_t at = shapes->first_corner[line]; at < shapes->first_corner[line + 1]; at++) {
            Point point = shapes->points[at];
            if (!may_be_degrees(point))
                return (Survey){line, .stray = point};
            survey.is_at_sea &= fabs(point.x) <= OPEN_SEA && fabs(point.y) <= OPEN_SEA;
            survey.is_round = survey.is_round && 2 * point.x == floor(2 * point.x) &&
                              2 * point.y == floor(2 * point.y);
        }
    return survey;
}

static bool are_mostly_short(const Lines *lines, double longest)
{
    const Shapes *shapes = &lines->shapes;
    int64_t balance = 0;
    for (uint32_t line = 0; line < lines->count; line++) {
        double length = 0;
        const Point *last = shapes->points + shapes->first_corner[line + 1] - 1;
        for (const Point *at = shapes->points + shapes->first_corner[line]; at < last; at++) {
            double east = fabs(at[1].x - at[0].x);
            length += fmax(fmin(east, fabs(360 - east)), fabs(at[1].y - at[0].y));
        }
        balance += length == 0 ? 0 : length < longest ? 1 : -1;
    }
    return balance > 0;
}

static bool is_projected(int32_t srid)
{
    return (srid >= FIRST_EPSG_SRID && srid < 3800) || srid == WEB_MERCATOR ||
           (srid > 20100 && srid <= LAST_EPSG_SRID);
}

/*
 * For coordinates in the range of degrees. Most codes from 4001 to 4999 are geographic, and most
 * others projected, so with one of those, round coordinates are still taken for a drawing's.
 */
static bool is_likely_geographic(int32_t srid, Survey survey)
{
    return (srid > 4000 && srid < 5000) ||
           (srid >= FIRST_EPSG_SRID && srid <= LAST_EPSG_SRID && !survey.is_round);
}

static bool refuse_stray(Workspace *host, const Lines *lines, Survey survey)
{
    return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                          "If the latitudes come first, swap them in a view. If the edges are "
                          "projected, pass options => '{\"coordinates\": \"planar\"}'.",
                          "edge %" PRId64
                          " has the point (%s,%s), which is no longitude and latitude",
                          lines->lines[survey.stray_line].id, spell_real(survey.stray.x).text,
                          spell_real(survey.stray.y).text);
}

bool decide_coordinates(Workspace *host, Coordinates asked, Lines *lines)
{
    if (asked == COORDINATES_PLANAR || (asked == COORDINATES_AUTO && is_projected(lines->srid)))
        return true;
    Survey survey = survey_points(lines);
    bool must_be_degrees = asked == COORDINATES_DEGREES || lines->srid == WGS_84;
    if (survey.stray_line != NO_LINE)
        return !must_be_degrees || refuse_stray(host, lines, survey);
    lines->shapes.is_on_earth =
        must_be_degrees || is_likely_geographic(lines->srid, survey) ||
        are_mostly_short(lines, survey.is_at_sea ? LONGEST_STREET_AT_SEA : LONGEST_STREET);
    lines->is_in_doubt = !lines->shapes.is_on_earth && !survey.is_round;
    return true;
}

void report_lines(Assignment *assignment)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    if (!lines->is_in_doubt)
        return;
    Error notice = error_make(SQLSTATE_SUCCESS, "the edges' coordinates are taken as planar");
    error_detail(&notice, "They could be degrees, but most edges would be too long for streets.");
    error_hint(&notice, "Pass options => '{\"coordinates\": \"degrees\"}', or \"planar\".");
    assignment_add_notice(assignment, &notice);
}

static void measure_line(const Shapes *shapes, size_t line)
{
    uint32_t first = shapes->first_corner[line];
    double length = 0;
    for (uint32_t at = first; at < shapes->first_corner[line + 1]; at++) {
        Vector *position = &shapes->positions[at];
        *position = position_of(shapes->is_on_earth, shapes->points[at]);
        if (at > first)
            length +=
                ground_distance(shapes->is_on_earth, squared_distance(position[0], position[-1]));
        shapes->lengths[at] = length;
    }
}

DEFINE_HOST_PASS(INDEX, measure_line, Shapes)

static bool joins_antipodes(const Shapes *shapes, uint32_t line)
{
    for (uint32_t at = shapes->first_corner[line] + 1; at < shapes->first_corner[line + 1]; at++) {
        Vector sum = vector_plus(shapes->positions[at - 1], shapes->positions[at]);
        if (vector_dot(sum, sum) < 4 * LEAST_HEIGHT * LEAST_HEIGHT)
            return true;
    }
    return false;
}

bool measure_lines(Workspace *host, Lines *lines)
{
    Shapes *shapes = &lines->shapes;
    shapes->positions = ALLOCATE(host, Vector, shapes->corner_count);
    shapes->lengths = ALLOCATE(host, double, shapes->corner_count);
    if (!shapes->positions || !shapes->lengths || !cpu_measure_line(host, shapes, lines->count))
        return false;
    for (uint32_t line = 0; shapes->is_on_earth && line < lines->count; line++)
        if (joins_antipodes(shapes, line))
            return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                                  "Give it a point in between, to say which way round it goes.",
                                  "edge %" PRId64 " joins opposite sides of the Earth",
                                  lines->lines[line].id);
    return true;
}
