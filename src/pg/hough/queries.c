#include "postgres.h"

#include <math.h>

#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/hough/queries.h"

#define FULL_TURN 360.0
#define MAX_TOLERANCE 1e100

/* Pictures lack the last, and lines and circles have no other. */
enum { METHOD, SCHEDULE, POLARITY, TOLERANCE, OPTIONS };

static const char *const schedules[] = {"auto", "balanced", "occupancy", NULL};
static const char *const polarities[] = {"auto", "same", "either", NULL};
static const ForeignOption only_for_points[] = {
    {"tolerance", "It is an option of the functions that search tables of points."}, {0}};

ResultColumns search_result(Search search)
{
    static const int columns[] = {MATCH_COLUMNS, LINE_COLUMNS, CIRCLE_COLUMNS};
    return NUMBER_COLUMNS(columns[search]);
}

static void check_order(const char *what, double least, double most)
{
    if (least > most)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("min_%s is %s, which is more than max_%s, %s", what, spell_real(least).text,
                       what, spell_real(most).text),
                errhint("Pass both min_%s and max_%s, the lesser first.", what, what));
}

static double score_or(const Call *call, double usual)
{
    return argument(call, "min_score").isnull ? usual : argument_between(call, "min_score", 0, 1);
}

static uint32 match_limit(const Call *call)
{
    return argument(call, "max_matches").isnull ? 0
                                                : argument_count(call, "max_matches", PG_INT32_MAX);
}

static double radius_or_zero(const Call *call, const char *name)
{
    double radius = argument(call, name).isnull ? 0 : DatumGetFloat8(argument(call, name).value);
    if (!(radius >= 0) || isinf(radius))
        refuse_argument(name, radius, "Use a positive number, or NULL to leave it to the search.");
    return radius;
}

/* The range runs upwards from the first angle, past a full turn if the second is less. */
static void take_angles(const Call *call, ShapeQuery *query)
{
    double from = argument_between(call, "min_angle", -2 * FULL_TURN, 2 * FULL_TURN);
    double to = argument_between(call, "max_angle", -2 * FULL_TURN, 2 * FULL_TURN);
    if (to < from)
        to += FULL_TURN * ceil((from - to) / FULL_TURN);
    bool is_whole = to - from >= FULL_TURN;
    double shift = to > FULL_TURN      ? -FULL_TURN * floor(to / FULL_TURN)
                   : from < -FULL_TURN ? FULL_TURN
                                       : 0;
    query->min_angle = is_whole ? 0 : from + shift;
    query->max_angle = is_whole ? FULL_TURN : Max(from, to) + shift;
}

static ShapeQuery shape_query(const Call *call, const Option *options)
{
    ShapeQuery query = {.method = options[METHOD].choice,
                        .schedule = options[SCHEDULE].choice,
                        .polarity = options[POLARITY].choice,
                        .tolerance = options[TOLERANCE].number};
    if (query.schedule != SCHEDULE_AUTO && query.method != SHAPE_FAST)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"schedule\" does not apply to method \"%s\"",
                       shape_method_names()[query.method]),
                errhint("Add \"method\": \"fast\", or leave it out."));
    query.min_score = score_or(call, DEFAULT_SHAPE_SCORE);
    query.max_matches = match_limit(call);
    take_angles(call, &query);
    query.min_scale = argument_between(call, "min_scale", MIN_SHAPE_SCALE, MAX_SHAPE_SCALE);
    query.max_scale = argument_between(call, "max_scale", MIN_SHAPE_SCALE, MAX_SHAPE_SCALE);
    check_order("scale", query.min_scale, query.max_scale);
    return query;
}

static LineQuery line_query(const Call *call, const Option *options)
{
    LineQuery query = {.tolerance = options[TOLERANCE].number};
    query.min_score = score_or(call, DEFAULT_LINE_SCORE);
    query.max_matches = match_limit(call);
    return query;
}

static CircleQuery circle_query(const Call *call, const Option *options)
{
    CircleQuery query = {.tolerance = options[TOLERANCE].number};
    query.min_radius = radius_or_zero(call, "min_radius");
    query.max_radius = radius_or_zero(call, "max_radius");
    if (query.max_radius > 0)
        check_order("radius", query.min_radius, query.max_radius);
    query.min_score = score_or(call, DEFAULT_CIRCLE_SCORE);
    query.max_matches = match_limit(call);
    return query;
}

HoughParameters search_parameters(Search search, bool of_points, const Call *call)
{
    Option known[OPTIONS] = {
        [METHOD] = {"method", CHOICE(shape_method_names())},
        [SCHEDULE] = {"schedule", CHOICE(schedules)},
        [POLARITY] = {"polarity", CHOICE(polarities)},
        [TOLERANCE] = {"tolerance", REAL(0, 0, MAX_TOLERANCE), .excludes_least = true}};
    int first = search == SEARCH_SHAPES ? METHOD : TOLERANCE;
    options_parse(argument(call, "options"), known + first,
                  (of_points ? OPTIONS : TOLERANCE) - first, only_for_points);
    HoughParameters asked = {0};
    if (search == SEARCH_SHAPES)
        asked.shapes = shape_query(call, known);
    else if (search == SEARCH_LINES)
        asked.lines = line_query(call, known);
    else
        asked.circles = circle_query(call, known);
    return asked;
}
