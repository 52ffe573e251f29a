/* One row a line. The stronger segment takes in the weaker, whose evidence becomes 0. */

#include <string.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "hough/lines/line_segments.h"

#define WIDEST_STROKE 12.0
#define LENGTH_PER_WIDTH 4.0 /* of the stoutest stroke */
#define LEAST_SHARED 0.4     /* of a stroke's length, by its two edges */
#define SLACK 1.5
#define LEAST_COSINE 0.995
#define DRIFT_PER_LENGTH 0.02 /* how far a segment may point wrong */

/* Where a segment's ends lie from another's axis, in the order along it. */
typedef struct Course {
    double along[2];
    double across[2];
} Course;

/* The centres, packed so that the search for neighbours runs over little memory. */
typedef struct Merger {
    Segment *items;
    uint32_t count;
    Vector *centres;
    bool *is_near;
    uint32_t *neighbours;
} Merger;

static Course course_from(const Axis *axis, const Segment *segment)
{
    bool is_reversed = along_axis(axis, segment->ends[0]) > along_axis(axis, segment->ends[1]);
    Place first =
        place_on_axis(&segment->axis, along_axis(&segment->axis, segment->ends[is_reversed]));
    Place last =
        place_on_axis(&segment->axis, along_axis(&segment->axis, segment->ends[!is_reversed]));
    return (Course){{along_axis(axis, first), along_axis(axis, last)},
                    {across_axis(axis, first), across_axis(axis, last)}};
}

static double length_of(Course course)
{
    return course.along[1] - course.along[0];
}

static double overlap_of(Course a, Course b)
{
    return LESSER(a.along[1], b.along[1]) - GREATER(a.along[0], b.along[0]);
}

static double farthest_of(Course course)
{
    return GREATER(fabs(course.across[0]), fabs(course.across[1]));
}

static double cosine_between(const Segment *a, const Segment *b)
{
    return a->axis.direction.x * b->axis.direction.x + a->axis.direction.y * b->axis.direction.y;
}

static VECTORIZED void mark_near(const Vector *centres, size_t count, Vector normal, float rho,
                                 float reach, bool *restrict is_near)
{
    for (size_t i = 0; i < count; i++)
        is_near[i] = fabsf(dot(centres[i], normal) - rho) <= reach;
}

/* Lists the weaker segments that are nearly parallel and near the line. Returns how many. */
static uint32_t find_neighbours(const Merger *merger, uint32_t index, double reach)
{
    const Segment *segment = &merger->items[index];
    Place exact = axis_normal(&segment->axis);
    Vector normal = {(float)exact.x, (float)exact.y};
    float rho = (float)(exact.x * segment->axis.centre.x + exact.y * segment->axis.centre.y);
    bool *near = merger->is_near + index + 1;
    const bool *end = merger->is_near + merger->count;
    mark_near(merger->centres + index + 1, end - near, normal, rho, (float)reach, near);
    uint32_t count = 0;
    for (; (near = memchr(near, true, end - near)); near++) {
        const Segment *other = &merger->items[near - merger->is_near];
        if (other->evidence > 0 && fabs(cosine_between(segment, other)) >= LEAST_COSINE)
            merger->neighbours[count++] = near - merger->is_near;
    }
    return count;
}

/* Leaves the moments to the caller. */
static void take_in(Segment *segment, Segment *other)
{
    Course own = course_from(&segment->axis, segment);
    Course course = course_from(&segment->axis, other);
    double shared = GREATER(overlap_of(own, course), 0);
    segment->evidence += other->evidence * GREATER(1 - shared / length_of(course), 0);
    segment->ends[0] = place_on_axis(&segment->axis, LESSER(own.along[0], course.along[0]));
    segment->ends[1] = place_on_axis(&segment->axis, GREATER(own.along[1], course.along[1]));
    other->evidence = 0;
}

static void move_to_middle(Segment *segment, Segment *other, double width)
{
    Place normal = axis_normal(&segment->axis);
    Place half = {normal.x * width / 2, normal.y * width / 2};
    take_in(segment, other);
    segment->moments = moments_moved(segment->moments, half);
    moments_add(&segment->moments, moments_moved(other->moments, (Place){-half.x, -half.y}));
    segment->axis = axis_of(&segment->moments, segment->axis.direction);
    segment->stray = GREATER(segment->stray, other->stray) + fabs(width) / 2;
}

static void pair_edges(const Merger *merger, uint32_t index)
{
    Segment *segment = &merger->items[index];
    Course own = course_from(&segment->axis, segment);
    double widest = LESSER(WIDEST_STROKE, length_of(own) / LENGTH_PER_WIDTH);
    Segment *nearest = NULL;
    double width = widest;
    uint32_t count = find_neighbours(merger, index, widest);
    for (uint32_t i = 0; i < count; i++) {
        Segment *other = &merger->items[merger->neighbours[i]];
        Course course = course_from(&segment->axis, other);
        double offset = across_axis(&segment->axis, other->axis.centre);
        if (cosine_between(segment, other) < 0 && fabs(offset) < fabs(width) &&
            overlap_of(own, course) >= LEAST_SHARED * length_of(own) &&
            fabs(course.across[1] - course.across[0]) <= 2 * (SLACK + segment->stray)) {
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
    uint32_t count = find_neighbours(merger, index, 2 * WIDEST_STROKE + segment->stray);
    for (uint32_t i = 0; i < count; i++) {
        Segment *other = &merger->items[merger->neighbours[i]];
        Course own = course_from(&segment->axis, segment);
        Course course = course_from(&segment->axis, other);
        double overlap = overlap_of(own, course);
        if (overlap > length_of(course) / 2) {
            if (farthest_of(course) <= 2 * SLACK + segment->stray)
                take_in(segment, other);
            continue;
        }
        if (farthest_of(course) >
            SLACK + segment->stray + DRIFT_PER_LENGTH * (length_of(course) - overlap))
            continue;
        Moments both = segment->moments;
        moments_add(&both, other->moments);
        Axis axis = axis_of(&both, segment->axis.direction);
        double stray = GREATER(farthest_of(course_from(&axis, segment)),
                               farthest_of(course_from(&axis, other)));
        /* Parts that nearly touch may be those of a line that bends. */
        bool touches = -overlap < length_of(course) / 2;
        if (stray > (touches ? SLACK + GREATER(segment->stray, other->stray) : SLACK / 2))
            continue;
        segment->moments = both;
        segment->axis = axis;
        segment->stray = GREATER(segment->stray, stray);
        take_in(segment, other);
    }
}

static int compare_segments(const void *left, const void *right)
{
    const Segment *a = left;
    const Segment *b = right;
    if (a->evidence != b->evidence)
        return a->evidence > b->evidence ? -1 : 1;
    return COMPARE(a->number, b->number);
}

static bool merge_each(Workspace *host, Merger *merger, void (*merge)(const Merger *, uint32_t))
{
    if (!sort_items(host, merger->items, merger->count, sizeof(Segment), compare_segments))
        return false;
    for (uint32_t i = 0; i < merger->count; i++) {
        Place centre = merger->items[i].axis.centre;
        merger->centres[i] = (Vector){(float)centre.x, (float)centre.y};
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < merger->count; i++) {
        if (i % 256 == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        if (merger->items[i].evidence > 0) {
            merge(merger, i);
            merger->items[kept++] = merger->items[i];
        }
    }
    merger->count = kept;
    return true;
}

bool merge_segments(Workspace *host, Segments *segments)
{
    Merger merger = {segments->items, segments->count, ALLOCATE(host, Vector, segments->count),
                     ALLOCATE(host, bool, segments->count),
                     ALLOCATE(host, uint32_t, segments->count)};
    bool done = merger.centres && merger.is_near && merger.neighbours &&
                merge_each(host, &merger, pair_edges) && merge_each(host, &merger, join_collinear);
    segments->count = merger.count;
    RELEASE(host, merger.neighbours, merger.is_near, merger.centres);
    return done;
}
