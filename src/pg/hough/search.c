/* The SQL functions that search pictures and tables of points. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/hough/queries.h"
#include "pg/hough/roles.h"
#include "pg/read/reader.h"
#include "pg/rows/row_function.h"

#define USUAL_DETECTIONS 10

typedef struct Variant {
    AlgorithmId algorithm;
    Search search;
} Variant;

/* Fills in `asked`, which the request points at. */
static JobRequest request_for(const Call *call, bool of_points, HoughParameters *asked)
{
    const Variant *variant = call->function->variant;
    *asked = search_parameters(variant->search, of_points, call);
    return (JobRequest){.function = call->function->name,
                        .algorithm = variant->algorithm,
                        .parameters = BYTES_OF(*asked),
                        .result = search_result(variant->search)};
}

static RowStream *search_picture(const Call *call)
{
    HoughParameters asked;
    JobRequest request = request_for(call, false, &asked);
    bool has_template = request.algorithm == ALGORITHM_HOUGH_SHAPES;
    if (argument(call, "image").isnull || (has_template && argument(call, "template").isnull))
        return NULL;
    request.inputs[HOUGH_SCENE].value = bytes_of_bytea(argument(call, "image").value);
    if (has_template)
        request.inputs[HOUGH_TEMPLATE].value = bytes_of_bytea(argument(call, "template").value);
    return job_run(&request);
}

static RowStream *scan_pictures(const Call *call)
{
    HoughParameters asked;
    JobRequest request = request_for(call, false, &asked);
    if (argument(call, "template").isnull)
        return NULL;
    InputTable images = argument_table(call, "images");
    take_scanned_columns(&images, call);
    request.inputs[HOUGH_SCENE].table = &images;
    request.inputs[HOUGH_TEMPLATE].value = bytes_of_bytea(argument(call, "template").value);
    request.result = (ResultColumns){SCAN_COLUMNS, TEXT_AT(SCAN_ID) | TEXT_AT(SCAN_ERROR)};
    return job_run(&request);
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
    HeldRows rows = held_rows_read(&template, ALL_ROWS);
    while (held_rows_next(rows))
        if (add_point(points, &template.columns, rows.row))
            tally->rows++;
        else
            tally->skipped++;
    held_rows_free(rows);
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
    take_point_columns(&points, call);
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
    DEFINE_ROW_FUNCTION(symbol, start, .most_rows = USUAL_DETECTIONS,                              \
                        .variant = &(const Variant){__VA_ARGS__})

DEFINE_SEARCH(gpu_hough, search_picture, ALGORITHM_HOUGH_SHAPES, SEARCH_SHAPES)
DEFINE_SEARCH(gpu_hough_lines, search_picture, ALGORITHM_HOUGH_LINES, SEARCH_LINES)
DEFINE_SEARCH(gpu_hough_circles, search_picture, ALGORITHM_HOUGH_CIRCLES, SEARCH_CIRCLES)
DEFINE_SEARCH(gpu_hough_points, search_points, ALGORITHM_HOUGH_POINT_SHAPES, SEARCH_SHAPES)
DEFINE_SEARCH(gpu_hough_point_lines, search_points, ALGORITHM_HOUGH_POINT_LINES, SEARCH_LINES)
DEFINE_SEARCH(gpu_hough_point_circles, search_points, ALGORITHM_HOUGH_POINT_CIRCLES, SEARCH_CIRCLES)
DEFINE_ROW_FUNCTION(gpu_hough_scan, scan_pictures,
                    .variant = &(const Variant){ALGORITHM_HOUGH_SCAN, SEARCH_SHAPES})
