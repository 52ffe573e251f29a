/* Ballard's generalized Hough transform, with a slice for each angle and scale. */
#include "engine/cpu.h"
#include "hough/votes/classic_steps.h"
#include "hough/votes/slices.h"

#define SAMPLE_POINTS 256
#define MOST_DEGREES_PER_SLICE 6.0
#define MAX_CLASSIC_SLICES ((uint32_t)1 << 20)
#define MAX_CLASSIC_WORK 0x1p36 /* votes and cells */

/* A pose between two slices, or edges that are found in part, earn less than their score. */
#define SHARE_PER_SCORE 0.5
#define LEAST_SHARE 0.1

typedef struct ClassicCast {
    const ClassicVote *vote;
    const SliceStack *stack;
    Monitor *monitor;
} ClassicCast;

static void cast_in_slice(const void *context, size_t layer, unsigned lane)
{
    (void)lane;
    const ClassicCast *cast = context;
    for (uint32_t point = 0; point < cast->vote->sample.count; point++) {
        if (point % 64 == 63 && !monitor_running(cast->monitor))
            return;
        vote_with_point(cast->vote, cast->stack, layer, point, 0, 1);
    }
}

static bool cpu_cast_classic(Workspace *workspace, const SliceStack *stack, void *vote)
{
    Monitor *monitor = workspace_monitor(workspace);
    return parallel_for(monitor, stack->count, cast_in_slice, &(ClassicCast){vote, stack, monitor});
}

/* Edges are sorted by bearing, so each direction keeps its share. */
static Edges sample_of(Edges shape, EdgePoint *points)
{
    uint32_t count = LESSER(shape.count, SAMPLE_POINTS);
    for (size_t i = 0; i < count; i++)
        points[i] = shape.points[(2 * i + 1) * shape.count / (2 * (size_t)count)];
    return (Edges){points, count};
}

/* The votes at the peak of the template's own picture, if that were scaled. */
static double own_votes(Edges shape, Edges sample, double scale)
{
    double reach = CELL_PIXELS / scale;
    double near = 0;
    for (uint32_t point = 0; point < sample.count; point++) {
        EdgePoint own = sample.points[point];
        EdgeArc arc = edges_around(shape, own.bearing, CLASSIC_SLACK);
        uint32_t count = 0;
        for (uint32_t i = 0; i < arc.count; i++) {
            Vector place = edge_in_arc(shape, arc, i).place;
            count += fabsf(place.x - own.place.x) < reach && fabsf(place.y - own.place.y) < reach;
        }
        near += fmin(count * scale, 2 * CELL_PIXELS);
    }
    return near;
}

static uint32_t steps_across(double range, double step)
{
    return (uint32_t)fmin(fmax(ceil(range / step), 1), MAX_CLASSIC_SLICES + 1);
}

/* Each slice is in the middle of its part of the ranges. Without `slices`, they are only counted.
 */
static uint64_t lay_slices(const ShapeQuery *query, const CentredEdges *shape, Edges sample,
                           Slice *slices)
{
    double scale_range = query->max_scale - query->min_scale;
    double angle_range = query->max_angle - query->min_angle;
    uint32_t scales = steps_across(scale_range, SLICE_PIXELS / shape->radius);
    uint64_t count = 0;
    for (uint32_t i = 0; i < scales; i++) {
        double scale = query->min_scale + (i + 0.5) * scale_range / scales;
        double step = SLICE_PIXELS / (shape->radius * scale) * DEGREES_PER_TURN / RADIANS_PER_TURN;
        uint32_t angles = steps_across(angle_range, fmin(step, MOST_DEGREES_PER_SLICE));
        double full = slices ? own_votes(shape->edges, sample, fmin(scale, 1)) : 0;
        for (uint32_t j = 0; slices && j < angles; j++)
            slices[count + j] =
                slice_at(query->min_angle + (j + 0.5) * angle_range / angles, scale, full);
        count += angles;
    }
    return count;
}

bool vote_classic(Site site, const Ballot *ballot, Findings *poses)
{
    *poses = (Findings){.edges = ballot->scene.count};
    if (ballot->shape.count == 0 || ballot->scene.count == 0)
        return true;
    CentredEdges shape;
    if (!edges_centre(site.host, ballot->shape, &shape))
        return false;
    EdgePoint points[SAMPLE_POINTS];
    Edges sample = sample_of(shape.edges, points);
    CellPlane plane = plane_for(ballot, &shape);
    uint64_t count = lay_slices(ballot->query, &shape, sample, NULL);
    double votes = (double)sample.count * ballot->scene.count * (2.0 * CLASSIC_SLACK / 65536);
    if (count > MAX_CLASSIC_SLICES ||
        (double)count * (votes + (double)plane_cells(plane)) > MAX_CLASSIC_WORK)
        return monitor_refuse(workspace_monitor(site.host), SQLSTATE_LIMIT_EXCEEDED,
                              "Narrow the ranges of angle and scale, or use method \"auto\".",
                              "method \"classic\" cannot search %llu combinations of angle and "
                              "scale in a scene of %u edge points",
                              (unsigned long long)count, ballot->scene.count);
    Slice *slices = ALLOCATE(site.host, Slice, count);
    ClassicVote vote = {{UPLOAD(site.device, EdgePoint, points, sample.count), sample.count},
                        ballot->scene};
    if (!slices || !vote.sample.points)
        return false;
    lay_slices(ballot->query, &shape, sample, slices);
    SliceSearch search = {.shape = &shape,
                          .slices = slices,
                          .count = (uint32_t)count,
                          .plane = plane,
                          .replicas = 1,
                          .least_share =
                              (float)fmax(SHARE_PER_SCORE * ballot->query->min_score, LEAST_SHARE),
                          .cast = ON_DEVICE(site.device, cast_classic),
                          .context = &vote};
    bool done = search_slices(site, &search, poses);
    RELEASE(site.device, vote.sample.points);
    RELEASE(site.host, slices, shape.edges.points);
    return done;
}
