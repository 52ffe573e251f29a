/* The searches of one picture. */
#include "hough/jobs/common.h"

static bool unpack_scene(Assignment *assignment, uint64_t *pixels)
{
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    Scene *scene = assignment->unpacked = ALLOCATE(assignment->host, Scene, 1);
    if (!scene || !decode_scene(assignment, assignment->host, scene_file(assignment), scene))
        return false;
    *pixels = scene->pixels;
    report_scene(assignment, scene);
    return true;
}

static JobResult *search(Assignment *assignment)
{
    Detections found = {0};
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    if (!search_scene(assignment, workspaces_of(assignment), assignment->unpacked, &found))
        return NULL;
    return detections_as_rows(assignment, &found, columns_of_search(assignment->algorithm));
}

#define PICTURE_SEARCH(...)                                                                        \
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE}, __VA_ARGS__},                         \
    .accepts = accepts_search, .estimate = unpack_scene, .gpu_pays_from = GPU_PAYS_FROM_PIXELS

const Algorithm hough_shapes = {PICTURE_SEARCH(TEMPLATE_AS_SHAPE), .run = search};
const Algorithm hough_lines = {PICTURE_SEARCH(), .run = search};
const Algorithm hough_circles = {PICTURE_SEARCH(), .run = search};
