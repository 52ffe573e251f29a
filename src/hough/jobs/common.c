#include "hough/jobs/common.h"

#include <math.h>

#include "hough/shapes/shape.h"
#include "image/crop.h"
#include "image/decode.h"

_Static_assert(sizeof(Match) == MATCH_COLUMNS * sizeof(double) &&
                   sizeof(Line) == LINE_COLUMNS * sizeof(double) &&
                   sizeof(Circle) == CIRCLE_COLUMNS * sizeof(double),
               "a detection's fields are its row's columns");

bool decode_or_fail(Workspace *host, const char *what, const char *bytes, size_t length,
                    Image *image)
{
    Error cause;
    return image_decode(host, bytes, length, AS_PLANES, image, &cause) ||
           image_fail(host, what, &cause);
}

bool decode_scene(const Assignment *assignment, Workspace *host, const char *bytes, size_t length,
                  Image *scene)
{
    const HoughParameters *asked = assignment->parameters;
    return decode_or_fail(host, "image", bytes, length, scene) &&
           (asked->region.width == 0 || image_keep_region(host, scene, asked->region));
}

static void move_line(Line *line, double right, double down)
{
    double theta = line->theta * (M_PI / 180);
    line->rho += right * cos(theta) + down * sin(theta);
    line->x1 += right;
    line->y1 += down;
    line->x2 += right;
    line->y2 += down;
}

/* A match and a circle both begin with x and y. */
static void move_detections(const Detections *found, int columns, double right, double down)
{
    double *cells = found->items;
    for (uint32_t i = 0; i < found->count; i++, cells += columns)
        if (columns == LINE_COLUMNS) {
            move_line((Line *)cells, right, down);
        } else {
            cells[0] += right;
            cells[1] += down;
        }
}

bool search_scene(const Assignment *assignment, Workspaces spaces, const Image *scene,
                  Detections *found)
{
    const HoughParameters *asked = assignment->parameters;
    int columns = columns_of_search(assignment->algorithm);
    const Shape *shape = assignment->prepared[HOUGH_TEMPLATE];
    bool done = columns == LINE_COLUMNS ? find_lines(spaces, scene, &asked->lines, found)
                : columns == CIRCLE_COLUMNS
                    ? find_circles(spaces, scene, &asked->circles, found)
                    : find_shapes(spaces, shape, scene, &asked->shapes, found);
    if (done && asked->region.width != 0)
        move_detections(found, columns, asked->region.x, asked->region.y);
    return done;
}

static void *prepare_shape(Assignment *assignment, Input *template)
{
    const HoughParameters *asked = assignment->parameters;
    Image picture, mask = {0};
    Error cause;
    if (!image_decode_apart(assignment->host, template->value, template->value_bytes, AS_PLANES,
                            &picture, asked->shapes.alpha == ALPHA_MASK ? &mask : NULL, &cause)) {
        image_fail(assignment->host, "template", &cause);
        return NULL;
    }
    Shape *shape = shape_prepare(workspaces_of(assignment), &picture, mask.pixels ? &mask : NULL);
    RELEASE(assignment->host, picture.pixels, mask.pixels);
    return shape;
}

static void relocate_shape(void *thing, Block *holding)
{
    for (int reading = 0; reading < READINGS; reading++) {
        EdgeModels *models = &((Shape *)thing)->outlines[reading].on_device;
        for (uint32_t i = 0; i < models->count; i++)
            RELOCATE(holding, models->items[i].points);
        if (models->telling.count)
            RELOCATE(holding, models->telling.points);
    }
}

const PreparedType shape_type = {"template", prepare_shape, .relocate = relocate_shape};

void report_detections(Assignment *assignment, const Detections *detections)
{
    const HoughParameters *asked = assignment->parameters;
    assignment_set_method(assignment, shape_method_names()[asked->shapes.method]);
    assignment_set_detail(assignment, "edges", detections->edges);
    assignment_set_detail(assignment, "votes", detections->votes);
    assignment_set_detail(assignment, "candidates", detections->candidates);
    if (detections->notice.message[0])
        assignment_add_notice(assignment, &detections->notice);
}

JobResult *detections_as_rows(Assignment *assignment, const Detections *detections, int columns)
{
    report_detections(assignment, detections);
    JobResult *result = result_of_rows(assignment->host, detections->count, columns);
    const double *cells = detections->items;
    for (uint32_t row = 0; result && row < detections->count; row++)
        for (int column = 0; column < columns; column++)
            chunk_value(&result->chunk, column, row)->real = *cells++;
    return result;
}
