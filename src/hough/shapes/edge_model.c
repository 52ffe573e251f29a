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
#include "hough/shapes/shape.h"

/* Slivers as long as the outline then cost a part without neighbours a fifth of its score. */
#define SLIVER_WEIGHT 0.25F

typedef struct Pixel {
    int16_t x;
    int16_t y;
} Pixel;

/* Keys are multiples of the golden ratio, less their whole part, which leave no large gap. */
typedef struct KeyedPixel {
    double key; /* first, for compare_reals */
    Pixel pixel;
} KeyedPixel;

static float strength_at(const TemplateLevel *level, Pixel pixel)
{
    return sqrtf((float)gradient_square(gradient_at(level->field, pixel.x, pixel.y)));
}

static bool is_edge(const TemplateLevel *level, Pixel pixel)
{
    return strength_at(level, pixel) >= level->least && is_ridge(level->field, pixel.x, pixel.y);
}

static Edgel edgel_at(const TemplateLevel *level, Pixel pixel)
{
    EdgePoint edge = edge_point_at(level->field, pixel.x, pixel.y);
    return (Edgel){moved(magnified(edge.place, level->step), -level->margin, vec2f(1, 1)),
                   normal_of(&edge)};
}

/* Whether a place is within the template, and not in its transparent part. */
static bool is_shown(const TemplateLevel *level, Vec2f place)
{
    const Image *mask = level->mask;
    return fminf(place.x, (float)level->size->width - 1 - place.x) > -level->overhang &&
           fminf(place.y, (float)level->size->height - 1 - place.y) > -level->overhang &&
           (!mask || mask->pixels[lroundf(place.y) * mask->width + lroundf(place.x)] > INT8_MAX);
}

/* Moves to the neighbouring edge that lies farthest ahead, in one sense of the contour. */
static bool step_along(const TemplateLevel *level, float sense, Vec2f normal, Pixel *at)
{
    Pixel from = *at;
    float best = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            Pixel to = {(int16_t)(from.x + dx), (int16_t)(from.y + dy)};
            float ahead = sense * ((float)dx * normal.y - (float)dy * normal.x);
            Gradient gradient = gradient_at(level->field, to.x, to.y);
            if (ahead > best && dot(normal, vec2f(gradient.x, gradient.y)) > 0 &&
                is_edge(level, to)) {
                best = ahead;
                *at = to;
            }
        }
    return best > 0;
}

/* Notes in the point where the contour bends and whether it escapes. Returns how far it is
 * straight. */
static float follow_contour(const TemplateLevel *level, Pixel at, float sense, ModelPoint *point)
{
    Edgel from = edgel_at(level, at);
    Vec2f tangent = {sense * from.normal.y, -sense * from.normal.x};
    Vec2f size = {(float)level->size->width, (float)level->size->height};
    float inwards = copysignf(1 / level->step, dot(moved(size, -2, from.place), from.normal));
    float straight = 0; /* in the level's pixels */
    bool has_bent = false;
    bool may_escape = true;
    Edgel edge = from;
    for (int32_t left = level->field->width + level->field->height;
         left > 0 && (may_escape || !has_bent) && step_along(level, sense, edge.normal, &at);
         left--) {
        edge = edgel_at(level, at);
        if (!is_shown(level, edge.place)) {
            point->escapes |= may_escape;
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
            straight = along / level->step;
        if ((has_bent = fabsf(aside) >= BLUR_PIXELS || cosine < 0))
            point->bends[sense < 0] =
                (Bend){{gone, edge.normal}, scaled(tangent, along + BLUR_PIXELS * level->step)};
    }
    return straight;
}

/* `pixels` is how much of the outline the point stands for. */
static void describe_point(const TemplateLevel *level, Pixel pixel, float pixels, ModelPoint *point)
{
    float straight =
        follow_contour(level, pixel, 1, point) + follow_contour(level, pixel, -1, point);
    float pixels_per_trial = fmaxf(sqrtf(fmaxf(straight, 0)), BLUR_PIXELS);
    point->trials = pixels / pixels_per_trial;
    point->weight *= (point->escapes ? SLIVER_WEIGHT : 1) * BLUR_PIXELS / pixels_per_trial;
}

bool trace_model(Workspace *scratch, Workspace *lasting, TemplateLevel *level, EdgeModel *model)
{
    level->least = 2 * (float)level->field->floor;
    LIST(KeyedPixel) edges = {0};
    double energies[UINT8_MAX + 1] = {0}; /* by the strength in half grey levels a pixel */
    double total = 0;
    for (Pixel at = {0}; at.y < level->field->height && is_running(scratch); at.y++)
        for (at.x = 0; at.x < level->field->width; at.x++) {
            if (!is_edge(level, at) || !is_shown(level, edgel_at(level, at).place))
                continue;
            double strength = strength_at(level, at);
            energies[2 * (int)strength / GRADIENT_UNIT] += strength * strength;
            total += strength * strength;
            if (!APPEND(scratch, edges, (KeyedPixel){0, at}))
                return false;
        }
    /* The main strength is the median by energy, which many faint edges hardly move. */
    int median = 0;
    for (double below = energies[0]; 2 * below < total;)
        below += energies[++median];
    float strong = fmaxf((float)median * GRADIENT_UNIT / 2, level->least);
    level->least = fmaxf(level->least, STRENGTH_SHARE * strong);
    uint32_t count = 0;
    float strongest = 0;
    FOR_EACH_ITEM (edge, edges)
        if (is_edge(level, edge->pixel)) {
            strongest = fmaxf(strongest, strength_at(level, edge->pixel));
            edges.items[count] = (KeyedPixel){fmod(count * ((sqrt(5) - 1) / 2), 1), edge->pixel};
            count++;
        }
    edges.count = count;
    /* A large sample still has a mark that is a thousandth of the outline. */
    model->count = LESSER(count, LARGE_SAMPLE);
    model->items = ALLOCATE(lasting, ModelPoint, model->count);
    if (!model->items || !SORT(scratch, edges, compare_reals))
        return false;
    for (uint32_t i = 0; i < model->count && is_running(scratch); i++) {
        Pixel pixel = edges.items[i].pixel;
        float energy = strength_at(level, pixel) * strength_at(level, pixel);
        model->items[i] = (ModelPoint){edgel_at(level, pixel), energy / (strongest * strongest),
                                       .weight = fminf(energy / (strong * strong), 1)};
        if (i < SAMPLE_SIZE)
            describe_point(level, pixel, fmaxf((float)count / SAMPLE_SIZE, 1), &model->items[i]);
    }
    RELEASE(scratch, edges.items);
    return is_running(scratch);
}
