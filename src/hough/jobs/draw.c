/* The job behind gpu_hough_draw. */
#include "engine/algorithm.h"
#include "hough/drawing/draw.h"
#include "hough/jobs/accept.h"
#include "image/decode.h"
#include "image/encode.h"

static void *build_drawing(Assignment *assignment, Input *input)
{
    (void)input;
    const DrawParameters *asked = assignment->parameters;
    Workspace *host = assignment->host;
    Monitor *monitor = workspace_monitor(host);
    size_t mark_bytes = asked->marks * sizeof(DrawnMark);
    monitor_enter(monitor, PHASE_COMPUTE);
    const char *image = assignment->arguments + mark_bytes;
    Image picture, template = {0};
    Error error;
    if (!image_decode_colour(host, image, asked->image_bytes, &picture, &error)) {
        image_fail(host, "image", &error);
        return NULL;
    }
    if (asked->has_template &&
        !image_decode(host, image + asked->image_bytes, asked->template_bytes, &template, &error)) {
        image_fail(host, "template", &error);
        return NULL;
    }
    bool drawn = draw_marks(host, &picture, asked->has_template ? &template : NULL,
                            (const DrawnMark *)assignment->arguments, asked->marks);
    RELEASE(host, template.pixels);
    return drawn ? image_encode_as_result(host, &picture) : NULL;
}

const Algorithm hough_draw = {
    .accepts = accepts_drawing,
    .build = build_drawing,
    .gpu_pays_from_rows = UINT64_MAX,
};
