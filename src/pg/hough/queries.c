#include "postgres.h"

#include <math.h>

#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/hough/queries.h"

#define FULL_TURN 360.0
#define MAX_TOLERANCE 1e100

enum { SHAPE_SCORE, SHAPE_MATCHES, MIN_ANGLE, MAX_ANGLE, MIN_SCALE, MAX_SCALE, SHAPE_ARGUMENTS };
enum { LINE_SCORE, LINE_MATCHES, LINE_ARGUMENTS };
enum { MIN_RADIUS, MAX_RADIUS, CIRCLE_SCORE, CIRCLE_MATCHES, CIRCLE_ARGUMENTS };

/* Pictures lack the last, and lines and circles have no other. */
enum { METHOD, SCHEDULE, POLARITY, TOLERANCE, OPTIONS };

static const char *const schedules[] = {"auto", "balanced", "occupancy", NULL};
static const char *const polarities[] = {"auto", "same", "either", NULL};
static const ForeignOption only_for_points[] = {
    {"tolerance", "It is an option of the functions that search tables of points."}, {0}};

int search_argument_count(Search search)
{
    static const int counts[] = {SHAPE_ARGUMENTS, LINE_ARGUMENTS, CIRCLE_ARGUMENTS};
    return counts[search];
}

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

static double score_or(NullableDatum argument, double usual)
{
    return argument.isnull ? usual : argument_between(argument, "min_score", 0, 1);
}

static uint32 match_limit(NullableDatum argument)
{
    return argument.isnull ? 0 : argument_count(argument, "max_matches", PG_INT32_MAX);
}

static double radius_or_zero(NullableDatum argument, const char *name)
{
    double radius = argument.isnull ? 0 : DatumGetFloat8(argument.value);
    if (!(radius >= 0) || isinf(radius))
        refuse_argument(name, radius, "Use a positive number, or NULL to leave it to the search.");
    return radius;
}

/* The range runs upwards from the first angle, past a full turn if the second is less. */
static void take_angles(const NullableDatum *given, ShapeQuery *query)
{
    double from = argument_between(given[MIN_ANGLE], "min_angle", -2 * FULL_TURN, 2 * FULL_TURN);
    double to = argument_between(given[MAX_ANGLE], "max_angle", -2 * FULL_TURN, 2 * FULL_TURN);
    if (to < from)
        to += FULL_TURN * ceil((from - to) / FULL_TURN);
    bool is_whole = to - from >= FULL_TURN;
    double shift = to > FULL_TURN      ? -FULL_TURN * floor(to / FULL_TURN)
                   : from < -FULL_TURN ? FULL_TURN
                                       : 0;
    query->min_angle = is_whole ? 0 : from + shift;
    query->max_angle = is_whole ? FULL_TURN : Max(from, to) + shift;
}

static ShapeQuery shape_query(const NullableDatum *given, const Option *options)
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
    query.min_score = score_or(given[SHAPE_SCORE], DEFAULT_SHAPE_SCORE);
    query.max_matches = match_limit(given[SHAPE_MATCHES]);
    take_angles(given, &query);
    query.min_scale =
        argument_between(given[MIN_SCALE], "min_scale", MIN_SHAPE_SCALE, MAX_SHAPE_SCALE);
    query.max_scale =
        argument_between(given[MAX_SCALE], "max_scale", MIN_SHAPE_SCALE, MAX_SHAPE_SCALE);
    check_order("scale", query.min_scale, query.max_scale);
    return query;
}

static LineQuery line_query(const NullableDatum *given, const Option *options)
{
    LineQuery query = {.tolerance = options[TOLERANCE].number};
    query.min_score = score_or(given[LINE_SCORE], DEFAULT_LINE_SCORE);
    query.max_matches = match_limit(given[LINE_MATCHES]);
    return query;
}

static CircleQuery circle_query(const NullableDatum *given, const Option *options)
{
    CircleQuery query = {.tolerance = options[TOLERANCE].number};
    query.min_radius = radius_or_zero(given[MIN_RADIUS], "min_radius");
    query.max_radius = radius_or_zero(given[MAX_RADIUS], "max_radius");
    if (query.max_radius > 0)
        check_order("radius", query.min_radius, query.max_radius);
    query.min_score = score_or(given[CIRCLE_SCORE], DEFAULT_CIRCLE_SCORE);
    query.max_matches = match_limit(given[CIRCLE_MATCHES]);
    return query;
}

HoughParameters search_parameters(Search search, bool of_points, const NullableDatum *arguments,
                                  NullableDatum options)
{
    Option known[OPTIONS] = {
        [METHOD] = {"method", CHOICE(shape_method_names())},
        [SCHEDULE] = {"schedule", CHOICE(schedules)},
        [POLARITY] = {"polarity", CHOICE(polarities)},
        [TOLERANCE] = {"tolerance", REAL(0, 0, MAX_TOLERANCE), .excludes_least = true}};
    int first = search == SEARCH_SHAPES ? METHOD : TOLERANCE;
    options_parse(options, known + first, (of_points ? OPTIONS : TOLERANCE) - first,
                  only_for_points);
    HoughParameters asked = {0};
    if (search == SEARCH_SHAPES)
        asked.shapes = shape_query(arguments, known);
    else if (search == SEARCH_LINES)
        asked.lines = line_query(arguments, known);
    else
        asked.circles = circle_query(arguments, known);
    return asked;
}
