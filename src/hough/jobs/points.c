/* The searches of a table of points. A template is a value: its points, one after another. */
#include <math.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "hough/jobs/common.h"

#define POINTS_PER_TASK 65536
#define MAX_POINT_ROWS INT32_MAX

_Static_assert(sizeof(Point) == POINT_COLUMNS * sizeof(double), "a point's fields are its columns");

typedef struct Sorting {
    const double *cells; /* by row */
    int column;
    uint64_t *keys;
    uint32_t *order;
    Point *sorted;
} Sorting;

/* Equal numbers get equal bits. */
static double canonical(double number)
{
    return isnan(number) ? NAN : number + 0.0;
}

static void make_keys(const Sorting *sorting, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        if (sorting->column == POINT_ANGLE)
            sorting->order[i] = i;
        size_t cell = (size_t)sorting->order[i] * POINT_COLUMNS + sorting->column;
        sorting->keys[i] = order_key(canonical(sorting->cells[cell]));
    }
}
DEFINE_HOST_PASS(SPAN, make_keys, Sorting, POINTS_PER_TASK)

static void move_points(const Sorting *sorting, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        const double *row = sorting->cells + (size_t)sorting->order[i] * POINT_COLUMNS;
        sorting->sorted[i] =
            (Point){canonical(row[POINT_X]), canonical(row[POINT_Y]), canonical(row[POINT_ANGLE])};
    }
}
DEFINE_HOST_PASS(SPAN, move_points, Sorting, POINTS_PER_TASK)

static bool check_cells(Monitor *monitor, const char *what, const double *cells, uint32_t count)
{
    for (const double *row = cells; row < cells + (size_t)count * POINT_COLUMNS;
         row += POINT_COLUMNS)
        if (!isfinite(row[POINT_X]) || !isfinite(row[POINT_Y]))
            return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                                  "Coordinates must be finite. Filter such rows out in a view.",
                                  "the %s has a point at (%s, %s)", what,
                                  spell_real(row[POINT_X]).text, spell_real(row[POINT_Y]).text);
        else if (isinf(row[POINT_ANGLE]))
            return monitor_refuse(
                monitor, SQLSTATE_INVALID_VALUE, "Use degrees, or NULL if the angle is unknown.",
                "the %s has a point with the angle %s", what, spell_real(row[POINT_ANGLE]).text);
    return true;
}

static bool sort_points(Workspace *host, const char *what, const double *cells, uint32_t count,
                        Points *points)
{
    Sorting sorting = {cells, .keys = ALLOCATE(host, uint64_t, count),
                       .order = ALLOCATE(host, uint32_t, count)};
    if (!sorting.keys || !sorting.order ||
        !check_cells(workspace_monitor(host), what, cells, count))
        return false;
    for (sorting.column = POINT_ANGLE; sorting.column >= POINT_X; sorting.column--)
        if (!cpu_make_keys(host, &sorting, count) ||
            !workspace_sort_pairs(host, sorting.keys, sorting.order, count, 64))
            return false;
    RELEASE(host, sorting.keys);
    sorting.sorted = ALLOCATE(host, Point, count);
    if (!sorting.sorted || !cpu_move_points(host, &sorting, count))
        return false;
    RELEASE(host, sorting.order);
    *points = (Points){sorting.sorted, count};
    return true;
}

static bool gather_points(Assignment *assignment, uint64_t *work)
{
    Input *input = &assignment->inputs[HOUGH_SCENE];
    uint32_t count = *work = input->rows;
    double *cells = ALLOCATE(assignment->host, double, (size_t)count *POINT_COLUMNS);
    Points *points = assignment->unpacked = ALLOCATE(assignment->host, Points, 1);
    if (!cells || !points)
        return false;
    double *next = cells;
    for (size_t i = 0; i < input->chunk_count; i++) {
        const Chunk *chunk = &input->chunks[i];
        for (uint32_t row = 0; row < chunk->rows; row++)
            for (int column = 0; column < POINT_COLUMNS; column++)
                *next++ = column >= input->columns || chunk_is_null(chunk, column, row)
                              ? NAN
                              : chunk_value(chunk, column, row)->real;
        if (!monitor_running(workspace_monitor(assignment->host)))
            return false;
    }
    input_release(input);
    if (!sort_points(assignment->host, "table", cells, count, points))
        return false;
    RELEASE(assignment->host, cells);
    return true;
}

static JobResult *search(Assignment *assignment)
{
    const HoughParameters *asked = assignment->parameters;
    const Points scene = *(const Points *)assignment->unpacked;
    const Input *template = &assignment->inputs[HOUGH_TEMPLATE];
    Workspaces spaces = workspaces_of(assignment);
    int columns = columns_of_search(assignment->algorithm);
    Points shape = {0};
    if (columns == MATCH_COLUMNS &&
        !sort_points(assignment->host, "template", (const double *)template->value,
                     template->value_bytes / sizeof(Point), &shape))
        return NULL;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    assignment_set_detail(assignment, "points", scene.count);
    Detections found = {0};
    bool done = scene.count == 0 ||
                (columns == LINE_COLUMNS ? find_point_lines(spaces, scene, &asked->lines, &found)
                 : columns == CIRCLE_COLUMNS
                     ? find_point_circles(spaces, scene, &asked->circles, &found)
                     : find_point_shapes(spaces, shape, scene, &asked->shapes, &found));
    return done ? detections_as_rows(assignment, &found, columns) : NULL;
}

#define POINT_SEARCH(...)                                                                          \
    .inputs = {[HOUGH_SCENE] = {"points", HOST_ROWS, .max_rows = MAX_POINT_ROWS}, __VA_ARGS__},    \
    .accepts = accepts_point_search, .estimate = gather_points, .run = search

const Algorithm hough_point_shapes = {
    POINT_SEARCH([HOUGH_TEMPLATE] = {"template", .form = ONE_VALUE}), .gpu_pays_from = 4000};
const Algorithm hough_point_lines = {POINT_SEARCH(), .gpu_pays_from = 100};
const Algorithm hough_point_circles = {POINT_SEARCH(), .gpu_pays_from = 100};
