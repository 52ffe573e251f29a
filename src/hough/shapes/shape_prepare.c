/*
 * Turns a template into edge models, on the CPU whatever the device.
 *
 * Shrinking the finest model would keep detail that a small or coarse view of the object does not
 * show. So each model has the edges of its own level, from one of two pyramids that are a factor of
 * sqrt(2) apart.
 *
 * A template that is cropped to the part's very box hides the outline along its border. The same
 * pixels could as well be a corner of something larger, and only a scene can tell which. Such a
 * template is read as it is shown, and also on each background that could close its outline.
 */
#include "engine/cpu.h"
#include "hough/shapes/edge_model.h"

/* A square of this side has 2^25 pixels, whose two pyramids take about half a gigabyte. */
#define MAX_TEMPLATE_SIDE 5792

/* Three for each unknown of a pose. */
#define MIN_MODEL_POINTS 12

/* The sums over some pixels of a template's border. With no pixels it is no colour. */
typedef struct BorderColour {
    uint32_t pixels;
    uint32_t sums[3]; /* of each plane */
    uint32_t sides;   /* a bit for each that it touches */
} BorderColour;

/* The template with a margin around it, so that coarse levels still see edges near its border. */
typedef struct PaddedTemplate {
    Image image;
    const Image *picture;
    BorderColour background; /* of the margin; with none it repeats the border */
    float step;              /* the template's pixels per pixel of the padded image */
    float margin;            /* in the template's pixels */
} PaddedTemplate;

static uint32_t tone_at(const PaddedTemplate *padded, size_t plane, int32_t x, int32_t y)
{
    const Image *picture = padded->picture;
    int32_t column = clamp_index(x, (int32_t)picture->width);
    int32_t row = clamp_index(y, (int32_t)picture->height);
    return padded->background.pixels && (column != x || row != y)
               ? padded->background.sums[plane] / padded->background.pixels
               : picture->pixels[(plane * picture->height + row) * picture->width + column];
}

/* The rows of each plane follow those of the one before. */
static void fill_row(const PaddedTemplate *padded, size_t row)
{
    const Image *image = &padded->image;
    for (size_t column = 0; column < image->width; column++) {
        Vec2f place = magnified((Vec2f){(float)column, (float)(row % image->height)}, padded->step);
        place = moved(place, -padded->margin, (Vec2f){1, 1});
        float sum = 0.5F;
        for (int32_t y = (int32_t)floorf(place.y); (float)y < place.y + 1; y++)
            for (int32_t x = (int32_t)floorf(place.x); (float)x < place.x + 1; x++)
                sum += (1 - fabsf(place.x - (float)x)) * (1 - fabsf(place.y - (float)y)) *
                       (float)tone_at(padded, row / image->height, x, y);
        image->pixels[row * image->width + column] = (uint8_t)sum;
    }
}
DEFINE_HOST_PASS(TEAM, fill_row, PaddedTemplate)

static bool pad_template(Workspace *host, PaddedTemplate *padded)
{
    const Image *picture = padded->picture;
    uint32_t margin = GREATER(picture->width, picture->height) / COARSE_RADIUS + BLUR_PIXELS;
    padded->margin = (float)margin;
    Image *image = &padded->image;
    *image = *picture;
    image->width = (uint32_t)ceilf((float)(picture->width + 2 * margin) / padded->step);
    image->height = (uint32_t)ceilf((float)(picture->height + 2 * margin) / padded->step);
    size_t rows = (size_t)image->height * plane_count(image->planes);
    image->pixels = ALLOCATE(host, uint8_t, image->width * rows);
    return image->pixels && cpu_fill_row(host, padded, rows);
}

/* Gives each transparent pixel the colour of the nearest opaque one, so that no edge parts the two.
 */
static bool fill_transparent(Workspace *scratch, const Image *mask, Image *picture)
{
    uint32_t width = picture->width;
    uint32_t pixels = width * picture->height;
    uint8_t *alphas = UPLOAD(scratch, uint8_t, mask->pixels, pixels);
    uint32_t *queue = ALLOCATE(scratch, uint32_t, pixels);
    picture->pixels =
        UPLOAD(scratch, uint8_t, picture->pixels, pixels * plane_count(picture->planes));
    if (!alphas || !queue || !picture->pixels)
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
    RELEASE(scratch, alphas, queue);
    return true;
}

/* Divides the border into its dark pixels and its light ones. */
static void divide_border(const Image *picture, BorderColour colours[2])
{
    size_t width = picture->width;
    size_t height = picture->height;
    int darkest = UINT8_MAX;
    int lightest = 0;
    for (size_t i = 0; i < width * height; i++) {
        darkest = LESSER(darkest, picture->pixels[i]);
        lightest = GREATER(lightest, picture->pixels[i]);
    }
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            uint32_t sides =
                (((x == 0) * 2 + (x + 1 == width)) * 2 + (y == 0)) * 2 + (y + 1 == height);
            BorderColour *colour =
                &colours[2 * picture->pixels[y * width + x] > darkest + lightest];
            colour->pixels += sides != 0;
            colour->sides |= sides;
            for (int plane = 0; sides && plane < plane_count(picture->planes); plane++)
                colour->sums[plane] += picture->pixels[(plane * height + y) * width + x];
        }
}

/* Moves the places to an origin in the middle of the edges, and returns where that was. */
static Vec2f centre_models(EdgeModels *models)
{
    const EdgeModel *finest = models->items;
    Vec2f least = finest->points->edge.place;
    Vec2f most = least;
    for (uint32_t i = 0; i < finest->count; i++) {
        Vec2f place = finest->points[i].edge.place;
        least = (Vec2f){fminf(least.x, place.x), fminf(least.y, place.y)};
        most = (Vec2f){fmaxf(most.x, place.x), fmaxf(most.y, place.y)};
    }
    Vec2f origin = scaled(moved(least, 1, most), 0.5F);
    for (const EdgeModel *model = finest; model < finest + models->count; model++)
        for (ModelPoint *point = model->points; point < model->points + model->count; point++) {
            Vec2f place = point->edge.place = moved(point->edge.place, -1, origin);
            models->radius = fmaxf(models->radius, length_of(place));
            for (Bend *bend = point->bends; bend < point->bends + COUNT_OF(point->bends); bend++) {
                bend->turned.place = moved(bend->turned.place, -1, origin);
                bend->beyond = moved(bend->beyond, -1, origin);
            }
        }
    return origin;
}

/* It reaches as far from the outline as an edge can be and still count for a point. */
static void draw_footprint(Outline *outline)
{
    const EdgeModels *models = &outline->on_host;
    float cell = models->radius / SCORING_RADIUS;
    int32_t reach =
        (int32_t)ceilf(fmaxf(2 * TOLERANCE_RADII * SCORING_RADIUS, BLUR_PIXELS / (2 * cell)));
    EdgeModel model = model_for(models, 1, scoring_level(models, 1));
    for (const ModelPoint *point = model.points; point < model.points + model.count; point++) {
        uint16_t directions = near_directions(point->edge.normal.x, point->edge.normal.y);
        directions |= directions << 1 | directions >> 1 | directions << (DIRECTIONS - 1) |
                      directions >> (DIRECTIONS - 1);
        int32_t column = (int32_t)lroundf(point->edge.place.x / cell) + SCORING_RADIUS;
        int32_t row = (int32_t)lroundf(point->edge.place.y / cell) + SCORING_RADIUS;
        for (int32_t y = row - reach; y <= row + reach; y++)
            for (int32_t x = column - reach; x <= column + reach; x++)
                outline
                    ->footprint[clamp_index(y, FOOTPRINT_SIDE)][clamp_index(x, FOOTPRINT_SIDE)] |=
                    directions;
    }
}

static bool upload_model(Workspace *device, EdgeModel *model)
{
    return model->count == 0 ||
           (model->points = UPLOAD(device, ModelPoint, model->points, model->count));
}

/* The models end before the first with too few points. Returns false only if the job has stopped.
 */
static bool read_outline(Workspaces spaces, Workspace *scratch, const Image *picture,
                         const Image *mask, BorderColour background, Outline *outline)
{
    uint32_t levels = level_for((float)GREATER(picture->width, picture->height), COARSE_RADIUS) + 1;
    Noise noise = image_noise(picture);
    PaddedTemplate padded[2];
    Pyramid pyramids[2];
    for (int i = 0; i < 2; i++) {
        padded[i] = (PaddedTemplate){
            .picture = picture, .background = background, .step = i ? (float)M_SQRT2 : 1};
        if (!pad_template(scratch, &padded[i]) ||
            !pyramid_build(scratch, &padded[i].image, 0, levels, &pyramids[i]))
            return false;
        for (uint32_t level = 0; level < levels; level++)
            pyramids[i].fields[level].floor = noise_floor(noise, level);
    }
    EdgeModels *models = &outline->on_host;
    for (uint32_t i = 0; i < 2 * levels && i == models->count; i++) {
        float step = padded[i % 2].step * (float)(1U << i / 2);
        TemplateLevel level = {&pyramids[i % 2].fields[i / 2], step,    padded->margin,
                               background.pixels ? step : 0,   picture, mask};
        if (!trace_model(scratch, spaces.host, &level, &models->items[i]))
            return false;
        models->count += models->items[i].count >= MIN_MODEL_POINTS;
    }
    if (models->count == 0)
        return true;
    Vec2f origin = centre_models(models);
    Vec2f centre = {floorf((float)picture->width / 2), floorf((float)picture->height / 2)};
    outline->centre = moved(centre, -1, origin);
    draw_footprint(outline);
    uint32_t weighed = LESSER(models->items->count, WEIGHED_POINTS);
    for (uint32_t i = 0; i < weighed; i++)
        outline->escaping += (float)models->items->points[i].escapes / (float)weighed;
    bool done =
        find_symmetry(spaces.host, pyramids, moved(origin, padded->margin, (Vec2f){1, 1}), models);
    outline->on_device = *models;
    if (!workspace_is_gpu(spaces.device))
        return done;
    for (uint32_t i = 0; done && i < models->count; i++)
        done = upload_model(spaces.device, &outline->on_device.items[i]);
    return done && upload_model(spaces.device, &outline->on_device.telling);
}

static bool read_template(Workspaces spaces, Workspace *scratch, Image picture, const Image *mask,
                          Shape *shape)
{
    picture.planes.has_fractions = false; /* interpolation could not carry between two planes */
    Outline *shown = &shape->outlines[AS_SHOWN];
    if ((mask && !fill_transparent(scratch, mask, &picture)) ||
        !read_outline(spaces, scratch, &picture, mask, (BorderColour){0}, shown))
        return false;
    uint32_t points = shown->on_host.items->count;
    if (shown->on_host.count == 0)
        return monitor_refuse(
            workspace_monitor(scratch), SQLSTATE_INVALID_VALUE,
            mask ? "Only edges between opaque pixels count. Leave some background opaque around "
                   "the object, or use the option \"alpha\": \"shape\"."
                 : "A template shows the object against a background that it stands out from, "
                   "with a margin of a few pixels.",
            "the template, of %u x %u pixels, is blank or has only %u edge points", picture.width,
            picture.height, points);
    if (mask || shown->escaping < TIGHT_SHARE)
        return true;
    BorderColour colours[2] = {0};
    divide_border(&picture, colours);
    /* A part touches every side of its box, though a sharp tip may be too faint to count. */
    for (int light = 0; light < 2; light++)
        if (colours[light].pixels && count_bits(colours[!light].sides) > 2 &&
            !read_outline(spaces, scratch, &picture, NULL, colours[light],
                          &shape->outlines[ON_DARK + light]))
            return false;
    return true;
}

Shape *shape_prepare(Workspaces spaces, const Image *picture, const Image *mask)
{
    Monitor *monitor = workspace_monitor(spaces.host);
    if (GREATER(picture->width, picture->height) > MAX_TEMPLATE_SIDE) {
        monitor_refuse(
            monitor, SQLSTATE_LIMIT_EXCEEDED,
            "A template may be 5792 pixels a side. Shrink it, and raise min_scale and max_scale.",
            "the template has %u x %u pixels", picture->width, picture->height);
        return NULL;
    }
    Shape *shape = ALLOCATE_ZEROED(spaces.host, Shape, 1);
    Workspace *scratch = shape ? workspace_open(workspace_device(spaces.host), monitor) : NULL;
    bool done = scratch && read_template(spaces, scratch, *picture, mask, shape);
    workspace_close(scratch);
    if (done)
        shape->has_transparency = picture->has_transparency;
    return done ? shape : NULL;
}
