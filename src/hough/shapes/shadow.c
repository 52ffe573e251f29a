/*
 * Paints a cast shadow out of a template, since it keeps the lamp's direction when the part turns.
 *
 * Each of a part's own edges has the part's tone on one side, and the far edge of its shadow does
 * not. So the edges are divided by the tone on their lighter side, or on their darker side if the
 * part is darker than its ground. Those without the part's tone are a shadow's if the others close
 * an outline, while they face one way and are softer. The shadow and the ground then get one tone,
 * which also gives the outline the same contrast on its lit side and its shaded side.
 */
#include "hough/shapes/shape.h"

/* The mean normal of a closed outline is zero, and that of a shadow's far edge about a half. */
#define ONE_SIDED 0.3F

/* Tones are negated for a dark part, so that the part always has the greatest. */
typedef struct EdgeMeans {
    float tone;      /* on the side that has the greater */
    float contrast;  /* with the other side */
    float sharpness; /* the share of the gradient that is gone a little way to the lighter side */
    Vec2f normal;
} EdgeMeans;

/* The tone at so many pixels towards an edge's lighter side, with the sign of that number. */
static float tone_beside(const GradientField *field, const EdgePoint *edge, float pixels)
{
    Vec2f place = moved(edge->place, pixels, normal_of(edge));
    return copysignf(
        field->grey[clamp_index((int32_t)rintf(place.y), field->height) * field->width +
                    clamp_index((int32_t)rintf(place.x), field->width)],
        pixels);
}

/* Of the edges whose tone is from `least` to under `most`. They are NaN if there are none. */
static EdgeMeans means_of(const GradientField *field, Edges edges, float side, float least,
                          float most)
{
    EdgeMeans sums = {0};
    float count = 0;
    FOR_EACH_ITEM (edge, edges) {
        /* A thin part shows its tone only at the nearer place, and a blurred one at the farther. */
        float tone = fmaxf(tone_beside(field, edge, side), tone_beside(field, edge, 2 * side));
        if (tone < least || tone >= most)
            continue;
        Vec2f place = moved(edge->place, 2, normal_of(edge));
        Gradient beside = gradient_at(field, (int32_t)rintf(place.x), (int32_t)rintf(place.y));
        /* The border cuts a soft edge short, which is no sign that it is sharp. */
        if (is_within(place, field->width, field->height, 0))
            sums.sharpness +=
                1 - dot(vec2f(beside.x, beside.y), normal_of(edge)) / (float)edge->strength;
        sums.tone += tone;
        sums.contrast += tone + tone_beside(field, edge, -2 * side);
        sums.normal = moved(sums.normal, 1, normal_of(edge));
        count++;
    }
    return (EdgeMeans){sums.tone / count, sums.contrast / count, sums.sharpness / count,
                       scaled(sums.normal, 1 / count)};
}

static void level_ground(const GradientField *field, Edges edges, Image *picture)
{
    Vec2f size = {(float)field->width, (float)field->height};
    float inwards = 0; /* positive if the middle is lighter than the ground */
    FOR_EACH_ITEM (edge, edges)
        inwards += (float)edge->strength * dot(normal_of(edge), moved(size, -2, edge->place));
    float side = copysignf(1, inwards);
    float mean = means_of(field, edges, side, -INFINITY, INFINITY).tone;
    EdgeMeans own = means_of(field, edges, side, mean, INFINITY);
    EdgeMeans rest = means_of(field, edges, side, -INFINITY, mean);
    /* The two tones must make an edge, and the rest be too many for stray corners. */
    bool has_shadow = own.tone - rest.tone > FAINT_SHARE * own.contrast &&
                      own.tone - mean > FAINT_SHARE * FAINT_SHARE * own.contrast &&
                      norm_of(rest.normal) - norm_of(own.normal) > ONE_SIDED &&
                      rest.sharpness < RIVAL_SHARE * own.sharpness;
    /* Beside a soft edge the tone has not yet settled, so the new one is a little further on. */
    float ground = rest.tone + FAINT_SHARE * (mean - rest.tone);
    for (size_t i = 0; has_shadow && i < (size_t)picture->width * picture->height; i++)
        picture->pixels[i] = (uint8_t)(side * fmaxf(side * (float)picture->pixels[i], ground));
}

/* A shadow that is too soft to have an edge on one level has one on a coarser. */
bool remove_shadow(Workspace *scratch, Image *picture)
{
    uint32_t last = level_for((float)GREATER(picture->width, picture->height), 2 * SCORED_RADIUS);
    Pyramid pyramid;
    Edges edges;
    bool done = pyramid_build(scratch, picture, 0, last + 1, SMOOTH, &pyramid);
    for (const GradientField *field = pyramid.fields; done && field <= pyramid.fields + last;
         field++)
        if ((done = edges_find(scratch, field, &edges)))
            level_ground(field, edges, picture);
    workspace_release_all_but(scratch, picture->pixels);
    return done;
}
