/* The searches of a table of points. A template is a value: its points, one after another. */
#include "hough/jobs/common.h"

_Static_assert(sizeof(Point) == POINT_COLUMNS * sizeof(double), "a point's fields are its columns");

static int compare_points(const void *left, const void *right)
{
    const Point *a = left;
    const Point *b = right;
    return COMPARE_OR(a->x, b->x,
                      COMPARE_OR(a->y, b->y, COMPARE(order_key(a->angle), order_key(b->angle))));
}

/* Checks the points, gives equal numbers equal bits, and sorts them where they are. */
static bool sort_points(Workspace *host, const char *what, Point *points, uint32_t count)
{
    for (Point *point = points; point < points + count; point++) {
        if (!isfinite(point->x) || !isfinite(point->y))
            return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                                  "Coordinates must be finite. Filter such rows out in a view.",
                                  "the %s has a point at (%s, %s)", what, spell_real(point->x).text,
                                  spell_real(point->y).text);
        if (isinf(point->angle))
            return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                                  "Use degrees, or NULL if the angle is unknown.",
                                  "the %s has a point with the angle %s", what,
                                  spell_real(point->angle).text);
        *point =
            (Point){point->x + 0.0, point->y + 0.0, isnan(point->angle) ? NAN : point->angle + 0.0};
    }
    return sort_items(host, points, count, sizeof *points, compare_points);
}

static bool gather_points(Assignment *assignment, uint64_t *work)
{
    Input *input = &assignment->inputs[HOUGH_SCENE];
    uint32_t count = *work = input->rows;
    Point *points = ALLOCATE(assignment->host, Point, count);
    if (!points || !(assignment->unpacked = CREATE(assignment->host, Points, points, count)))
        return false;
    double *next = (double *)points;
    for (const Chunk *chunk = input->chunks; chunk < input->chunks + input->chunk_count; chunk++) {
        for (uint32_t row = 0; row < chunk->rows; row++)
            for (int column = 0; column < POINT_COLUMNS; column++)
                *next++ = column >= input->columns || chunk_is_null(chunk, column, row)
                              ? NAN
                              : chunk_value(chunk, column, row)->real;
        if (!is_running(assignment->host))
            return false;
    }
    input_release(input);
    return sort_points(assignment->host, "table", points, count);
}

static JobResult *search(Assignment *assignment)
{
    const HoughParameters *asked = assignment->parameters;
    const Points scene = *(const Points *)assignment->unpacked;
    const Input *template = &assignment->inputs[HOUGH_TEMPLATE];
    Workspaces spaces = workspaces_of(assignment);
    int columns = columns_of_search(assignment->algorithm);
    uint32_t count = template->value_bytes / sizeof(Point);
    Point *own = UPLOAD(assignment->host, Point, template->value, count);
    if (!own || !sort_points(assignment->host, "template", own, count))
        return NULL;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    assignment_set_detail(assignment, "points", scene.count);
    Detections found = {0};
    bool done =
        scene.count == 0 ||
        (columns == LINE_COLUMNS ? find_point_lines(spaces, scene, &asked->lines, &found)
         : columns == CIRCLE_COLUMNS
             ? find_point_circles(spaces, scene, &asked->circles, &found)
             : find_point_shapes(spaces, (Points){own, count}, scene, &asked->shapes, &found));
    return done ? detections_as_rows(assignment, &found, columns) : NULL;
}

#define POINT_SEARCH(...)                                                                          \
    .inputs = {[HOUGH_SCENE] = {"points", HOST_ROWS, .max_rows = INT32_MAX}, __VA_ARGS__},         \
    .accepts = accepts_point_search, .estimate = gather_points, .run = search

const Algorithm hough_point_shapes = {
    POINT_SEARCH([HOUGH_TEMPLATE] = {"template", .form = ONE_VALUE}), .gpu_pays_from = 2000};
const Algorithm hough_point_lines = {POINT_SEARCH(), .gpu_pays_from = 100};
const Algorithm hough_point_circles = {POINT_SEARCH(), .gpu_pays_from = 100};
