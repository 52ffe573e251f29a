/* What a search needs to know of a template of points. */
#include "hough/points/pattern.h"

#include <stdlib.h>

#include "hough/line_fit.h"
#include "hough/significance.h"

#define MOST_POINTS 100000 /* the manual's limit; every candidate is scored on all of them */

/* An outline has most of its points in a nearly straight row with their nearest few. */
#define LEAST_OUTLINE_POINTS 20 /* fewer are too far apart to show a direction */
#define STRAIGHT_SPREAD 0.08    /* the variance across a row over that along it; noise has more */

bool marks_of_points(Workspace *host, Points points, Vec2d origin, double unit, Marks *marks)
{
    *marks = (Marks){ALLOCATE(host, Mark, points.count), 0};
    for (uint32_t i = 0; marks->items && i < points.count; i++) {
        const Point *point = &points.items[i];
        if (i > 0 && point->x == point[-1].x && point->y == point[-1].y &&
            (point->angle == point[-1].angle || (isnan(point->angle) && isnan(point[-1].angle))))
            continue;
        marks->items[marks->count++] = mark_of_point(point, origin, unit);
    }
    return marks->items != NULL;
}

double median_of_lengths(double *lengths, size_t count)
{
    qsort(lengths, count, sizeof *lengths, compare_reals);
    return lengths[count / 2];
}

static bool take_points(Workspace *host, Points shape, Pattern *pattern)
{
    Vec2d low = planar(INFINITY, INFINITY);
    Vec2d high = planar(-INFINITY, -INFINITY);
    FOR_EACH_ITEM (point, shape) {
        low = planar(fmin(low.x, point->x), fmin(low.y, point->y));
        high = planar(fmax(high.x, point->x), fmax(high.y, point->y));
    }

    Vec2d centre = planar(low.x / 2 + high.x / 2, low.y / 2 + high.y / 2);
    FOR_EACH_ITEM (point, shape)
        pattern->radius = fmax(pattern->radius, hypot(point->x - centre.x, point->y - centre.y));
    if (!isfinite(pattern->radius))
        return monitor_refuse(workspace_monitor(host), SQLSTATE_OUT_OF_RANGE, "Use larger units.",
                              "the template, from x = %s to %s, is too large to measure",
                              spell_real(low.x).text, spell_real(high.x).text);
    return marks_of_points(host, shape, centre, fmax(pattern->radius, DBL_TRUE_MIN),
                           &pattern->points);
}

/* Each point of the sample is the farthest from those before it. */
static bool take_sample(Workspace *host, Marks points, PatternSearch *search)
{
    double *squares = ALLOCATE(host, double, points.count);
    search->sample.items = ALLOCATE(host, Mark, SAMPLE_SIZE);
    if (!squares || !search->sample.items)
        return false;
    uint32_t next = 0;
    for (uint32_t i = 0; i < points.count; i++)
        squares[i] = INFINITY;
    while (search->sample.count < LESSER(points.count, SAMPLE_SIZE) && squares[next] > 0) {
        Mark taken = search->sample.items[search->sample.count++] = points.items[next];
        next = 0;
        for (uint32_t i = 0; i < points.count; i++) {
            double square = squared_distance(points.items[i].at, taken.at);
            squares[i] = LESSER(squares[i], square);
            next = squares[i] > squares[next] ? i : next;
        }
    }
    RELEASE(host, squares);
    return search->sample.count >= LEAST_MATCHED_POINTS ||
           monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                          "Any two points fit almost anywhere.",
                          "the template needs at least %d distinct points, and has %u",
                          LEAST_MATCHED_POINTS, search->sample.count);
}

/* The direction across the points near a place, or zero unless they are in a row. */
static Vec2d direction_across(Marks points, Vec2d at, double squared_reach)
{
    Moments sums = {0};
    for (uint32_t i = 0; i < points.count; i++) {
        Vec2d to = planar_minus(points.items[i].at, at);
        if (planar_dot(to, to) <= squared_reach)
            sums =
                moments_plus(sums, (Moments){1, to.x, to.y, to.x * to.x, to.x * to.y, to.y * to.y});
    }
    Axis row = axis_of(&sums, planar(1, 0));
    bool is_straight = moments_variance(&sums, axis_normal(&row)) <
                       STRAIGHT_SPREAD * moments_variance(&sums, row.direction);
    return is_straight ? axis_normal(&row) : planar(0, 0);
}

static bool tell_outline(Workspace *host, Pattern *pattern)
{
    Marks sample = pattern->search.sample;
    pattern->across = ALLOCATE(host, Vec2d, sample.count);
    if (!pattern->across)
        return false;
    double nearest[SAMPLE_SIZE];
    double steps[SAMPLE_SIZE];
    uint32_t straight = 0;
    for (uint32_t i = 0; i < sample.count; i++) {
        Vec2d hops[NEAREST];
        find_nearest(pattern->points, sample.items[i].at, hops);
        double square = planar_dot(hops[NEAREST - 1], hops[NEAREST - 1]);
        nearest[i] = planar_length(hops[0]);
        steps[i] = sqrt(square) * 2 / NEAREST;
        pattern->across[i] = direction_across(pattern->points, sample.items[i].at,
                                              fmax(square, NEAR_RADII * NEAR_RADII));
        straight += planar_length(pattern->across[i]) > 0;
    }
    pattern->is_outline = sample.count >= LEAST_OUTLINE_POINTS && 2 * straight > sample.count;
    pattern->spacing = median_of_lengths(pattern->is_outline ? steps : nearest, sample.count);
    return pattern->is_outline ||
           workspace_zero(host, pattern->across, sample.count * sizeof(Vec2d));
}

/*
 * There are so many bases that a copy with the least score lacks an end of each only once in a
 * thousand times. A base of a radius fixes a pose well. Longer ones are not preferred, because they
 * may all end in one stretch of the template, and be lost together, as those that share an end are.
 */
static bool choose_bases(Workspace *host, double min_score, Pattern *pattern)
{
    PatternSearch *search = &pattern->search;
    const Mark *own = search->sample.items;
    uint32_t ends = LESSER(search->sample.count, MOST_BASES);
    double wanted = LEAST_SIGNIFICANCE / pow(fmin(min_score, DEFAULT_SHAPE_SCORE), 2);
    search->base_count = LESSER((uint32_t)fmin(wanted, MOST_BASES), ends * (ends - 1) / 2);
    search->bases = ALLOCATE_ZEROED(host, Base, search->base_count);
    uint64_t joined[MOST_BASES] = {0};
    uint32_t uses[MOST_BASES] = {0};
    for (uint32_t number = 0; search->bases && number < search->base_count; number++) {
        Base *base = &search->bases[number];
        double best = -1;
        for (uint32_t second = 1; second < ends; second++)
            for (uint32_t first = 0; first < second; first++) {
                double worth = fmin(distance_of(own[first].at, own[second].at), 1) /
                               pow(1 + uses[first] + uses[second], 2);
                if (!(joined[first] >> second & 1) && worth > best) {
                    best = worth;
                    *base = (Base){.first = first, .second = second};
                }
            }
        joined[base->first] |= (uint64_t)1 << base->second;
        uses[base->first]++;
        uses[base->second]++;
        pattern->base_length +=
            distance_of(own[base->first].at, own[base->second].at) / search->base_count;
    }
    return search->bases != NULL;
}

bool pattern_prepare(Workspace *host, Points shape, const ShapeQuery *query, Pattern *pattern)
{
    if (shape.count > MOST_POINTS)
        return monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                              "A few hundred points, evenly spread, describe an outline well.",
                              "the template has %u points, and the limit is %d", shape.count,
                              MOST_POINTS);
    double half = (query->max_angle - query->min_angle) / 2;
    PoseRange range = {query->min_scale, query->max_scale,
                       direction_in_degrees(query->min_angle + half),
                       half < DEGREES_PER_TURN / 2 ? direction_in_degrees(half) : planar(-2, 0)};
    *pattern =
        (Pattern){.search = {.either_way = query->polarity == POLARITY_EITHER, .range = range}};
    return take_points(host, shape, pattern) &&
           take_sample(host, pattern->points, &pattern->search) && tell_outline(host, pattern) &&
           choose_bases(host, query->min_score, pattern);
}
