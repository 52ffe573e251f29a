/*
 * The method `classic`: Ballard's generalized Hough transform.
 *
 * Ballard's R-table lists, for each direction of the gradient, the offsets from the template's edge
 * points to its reference point. Each edge of the scene looks up its direction and votes for the
 * positions that those offsets lead to. An unknown angle and scale add two dimensions to the
 * accumulator, so there is a slice for each combination (slices.c).
 *
 * Here the lookup runs the other way, which casts the same votes. The scene's edges are sorted by
 * direction, so each of an even sample of the template's points finds those that agree with it as
 * one run, which a warp reads in order. Votes are integer counts, so their order does not matter.
 *
 * The time grows with the number of slices times the scene's edges, so too large a search is
 * refused.
 */
#include "engine/cpu.h"
#include "hough/votes/classic_steps.h"
#include "hough/votes/slices.h"

/* More points would only add time, since a peak is then verified. */
#define SAMPLE_POINTS 256

/* Under CLASSIC_SLACK, so that a small shape's directions agree in the nearest slice. */
#define MAX_DEGREES_PER_SLICE 6.0

/* Beyond these a search would take a processor many minutes. */
#define MAX_CLASSIC_SLICES ((uint32_t)1 << 20)
#define MAX_CLASSIC_WORK 0x1p36 /* votes and cells */

/*
 * A peak needs this share of min_score, because a pose between two slices, or one whose edges are
 * found in part, gets fewer votes than its score would suggest.
 */
#define SHARE_OF_SCORE 0.5
#define MIN_SHARE 0.1 /* below it nearly every cell near an edge is a peak */

typedef struct ClassicCast {
    const ClassicVote *vote;
    const SliceStack *stack;
    Monitor *monitor;
} ClassicCast;

static void cast_in_slice(const void *context, size_t layer)
{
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

/* The votes that the template would get at its peak in its own picture, at this scale. */
static double self_match_votes(Edges shape, Edges sample, double scale)
{
    double reach = CELL_PIXELS / scale;
    double near = 0;
    for (uint32_t point = 0; point < sample.count; point++) {
        EdgePoint model = sample.points[point];
        EdgeRun run = edges_around(shape, model.bearing, CLASSIC_SLACK);
        uint32_t count = 0;
        for (uint32_t i = 0; i < run.count; i++) {
            Vec2f place = edge_in_run(shape, run, i).place;
            count +=
                fabsf(place.x - model.place.x) < reach && fabsf(place.y - model.place.y) < reach;
        }
        near += fmin(count * scale, 2 * CELL_PIXELS);
    }
    return near;
}

static uint32_t steps_across(double range, double step)
{
    return (uint32_t)fmin(fmax(ceil(range / step), 1), MAX_CLASSIC_SLICES + 1);
}

/*
 * Puts a slice in the middle of each part of the ranges, and returns how many. With NULL it only
 * counts.
 */
static uint64_t plan_slices(const ShapeQuery *query, const CentredEdges *shape, Edges sample,
                            Slice *slices)
{
    double scale_range = query->max_scale - query->min_scale;
    double angle_range = query->max_angle - query->min_angle;
    uint32_t scales = steps_across(scale_range, SLICE_PIXELS / shape->radius);
    uint64_t count = 0;
    for (uint32_t i = 0; i < scales; i++) {
        double scale = query->min_scale + (i + 0.5) * scale_range / scales;
        double step = SLICE_PIXELS / (shape->radius * scale) * DEGREES_PER_TURN / RADIANS_PER_TURN;
        uint32_t angles = steps_across(angle_range, fmin(step, MAX_DEGREES_PER_SLICE));
        double expected_votes = slices ? self_match_votes(shape->edges, sample, fmin(scale, 1)) : 0;
        for (uint32_t j = 0; slices && j < angles; j++)
            slices[count + j] = slice_at(query->min_angle + (j + 0.5) * angle_range / angles, scale,
                                         expected_votes);
        count += angles;
    }
    return count;
}

bool vote_classic(Workspaces spaces, const VoteInput *input, Detections *poses)
{
    *poses = (Detections){.edges = input->scene.count};
    if (input->shape.count == 0 || input->scene.count == 0)
        return true;
    CentredEdges shape;
    if (!edges_centre(spaces.host, input->shape, &shape))
        return false;
    EdgePoint points[SAMPLE_POINTS];
    Edges sample = sample_of(shape.edges, points);
    CellPlane plane = plane_for(input, &shape);
    uint64_t count = plan_slices(input->query, &shape, sample, NULL);
    double votes =
        (double)sample.count * input->scene.count * (2.0 * CLASSIC_SLACK / BEARINGS_PER_TURN);
    if (count > MAX_CLASSIC_SLICES ||
        (double)count * (votes + (double)plane_cells(plane)) > MAX_CLASSIC_WORK)
        return monitor_refuse(workspace_monitor(spaces.host), SQLSTATE_LIMIT_EXCEEDED,
                              "Narrow the ranges of angle and scale, or use method \"auto\".",
                              "method \"classic\" cannot search %llu combinations of angle and "
                              "scale in a scene of %u edge points",
                              (unsigned long long)count, input->scene.count);
    Slice *slices = ALLOCATE(spaces.host, Slice, count);
    ClassicVote vote = {{UPLOAD(spaces.device, EdgePoint, points, sample.count), sample.count},
                        input->scene};
    if (!slices || !vote.sample.points)
        return false;
    plan_slices(input->query, &shape, sample, slices);
    SliceSearch search = {.shape = &shape,
                          .slices = slices,
                          .count = (uint32_t)count,
                          .plane = plane,
                          .replicas = 1,
                          .min_share =
                              (float)fmax(SHARE_OF_SCORE * input->query->min_score, MIN_SHARE),
                          .cast = ON_DEVICE(spaces.device, cast_classic),
                          .context = &vote};
    bool done = search_slices(spaces, &search, poses);
    RELEASE(spaces.device, vote.sample.points);
    RELEASE(spaces.host, slices, shape.edges.points);
    return done;
}
