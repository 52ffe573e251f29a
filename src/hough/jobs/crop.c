/* The job behind gpu_image_crop. Its parameters are a PixelBox. */
#include "hough/jobs/common.h"
#include "image/crop.h"

static JobResult *crop(Assignment *assignment)
{
    const Input *image = &assignment->inputs[HOUGH_SCENE];
    const PixelBox *box = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    return image_crop_as_result(assignment->host, image->value, image->value_bytes, *box);
}

const Algorithm image_crop = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE}},
    .accepts = accepts_picture_result,
    .run = crop,
    .gpu_pays_from = ONLY_ON_CPU,
};
