/* Finds a template of points in a table of points: propose, refine, score, and keep one of each. */

#include "common/ordering.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "hough/points/pattern.h"

#define GPU_LANES 32

/* In distances taken. A pass is short enough for a cancel, and a task for threads to balance. */
#define WORK_PER_PASS 0x1p32
#define WORK_PER_TASK 0x1p16
#define WORK_PER_LOOKUP 16.0

/* Proposals this many tolerances apart would be refined to the same pose. */
#define SAME_POSE 1.5

typedef struct Candidate {
    Placement placement;
    uint32_t worth; /* its votes' weight, and later its matched points */
    uint32_t anchor;
    double misfit;
} Candidate;

typedef struct Candidates {
    Candidate *items;
    uint32_t count;
} Candidates;

/* Items take long here, so a task has far fewer than an index pass would give it. */
#define DEFINE_CPU_PATTERN_PASS(step, work)                                                        \
    DEFINE_CPU_GRAIN_PASS(step, PatternSearch, (size_t)(WORK_PER_TASK / (work)) + 1)

static double work_to_refine(const PatternSearch *search)
{
    return WORK_PER_LOOKUP * FITTING_ROUNDS * search->sample.count;
}

DEFINE_CPU_PATTERN_PASS(propose_at_anchor, arguments->anchor_work)
DEFINE_CPU_PATTERN_PASS(refine_placement, work_to_refine(arguments))
DEFINE_CPU_PATTERN_PASS(count_matched_points, (WORK_PER_LOOKUP * POINTS_PER_RUN))

/* Runs a pass over anchors or candidates, each of which is `parts` of its items. */
static bool run_in_parts(Workspace *device, PatternPass *pass, PatternSearch *search,
                         uint32_t count, uint32_t parts, double work)
{
    uint32_t at_once = (uint32_t)fmin(WORK_PER_PASS / work + 1, 1 << 22);
    for (search->first = 0; search->first < count; search->first += at_once) {
        monitor_advance(workspace_monitor(device), search->first, count);
        if (!pass(device, search, (size_t)LESSER(at_once, count - search->first) * parts) ||
            !workspace_finish(device) || !monitor_running(workspace_monitor(device)))
            return false;
    }
    return true;
}

static bool send_search(Workspaces spaces, const PatternSearch *own, PatternSearch *sent)
{
    *sent = *own;
    sent->points.items = UPLOAD(spaces.device, Mark, own->points.items, own->points.count);
    sent->sample.items = UPLOAD(spaces.device, Mark, own->sample.items, own->sample.count);
    sent->across = UPLOAD(spaces.device, Vec2d, own->across, own->sample.count);
    sent->bases = UPLOAD(spaces.device, Base, own->bases, own->base_count);
    sent->lanes = workspace_is_gpu(spaces.device) ? GPU_LANES : 1;
    return sent->points.items && sent->sample.items && sent->across && sent->bases &&
           mark_grid_send(spaces, &own->scene, &sent->scene) &&
           mark_grid_send(spaces, &own->thinned, &sent->thinned) &&
           mark_grid_send(spaces, &own->neighbours, &sent->neighbours) &&
           mark_cover_send(spaces, &own->cover, &sent->cover);
}

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    return COMPARE_OR(b->worth, a->worth,
                      COMPARE_OR(a->misfit, b->misfit, COMPARE(a->anchor, b->anchor)));
}

static bool propose(Workspaces spaces, const PatternSearch *own, PatternSearch *sent,
                    Candidates *candidates, Detections *matches)
{
    Workspace *device = spaces.device;
    Marks anchors = own->neighbours.marks;
    sent->proposals = ALLOCATE_ZEROED(device, uint64_t, anchors.count);
    sent->votes = ALLOCATE_ZEROED(device, int64_t, 1);
    if (!sent->proposals || !sent->votes ||
        !run_in_parts(device, ON_DEVICE(device, propose_at_anchor), sent, anchors.count,
                      sent->lanes, own->anchor_work) ||
        !workspace_copy(device, &matches->votes, sent->votes, sizeof matches->votes))
        return false;
    uint64_t *proposals = DOWNLOAD(device, spaces.host, uint64_t, sent->proposals, anchors.count);
    size_t count = 0;
    for (uint32_t i = 0; proposals && i < anchors.count; i++)
        count += proposals[i] != 0;
    *candidates = (Candidates){ALLOCATE(spaces.host, Candidate, count), 0};
    if (!proposals || !candidates->items)
        return false;
    for (uint32_t i = 0; i < anchors.count; i++)
        if (proposals[i])
            candidates->items[candidates->count++] =
                (Candidate){lay_base(own, &own->bases[(uint8_t)(proposals[i] >> 32)],
                                     anchors.items[i].at, anchors.items[(uint32_t)proposals[i]].at),
                            proposals[i] >> 40, i, 0};
    RELEASE(spaces.host, proposals);
    return sort_items(spaces.host, candidates->items, count, sizeof(Candidate), best_first);
}

static bool drop_repeated_poses(Workspace *host, const PatternSearch *search,
                                Candidates *candidates)
{
    Candidate *items = candidates->items;
    Marks places = {ALLOCATE_ZEROED(host, Mark, candidates->count), candidates->count};
    uint32_t *sources = ALLOCATE(host, uint32_t, places.count);
    bool *dropped = ALLOCATE_ZEROED(host, bool, places.count);
    for (uint32_t i = 0; places.items && i < places.count; i++)
        places.items[i].at = items[i].placement.place;
    MarkGrid grid;
    if (!places.items || !sources || !dropped ||
        !mark_grid_build(host, places, 2 * SAME_POSE * search->vote_tolerance.most, &grid, sources))
        return false;
    candidates->count = 0;
    for (uint32_t i = 0; i < places.count; i++) {
        if (dropped[i])
            continue;
        Placement kept = items[i].placement;
        double near = SAME_POSE * leeway_at(search->vote_tolerance, kept.turn);
        GridWalk walk = walk_around(&grid, kept.place, near);
        for (uint32_t mark; walk_on(&grid, &walk, &mark);) {
            Placement other = items[sources[mark]].placement;
            dropped[sources[mark]] |= squared_distance(other.place, kept.place) +
                                          squared_distance(other.turn, kept.turn) <
                                      near * near;
        }
        items[candidates->count++] = items[i];
        if (!monitor_running(workspace_monitor(host)))
            return false;
    }
    RELEASE(host, places.items, sources, dropped, grid.marks.items, grid.starts);
    return true;
}

static bool refine_and_score(Workspaces spaces, PatternSearch *sent, Candidates candidates)
{
    Workspace *device = spaces.device;
    uint32_t count = candidates.count;
    Placement *placements = ALLOCATE(spaces.host, Placement, count);
    if (!placements)
        return false;
    for (uint32_t i = 0; i < count; i++)
        placements[i] = candidates.items[i].placement;
    sent->candidates = UPLOAD(device, Placement, placements, count);
    sent->matched = ALLOCATE_ZEROED(device, uint32_t, count);
    sent->misfits = ALLOCATE(device, double, count);
    if (!sent->candidates || !sent->matched || !sent->misfits ||
        !run_in_parts(device, ON_DEVICE(device, refine_placement), sent, count, 1,
                      work_to_refine(sent)) ||
        !run_in_parts(device, ON_DEVICE(device, count_matched_points), sent, count,
                      runs_of_points(sent), WORK_PER_LOOKUP * sent->points.count) ||
        !workspace_copy(device, placements, sent->candidates, count * sizeof *placements))
        return false;
    uint32_t *matched = DOWNLOAD(device, spaces.host, uint32_t, sent->matched, count);
    double *misfits = DOWNLOAD(device, spaces.host, double, sent->misfits, count);
    if (!matched || !misfits)
        return false;
    for (uint32_t i = 0; i < count; i++)
        candidates.items[i] =
            (Candidate){placements[i], matched[i], candidates.items[i].anchor, misfits[i]};
    RELEASE(spaces.host, placements, matched, misfits);
    return sort_items(spaces.host, candidates.items, count, sizeof(Candidate), best_first);
}

/* A pose with most of its points in better ones is the same object, such as a square turned. */
static bool is_claimed(const PatternSearch *search, Placement placement, const bool *claimed)
{
    double tolerance = leeway_at(search->tolerance, placement.turn);
    uint32_t matched = 0;
    uint32_t shared = 0;
    for (uint32_t i = 0; i < search->sample.count; i++) {
        const Mark *seen =
            match_of(search, &search->scene, &search->sample.items[i], placement, tolerance, false);
        matched += seen != NULL;
        shared += seen && claimed[seen - search->scene.marks.items];
    }
    return 2 * shared > matched;
}

static void claim(const PatternSearch *search, Placement placement, bool *claimed)
{
    double reach = leeway_at(search->vote_tolerance, placement.turn);
    for (uint32_t i = 0; i < search->points.count; i++) {
        const Mark *own = &search->points.items[i];
        Vec2d at = placed(placement, own->at);
        GridWalk walk = walk_around(&search->scene, at, reach);
        for (uint32_t mark; walk_on(&search->scene, &walk, &mark);) {
            const Mark *seen = &search->scene.marks.items[mark];
            claimed[mark] |= squared_distance(seen->at, at) <= reach * reach &&
                             normals_agree(search, own->normal, placement.turn, seen->normal);
        }
    }
}

static Match match_in_units(const Pattern *pattern, const ShapeQuery *query, Candidate candidate)
{
    Placement placement = candidate.placement;
    double middle = (query->min_angle + query->max_angle) / 2;
    double angle = atan2(placement.turn.y, placement.turn.x) * DEGREES_PER_TURN / RADIANS_PER_TURN;
    angle = middle + remainder(angle - middle, DEGREES_PER_TURN);
    angle = fmin(fmax(angle, query->min_angle), query->max_angle);
    double scale = hypot(placement.turn.x, placement.turn.y);
    return (Match){pattern->origin.x + placement.place.x * pattern->radius,
                   pattern->origin.y + placement.place.y * pattern->radius,
                   fmod(angle < 0 ? angle + DEGREES_PER_TURN : angle, DEGREES_PER_TURN),
                   fmin(fmax(scale, query->min_scale), query->max_scale),
                   (double)candidate.worth / pattern->search.points.count};
}

static bool keep_objects(Workspace *host, const Pattern *pattern, const ShapeQuery *query,
                         Candidates candidates, Detections *matches)
{
    const PatternSearch *search = &pattern->search;
    bool *claimed = ALLOCATE_ZEROED(host, bool, search->scene.marks.count);
    Match *found = matches->items = ALLOCATE(host, Match, candidates.count);
    if (!claimed || !found)
        return false;
    uint32_t most = query->max_matches ? query->max_matches : UINT32_MAX;
    for (uint32_t i = 0; i < candidates.count && matches->count < most; i++) {
        Candidate candidate = candidates.items[i];
        Match match = match_in_units(pattern, query, candidate);
        if (match.score < query->min_score || candidate.worth < LEAST_MATCHED_POINTS)
            break;
        if (!is_claimed(search, candidate.placement, claimed)) {
            claim(search, candidate.placement, claimed);
            found[matches->count++] = match;
        }
        if (!monitor_running(workspace_monitor(host)))
            return false;
    }
    return true;
}

bool find_point_shapes(Workspaces spaces, Points shape, Points scene, const ShapeQuery *query,
                       Detections *matches)
{
    *matches = (Detections){.edges = scene.count};
    if (query->method != SHAPE_AUTO)
        return monitor_refuse(workspace_monitor(spaces.host), SQLSTATE_NOT_SUPPORTED,
                              "Leave the option out: points have one method.",
                              "method \"%s\" needs the edges of a picture",
                              query->method == SHAPE_FAST ? "fast" : "classic");
    Pattern pattern;
    if (!pattern_prepare(spaces.host, shape, query, &pattern))
        return false;
    if (scene.count == 0)
        return true;
    PatternSearch sent;
    Candidates candidates;
    if (!pattern_survey(spaces.host, scene, query, &pattern) ||
        !send_search(spaces, &pattern.search, &sent) ||
        !propose(spaces, &pattern.search, &sent, &candidates, matches) ||
        !drop_repeated_poses(spaces.host, &pattern.search, &candidates))
        return false;
    matches->candidates = candidates.count;
    return refine_and_score(spaces, &sent, candidates) &&
           keep_objects(spaces.host, &pattern, query, candidates, matches);
}
