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

typedef struct ClassicCast {
    const ClassicVote *vote;
    const SliceStack *stack;
    Monitor *monitor;
} ClassicCast;

static void cast_in_slice(const void *context, size_t layer)
{
    const ClassicCast *cast = context;
    for (uint32_t point = 0;
         point < cast->vote->sample.count && (point % 64 || monitor_running(cast->monitor));
         point++)
        vote_with_point(cast->vote, cast->stack, layer, point, 0, 1);
}

static bool cpu_cast_classic(Workspace *workspace, const SliceStack *stack, void *vote)
{
    Monitor *monitor = workspace_monitor(workspace);
    return parallel_for(monitor, stack->count, cast_in_slice, &(ClassicCast){vote, stack, monitor});
}

/* The votes that the template would get at its peak in its own picture, at this scale. */
static double self_match_votes(Edges shape, Edges sample, double scale)
{
    double reach = CELL_PIXELS / scale;
    double near = 0;
    FOR_EACH_ITEM (model, sample) {
        EdgeRun run = edges_around(shape, model->bearing, CLASSIC_SLACK);
        uint32_t count = 0;
        for (uint32_t i = 0; i < run.count; i++) {
            Vec2f apart = moved(edge_in_run(shape, run, i).place, -1, model->place);
            count += fabsf(apart.x) < reach && fabsf(apart.y) < reach;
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
static uint64_t plan_slices(const Transform *transform, Edges sample, Slice *slices)
{
    const ShapeQuery *query = transform->query;
    double scale_range = query->max_scale - query->min_scale;
    double angle_range = query->max_angle - query->min_angle;
    uint32_t scales = steps_across(scale_range, SLICE_PIXELS / transform->radius);
    uint64_t count = 0;
    for (uint32_t i = 0; i < scales; i++) {
        double scale = query->min_scale + (i + 0.5) * scale_range / scales;
        double step =
            SLICE_PIXELS / (transform->radius * scale) * DEGREES_PER_TURN / RADIANS_PER_TURN;
        uint32_t angles = steps_across(angle_range, fmin(step, MAX_DEGREES_PER_SLICE));
        double expected_votes =
            slices ? self_match_votes(transform->shape, sample, fmin(scale, 1)) : 0;
        for (uint32_t j = 0; slices && j < angles; j++)
            slices[count + j] = slice_at(query->min_angle + (j + 0.5) * angle_range / angles, scale,
                                         expected_votes);
        count += angles;
    }
    return count;
}

bool vote_classic(const Transform *transform)
{
    Workspaces spaces = transform->spaces;
    /* A sample will do, since peaks are verified. Edges are sorted, so each bearing keeps its
     * share. */
    EdgePoint points[SAMPLE_SIZE];
    Edges sample = {points, LESSER(transform->shape.count, SAMPLE_SIZE)};
    for (size_t i = 0; i < sample.count; i++)
        points[i] = transform->shape
                        .items[(2 * i + 1) * transform->shape.count / (2 * (size_t)sample.count)];
    uint64_t count = plan_slices(transform, sample, NULL);
    double votes =
        (double)sample.count * transform->scene.count * (2.0 * CLASSIC_SLACK / BEARINGS_PER_TURN);
    if (count > MAX_CLASSIC_SLICES ||
        (double)count * (votes + (double)plane_cells(transform->plane)) > MAX_CLASSIC_WORK)
        return monitor_refuse(workspace_monitor(spaces.host), SQLSTATE_LIMIT_EXCEEDED,
                              "Narrow the ranges of angle and scale, or use method \"auto\".",
                              "method \"classic\" cannot search %llu combinations of angle and "
                              "scale in a scene of %u edge points",
                              (unsigned long long)count, transform->scene.count);
    Slice *slices = ALLOCATE(spaces.host, Slice, count);
    ClassicVote vote = {{UPLOAD(spaces.device, EdgePoint, points, sample.count), sample.count},
                        transform->scene};
    if (!slices || !vote.sample.items)
        return false;
    plan_slices(transform, sample, slices);
    float min_share = (float)fmax(SHARE_OF_SCORE * transform->query->min_score, MIN_SHARE);
    SliceSearch search = {
        slices, (uint32_t)count, .replicas = 1, min_share, ON_DEVICE(spaces.device, cast_classic),
        &vote};
    bool done = search_slices(transform, &search);
    RELEASE(spaces.host, slices);
    return done;
}
