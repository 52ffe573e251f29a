/*
 * Turns a template into edge models, on the CPU whatever the device.
 *
 * Shrinking the finest model would keep detail that a small or coarse view of the object does not
 * show. So each model has the edges of its own level of the template's pyramid.
 *
 * A template that is cropped to the part's very box hides the outline along its border. The same
 * pixels could as well be a corner of something larger, and only a scene can tell which. Such a
 * template is read as it is shown, and also on each background that could close its outline.
 */
#include "hough/equations.h"
#include "hough/shapes/shape.h"

/* A square of this side has 2^25 pixels, whose pyramid takes about a third of a gigabyte. */
#define MAX_TEMPLATE_SIDE 5792

/* A tight crop still shows its part's holes, so only this share of its contours need be open. */
#define TIGHT_SHARE 0.6F

/* Coarse levels need a margin to see edges near the border. With no background it repeats that. */
static bool pad_template(Workspace *host, const Image *picture, int32_t margin,
                         const float *background, Image *padded)
{
    int32_t width = (int32_t)picture->width;
    int32_t height = (int32_t)picture->height;
    *padded = *picture;
    padded->width += 2 * margin;
    padded->height += 2 * margin;
    size_t rows = (size_t)padded->height * plane_count(picture->planes);
    uint8_t *pixel = padded->pixels = ALLOCATE(host, uint8_t, padded->width * rows);
    for (size_t row = 0; pixel && row < rows && is_running(host); row++) {
        size_t plane = row / padded->height;
        int32_t y = (int32_t)(row % padded->height) - margin;
        const uint8_t *tones = picture->pixels + (plane * height + clamp_index(y, height)) * width;
        for (int32_t x = -margin; x < width + margin; x++)
            *pixel++ = background && (x < 0 || x >= width || y < 0 || y >= height)
                           ? (uint8_t)background[plane]
                           : tones[clamp_index(x, width)];
    }
    return pixel && is_running(host);
}

/* Gives each transparent pixel the nearest opaque one's colour, so that no edge parts the two. */
static bool fill_transparent(Workspace *scratch, const Image *mask, Image *picture)
{
    uint32_t width = picture->width;
    uint32_t pixels = width * picture->height;
    uint8_t *alphas = UPLOAD(scratch, uint8_t, mask->pixels, pixels);
    uint32_t *queue = ALLOCATE(scratch, uint32_t, pixels);
    if (!alphas || !queue)
        return false;
    uint32_t count = 0;
    for (uint32_t pixel = 0; pixel < pixels; pixel++)
        if (alphas[pixel] > INT8_MAX)
            queue[count++] = pixel;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = queue[i];
        uint32_t around[] = {from - (from % width > 0), from + (from % width + 1 < width),
                             from - width, from + width};
        for (const uint32_t *to = around; to < around + COUNT_OF(around); to++)
            if (*to < pixels && alphas[*to] <= INT8_MAX) {
                alphas[*to] = UINT8_MAX;
                for (size_t plane = 0; plane < (size_t)plane_count(picture->planes); plane++)
                    picture->pixels[plane * pixels + *to] = picture->pixels[plane * pixels + from];
                queue[count++] = *to;
            }
    }
    return true;
}

/* The mean of each plane over the border's pixels whose grey is in a range. False if none is. */
static bool border_colour(const Image *picture, float least, float most, float *colour)
{
    size_t width = picture->width;
    size_t height = picture->height;
    float count = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            const uint8_t *pixel = picture->pixels + y * width + x;
            if ((x > 0 && y > 0 && x + 1 < width && y + 1 < height) || (float)*pixel < least ||
                (float)*pixel >= most)
                continue;
            count++;
            for (int plane = 0; plane < plane_count(picture->planes); plane++)
                colour[plane] += ((float)pixel[plane * width * height] - colour[plane]) / count;
        }
    return count > 0;
}

/* The models end before the first with too few points. It fails only if the job has stopped. */
static bool read_outline(Workspaces spaces, Workspace *scratch, const Image *picture,
                         const Image *mask, const float *background, Outline *outline)
{
    uint32_t side = GREATER(picture->width, picture->height);
    uint32_t levels = level_for((float)side, COARSE_RADIUS) + 1;
    int32_t margin = (int32_t)side / COARSE_RADIUS + BLUR_PIXELS;
    Image padded;
    Pyramid pyramid;
    /* A tight crop has no room for a shadow. */
    if (!pad_template(scratch, picture, margin, background, &padded) ||
        !(background ? pyramid_build(scratch, &padded, 0, levels, SMOOTH, &pyramid)
                     : build_without_shadow(scratch, &padded, margin, levels, &pyramid)))
        return false;
    pyramid_set_floors(&pyramid, picture, SMOOTH);
    EdgeModels *models = &outline->on_host;
    for (uint32_t i = 0; i < levels && i == models->count; i++) {
        float step = (float)(1U << i);
        TemplateLevel level = {&pyramid.fields[i],    step,    (float)margin,
                               background ? step : 0, picture, .mask = mask};
        if (!trace_model(scratch, spaces.host, &level, &models->items[i]))
            return false;
        models->count += models->items[i].count >= POINTS_PER_FREEDOM * UNKNOWNS;
    }
    if (models->count == 0)
        return true;
    /* The places are moved to an origin in the middle of the edges. */
    EdgeModel finest = *models->items;
    Vec2f origin = middle_of(&finest.items->edge.place, finest.count, sizeof(ModelPoint));
    FOR_EACH_ITEM (model, *models)
        FOR_EACH_ITEM (point, *model) {
            point->edge.place = moved(point->edge.place, -1, origin);
            models->radius = fmaxf(models->radius, norm_of(point->edge.place));
        }
    outline->centre =
        moved(vec2f((float)(picture->width >> 1), (float)(picture->height >> 1)), -1, origin);
    EdgeModel weighed = {finest.items, LESSER(finest.count, SAMPLE_SIZE)};
    Vec2f unclosed = {0, 0}; /* the normals of a closed contour cancel */
    FOR_EACH_ITEM (point, weighed) {
        models->escaping += (float)point->escapes / (float)weighed.count;
        unclosed =
            moved(unclosed, (float)!point->escapes / (float)weighed.count, point->edge.normal);
    }
    outline->may_be_tight = models->escaping + norm_of(unclosed) >= TIGHT_SHARE;
    bool done =
        find_symmetry(spaces.host, &pyramid, moved(origin, (float)margin, vec2f(1, 1)), models);
    outline->on_device = *models;
    EdgeModel *copies = outline->on_device.items;
    for (EdgeModel *model = copies; done && model <= &copies[TELLING]; model++)
        if (model->count && workspace_is_gpu(spaces.device))
            done = (model->items = UPLOAD(spaces.device, ModelPoint, model->items, model->count));
    return done;
}

static bool read_template(Workspaces spaces, Workspace *scratch, Image picture, const Image *mask,
                          Shape *shape)
{
    if (GREATER(picture.width, picture.height) > MAX_TEMPLATE_SIDE)
        return monitor_refuse(
            workspace_monitor(scratch), SQLSTATE_LIMIT_EXCEEDED,
            "A template may be 5792 pixels a side. Shrink it, and raise min_scale and max_scale.",
            "the template has %u x %u pixels", picture.width, picture.height);
    shape->has_transparency = picture.has_transparency;
    /* The margin's mean tone could not carry between two planes. */
    picture.planes.has_fractions = false;
    Outline *shown = &shape->outlines[AS_SHOWN];
    size_t bytes = (size_t)picture.width * picture.height * plane_count(picture.planes);
    if (!(picture.pixels = UPLOAD(scratch, uint8_t, picture.pixels, bytes)) ||
        (mask && !fill_transparent(scratch, mask, &picture)) ||
        !read_outline(spaces, scratch, &picture, mask, NULL, shown))
        return false;
    if (shown->on_host.count == 0)
        return monitor_refuse(
            workspace_monitor(scratch), SQLSTATE_INVALID_VALUE,
            mask ? "Only edges between opaque pixels count. Leave some background opaque around "
                   "the object, or use the option \"alpha\": \"shape\"."
                 : "A template shows the object against a background that it stands out from, "
                   "with a margin of a few pixels.",
            "the template, of %u x %u pixels, is blank or has only %u edge points", picture.width,
            picture.height, shown->on_host.items->count);
    if (mask || !shown->may_be_tight)
        return true;
    /* The background is the border's darker pixels, or else its lighter ones. */
    float mean[3] = {0};
    border_colour(&picture, 0, INFINITY, mean);
    for (int reading = ON_DARK; reading <= ON_LIGHT; reading++) {
        float colour[3] = {0};
        if (border_colour(&picture, reading == ON_DARK ? 0 : *mean,
                          reading == ON_DARK ? *mean : INFINITY, colour) &&
            !read_outline(spaces, scratch, &picture, NULL, colour, &shape->outlines[reading]))
            return false;
    }
    return true;
}

Shape *shape_prepare(Workspaces spaces, const Image *picture, const Image *mask)
{
    Monitor *monitor = workspace_monitor(spaces.host);
    Shape *shape = ALLOCATE_ZEROED(spaces.host, Shape, 1);
    Workspace *scratch = shape ? workspace_open(workspace_device(spaces.host), monitor) : NULL;
    bool done = scratch && read_template(spaces, scratch, *picture, mask, shape);
    workspace_close(scratch);
    return done ? shape : NULL;
}
