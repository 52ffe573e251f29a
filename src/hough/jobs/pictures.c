/* The searches of one picture, which is the job's arguments. */
#include "common/clock.h"
#include "hough/jobs/accept.h"
#include "hough/jobs/common.h"

static bool decode_scene(Assignment *assignment)
{
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    double began = clock_ms();
    Image *scene = assignment->unpacked = ALLOCATE(assignment->host, Image, 1);
    if (!scene || !decode_or_fail(assignment->host, "image", assignment->arguments,
                                  assignment->argument_bytes, scene))
        return false;
    assignment->unpacked_rows = (uint64_t)scene->width * scene->height;
    assignment_set_detail(assignment, "pixels", assignment->unpacked_rows);
    assignment_set_detail(assignment, "decode_us", (uint64_t)(1000 * (clock_ms() - began)));
    return true;
}

static const HoughParameters *begin_search(const Assignment *assignment)
{
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    return assignment->parameters;
}

static void *start_shapes(Assignment *assignment, void *shape)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_shapes(site_of(assignment), shape, assignment->unpacked, &asked->shapes, &found)
               ? findings_as_rows(assignment, &found, MATCH_COLUMNS)
               : NULL;
}

static void *start_lines(Assignment *assignment, void *scene)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_lines(site_of(assignment), scene, &asked->lines, &found)
               ? findings_as_rows(assignment, &found, LINE_COLUMNS)
               : NULL;
}

static void *start_circles(Assignment *assignment, void *scene)
{
    const HoughParameters *asked = begin_search(assignment);
    Detections found = {0};
    return find_circles(site_of(assignment), scene, &asked->circles, &found)
               ? findings_as_rows(assignment, &found, CIRCLE_COLUMNS)
               : NULL;
}

#define PICTURE_SEARCH                                                                             \
    .accepts = accepts_picture_search, .unpack_arguments = decode_scene,                           \
    .gpu_pays_from_rows = GPU_PAYS_FROM_PIXELS

const Algorithm hough_shapes = {.build = build_shape, .start = start_shapes, PICTURE_SEARCH};
const Algorithm hough_lines = {.build = build_nothing, .start = start_lines, PICTURE_SEARCH};
const Algorithm hough_circles = {.build = build_nothing, .start = start_circles, PICTURE_SEARCH};
