/* The SQL functions that search pictures and tables of points. */
#include "postgres.h"

#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/hough/queries.h"
#include "pg/hough/roles.h"
#include "pg/rows/row_function.h"

/* Only shapes have a template. The search's arguments follow, the columns' names and the options.
 */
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
    if (list_length(call->expression->args) != names + variant->names + 1)
        refuse_declaration();
    order->names = call->arguments + names;
    order->asked = search_parameters(variant->search, of_points, call->arguments + inputs,
                                     order->names[variant->names]);
    order->request = (JobRequest){.function = call->function->name,
                                  .algorithm = variant->algorithm,
                                  .parameters = {&order->asked, sizeof order->asked},
                                  .output = search_output(variant->search)};
}

static Bytes bytes_of(Datum picture)
{
    const bytea *stored = DatumGetByteaPP(picture);
    return (Bytes){VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

static Source table_of(NullableDatum argument, const char *name)
{
    return source_of_relation(DatumGetObjectId(argument_required(argument, name)));
}

static RowStream *search_picture(const Call *call)
{
    Order order;
    draft_order(call, false, &order);
    const NullableDatum *given = call->arguments;
    bool has_template = order.request.algorithm == ALGORITHM_HOUGH_SHAPES;
    if (given[SCENE].isnull || (has_template && given[TEMPLATE].isnull))
        return NULL;
    order.request.arguments = bytes_of(given[SCENE].value);
    if (has_template)
        order.request.pattern = bytes_of(given[TEMPLATE].value);
    return job_run(&order.request);
}

static RowStream *scan_pictures(const Call *call)
{
    Order order;
    draft_order(call, false, &order);
    if (call->arguments[TEMPLATE].isnull)
        return NULL;
    Source images = table_of(call->arguments[SCENE], "images");
    Discovery columns = {.source = &images};
    take_scanned_columns(&columns, order.names);
    order.request.pattern = bytes_of(call->arguments[TEMPLATE].value);
    order.request.source = &images;
    order.request.columns = &columns.list;
    order.request.output = (RowShape){0};
    for (int column = 0; column < SCAN_COLUMNS; column++)
        shape_add(&order.request.output,
                  column == SCAN_ID || column == SCAN_ERROR ? CELL_TEXT : CELL_NUMBER);
    RowStream *stream = job_run(&order.request);
    source_close(&images);
    return stream;
}

/* Returns false for a row that is skipped. */
static bool add_point(StringInfo points, const ColumnList *columns, TupleTableSlot *row)
{
    CHECK_FOR_INTERRUPTS();
    slot_getallattrs(row);
    if (row->tts_isnull[POINT_X] || row->tts_isnull[POINT_Y])
        return false;
    double point[POINT_COLUMNS] = {[POINT_ANGLE] = NAN};
    for (int i = 0; i < columns->count; i++)
        if (!row->tts_isnull[i])
            point[i] =
                value_as_number(&columns->columns[i], columns->columns[i].type, row->tts_values[i])
                    .real;
    appendBinaryStringInfo(points, (const char *)point, sizeof point);
    return true;
}

static Bytes read_template(NullableDatum argument, const NullableDatum *names, ReadTally *tally)
{
    Source source = table_of(argument, "template");
    Discovery columns = {.source = &source};
    take_template_columns(&columns, names);
    Reader reader = reader_open(&source, &columns.list, 0);
    TupleTableSlot *row =
        MakeSingleTupleTableSlot(CreateTupleDescCopy(reader.query->tupDesc), &TTSOpsMinimalTuple);
    Tuplestorestate *rows = reader_collect(&reader);
    reader_close(&reader);
    StringInfo points = makeStringInfo();
    while (tuplestore_gettupleslot(rows, true, false, row))
        if (add_point(points, &columns.list, row))
            tally->rows++;
        else
            tally->skipped++;
    ExecDropSingleTupleTableSlot(row);
    tuplestore_end(rows);
    if (tally->rows == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the template %s has no points", source.label),
                errhint("Pass a table of the shape's points, each with an x and a y."));
    source_close(&source);
    return (Bytes){points->data, points->len};
}

static RowStream *search_points(const Call *call)
{
    Order order;
    draft_order(call, true, &order);
    Source points = table_of(call->arguments[SCENE], "points");
    Discovery columns = {.source = &points};
    take_point_columns(&columns, order.names);
    ReadTally template = NOTHING_READ;
    if (order.request.algorithm == ALGORITHM_HOUGH_POINT_SHAPES)
        order.request.arguments = read_template(call->arguments[TEMPLATE], order.names, &template);
    order.request.source = &points;
    order.request.columns = &columns.list;
    RowStream *stream = job_run(&order.request);
    notice_skipped_rows(&(JobSummary){.sent = tally_sum(stream->summary.sent, template)}, "x or y");
    source_close(&points);
    return stream;
}

static double a_row_for_each_image(const Call *call, const Source *images, double rows)
{
    (void)call, (void)images;
    return rows;
}

static double a_few_rows(const Call *call, const Source *points, double rows)
{
    (void)call, (void)points;
    return Min(rows, USUAL_FINDINGS);
}

#define DEFINE_SEARCH(symbol, start, estimate, ...)                                                \
    static const Variant symbol##_variant = {__VA_ARGS__};                                         \
    DEFINE_ROW_FUNCTION(symbol, #symbol, start, estimate, &symbol##_variant)

DEFINE_SEARCH(gpu_hough, search_picture, a_few_rows, ALGORITHM_HOUGH_SHAPES, SEARCH_SHAPES, 0)
DEFINE_SEARCH(gpu_hough_lines, search_picture, a_few_rows, ALGORITHM_HOUGH_LINES, SEARCH_LINES, 0)
DEFINE_SEARCH(gpu_hough_circles, search_picture, a_few_rows, ALGORITHM_HOUGH_CIRCLES,
              SEARCH_CIRCLES, 0)
DEFINE_SEARCH(gpu_hough_scan, scan_pictures, a_row_for_each_image, ALGORITHM_HOUGH_SCAN,
              SEARCH_SHAPES, SCAN_NAMES)
DEFINE_SEARCH(gpu_hough_points, search_points, a_few_rows, ALGORITHM_HOUGH_POINT_SHAPES,
              SEARCH_SHAPES, POINT_COLUMNS)
DEFINE_SEARCH(gpu_hough_point_lines, search_points, a_few_rows, ALGORITHM_HOUGH_POINT_LINES,
              SEARCH_LINES, POINT_COLUMNS)
DEFINE_SEARCH(gpu_hough_point_circles, search_points, a_few_rows, ALGORITHM_HOUGH_POINT_CIRCLES,
              SEARCH_CIRCLES, POINT_COLUMNS)

const RowFunction *const hough_functions[] = {&gpu_hough_function,
                                              &gpu_hough_lines_function,
                                              &gpu_hough_circles_function,
                                              &gpu_hough_scan_function,
                                              &gpu_hough_points_function,
                                              &gpu_hough_point_lines_function,
                                              &gpu_hough_point_circles_function,
                                              NULL};
