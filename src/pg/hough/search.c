/* The SQL functions that search pictures and tables of points. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/hough/queries.h"
#include "pg/hough/roles.h"
#include "pg/read/reader.h"
#include "pg/rows/row_function.h"

/* Only shapes have a template. Then come the search's arguments, columns' names and options. */
enum { SCENE, TEMPLATE };

#define USUAL_FINDINGS 10

typedef struct Variant {
    AlgorithmId algorithm;
    Search search;
    int names;
} Variant;

typedef struct Order {
    HoughParameters asked;
    JobRequest request;
    const NullableDatum *names;
} Order;

static void draft_order(const Call *call, bool of_points, Order *order)
{
    const Variant *variant = call->function->variant;
    int inputs = (variant->search == SEARCH_SHAPES ? TEMPLATE : SCENE) + 1;
    int names = inputs + search_argument_count(variant->search);
    order->names = call_arguments(call, names + variant->names + 1) + names;
    order->asked = search_parameters(variant->search, of_points, call->arguments + inputs,
                                     order->names[variant->names]);
    order->request = (JobRequest){.function = call->function->name,
                                  .algorithm = variant->algorithm,
                                  .parameters = BYTES_OF(order->asked),
                                  .result = search_result(variant->search)};
}

static RowStream *search_picture(const Call *call)
{
    Order order;
    draft_order(call, false, &order);
    const NullableDatum *given = call->arguments;
    bool has_template = order.request.algorithm == ALGORITHM_HOUGH_SHAPES;
    if (given[SCENE].isnull || (has_template && given[TEMPLATE].isnull))
        return NULL;
    order.request.arguments = bytes_of_bytea(given[SCENE].value);
    if (has_template)
        order.request.pattern = bytes_of_bytea(given[TEMPLATE].value);
    return job_run(&order.request);
}

static RowStream *scan_pictures(const Call *call)
{
    Order order;
    draft_order(call, false, &order);
    if (call->arguments[TEMPLATE].isnull)
        return NULL;
    InputTable images = argument_table(call->arguments[SCENE], "images");
    take_scanned_columns(&images, order.names);
    order.request.pattern = bytes_of_bytea(call->arguments[TEMPLATE].value);
    order.request.table = &images;
    order.request.result = (ResultColumns){SCAN_COLUMNS, TEXT_AT(SCAN_ID) | TEXT_AT(SCAN_ERROR)};
    return job_run(&order.request);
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

static Bytes read_template(NullableDatum argument, const NullableDatum *names, ReadTally *tally)
{
    InputTable template = argument_table(argument, "template");
    take_template_columns(&template, names);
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
    Order order;
    draft_order(call, true, &order);
    InputTable points = argument_table(call->arguments[SCENE], "points");
    take_point_columns(&points, order.names);
    ReadTally template = NOTHING_READ;
    if (order.request.algorithm == ALGORITHM_HOUGH_POINT_SHAPES)
        order.request.arguments = read_template(call->arguments[TEMPLATE], order.names, &template);
    order.request.table = &points;
    RowStream *stream = job_run(&order.request);
    /* One notice counts the rows of both tables. */
    notice_skipped_rows(tally_sum(stream->summary.sent, template), "x or y");
    return stream;
}

#define DEFINE_SEARCH(symbol, start, ...)                                                          \
    DEFINE_ROW_FUNCTION(symbol, start, .most_rows = USUAL_FINDINGS,                                \
                        .variant = &(const Variant){__VA_ARGS__})

DEFINE_SEARCH(gpu_hough, search_picture, ALGORITHM_HOUGH_SHAPES, SEARCH_SHAPES, 0)
DEFINE_SEARCH(gpu_hough_lines, search_picture, ALGORITHM_HOUGH_LINES, SEARCH_LINES, 0)
DEFINE_SEARCH(gpu_hough_circles, search_picture, ALGORITHM_HOUGH_CIRCLES, SEARCH_CIRCLES, 0)
DEFINE_SEARCH(gpu_hough_points, search_points, ALGORITHM_HOUGH_POINT_SHAPES, SEARCH_SHAPES,
              POINT_COLUMNS)
DEFINE_SEARCH(gpu_hough_point_lines, search_points, ALGORITHM_HOUGH_POINT_LINES, SEARCH_LINES,
              POINT_COLUMNS)
DEFINE_SEARCH(gpu_hough_point_circles, search_points, ALGORITHM_HOUGH_POINT_CIRCLES, SEARCH_CIRCLES,
              POINT_COLUMNS)
DEFINE_ROW_FUNCTION(gpu_hough_scan, scan_pictures,
                    .variant = &(const Variant){ALGORITHM_HOUGH_SCAN, SEARCH_SHAPES, SCAN_NAMES})
