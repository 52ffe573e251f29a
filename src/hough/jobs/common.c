#include "hough/jobs/common.h"

#include "common/clock.h"
#include "hough/shapes/shape.h"
#include "image/crop.h"

_Static_assert(sizeof(Match) == MATCH_COLUMNS * sizeof(double) &&
                   sizeof(Line) == LINE_COLUMNS * sizeof(double) &&
                   sizeof(Circle) == CIRCLE_COLUMNS * sizeof(double),
               "a detection's fields are its row's columns");

bool decode_scene(const Assignment *assignment, Workspace *host, PictureFile file, Scene *scene)
{
    const HoughParameters *asked = assignment->parameters;
    double began = clock_ms();
    if (!image_decode(host, "image", file, AS_PLANES, &scene->image, NULL) ||
        (asked->region.width != 0 && !image_keep_region(host, &scene->image, asked->region)))
        return false;
    scene->pixels = (uint64_t)scene->image.width * scene->image.height;
    scene->decode_us = (uint64_t)(1000 * (clock_ms() - began));
    return true;
}

void report_scene(Assignment *assignment, const Scene *scene)
{
    assignment_set_detail(assignment, "pixels", scene->pixels);
    assignment_set_detail(assignment, "decode_us", scene->decode_us);
}

/* A match and a circle begin with a place, and a line has two after its rho and theta. */
static void move_detections(const Detections *found, int columns, double right, double down)
{
    double *cells = found->items;
    for (uint32_t i = 0; i < found->count; i++, cells += columns) {
        bool is_line = columns == LINE_COLUMNS;
        if (is_line)
            cells[0] += right * cos(cells[1] * (M_PI / 180)) + down * sin(cells[1] * (M_PI / 180));
        for (int x = is_line ? 2 : 0; x <= (is_line ? 4 : 0); x += 2) {
            cells[x] += right;
            cells[x + 1] += down;
        }
    }
}

bool search_scene(const Assignment *assignment, Workspaces spaces, const Scene *scene,
                  Detections *found)
{
    const HoughParameters *asked = assignment->parameters;
    int columns = columns_of_search(assignment->algorithm);
    const Shape *shape = assignment->prepared[HOUGH_TEMPLATE];
    bool done = columns == LINE_COLUMNS ? find_lines(spaces, &scene->image, &asked->lines, found)
                : columns == CIRCLE_COLUMNS
                    ? find_circles(spaces, &scene->image, &asked->circles, found)
                    : find_shapes(spaces, shape, &scene->image, &asked->shapes, found);
    if (done && asked->region.width != 0)
        move_detections(found, columns, asked->region.x, asked->region.y);
    return done;
}

static void *prepare_shape(Assignment *assignment, Input *template)
{
    const HoughParameters *asked = assignment->parameters;
    Image picture, mask = {0};
    PictureFile file = {template->value, template->value_bytes, .page = 0};
    Image *alpha = asked->shapes.alpha == ALPHA_MASK ? &mask : NULL;
    if (!image_decode(assignment->host, "template", file, AS_PLANES, &picture, alpha))
        return NULL;
    Shape *shape = shape_prepare(workspaces_of(assignment), &picture, mask.pixels ? &mask : NULL);
    RELEASE(assignment->host, picture.pixels, mask.pixels);
    return shape;
}

static void relocate_shape(void *thing, Block *holding)
{
    Shape *shape = thing;
    for (Outline *outline = shape->outlines; outline < shape->outlines + READINGS; outline++)
        for (int i = 0; i <= TELLING; i++)
            if (outline->on_device.items[i].count)
                RELOCATE(holding, outline->on_device.items[i].items);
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
