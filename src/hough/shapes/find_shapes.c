/*
 * Finds a template in a picture at any position, angle and scale: the generalized Hough transform.
 *
 * A pose has four dimensions, too many for an accumulator as fine as the answer should be. So votes
 * only propose poses, and the edges themselves then decide:
 *
 * 1. The template is prepared once, as edge models at a series of sizes (shape_prepare.c).
 * 2. The method proposes poses. `auto` takes a coarse vote high in the pyramid (coarse_vote.c).
 *    `classic` and `fast` are the published transforms, in src/hough/votes.
 * 3. Each candidate goes down the pyramid, and is fitted to the edges by robust least squares and
 *    scored (refine_steps.h). So a score means the same under every method.
 * 4. Of the poses that rest on the same edges, only the best is kept (shape_distinct.c).
 *
 * Votes and the fit's sums are integers. Threads list the candidates in any order, but the last
 * step sorts them, so the result is the same on every device.
 */
#include <stdlib.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "hough/shapes/refine_steps.h"

/* The published methods vote where the template's radius is from this to twice as many pixels. */
#define TRANSFORM_RADIUS 65
#define CANDIDATES_PER_LAUNCH (1U << 16)

REFINE_PASSES(DEFINE_CPU_PASS)

static int by_bearing(const void *a, const void *b)
{
    const EdgePoint *first = a;
    const EdgePoint *second = b;
    int by_place =
        COMPARE_OR(first->place.y, second->place.y, COMPARE(first->place.x, second->place.x));
    return COMPARE_OR(first->bearing, second->bearing, by_place);
}

/* The template's edges as they look on a level, sorted by bearing. A sign of -1 reverses them. */
static bool list_edges(Workspace *host, const Shape *shape, uint32_t level, float sign,
                       Edges *edges)
{
    const EdgeModel *model = &shape->on_host.items[model_for(&shape->on_host, 1, level)];
    *edges = (Edges){ALLOCATE(host, EdgePoint, model->count), model->count};
    if (!edges->points)
        return false;
    float size = 1 / (float)(1U << level);
    for (uint32_t i = 0; i < model->count; i++) {
        ModelPoint point = model->points[i];
        edges->points[i] = (EdgePoint){{point.place.x * size, point.place.y * size},
                                       bearing_of(sign * point.normal.x, sign * point.normal.y),
                                       GRADIENT_UNIT};
    }
    qsort(edges->points, edges->count, sizeof *edges->points, by_bearing);
    return true;
}

static Candidate candidate_of(const ShapeSearch *search, Pose pose, uint32_t level, float sign)
{
    const PoseBounds *bounds = &search->bounds;
    pose.place = place_in_scene(pose.place, level);
    pose.angle -= roundf(pose.angle - (bounds->min_angle + bounds->max_angle) / 2);
    pose.angle = clamp_float(pose.angle, bounds->min_angle, bounds->max_angle);
    pose.scale = clamp_float(pose.scale, bounds->min_scale, bounds->max_scale);
    uint32_t coarsest = level_for(search->models.radius * pose.scale, COARSE_RADIUS);
    return (Candidate){.pose = pose, .sign = sign, .level = LESSER(level + 1, coarsest)};
}

static uint32_t transform_level(const ShapeSearch *search)
{
    return level_for(search->models.radius * search->bounds.min_scale, TRANSFORM_RADIUS);
}

static bool propose_by_transform(Workspaces spaces, const Shape *shape, const ShapeSearch *search,
                                 const ShapeQuery *query, Candidates *candidates,
                                 Detections *detections)
{
    uint32_t level = transform_level(search);
    const GradientField *field = &search->pyramid.fields[level];
    VoteInput input = {.width = field->width, .height = field->height, .query = query};
    if (!edges_find(spaces, field, &input.scene))
        return false;
    detections->edges = input.scene.count;
    Scratch all = {0};
    Candidate *listed = NULL;
    uint32_t count = 0;
    for (int swapped = 0; swapped <= search->either_polarity; swapped++) {
        float sign = swapped ? -1 : 1;
        Detections poses = {0};
        if (!list_edges(spaces.host, shape, level, sign, &input.shape) ||
            !(query->method == SHAPE_FAST ? vote_fast : vote_classic)(spaces, &input, &poses) ||
            !(listed = EXTEND(spaces.host, &all, Candidate, count, count + poses.count)))
            return false;
        for (uint32_t i = 0; i < poses.count; i++)
            listed[count++] = candidate_of(search, ((const Pose *)poses.items)[i], level, sign);
        detections->votes += poses.votes;
        if (poses.notice.message[0])
            detections->notice = poses.notice;
    }
    *candidates = (Candidates){UPLOAD(spaces.device, Candidate, listed, count), count};
    return candidates->items != NULL;
}

/* Returns the candidates that reach min_score, on the host. */
static Candidate *refine(Workspaces spaces, const ShapeSearch *search, Candidates candidates,
                         uint32_t *passed)
{
    Workspace *device = spaces.device;
    Refinement refinement = {*search, .passed = ALLOCATE(device, Candidate, candidates.count),
                             .passed_count = ALLOCATE_ZEROED(device, uint32_t, 1)};
    bool done = refinement.passed && refinement.passed_count;
    *passed = 0;
    for (uint32_t first = 0; done && first < candidates.count; first += CANDIDATES_PER_LAUNCH) {
        monitor_advance(workspace_monitor(device), candidates.count + first,
                        2.0 * candidates.count);
        refinement.candidates = candidates.items + first;
        done = RUN_PASS(device, refine_candidate, &refinement,
                        LESSER(candidates.count - first, CANDIDATES_PER_LAUNCH)) &&
               workspace_copy(device, passed, refinement.passed_count, sizeof *passed) &&
               monitor_running(workspace_monitor(device));
    }
    return done ? DOWNLOAD(device, spaces.host, Candidate, refinement.passed, *passed) : NULL;
}

bool find_shapes(Workspaces spaces, const Shape *shape, const Image *scene, const ShapeQuery *query,
                 Detections *matches)
{
    *matches = (Detections){0};
    double radius = shape->on_host.radius;
    if (radius * query->min_scale < MIN_SHAPE_RADIUS)
        return monitor_refuse(
            workspace_monitor(spaces.host), SQLSTATE_INVALID_VALUE,
            "A shape has to be 10 pixels across. Raise min_scale, or use larger pictures.",
            "at scale %g the template's shape is only %.1f pixels across", query->min_scale,
            2 * radius * query->min_scale);
    /* A shape that is larger than this has too little of itself in the scene. */
    double largest = fmin(query->max_scale, 2 * (scene->width + scene->height) / radius);
    if (largest < query->min_scale)
        return true;
    ShapeSearch search = {
        .models = shape->on_device,
        .bounds = {(float)(query->min_angle / DEGREES_PER_TURN),
                   (float)(query->max_angle / DEGREES_PER_TURN), (float)query->min_scale,
                   (float)largest, (float)query->min_score,
                   query->max_angle - query->min_angle >= DEGREES_PER_TURN},
        .either_polarity = query->polarity == POLARITY_EITHER ||
                           (query->polarity == POLARITY_AUTO &&
                            (shape->has_transparency || scene->has_transparency))};
    uint32_t finest = finest_level(search.models.radius, search.bounds.min_scale);
    uint32_t coarsest = level_for(search.models.radius * search.bounds.max_scale, COARSE_RADIUS);
    if (!pyramid_build(spaces.device, scene,
                       query->method == SHAPE_AUTO ? finest
                                                   : LESSER(finest, transform_level(&search)),
                       coarsest + 1, &search.pyramid))
        return false;

    Candidates candidates;
    if (query->method == SHAPE_AUTO
            ? !propose_by_coarse_vote(spaces, &search, &candidates, matches)
            : !propose_by_transform(spaces, shape, &search, query, &candidates, matches))
        return false;
    matches->candidates = candidates.count;
    uint32_t count;
    Candidate *passed = refine(spaces, &search, candidates, &count);
    return passed && keep_distinct(spaces.host, shape, scene, passed, count, query, matches);
}
