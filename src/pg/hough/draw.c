/* gpu_hough_draw: from rows in JSON to the marks that the engine draws. */
#include "postgres.h"

#include <math.h>

#include "hough/draw_parameters.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/rows/row_stream.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

enum { IMAGE, MATCHES, TEMPLATE, ARGUMENT_COUNT };

/* From its nearest point to the origin, a line of this half-length crosses any picture. */
#define ENDLESS 1e5

#define SHAPE_HINT "Pass jsonb_agg(m), where m is a row that gpu_hough or one of its kin returns."

typedef struct Row {
    JsonbContainer *object;
    uint32 number;
} Row;

static JsonbValue *member(Row row, const char *key)
{
    return getKeyJsonValueFromContainer(row.object, key, (int)strlen(key), NULL);
}

static bool has_value(Row row, const char *key)
{
    JsonbValue *value = member(row, key);
    return value && value->type != jbvNull;
}

static char *as_text(JsonbValue *value)
{
    return JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0);
}

static char *shortened(char *text)
{
    int length = (int)strlen(text);
    int shown = pg_mbcliplen(text, length, 60);
    return shown < length ? psprintf("%.*s...", shown, text) : text;
}

static double number_of(Row row, const char *key)
{
    JsonbValue *value = member(row, key);
    if (!value)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("match %u has no \"%s\"", row.number, key), errhint(SHAPE_HINT));
    if (value->type != jbvNumeric)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of match %u is %s, not a number", key, row.number,
                       shortened(as_text(value))),
                errhint(SHAPE_HINT));
    double number = DatumGetFloat8(
        DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric)));
    return Max(Min(number, MAX_MARK_NUMBER), -MAX_MARK_NUMBER);
}

static double size_of(Row row, const char *key)
{
    double size = number_of(row, key);
    if (size < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of match %u is %g", key, row.number, size),
                errhint("Use a number from 0 up."));
    return size;
}

static void read_endless_line(Row row, Mark *mark)
{
    double rho = number_of(row, "rho");
    double theta = fmod(number_of(row, "theta"), 360) * (M_PI / 180);
    mark->kind = MARK_LINE;
    mark->x = rho * cos(theta) + ENDLESS * sin(theta);
    mark->y = rho * sin(theta) - ENDLESS * cos(theta);
    mark->x2 = rho * cos(theta) - ENDLESS * sin(theta);
    mark->y2 = rho * sin(theta) + ENDLESS * cos(theta);
}

/* Returns false for a row that stands for no match, as from a scan or an outer join. */
static bool read_mark(Row row, Mark *mark)
{
    if (has_value(row, "x1")) {
        mark->kind = MARK_LINE;
        mark->x = number_of(row, "x1");
        mark->y = number_of(row, "y1");
        mark->x2 = number_of(row, "x2");
        mark->y2 = number_of(row, "y2");
        return true;
    }
    if (has_value(row, "rho")) {
        read_endless_line(row, mark);
        return true;
    }
    if (!has_value(row, "x") && (member(row, "x") || member(row, "x1") || member(row, "rho")))
        return false;
    mark->x = number_of(row, "x");
    mark->y = number_of(row, "y");
    if (has_value(row, "radius")) {
        mark->kind = MARK_CIRCLE;
        mark->radius = size_of(row, "radius");
        return true;
    }
    mark->kind = has_value(row, "angle") ? MARK_SHAPE : MARK_POINT;
    mark->angle = mark->kind == MARK_SHAPE ? number_of(row, "angle") : 0;
    mark->scale = has_value(row, "scale") ? size_of(row, "scale") : 1;
    return true;
}

static void add_mark(StringInfo marks, JsonbValue *value, uint32 number)
{
    if (value->type == jbvNull)
        return;
    if (!option_is_object(value))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("match %u is %s, not an object", number, shortened(as_text(value))),
                errhint(SHAPE_HINT));
    Mark mark;
    memset(&mark, 0, sizeof mark);
    if (read_mark((Row){value->val.binary.data, number}, &mark))
        appendBinaryStringInfo(marks, (const char *)&mark, sizeof mark);
}

static void add_marks(StringInfo marks, Jsonb *matches)
{
    if (JB_ROOT_IS_OBJECT(matches)) {
        add_mark(marks, &(JsonbValue){.type = jbvBinary, .val.binary.data = &matches->root}, 1);
        return;
    }
    uint32 count = JB_ROOT_COUNT(matches);
    if (count > MAX_MARKS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%u matches are too many to draw", count),
                errhint("Draw at most %d.", MAX_MARKS));
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu match", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    for (uint32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        add_mark(marks, getIthJsonbValueFromContainer(&matches->root, i), i + 1);
        MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}

static uint32 add_picture(StringInfo arguments, const bytea *picture)
{
    uint32 size = VARSIZE_ANY_EXHDR(picture);
    if (!AllocSizeIsValid((size_t)arguments->len + size + 1))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the image, the matches and the template take more than 1 GB"),
                errhint("Store the pictures as PNG or JPEG."));
    appendBinaryStringInfo(arguments, VARDATA_ANY(picture), (int)size);
    return size;
}

PG_FUNCTION_INFO_V1(gpu_hough_draw);
Datum gpu_hough_draw(PG_FUNCTION_ARGS)
{
    if (PG_NARGS() != ARGUMENT_COUNT)
        refuse_declaration();
    if (PG_ARGISNULL(IMAGE))
        PG_RETURN_NULL();
    StringInfo arguments = makeStringInfo();
    if (!PG_ARGISNULL(MATCHES))
        add_marks(arguments, PG_GETARG_JSONB_P(MATCHES));
    DrawParameters asked = {.marks = arguments->len / sizeof(Mark),
                            .has_template = !PG_ARGISNULL(TEMPLATE)};
    asked.image_bytes = add_picture(arguments, PG_GETARG_BYTEA_PP(IMAGE));
    if (asked.has_template)
        asked.template_bytes = add_picture(arguments, PG_GETARG_BYTEA_PP(TEMPLATE));

    JobRequest request = {.function = "gpu_hough_draw",
                          .algorithm = ALGORITHM_HOUGH_DRAW,
                          .parameters = {&asked, sizeof asked},
                          .arguments = {arguments->data, arguments->len},
                          .stays_on_cpu = true};
    shape_add(&request.output, CELL_NUMBER);
    PG_RETURN_BYTEA_P(row_stream_bytea(job_run(&request)));
}
