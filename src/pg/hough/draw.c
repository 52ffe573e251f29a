/* gpu_hough_draw: from rows in JSON to the marks that the engine draws. */
#include "postgres.h"

#include <math.h>

#include "hough/parameters.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/arguments/json.h"
#include "pg/job/job.h"
#include "pg/scratch.h"
#include "pg/sql_function.h"

/* From its nearest point to the origin, a line of this half-length crosses any picture. */
#define LINE_HALF_LENGTH 1e5

#define SHAPE_HINT "Pass jsonb_agg(m), where m is a row that gpu_hough or one of its kin returns."

typedef struct Match {
    JsonbContainer *object;
    uint32 number;
} Match;

static JsonbValue *member(Match match, const char *key)
{
    return getKeyJsonValueFromContainer(match.object, key, (int)strlen(key), NULL);
}

static bool has_value(Match match, const char *key)
{
    JsonbValue *value = member(match, key);
    return value && value->type != jbvNull;
}

static double number_of(Match match, const char *key)
{
    JsonbValue *value = member(match, key);
    if (!value)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("match %u has no \"%s\"", match.number, key), errhint(SHAPE_HINT));
    if (value->type != jbvNumeric)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("\"%s\" of match %u is %s, not a number", key, match.number, shown_json(value)),
            errhint(SHAPE_HINT));
    double number = json_number(value);
    return Max(Min(number, MAX_MARK_NUMBER), -MAX_MARK_NUMBER);
}

static double size_of(Match match, const char *key)
{
    double size = number_of(match, key);
    if (size < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of match %u is %g", key, match.number, size),
                errhint("Use a number from 0 up."));
    return size;
}

static void read_polar_line(Match match, DrawnMark *mark)
{
    double rho = number_of(match, "rho");
    double theta = fmod(number_of(match, "theta"), 360) * (M_PI / 180);
    mark->kind = MARK_LINE;
    mark->x = rho * cos(theta) + LINE_HALF_LENGTH * sin(theta);
    mark->y = rho * sin(theta) - LINE_HALF_LENGTH * cos(theta);
    mark->x2 = rho * cos(theta) - LINE_HALF_LENGTH * sin(theta);
    mark->y2 = rho * sin(theta) + LINE_HALF_LENGTH * cos(theta);
}

/* Returns false for a row that stands for no match, as from a scan or an outer join. */
static bool read_mark(Match match, DrawnMark *mark)
{
    if (has_value(match, "x1")) {
        mark->kind = MARK_LINE;
        mark->x = number_of(match, "x1");
        mark->y = number_of(match, "y1");
        mark->x2 = number_of(match, "x2");
        mark->y2 = number_of(match, "y2");
        return true;
    }
    if (has_value(match, "rho")) {
        read_polar_line(match, mark);
        return true;
    }
    if (!has_value(match, "x") &&
        (member(match, "x") || member(match, "x1") || member(match, "rho")))
        return false;
    mark->x = number_of(match, "x");
    mark->y = number_of(match, "y");
    if (has_value(match, "radius")) {
        mark->kind = MARK_CIRCLE;
        mark->radius = size_of(match, "radius");
        return true;
    }
    mark->kind = has_value(match, "angle") ? MARK_SHAPE : MARK_POINT;
    mark->angle = mark->kind == MARK_SHAPE ? number_of(match, "angle") : 0;
    mark->scale = has_value(match, "scale") ? size_of(match, "scale") : 1;
    return true;
}

static void add_mark(StringInfo marks, JsonbValue *value, uint32 number)
{
    if (value->type == jbvNull)
        return;
    if (!json_is_object(value))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("match %u is %s, not an object", number, shown_json(value)),
                errhint(SHAPE_HINT));
    DrawnMark mark;
    memset(&mark, 0, sizeof mark);
    if (read_mark((Match){value->val.binary.data, number}, &mark))
        append_bytes(marks, BYTES_OF(mark));
}

static void add_marks(StringInfo marks, Jsonb *matches)
{
    if (JB_ROOT_IS_OBJECT(matches)) {
        add_mark(marks, json_root(matches), 1);
        return;
    }
    uint32 count = JB_ROOT_COUNT(matches);
    if (count > MAX_MARKS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%u matches are too many to draw", count),
                errhint("Draw at most %d.", MAX_MARKS));
    ScratchMemory scratch = scratch_enter();
    for (uint32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        add_mark(marks, getIthJsonbValueFromContainer(&matches->root, i), i + 1);
        scratch_clear(scratch);
    }
    scratch_leave(scratch);
}

SQL_FUNCTION(gpu_hough_draw)
{
    Call call = call_of(fcinfo);
    NullableDatum image = argument(&call, "image");
    NullableDatum matches = argument(&call, "matches");
    NullableDatum template = argument(&call, "template");
    if (image.isnull)
        PG_RETURN_NULL();
    StringInfo marks = makeStringInfo();
    if (!matches.isnull)
        add_marks(marks, DatumGetJsonbP(matches.value));
    HoughParameters asked = {0};
    JobRequest request = {.function = "gpu_hough_draw",
                          .parameters = BYTES_OF(asked),
                          .algorithm = ALGORITHM_HOUGH_DRAW,
                          .inputs = {[HOUGH_SCENE] = {.value = bytes_of_bytea(image.value)},
                                     [HOUGH_MARKS] = {.value = bytes_of_buffer(marks)}},
                          .result = BYTE_RESULT};
    if (!template.isnull)
        request.inputs[HOUGH_TEMPLATE] = (RequestInput){.value = bytes_of_bytea(template.value),
                                                        .shaping = BYTES_OF(asked.shapes.alpha)};
    PG_RETURN_BYTEA_P(row_stream_bytea(job_run(&request)));
}
