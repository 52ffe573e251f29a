/* A search for a shape: a method proposes poses, which are verified, refined and thinned. */
#include <stdlib.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "hough/shapes/refine_steps.h"

/* The published methods vote where the template's radius is from this to twice as many pixels. */
#define BALLOT_RADIUS 65
#define CANDIDATES_PER_LAUNCH (1U << 16)

REFINE_PASSES(DEFINE_CPU_PASS)

static int by_bearing(const void *a, const void *b)
{
    const EdgePoint *first = a;
    const EdgePoint *second = b;
    if (first->bearing != second->bearing)
        return first->bearing - second->bearing;
    if (first->place.y != second->place.y)
        return first->place.y < second->place.y ? -1 : 1;
    return COMPARE(first->place.x, second->place.x);
}

static bool list_edges(Workspace *host, const Shape *shape, uint32_t level, float sign,
                       Edges *edges)
{
    const Stencil *stencil = &shape->on_host.items[stencil_for(&shape->on_host, 1, level)];
    *edges = (Edges){ALLOCATE(host, EdgePoint, stencil->count), stencil->count};
    if (!edges->points)
        return false;
    float size = 1 / (float)(1U << level);
    for (uint32_t i = 0; i < stencil->count; i++) {
        StencilPoint point = stencil->points[i];
        edges->points[i] = (EdgePoint){{point.place.x * size, point.place.y * size},
                                       bearing_of(sign * point.normal.x, sign * point.normal.y),
                                       GRADIENT_UNIT};
    }
    qsort(edges->points, edges->count, sizeof *edges->points, by_bearing);
    return true;
}

static Candidate candidate_of(const Hunt *hunt, Pose pose, uint32_t level, float sign)
{
    const PoseBounds *bounds = &hunt->bounds;
    pose.place = place_in_scene(pose.place, level);
    pose.angle -= roundf(pose.angle - (bounds->min_angle + bounds->max_angle) / 2);
    pose.angle = within(pose.angle, bounds->min_angle, bounds->max_angle);
    pose.scale = within(pose.scale, bounds->min_scale, bounds->max_scale);
    uint32_t coarsest = level_for(hunt->stencils.radius * pose.scale, COARSE_RADIUS);
    return (Candidate){.pose = pose, .sign = sign, .level = LESSER(level + 1, coarsest)};
}

static uint32_t ballot_level(const Hunt *hunt)
{
    return level_for(hunt->stencils.radius * hunt->bounds.min_scale, BALLOT_RADIUS);
}

static bool propose_by_ballot(Site site, const Shape *shape, const Hunt *hunt,
                              const ShapeQuery *query, Candidates *candidates, Findings *findings)
{
    uint32_t level = ballot_level(hunt);
    const Field *field = &hunt->pyramid.fields[level];
    Ballot ballot = {.width = field->width, .height = field->height, .query = query};
    if (!edges_find(site, field, &ballot.scene))
        return false;
    findings->edges = ballot.scene.count;
    Scratch all = {0};
    Candidate *listed = NULL;
    uint32_t count = 0;
    for (int swapped = 0; swapped <= hunt->either_polarity; swapped++) {
        float sign = swapped ? -1 : 1;
        Findings poses = {0};
        if (!list_edges(site.host, shape, level, sign, &ballot.shape) ||
            !(query->method == SHAPE_FAST ? vote_fast : vote_classic)(site, &ballot, &poses) ||
            !(listed = EXTEND(site.host, &all, Candidate, count, count + poses.count)))
            return false;
        for (uint32_t i = 0; i < poses.count; i++)
            listed[count++] = candidate_of(hunt, ((const Pose *)poses.items)[i], level, sign);
        findings->votes += poses.votes;
        if (poses.notice.message[0])
            findings->notice = poses.notice;
    }
    *candidates = (Candidates){UPLOAD(site.device, Candidate, listed, count), count};
    return candidates->items != NULL;
}

/* Returns those that passed, on the host. */
static Candidate *refine(Site site, const Hunt *hunt, Candidates candidates, uint32_t *passed)
{
    Workspace *device = site.device;
    Refining refining = {*hunt, .passed = ALLOCATE(device, Candidate, candidates.count),
                         .passed_count = ALLOCATE_ZEROED(device, uint32_t, 1)};
    bool done = refining.passed && refining.passed_count;
    *passed = 0;
    for (uint32_t first = 0; done && first < candidates.count; first += CANDIDATES_PER_LAUNCH) {
        monitor_advance(workspace_monitor(device), candidates.count + first,
                        2.0 * candidates.count);
        refining.candidates = candidates.items + first;
        done = RUN_PASS(device, refine_candidate, &refining,
                        LESSER(candidates.count - first, CANDIDATES_PER_LAUNCH)) &&
               workspace_copy(device, passed, refining.passed_count, sizeof *passed) &&
               monitor_running(workspace_monitor(device));
    }
    return done ? DOWNLOAD(device, site.host, Candidate, refining.passed, *passed) : NULL;
}

bool find_shapes(Site site, const Shape *shape, const Image *scene, const ShapeQuery *query,
                 Findings *matches)
{
    *matches = (Findings){0};
    double radius = shape->on_host.radius;
    if (radius * query->min_scale < MIN_SHAPE_RADIUS)
        return monitor_refuse(
            workspace_monitor(site.host), SQLSTATE_INVALID_VALUE,
            "A shape has to be 10 pixels across. Raise min_scale, or use larger pictures.",
            "at scale %g the template's shape is only %.1f pixels across", query->min_scale,
            2 * radius * query->min_scale);
    /* A shape that is larger than this has too little of itself in the scene. */
    double largest = fmin(query->max_scale, 2 * (scene->width + scene->height) / radius);
    if (largest < query->min_scale)
        return true;
    Hunt hunt = {.stencils = shape->on_device,
                 .bounds = {(float)(query->min_angle / DEGREES_PER_TURN),
                            (float)(query->max_angle / DEGREES_PER_TURN), (float)query->min_scale,
                            (float)largest, (float)query->min_score,
                            query->max_angle - query->min_angle >= DEGREES_PER_TURN},
                 .either_polarity = query->polarity == POLARITY_EITHER ||
                                    (query->polarity == POLARITY_AUTO &&
                                     (shape->has_transparency || scene->has_transparency))};
    uint32_t finest = finest_level(hunt.stencils.radius, hunt.bounds.min_scale);
    uint32_t coarsest = level_for(hunt.stencils.radius * hunt.bounds.max_scale, COARSE_RADIUS);
    if (!pyramid_build(site.device, scene,
                       query->method == SHAPE_AUTO ? finest : LESSER(finest, ballot_level(&hunt)),
                       coarsest + 1, &hunt.pyramid))
        return false;

    Candidates candidates;
    if (query->method == SHAPE_AUTO
            ? !propose_by_gathering(site, &hunt, &candidates, matches)
            : !propose_by_ballot(site, shape, &hunt, query, &candidates, matches))
        return false;
    matches->candidates = candidates.count;
    uint32_t count;
    Candidate *passed = refine(site, &hunt, candidates, &count);
    return passed && keep_distinct(site.host, shape, scene, passed, count, query, matches);
}
