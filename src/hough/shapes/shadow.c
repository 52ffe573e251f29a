/*
 * Paints a cast shadow out of a template, since it keeps the lamp's direction when the part turns.
 *
 * A shadow's far edge lacks the part's main tone, is softer than the part's edges, and faces away
 * from the lamp all along. So a template has a shadow if its soft edges without that tone face one
 * way. The shadow and the ground then get one tone, which also gives the outline the same contrast
 * on its lit side and its shaded side. A part may have a band or a blade of those tones too. A
 * sharp edge is never a shadow's, so those that the paint has covered are put back.
 */
#include "hough/shapes/shape.h"

/* The mean normal of a closed outline is zero, and that of a shadow's far edge about a half. */
#define ONE_SIDED 0.3F

static int32_t pixel_at(const GradientField *field, Vec2f place)
{
    return clamp_index((int32_t)rintf(place.y), field->height) * field->width +
           clamp_index((int32_t)rintf(place.x), field->width);
}

/* The gradient towards an edge's lighter side, summed along the tangent to quieten noise. */
static float slope_beside(const GradientField *field, const EdgePoint *edge, float pixels)
{
    float sum = 0;
    for (int along = -TAP_REACH; along <= TAP_REACH; along++) {
        Vec2f offset = rotated(vec2f(pixels, (float)along), normal_of(edge));
        Gradient there = field->gradients[pixel_at(field, moved(edge->place, 1, offset))];
        sum += dot(vec2f(there.x, there.y), normal_of(edge));
    }
    return sum;
}

/* The share of an edge's gradient that is gone a little way to its lighter side. */
static float sharpness_of(const GradientField *field, const EdgePoint *edge)
{
    return 1 - CLAMP(slope_beside(field, edge, 2) / fmaxf(slope_beside(field, edge, 0), 1), 0, 1);
}

/*
 * Tones are negated for a dark part, so that the part always has the greatest. A thin part shows
 * its tone only at the nearer place, and a blurred one at the farther.
 */
static float tone_beside(const GradientField *field, const EdgePoint *edge, float side)
{
    float near = field->grey[pixel_at(field, moved(edge->place, side, normal_of(edge)))];
    float far = field->grey[pixel_at(field, moved(edge->place, 2 * side, normal_of(edge)))];
    return fmaxf(side * near, side * far);
}

/*
 * Paints the shadow out and returns the mean strength of its edges, or 0 if there is none. `facing`
 * is the sum of their normals.
 */
static float level_ground(const GradientField *field, Edges edges, int32_t margin, Image *picture,
                          Vec2f *facing)
{
    Vec2f size = {(float)field->width, (float)field->height};
    float inwards = 0; /* positive if the middle is lighter than the ground */
    float strengths = 0;
    FOR_EACH_ITEM (edge, edges) {
        inwards += (float)edge->strength * dot(normal_of(edge), moved(size, -2, edge->place));
        strengths += (float)edge->strength;
    }
    float side = copysignf(1, inwards);
    float sharp = 0;
    float mean = 0;
    FOR_EACH_ITEM (edge, edges) {
        sharp += sharpness_of(field, edge) * (float)edge->strength / strengths;
        mean += tone_beside(field, edge, side) / (float)edges.count;
    }
    float count = 0;
    float tone = mean;
    float strength = 0;
    *facing = vec2f(0, 0);
    /* The margin only repeats the border, so its streaks are no evidence. */
    FOR_EACH_ITEM (edge, edges)
        if (fminf(fminf(edge->place.x, size.x - edge->place.x),
                  fminf(edge->place.y, size.y - edge->place.y)) > (float)margin + 1 &&
            tone_beside(field, edge, side) < mean &&
            sharpness_of(field, edge) < PASSING_SHARE * sharp) {
            *facing = moved(*facing, 1, normal_of(edge));
            tone += (tone_beside(field, edge, side) - tone) / ++count;
            strength += (float)edge->strength;
        }
    /* A blurred edge of the part itself would reach its tone within one more pixel. */
    if (norm_of(*facing) <= ONE_SIDED * count + STRAY_SHARE * (float)edges.count ||
        mean - tone < strength / count / GRADIENT_UNIT)
        return 0;
    /* Beside a soft edge the tone has not yet settled, so the new one is a little further on. */
    float ground = tone + FAINT_SHARE * (mean - tone);
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++)
        picture->pixels[i] = (uint8_t)(side * fmaxf(side * (float)picture->pixels[i], ground));
    return strength / count;
}

/* Copies the gradients around edges. `size` is the level's pixels per pixel of the edges' own. */
static void put_back(const GradientField *shown, Edges edges, float size, Gradient *painted)
{
    int reach = 1 + (int)size;
    FOR_EACH_ITEM (edge, edges)
        for (int y = -reach; y <= reach; y++)
            for (int x = -reach; x <= reach; x++) {
                Vec2f place = moved(magnified(edge->place, size), 1, vec2f((float)x, (float)y));
                painted[pixel_at(shown, place)] = shown->gradients[pixel_at(shown, place)];
            }
}

bool build_without_shadow(Workspace *scratch, Image *picture, int32_t margin, uint32_t levels,
                          Pyramid *pyramid)
{
    bool done = pyramid_build(scratch, picture, 0, levels, SMOOTH, pyramid);
    const Pyramid shown = *pyramid;
    Edges edges = {0};
    Vec2f facing = {0, 0};
    float soft = 0;
    uint32_t level = 0;
    /* A shadow that is too soft to have an edge on one level has one on a coarser. */
    while (done && level + 2 < GREATER(levels, 3) &&
           (done = edges_find(scratch, &shown.fields[level], &edges)) &&
           (soft = level_ground(&shown.fields[level], edges, margin >> level, picture, &facing)) ==
               0)
        level++;
    if (soft == 0 || !(done = pyramid_build(scratch, picture, 0, levels, SMOOTH, pyramid)))
        return done;
    /*
     * Between the same tones, a sharper edge is a stronger one. It needs half the strength of the
     * shadow's if it faces the lamp, as those never do, and half as much again if it faces away.
     */
    facing = scaled(facing, 1 / (2 * norm_of(facing)));
    Edges lost = {edges.items, 0};
    FOR_EACH_ITEM (edge, edges)
        if (RIVAL_SHARE * (float)edge->strength > soft * (1 + dot(facing, normal_of(edge))) &&
            slope_beside(&pyramid->fields[level], edge, 0) <
                FAINT_SHARE / 2 * slope_beside(&shown.fields[level], edge, 0))
            lost.items[lost.count++] = *edge;
    for (uint32_t i = 0; i < levels && (float)lost.count > STRAY_SHARE * (float)edges.count; i++)
        put_back(&shown.fields[i], lost, ldexpf(1, (int)level - (int)i),
                 pyramid->fields[i].gradients);
    return true;
}
