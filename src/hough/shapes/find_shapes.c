/*
 * Finds a template in a picture at any position, angle and scale: the generalized Hough transform.
 *
 * A pose has four dimensions, too many for an accumulator as fine as the answer should be. So votes
 * only propose poses, and the edges themselves then decide:
 *
 * 1. The template is prepared once, as an edge model for each level (shape_prepare.c).
 * 2. The method proposes poses. `auto` takes a coarse vote high in the pyramid (coarse_vote.c).
 *    `classic` and `fast` are the published transforms, in src/hough/votes.
 * 3. Each candidate goes down the pyramid, and is fitted to the edges by robust least squares
 *    (refine_steps.h). So a score means the same under every method.
 * 4. The objects are the candidates whose own edges chance does not explain (shape_select.c).
 *
 * If the template can be read in several ways, the reading with the most significant objects holds.
 *
 * Votes and the fit's sums are integers. Threads list the candidates in any order, but the last
 * step sorts them, so the result is the same on every device.
 */
#include "engine/cpu.h"
#include "hough/shapes/refine_steps.h"

/* The published methods vote where the template's radius is from this to twice as many pixels. */
#define TRANSFORM_RADIUS 65

/* The gradient's filter would blur a smaller shape into a dot. */
#define MIN_PIXELS_ACROSS 10

REFINE_PASSES(DEFINE_CPU_PASS)

static int by_bearing(const void *first, const void *second)
{
    const EdgePoint *a = first;
    const EdgePoint *b = second;
    return COMPARE_OR(a->bearing, b->bearing,
                      COMPARE_OR(a->place.y, b->place.y, COMPARE(a->place.x, b->place.x)));
}

/* The template's edges as they look on a level, sorted by bearing. A sign of -1 reverses them. */
static bool list_edges(Workspace *host, const EdgeModels *models, uint32_t level, float sign,
                       Edges *edges)
{
    EdgeModel model = model_for(models, 1, level);
    *edges = (Edges){ALLOCATE(host, EdgePoint, model.count), model.count};
    if (!edges->items)
        return false;
    for (uint32_t i = 0; i < model.count; i++) {
        Edgel point = model.items[i].edge;
        edges->items[i] =
            (EdgePoint){scaled(point.place, 1 / (float)(1U << level)),
                        bearing_of(sign * point.normal.x, sign * point.normal.y), GRADIENT_UNIT};
    }
    return SORT(host, *edges, by_bearing);
}

/* Its fit begins as high in the pyramid as a coarse vote's, so that both reach the same pose. */
static Candidate candidate_of(const ShapeSearch *search, Pose pose, uint32_t level, float sign)
{
    pose.place = magnified(pose.place, (float)(1U << level));
    pose.angle -= roundf(pose.angle - (search->min_angle + search->max_angle) / 2);
    pose.angle = CLAMP(pose.angle, search->min_angle, search->max_angle);
    pose.scale = CLAMP(pose.scale, search->min_scale, search->max_scale);
    return (Candidate){pose, sign,
                       .level = level_for(search->models.radius * pose.scale, COARSE_RADIUS)};
}

static uint32_t transform_level(const EdgeModels *models, const ShapeQuery *query)
{
    return level_for(models->radius * (float)query->min_scale, TRANSFORM_RADIUS);
}

static bool propose_by_transform(Workspaces spaces, const Outline *outline,
                                 const ShapeSearch *search, const ShapeQuery *query,
                                 Candidates *candidates, Detections *detections)
{
    uint32_t level = transform_level(&search->models, query);
    const GradientField *field = &search->pyramid.fields[level];
    Transform transform = {spaces, .query = query};
    if (!edges_find(spaces.device, field, &transform.scene))
        return false;
    detections->edges = transform.scene.count;
    Candidates listed = {0};
    for (int swapped = 0; swapped <= search->takes_negatives; swapped++) {
        float sign = swapped ? -1 : 1;
        Detections poses;
        if (!list_edges(spaces.host, &outline->on_host, level, sign, &transform.shape) ||
            !vote_for_poses(transform, field->width, field->height, &poses) ||
            !RESERVE(spaces.host, listed, poses.count))
            return false;
        for (uint32_t i = 0; i < poses.count; i++)
            listed.items[listed.count++] =
                candidate_of(search, ((Pose *)poses.items)[i], level, sign);
        detections->votes += poses.votes;
        if (poses.notice.message[0])
            detections->notice = poses.notice;
    }
    candidates->count = listed.count;
    return (candidates->items = UPLOAD(spaces.device, Candidate, listed.items, listed.count));
}

/* It takes the candidates in batches, to bound the memory of their evidence and to see a cancel. */
static bool verify(Workspaces spaces, const Outline *outline, const ShapeSearch *search,
                   Candidates candidates, Objects *objects)
{
    Workspace *device = spaces.device;
    Refinement refinement = {
        *search, .passed = ALLOCATE(device, Evidence, LESSER(candidates.count, MAX_VOTED_POSES)),
        .passed_count = ALLOCATE(device, uint32_t, 1)};
    LIST(Evidence) passed = {0};
    for (uint32_t first = 0, added; first < candidates.count; first += MAX_VOTED_POSES) {
        monitor_advance(workspace_monitor(device), candidates.count + first,
                        2.0 * candidates.count);
        refinement.candidates = candidates.items + first;
        if (!refinement.passed || !refinement.passed_count ||
            !workspace_zero(device, refinement.passed_count, sizeof added) ||
            !RUN_PASS(device, refine_candidate, &refinement,
                      LESSER(candidates.count - first, MAX_VOTED_POSES)) ||
            !workspace_copy(device, &added, refinement.passed_count, sizeof added) ||
            !APPEND_FROM_DEVICE(spaces, passed, refinement.passed, added) || !is_running(device))
            return false;
    }
    if (!select_objects(spaces.host, outline, search, passed.items, passed.count, objects))
        return false;
    RELEASE(device, refinement.passed);
    RELEASE(spaces.host, passed.items);
    /* Only the objects get the last fit, which takes longest. */
    Candidates found = objects->found;
    size_t bytes = found.count * sizeof(Candidate);
    refinement.candidates = candidates.items;
    return found.count == 0 || (workspace_copy(device, candidates.items, found.items, bytes) &&
                                RUN_PASS(device, polish_object, &refinement, found.count) &&
                                workspace_copy(device, found.items, candidates.items, bytes));
}

/* A scale that is within half a pixel of the range asked for cannot be told from its end. */
static Match match_of(const Outline *outline, const Candidate *object, const ShapeQuery *query)
{
    const Pose *pose = &object->pose;
    Vec2f centre = rotated(outline->centre, direction_of(pose->angle));
    double degrees =
        query->min_angle == query->max_angle ? query->min_angle : pose->angle * DEGREES_PER_TURN;
    degrees -= DEGREES_PER_TURN * floor(degrees / DEGREES_PER_TURN);
    double scale = fmin(fmax(pose->scale, query->min_scale), query->max_scale);
    if (2 * fabs(scale - pose->scale) * outline->on_host.radius > 1)
        scale = pose->scale;
    return (Match){pose->place.x + scale * centre.x, pose->place.y + scale * centre.y,
                   degrees < DEGREES_PER_TURN ? degrees : 0, scale,
                   fmax(object->score, query->min_score)};
}

/* One pyramid serves every reading. */
static bool open_search(Workspace *device, const Shape *shape, const Image *scene,
                        const ShapeQuery *query, double largest, ShapeSearch *search)
{
    bool has_transparency = shape->has_transparency || scene->has_transparency;
    *search = (ShapeSearch){
        .min_angle = (float)(query->min_angle / DEGREES_PER_TURN),
        .max_angle = (float)(query->max_angle / DEGREES_PER_TURN),
        .min_scale = (float)(query->min_scale * (1 - query->scale_tolerance)),
        .max_scale = (float)fmin(query->max_scale * (1 + query->scale_tolerance), largest),
        .min_score = (float)query->min_score,
        .any_angle = query->max_angle - query->min_angle >= DEGREES_PER_TURN,
        .takes_negatives = query->polarity == POLARITY_EITHER ||
                           (query->polarity == POLARITY_AUTO && has_transparency)};
    uint32_t finest = MAX_LEVELS;
    uint32_t coarsest = 0;
    for (const Outline *outline = shape->outlines; outline < shape->outlines + READINGS;
         outline++) {
        const EdgeModels *models = &outline->on_host;
        if (models->count == 0)
            continue;
        finest = LESSER(finest, finest_level(models, search->min_scale));
        if (query->method != SHAPE_AUTO)
            finest = LESSER(finest, transform_level(models, query));
        coarsest = GREATER(coarsest, level_for(models->radius * search->max_scale, COARSE_RADIUS));
    }
    return pyramid_build(device, scene, finest, coarsest + 1, SMOOTH, &search->pyramid);
}

bool find_shapes(Workspaces spaces, const Shape *shape, const Image *scene, const ShapeQuery *query,
                 Detections *matches)
{
    *matches = (Detections){0};
    double radius = shape->outlines[AS_SHOWN].on_host.radius;
    if (2 * radius * query->min_scale < MIN_PIXELS_ACROSS)
        return monitor_refuse(
            workspace_monitor(spaces.host), SQLSTATE_INVALID_VALUE,
            "A shape has to be 10 pixels across. Raise min_scale, or use larger pictures.",
            "at scale %g the template's shape is only %.1f pixels across", query->min_scale,
            2 * radius * query->min_scale);
    if (2 * radius * query->min_scale > hypot(scene->width, scene->height)) {
        matches->notice = error_make(
            SQLSTATE_SUCCESS, "the template's shape is larger than the image of %u x %u pixels",
            scene->width, scene->height);
        error_hint(&matches->notice, "Check that the two are not swapped, or lower min_scale.");
    }
    /* A shape that is larger than this has too little of itself in the scene. */
    double largest = 2 * (scene->width + scene->height) / radius;
    if (largest < query->min_scale)
        return true;
    ShapeSearch search;
    if (!open_search(spaces.device, shape, scene, query, largest, &search))
        return false;
    Objects best = {0};
    for (const Outline *outline = shape->outlines; outline < shape->outlines + READINGS;
         outline++) {
        Candidates candidates = {0};
        Objects objects = {0};
        search.models = outline->on_device;
        /* Contrast is reversed where a part meets its background, and a patch has none. */
        search.takes_reversed =
            query->polarity != POLARITY_SAME && search.models.escaping < PATCH_SHARE;
        if (search.models.count == 0)
            continue;
        if (!(query->method == SHAPE_AUTO
                  ? propose_by_coarse_vote(spaces.device, &search, &candidates, &matches->votes)
                  : propose_by_transform(spaces, outline, &search, query, &candidates, matches)) ||
            !verify(spaces, outline, &search, candidates, &objects))
            return false;
        matches->candidates += candidates.count;
        best = objects.significance > best.significance ? objects : best;
    }
    Match *rows = matches->items = ALLOCATE(spaces.host, Match, best.found.count);
    for (; rows && matches->count < best.found.count; matches->count++)
        rows[matches->count] = match_of(best.outline, &best.found.items[matches->count], query);
    rank_rows(matches, MATCH_COLUMNS, 0, query->max_matches);
    return rows != NULL;
}
