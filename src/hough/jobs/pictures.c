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

static const HoughParameters *begin_search(const Assignment *assignment)
{
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    return assignment->parameters;
}

static JobResult *search_for_shapes(Assignment *assignment)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_shapes(workspaces_of(assignment), assignment->prepared[HOUGH_TEMPLATE],
                       assignment->unpacked, &asked->shapes, &found)
               ? detections_as_rows(assignment, &found, MATCH_COLUMNS)
               : NULL;
}

static JobResult *search_for_lines(Assignment *assignment)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_lines(workspaces_of(assignment), assignment->unpacked, &asked->lines, &found)
               ? detections_as_rows(assignment, &found, LINE_COLUMNS)
               : NULL;
}

static JobResult *search_for_circles(Assignment *assignment)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_circles(workspaces_of(assignment), assignment->unpacked, &asked->circles, &found)
               ? detections_as_rows(assignment, &found, CIRCLE_COLUMNS)
               : NULL;
}

#define PICTURE_SEARCH(...)                                                                        \
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE}, __VA_ARGS__},                         \
    .accepts = accepts_search, .estimate = decode_scene, .gpu_pays_from = GPU_PAYS_FROM_PIXELS

const Algorithm hough_shapes = {PICTURE_SEARCH(TEMPLATE_AS_SHAPE), .run = search_for_shapes};
const Algorithm hough_lines = {PICTURE_SEARCH(), .run = search_for_lines};
const Algorithm hough_circles = {PICTURE_SEARCH(), .run = search_for_circles};
