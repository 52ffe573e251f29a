#include "hough/points/figure_cloud.h"

#include <float.h>
#include <stdlib.h>

#include "common/ordering.h"

#define FRAME_SAMPLES 2048
#define MOST_SAMPLED 4096
#define LEAF_SPOTS 16
#define MORTON_BITS 27
#define MORTON_REACH 64.0 /* spots beyond it share the outermost keys */
#define FARTHEST 1e12     /* a spot beyond it is on no figure with the rest */

static bool is_repeat(Points points, uint32_t i)
{
    return i > 0 && points.items[i].x == points.items[i - 1].x &&
           points.items[i].y == points.items[i - 1].y;
}

/* By quantiles, which far outliers do not move. Numbers are halved first, so that none overflows.
 */
static void choose_frame(Points points, const uint32_t *distinct, SpotCloud *cloud)
{
    double xs[FRAME_SAMPLES];
    double ys[FRAME_SAMPLES];
    uint32_t samples = LESSER(cloud->count, FRAME_SAMPLES);
    for (uint32_t i = 0; i < samples; i++) {
        const Point *point = &points.items[distinct[(uint64_t)i * cloud->count / samples]];
        xs[i] = point->x / 2;
        ys[i] = point->y / 2;
    }
    qsort(ys, samples, sizeof *ys, compare_reals);
    uint32_t low = samples < 5 ? 0 : 1 + samples / 50;
    uint32_t high = samples - 1 - low;
    cloud->origin = (Vec2d){xs[low] + xs[high], ys[low] + ys[high]};
    double half = GREATER(xs[high] - xs[low], ys[high] - ys[low]);
    cloud->unit = half >= DBL_MIN ? half : 1;
    double largest = GREATER(fabs(cloud->origin.x), fabs(cloud->origin.y));
    cloud->resolution = 8 * DBL_EPSILON * LESSER(largest / cloud->unit, FARTHEST) + 1e-12;
}

static Vec2d framed(const SpotCloud *cloud, const Point *point)
{
    return (Vec2d){(point->x / 2 - cloud->origin.x / 2) / cloud->unit * 2,
                   (point->y / 2 - cloud->origin.y / 2) / cloud->unit * 2};
}

static uint64_t spread_bits(double coordinate)
{
    double share = (coordinate + MORTON_REACH) / (2 * MORTON_REACH);
    uint64_t bits = (uint64_t)(LESSER(GREATER(share, 0), 1) * ((1 << MORTON_BITS) - 1));
    bits = (bits | bits << 16) & 0x0000ffff0000ffffU;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ffU;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fU;
    bits = (bits | bits << 2) & 0x3333333333333333U;
    return (bits | bits << 1) & 0x5555555555555555U;
}

/* An empty disc has a negative radius. */
static Focus around_both(Focus a, Focus b)
{
    double apart = distance_of(a.centre, b.centre);
    if (a.radius < 0 || b.radius < 0 || apart <= fabs(a.radius - b.radius))
        return a.radius > b.radius ? a : b;
    double radius = (apart + a.radius + b.radius) / 2;
    double share = (radius - a.radius) / apart;
    return (Focus){{a.centre.x + share * (b.centre.x - a.centre.x),
                    a.centre.y + share * (b.centre.y - a.centre.y)},
                   radius * (1 + 1e-9)};
}

static bool bound_spots(Workspace *host, SpotCloud *cloud)
{
    for (cloud->leaves = 1; (size_t)cloud->leaves * LEAF_SPOTS < cloud->count;)
        cloud->leaves *= 2;
    Focus *bounds = cloud->bounds = ALLOCATE(host, Focus, 2 * (size_t)cloud->leaves);
    if (!bounds)
        return false;
    for (uint32_t leaf = 0; leaf < cloud->leaves; leaf++)
        bounds[cloud->leaves + leaf] = (Focus){.radius = -1};
    for (uint32_t i = 0; i < cloud->count; i++) {
        Focus *leaf = &bounds[cloud->leaves + i / LEAF_SPOTS];
        *leaf = around_both(*leaf, (Focus){cloud->spots[i].place, 0});
    }
    for (size_t node = cloud->leaves - 1; node > 0; node--)
        bounds[node] = around_both(bounds[2 * node], bounds[2 * node + 1]);
    return true;
}

bool spot_cloud_build(Workspace *host, Points points, SpotCloud *cloud)
{
    *cloud = (SpotCloud){.unit = 1};
    uint32_t *order = ALLOCATE(host, uint32_t, points.count);
    uint64_t *keys = ALLOCATE(host, uint64_t, points.count);
    if (!order || !keys)
        return false;
    for (uint32_t i = 0; i < points.count; i++)
        if (!is_repeat(points, i))
            order[cloud->count++] = i;
    if (cloud->count > 0)
        choose_frame(points, order, cloud);
    uint32_t count = 0;
    for (uint32_t i = 0; i < cloud->count; i++) {
        Vec2d place = framed(cloud, &points.items[order[i]]);
        if (fabs(place.x) < FARTHEST && fabs(place.y) < FARTHEST) {
            keys[count] = spread_bits(place.x) | spread_bits(place.y) << 1;
            order[count++] = order[i];
        }
    }
    cloud->count = count;
    cloud->spots = ALLOCATE(host, Spot, count);
    if (!cloud->spots || !workspace_sort_pairs(host, keys, order, count, 2 * MORTON_BITS))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Point *point = &points.items[order[i]];
        cloud->spots[i] = (Spot){.place = framed(cloud, point)};
        if (isfinite(point->angle))
            cloud->spots[i].normal =
                direction_of((float)(fmod(point->angle, DEGREES_PER_TURN) / DEGREES_PER_TURN));
    }
    RELEASE(host, keys, order);
    return bound_spots(host, cloud);
}

static bool may_touch(Focus bound, const Locus *figure, double reach, Focus focus)
{
    return bound.radius >= 0 && fabs(offset_from(figure, bound.centre)) <= reach + bound.radius &&
           distance_of(bound.centre, focus.centre) <= focus.radius + bound.radius;
}

/* The stride is a power of two. It stops once it has more than the most. */
static uint32_t gather_spots(const SpotCloud *cloud, const Locus *figure, double reach, Focus focus,
                             uint32_t stride, uint32_t most, NearSpot *near)
{
    uint32_t count = 0;
    uint32_t leaves = GREATER(cloud->leaves / stride, 1);
    size_t run = (size_t)(cloud->leaves / leaves) * LEAF_SPOTS;
    uint32_t pending[64] = {1};
    for (int depth = 1; depth > 0 && count <= most;) {
        uint32_t node = pending[--depth];
        if (!may_touch(cloud->bounds[node], figure, reach, focus))
            continue;
        if (node < leaves) {
            pending[depth++] = 2 * node + 1;
            pending[depth++] = 2 * node;
            continue;
        }
        size_t first = (node - leaves) * run;
        for (size_t i = first; i < LESSER(first + run, cloud->count); i += stride) {
            const Spot *spot = &cloud->spots[i];
            double offset = offset_from(figure, spot->place);
            if (fabs(offset) <= reach && faces(figure, spot) &&
                distance_of(spot->place, focus.centre) <= focus.radius)
                near[count++] = (NearSpot){(uint32_t)i, offset};
        }
    }
    return count;
}

uint32_t spots_near(const SpotCloud *cloud, const Locus *figure, double reach, Focus focus,
                    NearSpot *near)
{
    return gather_spots(cloud, figure, reach, focus, 1, UINT32_MAX, near);
}

uint32_t sample_spots_near(const SpotCloud *cloud, const Locus *figure, double reach, Focus focus,
                           uint32_t *stride, NearSpot *near)
{
    for (;; *stride *= 4) {
        uint32_t count = gather_spots(cloud, figure, reach, focus, *stride, MOST_SAMPLED, near);
        if (count <= MOST_SAMPLED)
            return count;
    }
}
