/*
 * Merges segments, so that each line gets one row. The stronger segment absorbs the weaker, whose
 * support becomes 0.
 */
#include <string.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "hough/lines/line_segments.h"

/* A wider bar, or one that is under four times as long, is an object with two edges. */
#define WIDEST_STROKE 12.0
#define MIN_ASPECT_RATIO 4.0

/*
 * The share of a stroke's length along which its edges face each other. On a chessboard they do
 * so nowhere, taken as a whole, since each changes sides.
 */
#define MIN_OVERLAP 0.4

#define MIN_COSINE 0.995 /* at a wider angle, edges part by a stroke's width within two tiles */

/* A segment's ends in the coordinates of another's axis, in their order along it. */
typedef struct Projection {
    double along[2];
    double across[2];
} Projection;

/* The segments' centres are packed, so that the search for neighbours reads little memory. */
typedef struct Merger {
    Segment *items;
    uint32_t count;
    Vec2f *centres;
    bool *is_near;
    uint32_t *neighbours;
} Merger;

static Projection project_onto(const Axis *axis, const Segment *segment)
{
    bool is_reversed = along_axis(axis, segment->ends[0]) > along_axis(axis, segment->ends[1]);
    Vec2d first =
        place_on_axis(&segment->axis, along_axis(&segment->axis, segment->ends[is_reversed]));
    Vec2d last =
        place_on_axis(&segment->axis, along_axis(&segment->axis, segment->ends[!is_reversed]));
    return (Projection){{along_axis(axis, first), along_axis(axis, last)},
                        {across_axis(axis, first), across_axis(axis, last)}};
}

static double length_of(Projection theirs)
{
    return theirs.along[1] - theirs.along[0];
}

static double overlap_of(Projection a, Projection b)
{
    return LESSER(a.along[1], b.along[1]) - GREATER(a.along[0], b.along[0]);
}

static double farthest_of(Projection theirs)
{
    return GREATER(fabs(theirs.across[0]), fabs(theirs.across[1]));
}

static double cosine_between(const Segment *a, const Segment *b)
{
    return a->axis.direction.x * b->axis.direction.x + a->axis.direction.y * b->axis.direction.y;
}

static VECTORIZED void mark_near(const Vec2f *centres, size_t count, Vec2f normal, float rho,
                                 float reach, bool *restrict is_near)
{
    for (size_t i = 0; i < count; i++)
        is_near[i] = fabsf(dot(centres[i], normal) - rho) <= reach;
}

/* Lists the weaker segments that are nearly parallel and near the line. Returns how many. */
static uint32_t find_neighbours(const Merger *merger, uint32_t index, double reach)
{
    const Segment *segment = &merger->items[index];
    Vec2d exact = axis_normal(&segment->axis);
    Vec2f normal = {(float)exact.x, (float)exact.y};
    float rho = (float)(exact.x * segment->axis.centre.x + exact.y * segment->axis.centre.y);
    bool *near = merger->is_near + index + 1;
    const bool *end = merger->is_near + merger->count;
    mark_near(merger->centres + index + 1, end - near, normal, rho, (float)reach, near);
    uint32_t count = 0;
    for (; (near = memchr(near, true, end - near)); near++) {
        const Segment *other = &merger->items[near - merger->is_near];
        if (other->support > 0 && fabs(cosine_between(segment, other)) >= MIN_COSINE)
            merger->neighbours[count++] = near - merger->is_near;
    }
    return count;
}

/* Extends a segment over another and adds its support. The caller merges the moments. */
static void absorb_segment(Segment *segment, Segment *other)
{
    Projection own = project_onto(&segment->axis, segment);
    Projection theirs = project_onto(&segment->axis, other);
    double shared = GREATER(overlap_of(own, theirs), 0);
    segment->support += other->support * GREATER(1 - shared / length_of(theirs), 0);
    segment->ends[0] = place_on_axis(&segment->axis, LESSER(own.along[0], theirs.along[0]));
    segment->ends[1] = place_on_axis(&segment->axis, GREATER(own.along[1], theirs.along[1]));
    other->support = 0;
}

static void move_to_middle(Segment *segment, Segment *other, double width)
{
    Vec2d normal = axis_normal(&segment->axis);
    Vec2d half = {normal.x * width / 2, normal.y * width / 2};
    absorb_segment(segment, other);
    segment->moments = moments_translated(segment->moments, half);
    moments_add(&segment->moments, moments_translated(other->moments, (Vec2d){-half.x, -half.y}));
    segment->axis = axis_of(&segment->moments, segment->axis.direction);
    segment->deviation = GREATER(segment->deviation, other->deviation) + fabs(width) / 2;
}

/* Finds the nearest edge that faces the opposite way, as the other side of a stroke. */
static void merge_stroke(const Merger *merger, uint32_t index)
{
    Segment *segment = &merger->items[index];
    Projection own = project_onto(&segment->axis, segment);
    double widest = LESSER(WIDEST_STROKE, length_of(own) / MIN_ASPECT_RATIO);
    Segment *nearest = NULL;
    double width = widest;
    uint32_t count = find_neighbours(merger, index, widest);
    for (uint32_t i = 0; i < count; i++) {
        Segment *other = &merger->items[merger->neighbours[i]];
        Projection theirs = project_onto(&segment->axis, other);
        double offset = across_axis(&segment->axis, other->axis.centre);
        double facing = -cosine_between(segment, other) * segment->polarity * other->polarity;
        if (facing > MIN_OVERLAP && fabs(offset) < fabs(width) &&
            overlap_of(own, theirs) >= MIN_OVERLAP * length_of(own) &&
            fabs(theirs.across[1] - theirs.across[0]) <= 2 * (SLACK + segment->deviation)) {
            nearest = other;
            width = offset;
        }
    }
    if (nearest)
        move_to_middle(segment, nearest, width);
}

static void join_collinear(const Merger *merger, uint32_t index)
{
    Segment *segment = &merger->items[index];
    uint32_t count = find_neighbours(merger, index, 2 * WIDEST_STROKE + segment->deviation);
    for (uint32_t i = 0; i < count; i++) {
        Segment *other = &merger->items[merger->neighbours[i]];
        Projection own = project_onto(&segment->axis, segment);
        Projection theirs = project_onto(&segment->axis, other);
        double overlap = overlap_of(own, theirs);
        if (overlap > length_of(theirs) / 2) {
            if (farthest_of(theirs) <= 2 * SLACK + segment->deviation)
                absorb_segment(segment, other);
            continue;
        }
        if (farthest_of(theirs) >
            SLACK + segment->deviation + DRIFT * (length_of(theirs) - overlap))
            continue;
        Moments both = segment->moments;
        moments_add(&both, other->moments);
        Axis axis = axis_of(&both, segment->axis.direction);
        double deviation = GREATER(farthest_of(project_onto(&axis, segment)),
                                   farthest_of(project_onto(&axis, other)));
        /* Parts that nearly touch may be those of a line that bends. */
        bool touches = -overlap < length_of(theirs) / 2;
        if (deviation >
            (touches ? SLACK + GREATER(segment->deviation, other->deviation) : SLACK / 2))
            continue;
        segment->moments = both;
        segment->axis = axis;
        segment->deviation = GREATER(segment->deviation, deviation);
        absorb_segment(segment, other);
    }
}

static int compare_segments(const void *left, const void *right)
{
    const Segment *a = left;
    const Segment *b = right;
    return COMPARE_OR(b->support, a->support, COMPARE(a->number, b->number));
}

static bool merge_each(Workspace *host, Merger *merger, void (*merge)(const Merger *, uint32_t))
{
    if (!sort_items(host, merger->items, merger->count, sizeof(Segment), compare_segments))
        return false;
    for (uint32_t i = 0; i < merger->count; i++) {
        Vec2d centre = merger->items[i].axis.centre;
        merger->centres[i] = (Vec2f){(float)centre.x, (float)centre.y};
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < merger->count; i++) {
        if (i % 256 == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        if (merger->items[i].support > 0) {
            merge(merger, i);
            merger->items[kept++] = merger->items[i];
        }
    }
    merger->count = kept;
    return true;
}

bool merge_segments(Workspace *host, Segments *segments)
{
    Merger merger = {segments->items, segments->count, ALLOCATE(host, Vec2f, segments->count),
                     ALLOCATE(host, bool, segments->count),
                     ALLOCATE(host, uint32_t, segments->count)};
    bool done = merger.centres && merger.is_near && merger.neighbours &&
                merge_each(host, &merger, merge_stroke) &&
                merge_each(host, &merger, join_collinear);
    segments->count = merger.count;
    RELEASE(host, merger.neighbours, merger.is_near, merger.centres);
    return done;
}
