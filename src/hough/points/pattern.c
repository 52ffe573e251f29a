/* What a search needs to know of a template of points. */
#include "hough/points/pattern.h"

#include <stdlib.h>

#include "common/ordering.h"

#define MOST_SAMPLED 256
#define BASE_ENDS 64 /* bases join these first points of the sample */

/* Bases enough that, with this natural logarithm of the odds, one has both ends in a copy. */
#define BASE_CONFIDENCE 7.0
#define LEAST_BASES 16
#define LONG_BASE 1.5

/* An outline has most points in a nearly straight row with their nearest few. */
#define LEAST_OUTLINE_POINTS 20
#define NEAREST 4
#define STRAIGHT_REACH 0.05
#define STRAIGHT_SPREAD 0.08 /* the variance across the row, over that along it */
#define STRAIGHT_SHARE 0.6

static Vec2d direction_in_degrees(double degrees)
{
    double radians = fmod(degrees, DEGREES_PER_TURN) * (RADIANS_PER_TURN / DEGREES_PER_TURN);
    return planar(cos(radians), sin(radians));
}

bool marks_of_points(Workspace *host, Points points, Vec2d origin, double unit, Marks *marks)
{
    *marks = (Marks){ALLOCATE(host, Mark, points.count), 0};
    for (uint32_t i = 0; marks->items && i < points.count; i++) {
        const Point *point = &points.items[i];
        if (i > 0 && point->x == point[-1].x && point->y == point[-1].y &&
            (point->angle == point[-1].angle || (isnan(point->angle) && isnan(point[-1].angle))))
            continue;
        Vec2d normal = isfinite(point->angle) ? direction_in_degrees(point->angle) : planar(0, 0);
        marks->items[marks->count++] =
            (Mark){{(point->x - origin.x) / unit, (point->y - origin.y) / unit},
                   {(float)normal.x, (float)normal.y}};
    }
    return marks->items != NULL;
}

double median_of_lengths(double *lengths, size_t count)
{
    qsort(lengths, count, sizeof *lengths, compare_reals);
    return lengths[count / 2];
}

static bool refuse_few_points(Workspace *host, uint32_t distinct)
{
    return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                          "Any two points fit almost anywhere.",
                          "the template needs at least %d distinct points, and has %u",
                          LEAST_MATCHED_POINTS, distinct);
}

static bool take_points(Workspace *host, Points shape, Pattern *pattern)
{
    Vec2d low = planar(INFINITY, INFINITY);
    Vec2d high = planar(-INFINITY, -INFINITY);
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < shape.count; i++) {
        const Point *point = &shape.items[i];
        low = planar(fmin(low.x, point->x), fmin(low.y, point->y));
        high = planar(fmax(high.x, point->x), fmax(high.y, point->y));
        distinct += i == 0 || point->x != point[-1].x || point->y != point[-1].y;
    }
    if (distinct < LEAST_MATCHED_POINTS)
        return refuse_few_points(host, distinct);
    Vec2d centre = planar(low.x / 2 + high.x / 2, low.y / 2 + high.y / 2);
    for (uint32_t i = 0; i < shape.count; i++)
        pattern->radius =
            fmax(pattern->radius, hypot(shape.items[i].x - centre.x, shape.items[i].y - centre.y));
    if (!isfinite(pattern->radius))
        return monitor_refuse(workspace_monitor(host), SQLSTATE_OUT_OF_RANGE, "Use larger units.",
                              "the template, from x = %s to %s, is too large to measure",
                              spell_real(low.x).text, spell_real(high.x).text);
    return marks_of_points(host, shape, centre, pattern->radius, &pattern->search.points);
}

/* Each point of the sample is the farthest from those before it. */
static bool take_sample(Workspace *host, PatternSearch *search)
{
    Marks points = search->points;
    double *squares = ALLOCATE(host, double, points.count);
    search->sample.items = ALLOCATE(host, Mark, MOST_SAMPLED);
    if (!squares || !search->sample.items)
        return false;
    uint32_t next = 0;
    for (uint32_t i = 0; i < points.count; i++)
        squares[i] = INFINITY;
    while (search->sample.count < MOST_SAMPLED && squares[next] > 0) {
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
           refuse_few_points(host, search->sample.count);
}

static void find_nearest(Marks points, Vec2d at, double squares[NEAREST])
{
    for (int rank = 0; rank < NEAREST; rank++)
        squares[rank] = INFINITY;
    for (uint32_t i = 0; i < points.count; i++) {
        double square = squared_distance(points.items[i].at, at);
        for (int rank = NEAREST - 1; rank >= 0 && square > 0 && square < squares[rank]; rank--) {
            if (rank + 1 < NEAREST)
                squares[rank + 1] = squares[rank];
            squares[rank] = square;
        }
    }
}

/* The direction across the points near a place, or zero unless they are in a row. */
static Vec2d direction_across(Marks points, Vec2d at, double squared_reach)
{
    double count = 0;
    double squares = 0;
    Vec2d sum = planar(0, 0);
    Vec2d doubled = planar(0, 0); /* complex squares, whose angle is twice the row's */
    for (uint32_t i = 0; i < points.count; i++) {
        Vec2d offset = planar_minus(points.items[i].at, at);
        if (planar_dot(offset, offset) > squared_reach)
            continue;
        Vec2d square = planar_times(offset, offset);
        count++;
        squares += planar_dot(offset, offset);
        sum = planar(sum.x + offset.x, sum.y + offset.y);
        doubled = planar(doubled.x + square.x, doubled.y + square.y);
    }
    squares -= planar_dot(sum, sum) / count;
    doubled = planar_minus(doubled, planar_scaled(planar_times(sum, sum), 1 / count));
    double excess = hypot(doubled.x, doubled.y);
    if (squares - excess >= STRAIGHT_SPREAD * (squares + excess))
        return planar(0, 0);
    double angle = atan2(doubled.y, doubled.x) / 2;
    return planar(-sin(angle), cos(angle));
}

static bool tell_outline(Workspace *host, Pattern *pattern)
{
    PatternSearch *search = &pattern->search;
    uint32_t count = search->sample.count;
    search->across = ALLOCATE(host, Vec2d, count);
    if (!search->across)
        return false;
    double nearest[MOST_SAMPLED];
    double steps[MOST_SAMPLED];
    uint32_t straight = 0;
    for (uint32_t i = 0; i < count; i++) {
        double squares[NEAREST];
        Vec2d at = search->sample.items[i].at;
        find_nearest(search->points, at, squares);
        nearest[i] = sqrt(squares[0]);
        steps[i] = sqrt(squares[NEAREST - 1]) * 2 / NEAREST;
        search->across[i] = direction_across(
            search->points, at, fmax(squares[NEAREST - 1], STRAIGHT_REACH * STRAIGHT_REACH));
        straight += planar_dot(search->across[i], search->across[i]) > 0;
    }
    search->is_outline = count >= LEAST_OUTLINE_POINTS && straight >= STRAIGHT_SHARE * count;
    pattern->spacing = median_of_lengths(search->is_outline ? steps : nearest, count);
    return search->is_outline || workspace_zero(host, search->across, count * sizeof(Vec2d));
}

/* Long bases fix a pose best, and those that share no end are not lost together. */
static bool choose_bases(Workspace *host, double min_score, PatternSearch *search)
{
    uint32_t ends = LESSER(search->sample.count, BASE_ENDS);
    double wanted = BASE_CONFIDENCE / fmax(min_score * min_score, BASE_CONFIDENCE / MOST_BASES);
    search->base_count = LESSER(GREATER((uint32_t)wanted, LEAST_BASES), ends * (ends - 1) / 2);
    search->bases = ALLOCATE_ZEROED(host, Base, search->base_count);
    uint64_t joined[BASE_ENDS] = {0};
    uint32_t uses[BASE_ENDS] = {0};
    for (uint32_t number = 0; search->bases && number < search->base_count; number++) {
        Base *base = &search->bases[number];
        double best = -1;
        for (uint32_t second = 1; second < ends; second++)
            for (uint32_t first = 0; first < second; first++) {
                double length = sqrt(squared_distance(search->sample.items[first].at,
                                                      search->sample.items[second].at));
                double worth = fmin(length, LONG_BASE) / (1 + 3 * (uses[first] + uses[second]));
                if (!(joined[first] >> second & 1) && worth > best) {
                    best = worth;
                    *base = (Base){.first = first, .second = second};
                }
            }
        joined[base->first] |= (uint64_t)1 << base->second;
        uses[base->first]++;
        uses[base->second]++;
    }
    return search->bases != NULL;
}

bool pattern_prepare(Workspace *host, Points shape, const ShapeQuery *query, Pattern *pattern)
{
    if (shape.count > MAX_PATTERN_POINTS)
        return monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                              "A few hundred points, evenly spread, describe an outline well.",
                              "the template has %u points, and the limit is %d", shape.count,
                              MAX_PATTERN_POINTS);
    double half = (query->max_angle - query->min_angle) / 2;
    PoseRange range = {query->min_scale, query->max_scale,
                       direction_in_degrees(query->min_angle + half),
                       half < DEGREES_PER_TURN / 2 ? direction_in_degrees(half) : planar(-2, 0)};
    *pattern =
        (Pattern){.search = {.either_way = query->polarity == POLARITY_EITHER, .range = range}};
    return take_points(host, shape, pattern) && take_sample(host, &pattern->search) &&
           tell_outline(host, pattern) && choose_bases(host, query->min_score, &pattern->search);
}
