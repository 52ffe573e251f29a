/* The job behind gpu_image_crop. Its box is the region of the parameters. */
#include "hough/jobs/common.h"
#include "image/crop.h"

static JobResult *crop(Assignment *assignment)
{
    const HoughParameters *asked = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    return image_crop_as_result(assignment->host, scene_file(assignment), asked->region);
}

const Algorithm image_crop = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE}},
    .accepts = accepts_picture_result,
    .run = crop,
    .gpu_pays_from = ONLY_ON_CPU,
};
