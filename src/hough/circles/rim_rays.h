/*
 * Rays that leave a circle's centre at equal angles. Each looks, where it crosses the circle, for
 * a ridge of the gradient that faces along it.
 *
 * All the rays take each step together, without branches and with their fields in arrays, so that
 * the CPU's loops over them are vectorized. On a GPU each ray is one thread's, which alone writes
 * its part of the arrays.
 */
#pragma once

#include "hough/circles/centre_steps.h"

#define MAX_TILT ((float)M_SQRT2 - 1) /* the tangent of one of the DIRECTIONS */

typedef struct Rays {
    float x[SECTORS]; /* its direction */
    float y[SECTORS];
    /* It steps along x or y, whichever it is nearer to, from the pixel nearest to the circle. */
    float major[SECTORS];
    float minor[SECTORS];
    float slope[SECTORS];
    float start[SECTORS];  /* that pixel's offset */
    float pace[SECTORS];   /* what a step adds to the offset */
    float before[SECTORS]; /* the gradient along it at the last two steps, and across it */
    float here[SECTORS];
    float across[SECTORS];
    /* The best edge so far. A ray without one has a merit of 0. */
    float merit[SECTORS];
    float offset[SECTORS];   /* from the circle, outwards */
    float strength[SECTORS]; /* negative for an edge of the other sign */
    float tilt[SECTORS];     /* the tangent of the angle from the ray to the gradient */
    float bend[SECTORS];     /* the strength over the variance of the edge's blur */
} Rays;

PORTABLE Vec2f ray_direction(int32_t ray, int32_t rays)
{
    return direction_of((float)ray / (float)rays);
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

PORTABLE void aim_ray(const Hoop *hoop, Vec2f way, uint32_t ray, Rays *__restrict rays)
{
    bool is_steep = fabsf(way.y) > fabsf(way.x);
    Vec2f on = along_ray(hoop, way, 0);
    float major = is_steep ? on.y : on.x;
    float sideways = is_steep ? way.x : way.y;
    rays->x[ray] = way.x;
    rays->y[ray] = way.y;
    rays->pace[ray] = 1 / (is_steep ? way.y : way.x);
    rays->major[ray] = floorf(major + 0.5F);
    rays->start[ray] = (rays->major[ray] - major) * rays->pace[ray];
    rays->minor[ray] = (is_steep ? on.x : on.y) + rays->start[ray] * sideways;
    rays->slope[ray] = sideways * rays->pace[ray];
    rays->before[ray] = rays->here[ray] = rays->across[ray] = NAN; /* which is never a ridge */
    rays->merit[ray] = rays->offset[ray] = rays->strength[ray] = 0;
    rays->tilt[ray] = rays->bend[ray] = 0;
}

/*
 * A step goes to the next column of pixels, or row if the ray is steep, and interpolates along
 * that. Of several edges a ray prefers those of the circle's sign, and then the strong and near.
 */
PORTABLE void step_ray(const GradientField *field, const Hoop *hoop, float step, uint32_t ray,
                       Rays *__restrict rays)
{
    Vec2f way = {rays->x[ray], rays->y[ray]};
    int32_t is_steep = fabsf(way.y) > fabsf(way.x);
    float pace = rays->pace[ray];
    float major = rays->major[ray] + step;
    float minor = rays->minor[ray] + step * rays->slope[ray];
    float first = floorf(minor);
    int32_t x = (int32_t)(is_steep ? first : major);
    int32_t y = (int32_t)(is_steep ? major : first);
    Vec2f a = gradient_of_pixel(field, x, y);
    Vec2f b = gradient_of_pixel(field, x + is_steep, y + 1 - is_steep);
    Vec2f gradient = moved(a, minor - first, moved(b, -1, a));
    Vec2f next = rotated(gradient, scaled(vec2f(way.x, -way.y), (float)hoop->sign));

    float here = rays->here[ray];
    float sign = here < 0 ? -1.0F : 1.0F;
    float rise = sign * (here - rays->before[ray]);
    float fall = sign * (here - next.x);
    float offset = rays->start[ray] + ((rise - fall) / (2 * (rise + fall)) + step - 1) * pace;
    float tilt = rays->across[ray] / here;
    float merit = (hoop->reach - fabsf(offset)) * (here < 0 ? 1 : here * INT16_MAX);
    int32_t is_better = (fabsf(here) >= faintest_hit(field)) & (rise > 0) & (fall >= 0) &
                        (fabsf(tilt) < MAX_TILT) & (merit > rays->merit[ray]);
    rays->merit[ray] = is_better ? merit : rays->merit[ray];
    rays->offset[ray] = is_better ? offset : rays->offset[ray];
    rays->strength[ray] = is_better ? here : rays->strength[ray];
    rays->tilt[ray] = is_better ? tilt : rays->tilt[ray];
    rays->bend[ray] =
        is_better ? (rise + fall) * GREATER(way.x * way.x, way.y * way.y) : rays->bend[ray];
    rays->before[ray] = here;
    rays->here[ray] = next.x;
    rays->across[ray] = next.y;
}

/* The number of rays is a power of two that gives each pixel of a small circle one. */
PORTABLE int32_t cast_rays(GradientField field, Hoop hoop, int32_t most, Rays *__restrict rays)
{
    int32_t count = SECTORS / 4;
    while (count < most && (float)count < (float)RADIANS_PER_TURN * hoop.radius)
        count *= 2;
    FOR_EACH_IN_TEAM (ray, (uint32_t)count)
        aim_ray(&hoop, ray_direction((int32_t)ray, count), ray, rays);
    for (int32_t last = (int32_t)ceilf(hoop.reach) + 1, step = -last; step <= last; step++)
        FOR_EACH_IN_TEAM (ray, (uint32_t)count)
            step_ray(&field, &hoop, (float)step, ray, rays);
    return count;
}
