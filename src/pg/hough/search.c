/*
 * The SQL functions that search pictures and tables of points. The arguments and options become a
 * query, the roles are matched with columns, and then the job runs.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "hough/parameters.h"
#include "image/image.h"
#include "pg/arguments/options.h"
#include "pg/arguments/roles.h"
#include "pg/job/instalments.h"
#include "pg/read/reader.h"
#include "pg/rows/row_function.h"
#include "utils/builtins.h"

#define FULL_TURN 360.0
#define MAX_TOLERANCE 1e100

#define ESTIMATED_MATCHES 10

typedef enum Search { SEARCH_SHAPES, SEARCH_LINES, SEARCH_CIRCLES } Search;

typedef struct Variant {
    AlgorithmId algorithm;
    Search search;
} Variant;

/*
 * Only searches for shapes have the first three. Then come one for points, or two for pictures, and
 * two more for shapes in pictures.
 */
enum {
    METHOD,
    SCHEDULE,
    POLARITY,
    TOLERANCE,
    REGION = TOLERANCE,
    PAGE,
    ALPHA,
    SCALE_TOLERANCE,
    OPTIONS
};

#define REGION_OPTION                                                                              \
    {                                                                                              \
        "region", .kind = OPTION_JSON                                                              \
    }
#define PAGE_OPTION                                                                                \
    {                                                                                              \
        "page", WHOLE(0, 1, PG_INT32_MAX)                                                          \
    }

static const char *const schedules[] = {"auto", "balanced", "occupancy", NULL};
static const char *const polarities[] = {"auto", "same", "either", NULL};
static const char *const alpha_uses[] = {"shape", "mask", NULL};
static const OptionHint other_scenes[] = {
    {"tolerance", "It is an option of the functions that search tables of points."},
    {"region", "It is an option for pictures. For points, pass a view with a WHERE clause."},
    {0}};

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

static ShapeQuery shape_query(const Call *call, const Option *options, bool of_points)
{
    ShapeQuery query = {.method = options[METHOD].choice,
                        .schedule = options[SCHEDULE].choice,
                        .polarity = options[POLARITY].choice,
                        .alpha = options[ALPHA].choice,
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
    bool has_default_scales = query.min_scale == 1 && query.max_scale == 1;
    if (options[SCALE_TOLERANCE].given || (has_default_scales && !of_points))
        query.scale_tolerance = options[SCALE_TOLERANCE].number;
    return query;
}

static CircleQuery circle_query(const Call *call, double tolerance)
{
    CircleQuery query = {.tolerance = tolerance};
    query.min_radius = radius_or_zero(call, "min_radius");
    query.max_radius = radius_or_zero(call, "max_radius");
    if (query.max_radius > 0)
        check_order("radius", query.min_radius, query.max_radius);
    query.min_score = score_or(call, DEFAULT_CURVE_SCORE);
    query.max_matches = match_limit(call);
    return query;
}

static PixelBox region_of(const Option *option)
{
    if (!option->given)
        return (PixelBox){0};
    List *items = option_one_or_several(option);
    if (list_length(items) != 4)
        option_refuse(option, option->json, "Use [x, y, width, height], in pixels.");
    int32 numbers[4];
    for (int i = 0; i < 4; i++) {
        Option bounds = {option->key, WHOLE(0, i < 2 ? 0 : 1, MAX_IMAGE_SIDE)};
        numbers[i] = (int32)option_number(&bounds, list_nth(items, i));
    }
    return (PixelBox){numbers[0], numbers[1], numbers[2], numbers[3]};
}

static HoughParameters search_parameters(Search search, bool of_points, const Call *call)
{
    Option known[OPTIONS] = {
        [METHOD] = {"method", CHOICE(shape_method_names())},
        [SCHEDULE] = {"schedule", CHOICE(schedules)},
        [POLARITY] = {"polarity", CHOICE(polarities)},
        [TOLERANCE] = {"tolerance", REAL(0, 0, MAX_TOLERANCE), .excludes_least = true},
        [PAGE] = PAGE_OPTION,
        [ALPHA] = {"alpha", CHOICE(alpha_uses)},
        [SCALE_TOLERANCE] = {"scale_tolerance",
                             REAL(DEFAULT_SCALE_TOLERANCE, 0, MAX_SCALE_TOLERANCE)}};
    if (!of_points)
        known[REGION] = (Option)REGION_OPTION;
    int first = search == SEARCH_SHAPES ? METHOD : TOLERANCE;
    int end = of_points ? PAGE : search == SEARCH_SHAPES ? OPTIONS : ALPHA;
    options_parse(argument(call, "options"), known + first, end - first, other_scenes);
    HoughParameters asked = {.page = (uint32)known[PAGE].number};
    if (!of_points)
        asked.region = region_of(&known[REGION]);
    if (search == SEARCH_SHAPES) {
        asked.shapes = shape_query(call, known, of_points);
    } else if (search == SEARCH_CIRCLES) {
        asked.circles = circle_query(call, known[TOLERANCE].number);
    } else {
        asked.lines.tolerance = known[TOLERANCE].number;
        asked.lines.min_score = score_or(call, DEFAULT_CURVE_SCORE);
        asked.lines.max_matches = match_limit(call);
    }
    return asked;
}

static HoughParameters picture_circle_parameters(const Call *call)
{
    static const char *const tones[] = {"either", "dark", "light", NULL};
    static const char *const rims[] = {"one", "all", NULL};
    Option known[] = {
        {"polarity", CHOICE(tones)}, {"rims", CHOICE(rims)}, REGION_OPTION, PAGE_OPTION};
    options_parse(argument(call, "options"), known, lengthof(known), other_scenes);
    HoughParameters asked = {.region = region_of(&known[2]), .page = (uint32)known[3].number};
    asked.circles = circle_query(call, 0);
    asked.circles.polarity = known[0].choice;
    asked.circles.rims = known[1].choice;
    return asked;
}

static const Role image_role = {"image", USUALLY("image", "picture", "photo", "img", "frame")};
static const Role point_roles[POINT_COLUMNS] = {
    {"x", USUALLY("x", "easting"), " of numbers"},
    {"y", USUALLY("y", "northing"), " of numbers"},
    {"angle", USUALLY("angle", "normal")},
};

static bool is_bytea(Oid type)
{
    return type == BYTEAOID;
}

static AttrNumber find_image_column(const InputTable *table, AttrNumber id, NullableDatum name)
{
    if (!name.isnull)
        return require_role(table, &image_role, name);
    InputTable candidates = whole_table(table);
    column_set_aside(&candidates, id);
    AttrNumber found = find_typed_role(&candidates, &image_role, is_bytea);
    if (found)
        return found;
    return require_only_column(&candidates, &image_role, is_bytea, "images",
                               "Images are bytea. A view can make them of other types, with "
                               "pg_read_binary_file, lo_get or decode.");
}

static void take_scanned_columns(InputTable *table, const Call *call)
{
    AttrNumber id = require_id_column(table, argument(call, "id_column"));
    take_role(table, &image_role, COLUMN_BYTES,
              find_image_column(table, id, argument(call, "image_column")));
    column_add_key(table, COLUMN_TEXT, id);
}

/* NULL unless the column holds both coordinates in one value. */
static const char *hint_to_split(const InputTable *table, AttrNumber attribute)
{
    Oid type = column_type(table, attribute);
    const char *name = quote_identifier(column_name(table, attribute));
    if (type == POINTOID)
        return psprintf("Pass a view with %s[0] AS x, %s[1] AS y.", name, name);
    if (type_is_postgis(type))
        return psprintf("Pass a view with ST_X(%s::geometry) AS x, ST_Y(%s::geometry) AS y, in a "
                        "projection that has the same unit on both axes.",
                        name, name);
    return NULL;
}

static AttrNumber require_coordinate(const InputTable *table, const Role *role, AttrNumber found)
{
    const char *hint = found ? hint_to_split(table, found) : NULL;
    if (found && !hint)
        return found;
    InputTable whole = whole_table(table);
    FOR_EACH_FREE_COLUMN (attribute, &whole)
        hint = hint ? hint : hint_to_split(table, attribute);
    refuse_missing_role(table, role, hint);
}

static void take_point_columns(InputTable *table, const NullableDatum *names)
{
    set_aside_named_roles(table, point_roles, names, POINT_COLUMNS);
    AttrNumber axes[2];
    find_pair_of_roles(table, point_roles, names, axes);
    for (int axis = POINT_X; axis <= POINT_Y; axis++) {
        AttrNumber found = require_coordinate(table, &point_roles[axis], axes[axis]);
        column_skip_nulls(table, take_role(table, &point_roles[axis], COLUMN_REAL, found));
    }
    const Role *angle = &point_roles[POINT_ANGLE];
    take_role(table, angle, COLUMN_REAL, find_role(table, angle, names[POINT_ANGLE]));
}

/* A column that the arguments name and the template lacks is looked for by its usual names. */
static void take_template_columns(InputTable *table, const Call *call)
{
    const NullableDatum *names = role_arguments(call, point_roles, POINT_COLUMNS);
    NullableDatum own_names[POINT_COLUMNS];
    for (int i = 0; i < POINT_COLUMNS; i++) {
        const char *name = argument_text_or_null(names[i]);
        own_names[i] = names[i];
        own_names[i].isnull = !name || (*name && !column_named(table, &point_roles[i], name));
    }
    take_point_columns(table, own_names);
}

/* Fills in `asked`, which the request points at. */
static JobRequest request_for(const Call *call, bool of_points, HoughParameters *asked)
{
    static const int columns[] = {MATCH_COLUMNS, LINE_COLUMNS, CIRCLE_COLUMNS};
    const Variant *variant = call->function->variant;
    *asked = variant->search == SEARCH_CIRCLES && !of_points
                 ? picture_circle_parameters(call)
                 : search_parameters(variant->search, of_points, call);
    return (JobRequest){.function = call->function->name,
                        .algorithm = variant->algorithm,
                        .parameters = BYTES_OF(*asked),
                        .result = NUMBER_COLUMNS(columns[variant->search])};
}

/* Returns false if the search needs a template, and that is NULL. */
static bool add_template(const Call *call, JobRequest *request)
{
    if (argument_place(call, "template") < 0)
        return true;
    NullableDatum template = argument(call, "template");
    const HoughParameters *asked = request->parameters.data;
    if (!template.isnull)
        request->inputs[HOUGH_TEMPLATE] = (RequestInput){.value = bytes_of_bytea(template.value),
                                                         .shaping = BYTES_OF(asked->shapes.alpha)};
    return !template.isnull;
}

static RowStream *search_picture(const Call *call)
{
    HoughParameters asked;
    JobRequest request = request_for(call, false, &asked);
    if (argument(call, "image").isnull || !add_template(call, &request))
        return NULL;
    request.inputs[HOUGH_SCENE].value = bytes_of_bytea(argument(call, "image").value);
    return job_run(&request);
}

static RowStream *scan_pictures(const Call *call)
{
    HoughParameters asked;
    JobRequest request = request_for(call, false, &asked);
    if (!add_template(call, &request))
        return NULL;
    InputTable images = argument_table(call, "images");
    take_scanned_columns(&images, call);
    request.inputs[HOUGH_SCENE].table = &images;
    int error = SCAN_DETECTION + request.result.count;
    request.result = (ResultColumns){error + 1, TEXT_AT(SCAN_ID) | TEXT_AT(error)};
    return call->may_stop_early ? job_run_in_instalments(&request) : job_run(&request);
}

/* Returns false for a row that is skipped. */
static bool add_point(StringInfo points, const ColumnList *columns, const TupleTableSlot *row)
{
    if (row->tts_isnull[POINT_X] || row->tts_isnull[POINT_Y])
        return false;
    double point[POINT_COLUMNS] = {[POINT_ANGLE] = NAN};
    for (int i = 0; i < columns->count; i++) {
        const Column *column = &columns->items[i];
        if (!row->tts_isnull[i])
            point[i] = value_as_number(column, column->type, row->tts_values[i]).real;
    }
    append_bytes(points, BYTES_OF(point));
    return true;
}

static Bytes read_template(const Call *call, ReadTally *tally)
{
    InputTable template = argument_table(call, "template");
    take_template_columns(&template, call);
    StringInfo points = makeStringInfo();
    BufferedRows rows = buffered_rows_read(&template, ALL_ROWS);
    while (buffered_rows_next(rows))
        if (add_point(points, &template.columns, rows.row))
            tally->rows++;
        else
            tally->skipped++;
    buffered_rows_free(rows);
    source_close(&template.source);
    if (tally->rows == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the template %s has no points", template.source.label),
                errhint("Pass a table of the shape's points, each with an x and a y."));
    return bytes_of_buffer(points);
}

static RowStream *search_points(const Call *call)
{
    HoughParameters asked;
    JobRequest request = request_for(call, true, &asked);
    InputTable points = argument_table(call, "points");
    take_point_columns(&points, role_arguments(call, point_roles, POINT_COLUMNS));
    request.inputs[HOUGH_SCENE].table = &points;
    ReadTally template = NOTHING_READ;
    if (request.algorithm == ALGORITHM_HOUGH_POINT_SHAPES)
        request.inputs[HOUGH_TEMPLATE].value = read_template(call, &template);
    RowStream *stream = job_run(&request);
    /* One notice counts the rows of both tables. */
    notice_skipped_rows(tally_sum(stream->summary.sent, template), "x or y");
    return stream;
}

#define DEFINE_SEARCH(symbol, start, ...)                                                          \
    DEFINE_ROW_FUNCTION(symbol, start, .most_rows = ESTIMATED_MATCHES,                             \
                        .variant = &(const Variant){__VA_ARGS__})

DEFINE_SEARCH(gpu_hough, search_picture, ALGORITHM_HOUGH_SHAPES, SEARCH_SHAPES)
DEFINE_SEARCH(gpu_hough_lines, search_picture, ALGORITHM_HOUGH_LINES, SEARCH_LINES)
DEFINE_SEARCH(gpu_hough_circles, search_picture, ALGORITHM_HOUGH_CIRCLES, SEARCH_CIRCLES)
DEFINE_SEARCH(gpu_hough_points, search_points, ALGORITHM_HOUGH_POINT_SHAPES, SEARCH_SHAPES)
DEFINE_SEARCH(gpu_hough_point_lines, search_points, ALGORITHM_HOUGH_POINT_LINES, SEARCH_LINES)
DEFINE_SEARCH(gpu_hough_point_circles, search_points, ALGORITHM_HOUGH_POINT_CIRCLES, SEARCH_CIRCLES)

#define DEFINE_SCAN(symbol, ...)                                                                   \
    DEFINE_ROW_FUNCTION(symbol, scan_pictures, .variant = &(const Variant){__VA_ARGS__})

DEFINE_SCAN(gpu_hough_scan, ALGORITHM_HOUGH_SCAN, SEARCH_SHAPES)
DEFINE_SCAN(gpu_hough_line_scan, ALGORITHM_HOUGH_LINE_SCAN, SEARCH_LINES)
DEFINE_SCAN(gpu_hough_circle_scan, ALGORITHM_HOUGH_CIRCLE_SCAN, SEARCH_CIRCLES)
