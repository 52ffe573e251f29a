/*
 * Traces one level of a template into an edge model.
 *
 * The edges are the gradient's ridges that are not far weaker than the template's main ones. They
 * are put in an order whose every beginning is an even sample. The contour is then followed both
 * ways from each of the first, which tells three things:
 *
 * - How long it stays straight. Straight edges are common in any picture, and their points stand or
 *   fall together, so a run counts only for the root of the independent pieces that its length has.
 * - Where it bends, so that a search can notice an edge that runs straight on instead.
 * - Whether it escapes over the border without curving around the middle. A template that is cut
 *   from a pack of parts shows such slivers of the neighbours, which other copies need not have.
 */
#include "hough/shapes/edge_model.h"

#include "common/ordering.h"
#include "engine/sort.h"

/* So many still sample a mark that is a thousandth of the outline. */
#define MAX_MODEL_POINTS 4096

/* Slivers as long as the outline then cost a part without neighbours a fifth of its score. */
#define SLIVER_WEIGHT 0.25F

/* 2^64 over the golden ratio. Its multiples leave no large gap, however few are taken. */
#define GOLDEN_STEP 0x9e3779b97f4a7c15U

typedef struct Pixel {
    int16_t x;
    int16_t y;
} Pixel;

typedef struct KeyedPixel {
    uint64_t key; /* first, for compare_keys */
    Pixel pixel;
} KeyedPixel;

typedef struct Tracing {
    const TemplateLevel *level;
    Monitor *monitor;
    float least; /* the strength that an edge needs */
} Tracing;

/* What a walk along the contour has found. */
typedef struct Course {
    Bend bend;
    float straight; /* in the level's pixels */
    bool escapes;
} Course;

static float strength_at(const TemplateLevel *level, Pixel pixel)
{
    return sqrtf((float)gradient_square(gradient_at(level->field, pixel.x, pixel.y)));
}

static bool is_edge(const Tracing *tracing, Pixel pixel)
{
    Gradient gradient = gradient_at(tracing->level->field, pixel.x, pixel.y);
    return (float)gradient_square(gradient) >= tracing->least * tracing->least &&
           is_ridge(tracing->level->field, pixel.x, pixel.y);
}

static Edgel edgel_at(const TemplateLevel *level, Pixel pixel)
{
    EdgePoint edge = edge_point_at(level->field, pixel.x, pixel.y);
    return (Edgel){moved(magnified(edge.place, level->step), -level->margin, (Vec2f){1, 1}),
                   direction_of((float)edge.bearing / BEARINGS_PER_TURN)};
}

static bool is_within(const TemplateLevel *level, Vec2f place)
{
    return LESSER(place.x, (float)level->size->width - 1 - place.x) > -level->overhang &&
           LESSER(place.y, (float)level->size->height - 1 - place.y) > -level->overhang;
}

static bool is_opaque(const Image *mask, Vec2f place)
{
    return !mask || mask->pixels[lroundf(place.y) * mask->width + lroundf(place.x)] > INT8_MAX;
}

static bool is_shown(const Tracing *tracing, Pixel pixel)
{
    if (!is_edge(tracing, pixel))
        return false;
    Vec2f place = edgel_at(tracing->level, pixel).place;
    return is_within(tracing->level, place) && is_opaque(tracing->level->mask, place);
}

/* The median by energy, which many faint edges hardly move. It counts the edges too. */
static float main_strength(const Tracing *tracing, size_t *count)
{
    const GradientField *field = tracing->level->field;
    double energies[UINT8_MAX + 1] = {0}; /* by the strength in half grey levels a pixel */
    double total = 0;
    for (Pixel at = {0}; at.y < field->height && monitor_running(tracing->monitor); at.y++)
        for (at.x = 0; at.x < field->width; at.x++)
            if (is_shown(tracing, at)) {
                double strength = strength_at(tracing->level, at);
                energies[2 * (int)strength / GRADIENT_UNIT] += strength * strength;
                total += strength * strength;
                ++*count;
            }
    int median = 0;
    for (double below = energies[0]; 2 * below < total;)
        below += energies[++median];
    return (float)median * GRADIENT_UNIT / 2;
}

/* Moves to the neighbouring edge that lies farthest ahead, in one sense of the contour. */
static bool step_along(const Tracing *tracing, float sense, Vec2f normal, Pixel *at)
{
    Pixel from = *at;
    float best = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            Pixel to = {(int16_t)(from.x + dx), (int16_t)(from.y + dy)};
            float ahead = sense * ((float)dx * normal.y - (float)dy * normal.x);
            Gradient gradient = gradient_at(tracing->level->field, to.x, to.y);
            if (ahead > best && dot(normal, (Vec2f){gradient.x, gradient.y}) > 0 &&
                is_edge(tracing, to)) {
                best = ahead;
                *at = to;
            }
        }
    return best > 0;
}

static Course follow_contour(const Tracing *tracing, Pixel at, float sense)
{
    const TemplateLevel *level = tracing->level;
    Edgel from = edgel_at(level, at);
    Vec2f tangent = {sense * from.normal.y, -sense * from.normal.x};
    Vec2f size = {(float)level->size->width, (float)level->size->height};
    float inwards = copysignf(1 / level->step, dot(moved(size, -2, from.place), from.normal));
    Course course = {0};
    bool has_bent = false;
    bool may_escape = true;
    Edgel edge = from;
    for (int32_t left = level->field->width + level->field->height;
         left > 0 && (may_escape || !has_bent) && step_along(tracing, sense, edge.normal, &at);
         left--) {
        edge = edgel_at(level, at);
        if (!is_within(level, edge.place) || !is_opaque(level->mask, edge.place)) {
            course.escapes = may_escape;
            break;
        }
        Vec2f gone = moved(edge.place, -1, from.place);
        float along = dot(gone, tangent);
        float aside = dot(gone, from.normal) * inwards;
        float cosine = dot(edge.normal, from.normal);
        /* Where two parts touch, the contour doubles back from one to the other. */
        may_escape &= aside < BLUR_PIXELS / 2.0F && cosine > -0.5F;
        if (has_bent)
            continue;
        if (cosine > STRAIGHT_COSINE)
            course.straight = along / level->step;
        if ((has_bent = fabsf(aside) >= BLUR_PIXELS || cosine < 0))
            course.bend =
                (Bend){edge, moved(from.place, along + BLUR_PIXELS * level->step, tangent)};
    }
    return course;
}

/* `pixels` is how much of the outline the point stands for. */
static void describe_point(const Tracing *tracing, Pixel pixel, float pixels, ModelPoint *point)
{
    Course ahead = follow_contour(tracing, pixel, 1);
    Course behind = follow_contour(tracing, pixel, -1);
    point->bends[0] = ahead.bend;
    point->bends[1] = behind.bend;
    point->escapes = ahead.escapes || behind.escapes;
    float pixels_per_trial = fmaxf(sqrtf(fmaxf(ahead.straight + behind.straight, 0)), BLUR_PIXELS);
    point->trials = pixels / pixels_per_trial;
    point->weight *= (point->escapes ? SLIVER_WEIGHT : 1) * BLUR_PIXELS / pixels_per_trial;
}

bool trace_model(Workspace *scratch, Workspace *lasting, const TemplateLevel *level,
                 EdgeModel *model)
{
    Tracing tracing = {level, workspace_monitor(scratch), 2 * (float)level->field->floor};
    size_t most = 0;
    float strong = fmaxf(main_strength(&tracing, &most), tracing.least);
    tracing.least = fmaxf(tracing.least, STRENGTH_SHARE * strong);
    KeyedPixel *keyed = ALLOCATE(scratch, KeyedPixel, most);
    uint32_t count = 0;
    float strongest = 0;
    for (Pixel at = {0}; keyed && at.y < level->field->height && monitor_running(tracing.monitor);
         at.y++)
        for (at.x = 0; at.x < level->field->width; at.x++)
            if (is_shown(&tracing, at)) {
                keyed[count] = (KeyedPixel){count * GOLDEN_STEP, at};
                strongest = fmaxf(strongest, strength_at(level, keyed[count++].pixel));
            }
    model->count = LESSER(count, MAX_MODEL_POINTS);
    model->points = ALLOCATE(lasting, ModelPoint, model->count);
    if (!keyed || !model->points || !sort_items(scratch, keyed, count, sizeof *keyed, compare_keys))
        return false;
    for (uint32_t i = 0; i < model->count && monitor_running(tracing.monitor); i++) {
        ModelPoint *point = &model->points[i];
        Pixel pixel = keyed[i].pixel;
        float strength = strength_at(level, pixel);
        *point = (ModelPoint){edgel_at(level, pixel), strength * strength / (strongest * strongest),
                              .weight = fminf(strength * strength / (strong * strong), 1)};
        if (i < WEIGHED_POINTS)
            describe_point(&tracing, pixel, fmaxf((float)count / WEIGHED_POINTS, 1), point);
    }
    RELEASE(scratch, keyed);
    return monitor_running(tracing.monitor);
}
