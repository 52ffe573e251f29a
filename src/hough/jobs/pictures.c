/* The searches of one picture. */
#include "common/clock.h"
#include "hough/jobs/common.h"

static bool decode_scene(Assignment *assignment, uint64_t *pixels)
{
    const Input *file = &assignment->inputs[HOUGH_SCENE];
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    double began = clock_ms();
    Image *scene = assignment->unpacked = ALLOCATE(assignment->host, Image, 1);
    if (!scene || !decode_or_fail(assignment->host, "image", file->value, file->value_bytes, scene))
        return false;
    *pixels = (uint64_t)scene->width * scene->height;
    assignment_set_detail(assignment, "pixels", *pixels);
    assignment_set_detail(assignment, "decode_us", (uint64_t)(1000 * (clock_ms() - began)));
    return true;
}

static JobResult *search(Assignment *assignment)
{
    const HoughParameters *asked = assignment->parameters;
    const Image *scene = assignment->unpacked;
    const Shape *shape = assignment->prepared[HOUGH_TEMPLATE];
    Workspaces spaces = workspaces_of(assignment);
    int columns = columns_of_search(assignment->algorithm);
    Detections found = {0};
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    bool done = columns == LINE_COLUMNS ? find_lines(spaces, scene, &asked->lines, &found)
                : columns == CIRCLE_COLUMNS
                    ? find_circles(spaces, scene, &asked->circles, &found)
                    : find_shapes(spaces, shape, scene, &asked->shapes, &found);
    return done ? detections_as_rows(assignment, &found, columns) : NULL;
}

#define PICTURE_SEARCH(...)                                                                        \
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE}, __VA_ARGS__},                         \
    .accepts = accepts_search, .estimate = decode_scene, .gpu_pays_from = GPU_PAYS_FROM_PIXELS

const Algorithm hough_shapes = {PICTURE_SEARCH(TEMPLATE_AS_SHAPE), .run = search};
const Algorithm hough_lines = {PICTURE_SEARCH(), .run = search};
const Algorithm hough_circles = {PICTURE_SEARCH(), .run = search};
