#include "hough/jobs/common.h"

#include "hough/shapes/shape.h"
#include "image/decode.h"

_Static_assert(sizeof(Match) == MATCH_COLUMNS * sizeof(double) &&
                   sizeof(Line) == LINE_COLUMNS * sizeof(double) &&
                   sizeof(Circle) == CIRCLE_COLUMNS * sizeof(double),
               "a detection's fields are its row's columns");

bool decode_or_fail(Workspace *host, const char *what, const char *bytes, size_t length,
                    Image *image)
{
    Error cause;
    return image_decode(host, bytes, length, 1, image, &cause) || image_fail(host, what, &cause);
}

bool search_scene(const Assignment *assignment, Workspaces spaces, const Image *scene,
                  Detections *found)
{
    const HoughParameters *asked = assignment->parameters;
    int columns = columns_of_search(assignment->algorithm);
    if (columns == LINE_COLUMNS)
        return find_lines(spaces, scene, &asked->lines, found);
    if (columns == CIRCLE_COLUMNS)
        return find_circles(spaces, scene, &asked->circles, found);
    return find_shapes(spaces, assignment->prepared[HOUGH_TEMPLATE], scene, &asked->shapes, found);
}

static void *prepare_shape(Assignment *assignment, Input *template)
{
    Image picture;
    if (!decode_or_fail(assignment->host, "template", template->value, template->value_bytes,
                        &picture))
        return NULL;
    Shape *shape = shape_prepare(workspaces_of(assignment), &picture);
    RELEASE(assignment->host, picture.pixels);
    return shape;
}

static void relocate_shape(void *thing, Block *holding)
{
    EdgeModels *models = &((Shape *)thing)->on_device;
    for (uint32_t i = 0; i < models->count; i++)
        RELOCATE(holding, models->items[i].points);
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
