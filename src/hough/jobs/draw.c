/* The job behind gpu_hough_draw. */
#include "engine/algorithm/algorithm.h"
#include "hough/drawing/draw.h"
#include "hough/jobs/accept.h"
#include "image/decode.h"
#include "image/encode.h"

static JobResult *draw(Assignment *assignment)
{
    const Input *image = &assignment->inputs[HOUGH_SCENE];
    const Input *outline = &assignment->inputs[HOUGH_TEMPLATE];
    const Input *marks = &assignment->inputs[HOUGH_MARKS];
    Workspace *host = assignment->host;
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    Image picture, template = {0};
    Error error;
    if (!image_decode_colour(host, image->value, image->value_bytes, &picture, &error)) {
        image_fail(host, "image", &error);
        return NULL;
    }
    if (outline->value &&
        !image_decode(host, outline->value, outline->value_bytes, &template, &error)) {
        image_fail(host, "template", &error);
        return NULL;
    }
    bool drawn =
        draw_marks(host, &picture, outline->value ? &template : NULL,
                   (const DrawnMark *)marks->value, marks->value_bytes / sizeof(DrawnMark));
    RELEASE(host, template.pixels);
    return drawn ? image_encode_as_result(host, &picture) : NULL;
}

const Algorithm hough_draw = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE},
               [HOUGH_TEMPLATE] = {"template", ONE_VALUE, .is_optional = true},
               [HOUGH_MARKS] = {"marks", .form = ONE_VALUE}},
    .accepts = accepts_drawing,
    .run = draw,
    .gpu_pays_from = ONLY_ON_CPU,
};
