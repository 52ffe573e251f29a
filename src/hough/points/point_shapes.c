/*
 * Finds a template of points in a table of points. The device proposes poses, and the host fits
 * and scores them. The best is accepted first, and claims its points. A later one is the same
 * object if most of its points are claimed, as a square that is turned by a quarter is; and
 * otherwise it must be meaningful without them.
 */
#include <limits.h>

#include "engine/cpu.h"
#include "hough/points/pattern.h"
#include "hough/significance.h"

#define GPU_LANES 32 /* a warp shares an anchor, so that its threads read neighbouring marks */

typedef struct Candidate {
    Placement placement;
    double worth; /* its votes' weight, and once it is fitted, its matched points' */
    uint32_t matched;
} Candidate;

typedef struct Candidates {
    const Pattern *pattern;
    LIST(Candidate);
} Candidates;

/* Anchors take long, so a task has far fewer than an index pass would give it. */
DEFINE_CPU_GRAIN_PASS(propose_at_anchor, PatternSearch,
                      (size_t)(CPU_GRAIN / arguments->anchor_work) + 1)

/* On the CPU, the large things stay where they are. */
static void *sent_to(Workspace *device, void *memory, size_t bytes)
{
    return memory && workspace_is_gpu(device) ? workspace_upload(device, memory, bytes) : memory;
}

static bool send_search(Workspace *device, PatternSearch *search)
{
    search->lanes = workspace_is_gpu(device) ? GPU_LANES : 1;
    search->sample.items = UPLOAD(device, Mark, search->sample.items, search->sample.count);
    search->bases = UPLOAD(device, Base, search->bases, search->base_count);
    search->proposals = ALLOCATE_ZEROED(device, uint64_t, search->neighbours.marks.count);
    search->votes = ALLOCATE_ZEROED(device, int64_t, 1);
    search->cover.words = sent_to(device, search->cover.words, search->cover.mask / CHAR_BIT + 1);
    for (int i = 0; i < 2; i++) {
        MarkGrid *grid = i ? &search->neighbours : &search->thinned;
        grid->marks.items = sent_to(device, grid->marks.items, grid->marks.count * sizeof(Mark));
        grid->starts = sent_to(device, grid->starts, (grid->mask + 2L) * sizeof(uint32_t));
    }
    return is_running(device);
}

static int best_first(const void *first, const void *second)
{
    return COMPARE(((const Candidate *)second)->worth, ((const Candidate *)first)->worth);
}

static void cell_of_pose(const void *item, double cell, Vec2d place[2])
{
    place[0] = planar_scaled(((const Candidate *)item)->placement.place, 1 / cell);
    place[1] = planar_scaled(((const Candidate *)item)->placement.turn, 1 / cell);
}

static bool propose(Workspaces spaces, Candidates *candidates, uint64_t *votes)
{
    Workspace *device = spaces.device;
    const PatternSearch *own = &candidates->pattern->search;
    Marks anchors = own->neighbours.marks;
    PatternSearch sent = *own;
    if (!send_search(device, &sent))
        return false;
    /* The largest search then takes WORK_PER_TRIAL passes, and a cancel is seen after each. */
    uint32_t at_once = (uint32_t)fmin(
        MOST_POSES / (own->anchor_work + own->base_count * WORK_PER_TRIAL) + 1, anchors.count);
    for (sent.first = 0; sent.first < anchors.count; sent.first += at_once) {
        monitor_advance(workspace_monitor(device), sent.first, anchors.count);
        size_t items = (size_t)LESSER(at_once, anchors.count - sent.first) * sent.lanes;
        if (!RUN_PASS(device, propose_at_anchor, &sent, items) || !workspace_finish(device) ||
            !is_running(device))
            return false;
    }
    uint64_t *proposals = DOWNLOAD(device, spaces.host, uint64_t, sent.proposals, anchors.count);
    if (!proposals || !workspace_copy(device, votes, sent.votes, sizeof *votes))
        return false;
    for (uint32_t i = 0; i < anchors.count; i++) {
        uint32_t rank = rank_of(proposals[i]);
        Vec2d partner = anchors.items[(uint32_t)proposals[i]].at;
        if (rank && !APPEND(spaces.host, *candidates,
                            (Candidate){lay_base(own, &own->bases[rank % MOST_BASES],
                                                 anchors.items[i].at, partner),
                                        rank, 0}))
            return false;
    }
    RELEASE(spaces.host, proposals);
    /* Poses within about a tolerance of each other would be fitted to the same one. */
    double cell = M_SQRT2 * tolerance_at(own->vote_tolerance, planar(own->range.min_scale, 0));
    return SORT(spaces.host, *candidates, best_first) &&
           keep_one_per_cell(spaces.host, candidates->items, &candidates->count, sizeof(Candidate),
                             cell_of_pose, cell);
}

static void fit_and_score(const void *context, size_t number)
{
    const Candidates *candidates = context;
    const Pattern *pattern = candidates->pattern;
    Candidate *candidate = &candidates->items[number];
    double misfit = pattern_fit(pattern, &candidate->placement);
    double tolerance = tolerance_at(pattern->tolerance, candidate->placement.turn);
    FOR_EACH_ITEM (own, pattern->points)
        candidate->matched += match_of(&pattern->search, &pattern->scene, own, candidate->placement,
                                       tolerance) != NULL;
    /* A pose that is slightly off may match more clutter than the true one, but not as closely. */
    candidate->worth = candidate->matched / (1 + sqrt(misfit) / tolerance);
}

/*
 * It is judged at the accuracy that it has, and not at the tolerance. A tolerance that the user
 * gave says what a match is, so chance then has no say.
 */
static bool is_new_object(const Pattern *pattern, const ShapeQuery *query, Candidate candidate,
                          const bool *claimed)
{
    const PatternSearch *search = &pattern->search;
    Placement placement = candidate.placement;
    double tolerance = tolerance_at(pattern->tolerance, placement.turn);
    double matched = 0;
    double free = 0;
    double farthest = 0;
    FOR_EACH_ITEM (own, search->sample) {
        const Mark *seen = match_of(search, &pattern->scene, own, placement, tolerance);
        if (!seen)
            continue;
        matched++;
        free += !claimed[seen - pattern->scene.marks.items];
        farthest = fmax(farthest, distance_of(seen->at, placed(placement, own->at)));
    }
    double share = candidate.matched * free / fmax(matched, 1) / pattern->points.count;
    return 2 * free >= matched &&
           (query->tolerance > 0 || is_meaningful(pattern_significance(pattern, share, farthest)));
}

static void claim(const Pattern *pattern, Placement placement, bool *claimed)
{
    double reach = tolerance_at(pattern->search.vote_tolerance, placement.turn);
    FOR_EACH_ITEM (own, pattern->points) {
        Vec2d at = placed(placement, own->at);
        GridWalk walk = walk_around(&pattern->scene, at, reach);
        for (uint32_t mark; walk_on(&pattern->scene, &walk, &mark);) {
            const Mark *seen = &pattern->scene.marks.items[mark];
            claimed[mark] |= distance_of(seen->at, at) <= reach &&
                             normals_agree(&pattern->search, own, placement.turn, seen);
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
                   (double)candidate.matched / pattern->points.count};
}

static bool keep_objects(Workspace *host, const Pattern *pattern, const ShapeQuery *query,
                         Candidates candidates, Detections *matches)
{
    bool *claimed = ALLOCATE_ZEROED(host, bool, pattern->scene.marks.count);
    Match *found = matches->items = ALLOCATE(host, Match, candidates.count);
    if (!claimed || !found)
        return false;
    for (uint32_t i = 0; i < candidates.count && is_running(host); i++) {
        Candidate candidate = candidates.items[i];
        Match match = match_in_units(pattern, query, candidate);
        if (match.score >= query->min_score && candidate.matched >= LEAST_MATCHED_POINTS &&
            is_new_object(pattern, query, candidate, claimed)) {
            claim(pattern, candidate.placement, claimed);
            found[matches->count++] = match;
        }
    }
    rank_rows(matches, MATCH_COLUMNS, 0, query->max_matches);
    return is_running(host);
}

bool find_point_shapes(Workspaces spaces, Points shape, Points scene, const ShapeQuery *query,
                       Detections *matches)
{
    *matches = (Detections){.edges = scene.count};
    if (query->method != SHAPE_AUTO)
        return monitor_refuse(workspace_monitor(spaces.host), SQLSTATE_NOT_SUPPORTED,
                              "Leave the option out: points have one method.",
                              "method \"%s\" needs the edges of a picture",
                              shape_method_names()[query->method]);
    Pattern pattern;
    if (!pattern_prepare(spaces.host, shape, query, &pattern))
        return false;
    if (scene.count == 0)
        return true;
    Candidates candidates = {&pattern, .count = 0};
    if (!pattern_survey(spaces.host, scene, query, &pattern) ||
        !propose(spaces, &candidates, &matches->votes))
        return false;
    matches->candidates = candidates.count;
    return parallel_for(workspace_monitor(spaces.host), candidates.count, fit_and_score,
                        &candidates) &&
           SORT(spaces.host, candidates, best_first) &&
           keep_objects(spaces.host, &pattern, query, candidates, matches);
}
