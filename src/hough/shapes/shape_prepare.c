/*
 * Turns a template into edge models, on the CPU whatever the device.
 *
 * Shrinking the finest model would keep detail that a small or coarse view of the object does not
 * show. So each model has the edges of its own level, from one of two pyramids that are a factor of
 * sqrt(2) apart.
 */
#include "common/ordering.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "hough/shapes/shape.h"

#define MAX_TEMPLATE_PIXELS ((uint64_t)1 << 25)
#define MAX_MODEL_POINTS 4096
#define MIN_MODEL_POINTS 12

/* An edge counts if it has this share of the strength that the template's main edges have. */
#define STRENGTH_SHARE 0.3
#define STRENGTH_BUCKETS 256
#define STRENGTH_PER_BUCKET 64

#define OUTLINE_REACH 2 /* cells */

/*
 * The template with its border repeated around it, so that coarse levels still see edges near that.
 */
typedef struct PaddedTemplate {
    Image image;
    const Image *picture;
    double step;   /* the template's pixels per pixel of the padded image */
    double margin; /* in the template's pixels */
} PaddedTemplate;

typedef struct KeyedPoint {
    uint64_t key; /* first, for compare_keys */
    ModelPoint point;
} KeyedPoint;

static double bilinear_grey(const Image *picture, double x, double y)
{
    int32_t left = (int32_t)floor(x);
    int32_t top = (int32_t)floor(y);
    double sum = 0;
    for (int32_t row = top; row <= top + 1; row++)
        for (int32_t column = left; column <= left + 1; column++)
            sum +=
                (1 - fabs(x - column)) * (1 - fabs(y - row)) *
                picture
                    ->pixels[(size_t)clamp_index(row, (int32_t)picture->height) * picture->width +
                             clamp_index(column, (int32_t)picture->width)];
    return sum;
}

static double in_template(const PaddedTemplate *padded, double place)
{
    return (place + 0.5) * padded->step - 0.5 - padded->margin;
}

static void fill_row(const PaddedTemplate *padded, size_t y)
{
    for (size_t x = 0; x < padded->image.width; x++)
        padded->image.pixels[y * padded->image.width + x] = (uint8_t)lround(bilinear_grey(
            padded->picture, in_template(padded, (double)x), in_template(padded, (double)y)));
}
DEFINE_HOST_PASS(TEAM, fill_row, PaddedTemplate)

static bool pad_template(Workspace *host, const Image *picture, double step, PaddedTemplate *padded)
{
    uint32_t margin = GREATER(picture->width, picture->height) / 16 + TAP_REACH + 1;
    *padded = (PaddedTemplate){{.width = (uint32_t)ceil((picture->width + 2 * margin) / step),
                                .height = (uint32_t)ceil((picture->height + 2 * margin) / step)},
                               picture,
                               step,
                               margin};
    padded->image.pixels =
        ALLOCATE(host, uint8_t, (size_t)padded->image.width * padded->image.height);
    return padded->image.pixels && cpu_fill_row(host, padded, padded->image.height);
}

/* Whether the pixel has an edge that lies within the template. Its place is from the corner. */
static bool edge_within(const PaddedTemplate *padded, const GradientField *field, uint32_t level,
                        int32_t x, int32_t y, int32_t least, EdgePoint *edge)
{
    if (gradient_square(gradient_at(field, x, y)) < least * least || !is_ridge(field, x, y))
        return false;
    *edge = edge_point_at(field, x, y);
    Vec2f place = place_in_scene(edge->place, level);
    place = edge->place =
        (Vec2f){(float)in_template(padded, place.x), (float)in_template(padded, place.y)};
    return place.x > 0 && place.y > 0 && place.x < (float)padded->picture->width - 1 &&
           place.y < (float)padded->picture->height - 1;
}

/* The main edges' strength is the median by energy, which many faint edges hardly move. */
static int32_t strength_threshold(const PaddedTemplate *padded, const GradientField *field,
                                  uint32_t level, size_t *most)
{
    double energies[STRENGTH_BUCKETS] = {0};
    double total = 0;
    int32_t least = 2 * field->floor;
    EdgePoint edge;
    *most = 0;
    for (int32_t y = 0; y < field->height; y++)
        for (int32_t x = 0; x < field->width; x++)
            if (edge_within(padded, field, level, x, y, least, &edge)) {
                energies[edge.strength / STRENGTH_PER_BUCKET] +=
                    (double)edge.strength * edge.strength;
                total += (double)edge.strength * edge.strength;
                ++*most;
            }
    int32_t bucket = 0;
    for (double below = energies[0]; 2 * below < total;)
        below += energies[++bucket];
    return GREATER(least, (int32_t)(STRENGTH_SHARE * bucket * STRENGTH_PER_BUCKET));
}

/*
 * The position along the Z-order curve, on which points that are close are mostly close in the
 * plane.
 */
static uint64_t morton_key(uint32_t x, uint32_t y)
{
    uint64_t key = 0;
    for (int bit = 0; bit < 16; bit++)
        key |= (uint64_t)((x >> bit & 1) | (y >> bit & 1) << 1) << 2 * bit;
    return key;
}

/*
 * Orders the points by steps of the golden ratio along that curve, so that any number of the first
 * leave no large gap.
 */
static bool order_evenly(Workspace *lasting, KeyedPoint *found, size_t count, EdgeModel *model)
{
    if (!sort_items(lasting, found, count, sizeof *found, compare_keys))
        return false;
    for (size_t i = 0; i < count; i++)
        found[i].key = i * 0x9e3779b97f4a7c15U;
    if (!sort_items(lasting, found, count, sizeof *found, compare_keys))
        return false;
    model->count = LESSER(count, MAX_MODEL_POINTS);
    ModelPoint *points = ALLOCATE(lasting, ModelPoint, model->count);
    float heaviest = 0;
    for (size_t i = 0; i < model->count; i++)
        heaviest = fmaxf(heaviest, found[i].point.weight);
    for (size_t i = 0; points && i < model->count; i++) {
        points[i] = found[i].point;
        points[i].weight /= heaviest;
    }
    return (model->points = points) != NULL;
}

static bool build_model(Workspace *scratch, Workspace *lasting, const PaddedTemplate *padded,
                        const GradientField *field, uint32_t level, EdgeModel *model)
{
    size_t most;
    int32_t least = strength_threshold(padded, field, level, &most);
    /* Of very many edges, some are enough to sample from. */
    size_t thinning = most / ((size_t)16 * MAX_MODEL_POINTS) | 1;
    KeyedPoint *found = ALLOCATE(scratch, KeyedPoint, most / thinning + 1);
    size_t count = 0;
    size_t seen = 0;
    EdgePoint edge;
    for (int32_t y = 0; found && y < field->height; y++)
        for (int32_t x = 0; x < field->width; x++)
            if (edge_within(padded, field, level, x, y, least, &edge) && seen++ % thinning == 0)
                found[count++] =
                    (KeyedPoint){morton_key(x, y),
                                 {edge.place, direction_of((float)edge.bearing / 65536),
                                  (float)edge.strength * (float)edge.strength}};
    return found && order_evenly(lasting, found, count, model);
}

/*
 * The models end before the first with too few points. Returns false only if the job has stopped.
 */
static bool build_models(Workspace *scratch, Workspace *lasting, const Image *picture,
                         EdgeModels *models)
{
    uint32_t levels = level_for((float)GREATER(picture->width, picture->height), COARSE_RADIUS) + 1;
    double noise = image_noise(picture);
    PaddedTemplate padded[2];
    Pyramid pyramids[2];
    for (int i = 0; i < 2; i++)
        if (!pad_template(scratch, picture, i ? M_SQRT2 : 1, &padded[i]) ||
            !pyramid_build(scratch, &padded[i].image, 0, levels, &pyramids[i]))
            return false;
    for (uint32_t i = 0; i < 2 * levels; i++) {
        GradientField *field = &pyramids[i % 2].fields[i / 2];
        field->floor = noise_floor(noise, i / 2);
        if (!build_model(scratch, lasting, &padded[i % 2], field, i / 2, &models->items[i]))
            return false;
        if (models->items[i].count < MIN_MODEL_POINTS)
            break;
        models->count++;
    }
    return true;
}

static void centre_models(Shape *shape, const Image *picture)
{
    EdgeModels *models = &shape->on_host;
    const EdgeModel *finest = models->items;
    Vec2f least = finest->points[0].place;
    Vec2f most = least;
    for (const ModelPoint *point = finest->points; point < finest->points + finest->count;
         point++) {
        least = (Vec2f){fminf(least.x, point->place.x), fminf(least.y, point->place.y)};
        most = (Vec2f){fmaxf(most.x, point->place.x), fmaxf(most.y, point->place.y)};
    }
    Vec2f origin = {(least.x + most.x) / 2, (least.y + most.y) / 2};
    shape->centre = (Vec2f){floorf((float)picture->width / 2) - origin.x,
                            floorf((float)picture->height / 2) - origin.y};
    for (uint32_t i = 0; i < models->count; i++)
        for (uint32_t j = 0; j < models->items[i].count; j++) {
            Vec2f *place = (Vec2f *)&models->items[i].points[j].place;
            *place = (Vec2f){place->x - origin.x, place->y - origin.y};
            models->radius = fmaxf(models->radius, sqrtf(dot(*place, *place)));
        }
}

static void trace_outline(Shape *shape)
{
    const EdgeModels *models = &shape->on_host;
    float cell = models->radius / (float)OUTLINE_RADIUS;
    int32_t reach = (int32_t)fmaxf(OUTLINE_REACH, ceilf(1.5F / cell));
    for (uint32_t i = 0; i <= model_for(models, 1, level_for(models->radius, SCORING_RADIUS)); i++)
        for (uint32_t j = 0; j < models->items[i].count; j++) {
            ModelPoint point = models->items[i].points[j];
            uint16_t directions = near_directions(bearing_of(point.normal.x, point.normal.y));
            int32_t column = (int32_t)lroundf(point.place.x / cell) + OUTLINE_RADIUS;
            int32_t row = (int32_t)lroundf(point.place.y / cell) + OUTLINE_RADIUS;
            for (int32_t y = row - reach; y <= row + reach; y++)
                for (int32_t x = column - reach; x <= column + reach; x++)
                    shape->outline[clamp_index(y, OUTLINE_SIDE)][clamp_index(x, OUTLINE_SIDE)] |=
                        directions;
        }
}

Shape *shape_prepare(Workspaces spaces, const Image *picture)
{
    Monitor *monitor = workspace_monitor(spaces.host);
    uint64_t side = GREATER(picture->width, picture->height);
    if (side * side > MAX_TEMPLATE_PIXELS) {
        monitor_refuse(
            monitor, SQLSTATE_LIMIT_EXCEEDED,
            "A template may be 5792 pixels a side. Shrink it, and raise min_scale and max_scale.",
            "the template has %u x %u pixels", picture->width, picture->height);
        return NULL;
    }
    Shape *shape = ALLOCATE_ZEROED(spaces.host, Shape, 1);
    Workspace *scratch = shape ? workspace_open(workspace_device(spaces.host), monitor) : NULL;
    bool done = scratch && build_models(scratch, spaces.host, picture, &shape->on_host);
    workspace_close(scratch);
    if (done && shape->on_host.count == 0)
        done = monitor_refuse(
            monitor, SQLSTATE_INVALID_VALUE,
            "A template shows the object against a background that it stands out from, "
            "with a margin of a few pixels.",
            "the template, of %u x %u pixels, is blank or has only %u edge points", picture->width,
            picture->height, shape->on_host.items[0].count);
    if (!done)
        return NULL;
    shape->has_transparency = picture->has_transparency;
    centre_models(shape, picture);
    trace_outline(shape);
    shape->on_device = shape->on_host;
    for (uint32_t i = 0; workspace_is_gpu(spaces.device) && i < shape->on_host.count; i++) {
        EdgeModel *model = &shape->on_device.items[i];
        if (!(model->points = UPLOAD(spaces.device, ModelPoint, model->points, model->count)))
            return NULL;
    }
    return shape;
}
