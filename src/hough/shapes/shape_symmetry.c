/*
 * Finds out whether a shape is nearly symmetric, as a wafer with a notch or a gear with a keyway
 * is.
 *
 * Such a shape fits its object at many angles, and the mark that tells them apart is too small for
 * the coarse vote or for a sample of the points. So the shape is fitted to its own template at
 * other angles. Every symmetry has a turn between a quarter and a half. The best of those fits
 * gives the centre of symmetry, and the points that most of them leave without an edge are the
 * mark.
 */
#include "hough/shapes/refine_steps.h"

/* At the coarse level, these angles are under two pixels apart. */
#define TRIED_ANGLES SCORED_RADIUS

bool find_symmetry(Workspace *host, const Pyramid *pyramid, Vec2f origin, EdgeModels *models)
{
    ShapeSearch search = {*pyramid,       *models,        .min_scale = 1,
                          .max_scale = 1, .min_score = 1, .any_angle = true};
    PosedModel fits[TRIED_ANGLES + 1];
    uint32_t count = 0;
    float best = 0;
    for (int i = 0; i <= TRIED_ANGLES; i++) {
        Candidate turned = {{origin, (1 + (float)i / TRIED_ANGLES) / 4, 1},
                            .sign = 1,
                            .level = level_for(models->radius, COARSE_RADIUS)};
        if (!descend(&search, &turned))
            continue;
        descend_to_finest(&search, &turned);
        fits[count++] = pose_model(&search, &turned, 0);
        /* The turn leaves one place where it is: shift / (1 - rotation), in complex numbers. */
        Vec2f rotation = direction_of(turned.pose.angle);
        Vec2f conjugate = {1 - rotation.x, rotation.y};
        if (turned.score > best)
            models->pivot = scaled(rotated(moved(turned.pose.place, -1, origin), conjugate),
                                   1 / GREATER(dot(conjugate, conjugate), 1));
        best = GREATER(best, turned.score);
    }
    if (count == 0)
        return true;

    const EdgeModel *finest = models->items;
    EdgeModel *telling = &models->items[TELLING];
    if (!(telling->items = ALLOCATE(host, ModelPoint, SAMPLE_SIZE)))
        return false;
    /* Each comes with an ordinary point, so that only an angle of the symmetry can win. */
    for (uint32_t i = 0; i < finest->count && telling->count < SAMPLE_SIZE; i++) {
        ModelPoint point = finest->items[i];
        uint32_t missed = 0;
        for (const PosedModel *fit = fits; fit < fits + count; fit++)
            missed += fabsf(seek_edge(fit, in_scene(fit, point.edge)).distance) > 1;
        if (2 * missed < count || point.escapes)
            continue;
        /* The many faint edges of a background are asymmetric too, and must not outvote a mark. */
        point.pull *= point.pull * point.pull;
        telling->items[telling->count++] = point;
        point.edge = finest->items[telling->count / 2].edge;
        telling->items[telling->count++] = point;
    }
    return true;
}
