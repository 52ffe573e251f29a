#include "hough/points/cloud.h"

#include <limits.h>
#include <stdlib.h>

#include "common/morton.h"
#include "engine/cpu.h"
#include "hough/points/lattice.h"

#define PRECISION 1e-12 /* that a fit keeps in the frame. A mark beyond its inverse is dropped. */

/* By quantiles, which far outliers do not move. Numbers are halved so that none overflows. */
static void choose_frame(Points points, const uint32_t *distinct, uint32_t count, Cloud *cloud)
{
    double xs[LARGE_SAMPLE];
    double ys[LARGE_SAMPLE];
    uint32_t samples = LESSER(count, LARGE_SAMPLE);
    for (uint32_t i = 0; i < samples; i++) {
        const Point *point = &points.items[distinct[(uint64_t)i * count / samples]];
        xs[i] = point->x / 2;
        ys[i] = point->y / 2;
    }
    qsort(ys, samples, sizeof *ys, compare_reals);
    uint32_t low = samples <= 4 ? 0 : 1 + samples / POINTS_PER_STRAY;
    uint32_t high = samples - 1 - low;
    cloud->origin = planar(xs[low] + xs[high], ys[low] + ys[high]);
    double half = fmax(xs[high] - xs[low], ys[high] - ys[low]);
    cloud->unit = half >= DBL_MIN ? half : 1;
    double largest = fmax(fabs(cloud->origin.x), fabs(cloud->origin.y)) / cloud->unit;
    cloud->resolution = 4 * DBL_EPSILON * fmin(largest, 1 / PRECISION) + PRECISION;
}

/* The arctangent makes room for marks however far, and bends the frame itself only slightly. */
static uint32_t cell_of(double coordinate)
{
    return (uint32_t)((atan(coordinate / 2) / M_PI + 0.5) * UINT32_MAX);
}

static Disc around_both(Disc a, Disc b)
{
    double apart = distance_of(a.centre, b.centre);
    if (a.radius < 0 || b.radius < 0 || apart <= fabs(a.radius - b.radius))
        return a.radius > b.radius ? a : b;
    double radius = (apart + a.radius + b.radius) / 2;
    Vec2d move = planar_scaled(planar_minus(b.centre, a.centre), (radius - a.radius) / apart);
    return (Disc){planar_plus(a.centre, move), radius * (1 + FLT_EPSILON)};
}

static bool bound_marks(Workspace *host, Cloud *cloud)
{
    for (cloud->leaves = 1; (size_t)cloud->leaves * FEW_MARKS < cloud->marks.count;)
        cloud->leaves *= 2;
    Disc *bounds = cloud->bounds = ALLOCATE(host, Disc, 2 * (size_t)cloud->leaves);
    if (!bounds)
        return false;
    for (uint32_t leaf = 0; leaf < cloud->leaves; leaf++)
        bounds[cloud->leaves + leaf] = (Disc){.radius = -1};
    for (uint32_t i = 0; i < cloud->marks.count; i++) {
        Disc *leaf = &bounds[cloud->leaves + i / FEW_MARKS];
        *leaf = around_both(*leaf, (Disc){cloud->marks.items[i].at, 0});
    }
    for (size_t node = cloud->leaves - 1; node > 0; node--)
        bounds[node] = around_both(bounds[2 * node], bounds[2 * node + 1]);
    return true;
}

bool cloud_build(Workspace *host, Points points, Cloud *cloud)
{
    *cloud = (Cloud){host, .unit = 1};
    uint32_t *order = ALLOCATE(host, uint32_t, points.count);
    uint64_t *keys = ALLOCATE(host, uint64_t, points.count);
    if (!order || !keys)
        return false;
    uint32_t distinct = 0;
    FOR_EACH_ITEM (point, points)
        if (distinct == 0 || point->x != point[-1].x || point->y != point[-1].y)
            order[distinct++] = point - points.items;
    if (distinct > 0)
        choose_frame(points, order, distinct, cloud);
    uint32_t count = 0;
    for (uint32_t i = 0; i < distinct && !STOPS_AT(i, host); i++) {
        Vec2d at = mark_of_point(&points.items[order[i]], cloud->origin, cloud->unit).at;
        if (fmax(fabs(at.x), fabs(at.y)) < 1 / PRECISION) {
            keys[count] = morton_key(cell_of(at.x), cell_of(at.y));
            order[count++] = order[i];
        }
    }
    cloud->marks = (Marks){ALLOCATE(host, Mark, count), count};
    if (!is_running(host) || !workspace_sort_pairs(host, keys, order, count, 2 * WORD_BITS))
        return false;
    for (uint32_t i = 0; i < count; i++)
        cloud->marks.items[i] = mark_of_point(&points.items[order[i]], cloud->origin, cloud->unit);
    RELEASE(host, keys, order);
    cloud->rounding = rounding_of_marks(cloud->marks);
    return bound_marks(host, cloud);
}

uint32_t cloud_gather(const Cloud *cloud, const Strip *strip, uint32_t stride, uint32_t most,
                      NearMark *near)
{
    const Curve *curve = &strip->curve;
    /* The disc is generous, because positions on a circle are rounded. */
    Disc around = {place_on(curve, (strip->from + strip->to) / 2),
                   (strip->to - strip->from) / M_SQRT2 + strip->width};
    uint32_t leaves = GREATER(cloud->leaves / stride, 1);
    size_t run = (size_t)(cloud->leaves / leaves) * FEW_MARKS;
    uint32_t count = 0;
    uint32_t pending[CHAR_BIT * sizeof leaves] = {1};
    for (int depth = 1; depth > 0 && count <= most;) {
        uint32_t node = pending[--depth];
        Disc bound = cloud->bounds[node];
        if (bound.radius < 0 ||
            fabs(offset_from(curve, bound.centre)) > strip->width + bound.radius ||
            distance_of(bound.centre, around.centre) > around.radius + bound.radius)
            continue;
        if (node < leaves) {
            pending[depth++] = 2 * node + 1;
            pending[depth++] = 2 * node;
            continue;
        }
        size_t first = (node - leaves) * run;
        if (count > CPU_GRAIN && STOPS_AT(first, cloud->host))
            break;
        for (size_t i = first; i < LESSER(first + run, cloud->marks.count); i += stride) {
            const Mark *mark = &cloud->marks.items[i];
            double offset = offset_from(curve, mark->at);
            if (fabs(offset) > strip->width || !faces(curve, mark))
                continue;
            double position = position_on(curve, mark->at);
            if (position >= strip->from && position <= strip->to)
                near[count++] = (NearMark){(uint32_t)i, offset, position, 0, false};
        }
    }
    return count;
}
