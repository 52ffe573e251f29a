/*
 * Rays that leave a circle's centre at equal angles. Each looks, where it crosses the circle, for
 * a ridge of the gradient that faces along it.
 *
 * All the rays take each step together, without branches and with their fields in arrays, so that
 * the CPU's loops over them are vectorized. On a GPU each ray is one thread's, which alone writes
 * its part of the arrays, and reads its neighbours' only after the team has waited.
 */
#pragma once

#include "hough/circles/centre_steps.h"

#define MAX_TILT ((float)M_SQRT2 - 1) /* the tangent of one of the DIRECTIONS */
#define JUNCTION_TILT 1.5F            /* beyond it, a ridge is of an edge that crosses the rim */

typedef struct Rays {
    Vec2f ways[SECTORS];
    float before[SECTORS]; /* the gradient along it at the last two steps, and across it */
    float here[SECTORS];
    float across[SECTORS];
    /* The best edge so far. A ray without one has a merit of 0. */
    float merit[SECTORS];
    float offset[SECTORS];   /* from the circle, outwards */
    float strength[SECTORS]; /* positive if the outside is lighter */
    float tilt[SECTORS];     /* the tangent of the angle from the ray to the gradient */
    float own_tilt[SECTORS]; /* the part of that which a change of the ground does not explain */
    float bend[SECTORS];     /* the strength over the variance of the edge's blur */
} Rays;

PORTABLE Vec2f ray_direction(uint32_t ray, uint32_t rays)
{
    return direction_of((float)(int32_t)ray / (float)rays);
}

PORTABLE Vec2f along_ray(const Hoop *hoop, Vec2f way, float offset)
{
    return moved(hoop->centre, hoop->radius + offset, way);
}

/* It is read as one word, whose low half is x, and is zero outside the picture. */
PORTABLE Vec2f gradient_of_pixel(const GradientField *field, int32_t x, int32_t y)
{
    int32_t is_inside =
        -(((uint32_t)x < (uint32_t)field->width) & ((uint32_t)y < (uint32_t)field->height));
    int32_t both;
    memcpy(&both, &field->gradients[(y & is_inside) * field->width + (x & is_inside)], sizeof both);
    both &= is_inside;
    return vec2f((float)((int32_t)((uint32_t)both << 16) >> 16), (float)(both >> 16));
}

/* Two deviations of the noise. It may be so low since the survey measures what chance gives. */
PORTABLE float faintest_hit(const GradientField *field)
{
    return (float)field->floor * (2 / FLOOR_DEVIATIONS);
}

PORTABLE void aim_rays(uint32_t count, Rays *rays)
{
    FOR_EACH_IN_TEAM (ray, count) {
        rays->ways[ray] = ray_direction(ray, count);
        rays->before[ray] = rays->here[ray] = rays->across[ray] = NAN; /* which is never a ridge */
        rays->merit[ray] = rays->offset[ray] = rays->strength[ray] = rays->tilt[ray] = 0;
        rays->bend[ray] = 0;
    }
}

/*
 * A step goes to the next column of pixels, or row if the ray is steep, and interpolates along
 * that. Step 0 is the nearest to the circle. Of several edges a ray prefers the strong and the
 * near. It takes one of the other sign only if those of the circle's own are less than faint beside
 * it.
 */
PORTABLE void step_ray(const GradientField *field, const Hoop *hoop, float step, uint32_t ray,
                       Rays *__restrict rays)
{
    Vec2f way = rays->ways[ray];
    int32_t is_steep = fabsf(way.y) > fabsf(way.x);
    Vec2f on = along_ray(hoop, way, 0);
    float pace = 1 / (is_steep ? way.y : way.x); /* what a step adds to the offset */
    float major = floorf((is_steep ? on.y : on.x) + 0.5F) + step;
    float out = (major - (is_steep ? on.y : on.x)) * pace;
    float minor = is_steep ? on.x + out * way.x : on.y + out * way.y;
    float first = floorf(minor);
    int32_t x = (int32_t)(is_steep ? first : major);
    int32_t y = (int32_t)(is_steep ? major : first);
    Vec2f a = gradient_of_pixel(field, x, y);
    Vec2f b = gradient_of_pixel(field, x + is_steep, y + 1 - is_steep);
    Vec2f gradient = moved(a, minor - first, moved(b, -1, a));
    Vec2f next = rotated(gradient, vec2f(way.x, -way.y));

    float here = rays->here[ray];
    float sign = here < 0 ? -1.0F : 1.0F;
    float rise = sign * (here - rays->before[ray]);
    float fall = sign * (here - next.x);
    float offset = out + ((rise - fall) / (2 * (rise + fall)) - 1) * pace;
    float tilt = rays->across[ray] / here;
    float favour = here * (float)hoop->sign < 0 ? FAINT_SHARE * FAINT_SHARE : 1;
    float merit = (hoop->reach - fabsf(offset)) * fabsf(here) * favour;
    int32_t is_better = (fabsf(here) >= faintest_hit(field)) & (rise > 0) & (fall >= 0) &
                        (fabsf(tilt) < JUNCTION_TILT) & (merit > rays->merit[ray]);
    rays->merit[ray] = is_better ? merit : rays->merit[ray];
    rays->offset[ray] = is_better ? offset : rays->offset[ray];
    rays->strength[ray] = is_better ? here : rays->strength[ray];
    rays->tilt[ray] = is_better ? tilt : rays->tilt[ray];
    rays->bend[ray] = is_better ? (rise + fall) / (pace * pace) : rays->bend[ray];
    rays->before[ray] = here;
    rays->here[ray] = next.x;
    rays->across[ray] = next.y;
}

/*
 * Where the ground changes its tone, as it does at clutter and in the gaps of a pack, the gradient
 * has a part along the circle. For a blur of one pixel, that is the root of pi / 2 times the rate
 * at which the edge's strength changes. So much of a tilt is not held against a hit. A texture has
 * such changes everywhere, so in a full cast the hit must also lie exactly on the circle.
 */
PORTABLE void judge_tilt(float spacing, uint32_t ray, uint32_t last, Rays *__restrict rays)
{
    float change = rays->strength[(ray + 1) & last] - rays->strength[(ray - 1) & last];
    float strength = rays->strength[ray] + (float)(rays->merit[ray] == 0);
    bool is_excused = last < SECTORS - 1 || fabsf(rays->offset[ray]) < EDGE_TOLERANCE;
    float explained = is_excused ? sqrtf((float)M_PI_2) * change / (2 * spacing * strength) : 0;
    float tilt = rays->tilt[ray];
    rays->own_tilt[ray] = tilt - CLAMP(tilt, LESSER(explained, 0), GREATER(explained, 0));
    rays->merit[ray] *= (float)(fabsf(rays->own_tilt[ray]) < MAX_TILT);
}

/* The count is a power of two. */
PORTABLE void cast_rays(GradientField field, Hoop hoop, uint32_t count, Rays *__restrict rays)
{
    aim_rays(count, rays);
    for (int32_t last = (int32_t)ceilf(hoop.reach) + 1, step = -last; step <= last; step++)
        FOR_EACH_IN_TEAM (ray, count)
            step_ray(&field, &hoop, (float)step, ray, rays);
    team_wait();
    FOR_EACH_IN_TEAM (ray, count)
        judge_tilt((float)RADIANS_PER_TURN * hoop.radius / (float)count, ray, count - 1, rays);
}
