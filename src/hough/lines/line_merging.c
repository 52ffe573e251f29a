/*
 * Merges segments, so that each line gets one row. In each of three passes, the stronger segment
 * absorbs the weaker, whose support becomes 0:
 *
 * 1. Edges that lie on one line. This mends what crossings have cut.
 * 2. The two edges of a stroke, which now have about the same length.
 * 3. Whatever lies on one line, or goes on from its end with a slight bend. Lines that cross at a
 *    slight angle are whole by now, so they do not swap their halves.
 */
#include <string.h>

#include "engine/cpu.h"
#include "hough/lines/line_segments.h"

/* A bar that is under four times as long as it is wide is an object with two edges. */
#define MIN_ASPECT_RATIO 4.0

/*
 * The share of a stroke's length along which its edges face each other. On a chessboard they do
 * so nowhere, taken as a whole, since each changes sides.
 */
#define MIN_OVERLAP 0.4

/* Merges the second into the first if it should be, and tells whether it did. */
typedef bool (*Merge)(Segment *segment, Segment *other);

/* The end of a segment that comes first along an axis, or last. */
static Vec2d end_along(const Axis *axis, const Segment *segment, int end)
{
    return segment->ends[end != (planar_dot(axis->direction, segment->axis.direction) < 0)];
}

/* It is negative for a gap. */
static double overlap_of(const Segment *a, const Segment *b)
{
    const Axis *axis = &a->axis;
    return LESSER(along_axis(axis, a->ends[1]), along_axis(axis, end_along(axis, b, 1))) -
           GREATER(along_axis(axis, a->ends[0]), along_axis(axis, end_along(axis, b, 0)));
}

static double farthest_from(const Axis *axis, const Segment *segment)
{
    return fabs(across_axis(axis, segment->axis.centre)) +
           fabs(planar_cross(axis->direction, segment->axis.direction)) * segment_length(segment) /
               2;
}

static bool face_each_other(const Segment *a, const Segment *b)
{
    return -planar_dot(a->axis.direction, b->axis.direction) * a->polarity * b->polarity >
           MIN_OVERLAP;
}

static Axis axis_of_both(const Segment *a, const Segment *b)
{
    Moments both = moments_plus(a->moments, b->moments);
    return axis_of(&both, a->axis.direction);
}

/* Extends a segment over another, and adds the support that is new to it. */
static void absorb(Segment *segment, Segment *other)
{
    const Axis *axis = &segment->axis;
    double shared = GREATER(overlap_of(segment, other), 0);
    segment->support += other->support * GREATER(1 - shared / segment_length(other), 0);
    for (int end = 0; end < 2; end++)
        if ((along_axis(axis, end_along(axis, other, end)) >
             along_axis(axis, segment->ends[end])) == end)
            segment->ends[end] = end_along(axis, other, end);
    other->support = 0;
}

/* The same, and fits one line to both. */
static void unite(Segment *segment, Segment *other)
{
    Axis axis = axis_of_both(segment, other);
    segment->deviation = GREATER(segment->deviation + farthest_from(&axis, segment),
                                 other->deviation + farthest_from(&axis, other));
    absorb(segment, other);
    segment->moments = moments_plus(segment->moments, other->moments);
    segment->axis = axis;
}

static bool merge_collinear(Segment *segment, Segment *other)
{
    double overlap = overlap_of(segment, other);
    Axis axis = axis_of_both(segment, other);
    if (overlap > segment_length(other) / 2 ||
        farthest_from(&segment->axis, other) > SLACK + DRIFT * (segment_length(other) - overlap) ||
        GREATER(farthest_from(&axis, segment), farthest_from(&axis, other)) > SLACK)
        return false;
    unite(segment, other);
    return true;
}

static bool merge_edges(Segment *segment, Segment *other)
{
    return !face_each_other(segment, other) && merge_collinear(segment, other);
}

static void shift(Segment *segment, Vec2d by)
{
    segment->moments = moments_translated(segment->moments, by);
    segment->axis.centre = planar_plus(segment->axis.centre, by);
    for (int end = 0; end < 2; end++)
        segment->ends[end] = planar_plus(segment->ends[end], by);
}

/* Both edges move to the middle. A stroke has no lighter side, so it faces no other edge. */
static bool merge_stroke(Segment *segment, Segment *other)
{
    double width = across_axis(&segment->axis, other->axis.centre);
    if (!face_each_other(segment, other) ||
        fabs(width) * MIN_ASPECT_RATIO >= segment_length(segment) ||
        overlap_of(segment, other) < MIN_OVERLAP * segment_length(segment) ||
        farthest_from(&segment->axis, other) > fabs(width) + SLACK + segment->deviation)
        return false;
    shift(segment, planar_scaled(axis_normal(&segment->axis), width / 2));
    shift(other, planar_scaled(axis_normal(&segment->axis), -width / 2));
    unite(segment, other);
    segment->deviation += fabs(width) / 2;
    segment->polarity = 0;
    return true;
}

/* Whether the other goes on from an end, at no more of an angle than a bend and their bows give. */
static bool bends_into(const Segment *segment, const Segment *other)
{
    double gap = fabs(overlap_of(segment, other));
    Vec2d end = segment->ends[along_axis(&segment->axis, other->axis.centre) > 0];
    return gap < segment_length(other) / 2 &&
           fabs(planar_cross(segment->axis.direction, other->axis.direction)) <=
               MAX_BEND + (segment_turn(segment) + segment_turn(other)) / 2 &&
           fabs(across_axis(&other->axis, end)) <= SLACK + segment->deviation + DRIFT * gap;
}

static bool merge_rest(Segment *segment, Segment *other)
{
    if (bends_into(segment, other))
        unite(segment, other);
    else if (overlap_of(segment, other) > segment_length(other) / 2 &&
             farthest_from(&segment->axis, other) <= 2 * SLACK + segment->deviation)
        absorb(segment, other);
    return other->support == 0 || merge_collinear(segment, other);
}

/* The centres are packed, so that this reads little memory. */
static VECTORIZED void mark_near(const Vec2f *centres, size_t count, Vec2f normal, float rho,
                                 float reach, bool *restrict is_near)
{
    for (size_t i = 0; i < count; i++)
        is_near[i] = fabsf(dot(centres[i], normal) - rho) <= reach;
}

/* Offers a segment the weaker ones near its line, unless they tilt by more than any bends could. */
static bool merge_neighbours(Segment *segment, const Vec2f *centres, size_t weaker, bool *is_near,
                             Merge merge, float reach)
{
    Vec2d normal = axis_normal(&segment->axis);
    mark_near(centres + 1, weaker, vec2f((float)normal.x, (float)normal.y),
              (float)planar_dot(normal, segment->axis.centre), reach, is_near);
    bool has_grown = false;
    for (bool *near = is_near; (near = memchr(near, true, is_near + weaker - near)); near++) {
        Segment *other = segment + 1 + (near - is_near);
        if (other->support > 0 && fabs(planar_dot(normal, other->axis.direction)) <= 3 * MAX_BEND)
            has_grown |= merge(segment, other);
    }
    return has_grown;
}

static int strongest_first(const void *left, const void *right)
{
    return COMPARE(((const Segment *)right)->support, ((const Segment *)left)->support);
}

static bool merge_each(Workspace *host, Segments *segments, Merge merge, float reach)
{
    Segment *items = segments->items;
    uint32_t count = segments->count;
    Vec2f *centres = ALLOCATE(host, Vec2f, count);
    bool *is_near = ALLOCATE(host, bool, count);
    if (!centres || !is_near || !SORT(host, *segments, strongest_first))
        return false;
    for (uint32_t i = 0; i < count; i++)
        centres[i] = vec2f((float)items[i].axis.centre.x, (float)items[i].axis.centre.y);
    segments->count = 0;
    for (uint32_t i = 0; i < count && is_running(host); i++)
        if (items[i].support > 0) {
            while (merge_neighbours(&items[i], &centres[i], count - i - 1, is_near, merge, reach))
                continue;
            items[segments->count++] = items[i];
        }
    RELEASE(host, centres, is_near);
    return is_running(host);
}

bool merge_segments(Workspace *host, Segments *segments)
{
    bool done = merge_each(host, segments, merge_edges, WIDEST_STROKE);
    /* Narrow strokes come first, or the space between two of them could pass for one. */
    for (int part = 4; part >= 1; part /= 2)
        done = done && merge_each(host, segments, merge_stroke, WIDEST_STROKE / (float)part);
    return done && merge_each(host, segments, merge_rest, 2 * WIDEST_STROKE);
}
