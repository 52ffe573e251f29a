/*
 * The method `fast`: the Fast GHT, as Gomez-Luna, Gonzalez-Linares, Benavides, Zapata and Guil
 * (2011) run it on a GPU.
 *
 * The classic transform tries every angle and scale. This one finds them first, from pairs of edge
 * points whose gradients are at a right angle (edge_pairs.h). The angle alpha between a pair's
 * first gradient and the line that joins it is the same in any pose, so a pair of the scene can
 * only be a pair of the template with the same alpha. Three stages each join the two lists
 * (pair_join.h):
 *
 * 1. The difference of two pairs' headings votes for the rotation.
 * 2. For each peak of rotation, the ratio of their lengths votes for the scale.
 * 3. For each peak of both, they vote for the position, in slices as the classic transform does.
 *
 * The first two stages pool the votes of the whole scene, so in clutter a true peak can go unseen.
 * Votes are integer counts, and long lists of pairs are thinned with a fixed seed, so the result is
 * the same on every device.
 */
#include <stdlib.h>

#include "hough/votes/pair_join.h"
#include "hough/votes/slices.h"

/* The first stage compares the two lists, so their product bounds its time. */
#define MAX_SHAPE_PAIRS ((uint32_t)1 << 13)
#define MAX_SCENE_PAIRS ((uint32_t)1 << 21)

/* A short pair says little about the angle and the scale. */
#define SHORTEST_PAIR_IN_RADII 0.25F

/* With fewer votes than these for a whole copy, chance decides. */
#define MIN_EXPECTED_VOTES 48
#define MIN_PEAK_VOTES 4 /* and it gives a cell fewer than these almost anywhere */

/* Each peak that is kept costs a slice of the last stage. */
#define MAX_ROTATIONS 64
#define MAX_SCALES 10 /* for each rotation */

/*
 * This share of the angles or scales is kept for the flanks of peaks, because two objects at nearly
 * one angle or scale make a single peak.
 */
#define FLANK_SHARE 0.3
#define FLANK_PIXELS (0.6 * SLICE_PIXELS) /* from a peak, at the farthest point */

/* A peak's prominence is its height over the mean of this many cells on each side. */
#define BACKGROUND_CELLS 6
#define MIN_PROMINENCE 0.125 /* as a share of the votes that a position needs */

/*
 * A position needs this times the square of min_score, as a share of a whole copy's votes. Both
 * points of a pair have to be seen, and noise moves most pairs to a neighbouring key.
 */
#define SHARE_OF_SQUARED_SCORE 0.15

#define AUTO_HINT "Use method \"auto\"."

typedef struct Peak {
    double place; /* in cells */
    double prominence;
} Peak;

typedef struct FastVote {
    const Transform *transform;
    const ShapeQuery *query;
    Join join;
    double expected_votes; /* the votes at the position of a whole copy, at scale 1 */
    double min_share;
    int64_t rotations[PAIR_DEGREES];
    uint32_t dropped_peaks;
} FastVote;

/*
 * The votes that the template would get at its peak in its own picture, with all the scene's pairs.
 */
static double self_match_votes(const PairList *list)
{
    double others = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const EdgePair *model = &list->pairs[i];
        uint32_t key = key_of_pair(*model);
        for (uint32_t j = list->starts[key]; j < list->starts[key + 1]; j++) {
            const EdgePair *seen = &list->pairs[j];
            others += j != i && spans_agree(model, seen, (Vec2f){1, 0}) &&
                      fabsf(seen->middle.x - model->middle.x) < CELL_PIXELS &&
                      fabsf(seen->middle.y - model->middle.y) < CELL_PIXELS;
        }
    }
    return list->count + others * list->stride;
}

static bool pair_shape(FastVote *vote)
{
    Workspaces spaces = vote->transform->spaces;
    float radius = vote->transform->radius;
    PairRule rule = {SHORTEST_PAIR_IN_RADII * radius, 2 * radius, MAX_SHAPE_PAIRS, 1};
    PairList list;
    if (!pairs_list(spaces.host, vote->transform->shape, rule, &list))
        return false;
    vote->expected_votes = self_match_votes(&list);
    if (vote->expected_votes < MIN_EXPECTED_VOTES)
        return monitor_refuse(workspace_monitor(spaces.host), SQLSTATE_INVALID_VALUE, AUTO_HINT,
                              "the template has only %u pairs of edge points at a right angle, "
                              "too few for method \"fast\"",
                              list.count);
    uint32_t keys[MAX_SHAPE_PAIRS];
    Join *join = &vote->join;
    for (uint32_t key = 0; key < PAIR_KEYS; key++)
        if (list.starts[key] < list.starts[key + 1])
            keys[join->shape_key_count++] = key;
    join->shape_keys = UPLOAD(spaces.device, uint32_t, keys, join->shape_key_count);
    join->shape = (PairList){UPLOAD(spaces.device, EdgePair, list.pairs, list.count),
                             UPLOAD(spaces.device, uint32_t, list.starts, PAIR_KEYS + 1),
                             list.count, list.stride};
    RELEASE(spaces.host, list.pairs, list.starts);
    return join->shape_keys && join->shape.pairs && join->shape.starts;
}

static bool pair_scene(FastVote *vote, Edges scene)
{
    float radius = vote->transform->radius;
    PairRule rule = {fmaxf(SHORTEST_PAIR_IN_RADII * radius * (float)vote->query->min_scale, 1),
                     2 * radius * (float)vote->query->max_scale + AGREEMENT_PIXELS, MAX_SCENE_PAIRS,
                     2};
    if (!pairs_list(vote->transform->spaces.device, scene, rule, &vote->join.scene))
        return false;
    vote->expected_votes /= vote->join.scene.stride;
    return vote->expected_votes >= MIN_EXPECTED_VOTES ||
           monitor_refuse(
               workspace_monitor(vote->transform->spaces.host), SQLSTATE_LIMIT_EXCEEDED, AUTO_HINT,
               "the scene's %u edge points make too many pairs for method \"fast\"", scene.count);
}

static int most_prominent_first(const void *first, const void *second)
{
    const Peak *a = first;
    const Peak *b = second;
    return COMPARE_OR(b->prominence, a->prominence, COMPARE(a->place, b->place));
}

static double expected_at(const FastVote *vote, double scale)
{
    return fmax(vote->expected_votes * fmin(scale * scale, 1), MIN_PEAK_VOTES / vote->min_share);
}

/*
 * Chooses the most prominent peaks, and then the fullest cells that are at least `apart` from all
 * chosen so far. The cells are smoothed and their background is taken away, so that a peak on a
 * slope counts too. `votes` has BACKGROUND_CELLS + 1 more on each side.
 */
static uint32_t choose_peaks(FastVote *vote, const double *votes, int32_t count, double apart,
                             uint32_t most, Peak *peaks)
{
    double least = vote->min_share * expected_at(vote, vote->query->min_scale);
    double before = 0;
    double here = 0;
    uint32_t found = 0;
    for (int32_t i = -1; i <= count; i++) {
        double around = 0;
        for (int32_t j = -BACKGROUND_CELLS; j <= BACKGROUND_CELLS; j++)
            around += votes[i + j];
        double after =
            (votes[i - 1] + 2 * votes[i] + votes[i + 1]) / 4 - around / (2 * BACKGROUND_CELLS + 1);
        if (i > 0 && here > before && here >= after && here >= MIN_PROMINENCE * least)
            peaks[found++] = (Peak){
                i - 1.0 + parabola_peak((float)(before - here), 0, (float)(after - here)), here};
        before = here;
        here = after;
    }
    qsort(peaks, found, sizeof *peaks, most_prominent_first);
    uint32_t chosen = LESSER(found, most - (uint32_t)(FLANK_SHARE * most));
    vote->dropped_peaks += found - chosen;
    for (; chosen < most; chosen++) {
        int32_t fullest = -1;
        for (int32_t i = 0; i < count; i++) {
            bool better = votes[i] >= least && (fullest < 0 || votes[i] > votes[fullest]);
            for (uint32_t j = 0; better && j < chosen; j++)
                better = fabs(peaks[j].place - i) >= apart;
            fullest = better ? i : fullest;
        }
        if (fullest < 0)
            break;
        peaks[chosen] = (Peak){fullest, 0};
    }
    return chosen;
}

/* Peaks just beyond a range are moved to its end, where they would give one slice twice. */
static uint32_t add_new_slice(Slice *slices, uint32_t count, Slice slice)
{
    for (uint32_t i = 0; i < count; i++)
        if (slices[i].angle == slice.angle && slices[i].scale == slice.scale)
            return count;
    slices[count] = slice;
    return count + 1;
}

/* Gives a slice for each likely angle. */
static uint32_t choose_rotations(FastVote *vote, Slice *slices)
{
    const ShapeQuery *query = vote->query;
    double range = query->max_angle - query->min_angle;
    int32_t first = (int32_t)floor(query->min_angle) - (range < PAIR_DEGREES - 4);
    int32_t count = LESSER((int32_t)range + 4, PAIR_DEGREES);
    double votes[PAIR_DEGREES + 2 * (BACKGROUND_CELLS + 1)];
    int32_t start = first - (BACKGROUND_CELLS + 1) + 2 * PAIR_DEGREES;
    for (int32_t i = 0; i < (int32_t)COUNT_OF(votes); i++)
        votes[i] = (double)vote->rotations[(start + i) % PAIR_DEGREES];
    Peak peaks[PAIR_DEGREES];
    double apart = FLANK_PIXELS / (vote->transform->radius * query->max_scale) * PAIR_DEGREES /
                   RADIANS_PER_TURN;
    uint32_t kept =
        choose_peaks(vote, votes + BACKGROUND_CELLS + 1, count, apart, MAX_ROTATIONS, peaks);
    uint32_t added = 0;
    for (uint32_t i = 0; i < kept; i++) {
        double angle = first + peaks[i].place;
        if (range < DEGREES_PER_TURN)
            angle = fmin(fmax(angle, query->min_angle), query->max_angle);
        added = add_new_slice(slices, added, slice_at(angle, 1, 1));
    }
    return added;
}

/*
 * Refuses a later stage whose comparisons could overflow its cells. It has as many as the first
 * stage had votes at its slices' angles.
 */
static bool check_comparisons(const FastVote *vote, const Slice *slices, uint32_t count)
{
    double comparisons = 0;
    for (uint32_t probe = 0; probe < count * HEADING_SHIFTS; probe++)
        comparisons += (double)vote->rotations[rotation_of_probe(slices, probe) % PAIR_DEGREES];
    return comparisons <= UINT32_MAX ||
           monitor_refuse(
               workspace_monitor(vote->transform->spaces.host), SQLSTATE_LIMIT_EXCEEDED, AUTO_HINT,
               "method \"fast\" would have to compare %.0f pairs of edge points", comparisons);
}

static uint32_t choose_scales(FastVote *vote, const Join *join, const uint32_t *cells,
                              double degrees, Slice *slices)
{
    const ShapeQuery *query = vote->query;
    /* The widest range of scales has about 600 cells, since a step is a percent or more. */
    double votes[join->slice_cells];
    for (uint32_t i = 0; i < join->slice_cells; i++)
        votes[i] = cells[i];
    Peak peaks[join->slice_cells];
    int32_t edge = BACKGROUND_CELLS + 1;
    double apart =
        FLANK_PIXELS / (vote->transform->radius * query->max_scale) * FIXED_UNIT / join->log_step;
    uint32_t kept = choose_peaks(vote, votes + edge, (int32_t)join->slice_cells - 2 * edge, apart,
                                 MAX_SCALES, peaks);
    uint32_t added = 0;
    for (uint32_t i = 0; i < kept; i++) {
        double scale =
            exp((join->min_log + (edge + peaks[i].place + 0.5) * join->log_step) / FIXED_UNIT);
        scale = fmin(fmax(scale, query->min_scale), query->max_scale);
        added = add_new_slice(slices, added, slice_at(degrees, scale, expected_at(vote, scale)));
    }
    return added;
}

/* Turns the slices of the rotations into slices of rotations and scales. */
static bool vote_for_scales(FastVote *vote, const Slice *rotations, uint32_t count, Slice *slices,
                            uint32_t *slice_count)
{
    const ShapeQuery *query = vote->query;
    Workspace *device = vote->transform->spaces.device;
    double range = log(query->max_scale / query->min_scale) * FIXED_UNIT;
    double step = FIXED_UNIT * SLICE_PIXELS / (vote->transform->radius * query->max_scale);
    int32_t padding = BACKGROUND_CELLS + 2;
    Join join = vote->join;
    join.log_step = (int32_t)fmin(fmax(step, FIXED_UNIT / 100.0), FIXED_UNIT / 20.0);
    join.min_log = (int32_t)(log(query->min_scale) * FIXED_UNIT) - padding * join.log_step;
    join.slice_cells = (int32_t)range / join.log_step + 1 + 2 * padding;
    join.slices = UPLOAD(device, Slice, rotations, count);
    join.slice_count = count;
    size_t cell_count = (size_t)count * join.slice_cells;
    join.cells = ALLOCATE_ZEROED(device, uint32_t, cell_count * join_replicas(device, STAGE_SCALE));
    if (!join.slices || !join.cells || !check_comparisons(vote, rotations, count) ||
        !join_run(device, join, STAGE_SCALE))
        return false;
    uint32_t *cells =
        DOWNLOAD(device, vote->transform->spaces.host, uint32_t, join.cells, cell_count);
    for (uint32_t i = 0; cells && i < count; i++)
        *slice_count += choose_scales(vote, &join, cells + (size_t)i * join.slice_cells,
                                      rotations[i].angle * DEGREES_PER_TURN, slices + *slice_count);
    RELEASE(device, join.slices, join.cells);
    RELEASE(vote->transform->spaces.host, cells);
    return cells != NULL;
}

static bool cast_positions(Workspace *device, const SliceStack *stack, void *context)
{
    Join join = *(const Join *)context;
    join.slices = stack->slices + stack->first;
    join.slice_count = stack->count;
    join.slice_cells = (uint32_t)plane_cells(stack->plane);
    join.plane = stack->plane;
    join.cells = stack->cells;
    join.votes = &stack->totals->votes;
    return join_run(device, join, STAGE_POSITION);
}

bool vote_fast(const Transform *transform)
{
    const ShapeQuery *query = transform->query;
    Workspace *device = transform->spaces.device;
    Detections *poses = transform->poses;
    double share = SHARE_OF_SQUARED_SCORE * query->min_score * query->min_score;
    FastVote vote = {transform, query, .min_share = fmax(share, MIN_SHARE * MIN_SHARE)};
    Join *join = &vote.join;
    join->schedule = query->schedule;
    join->rotations = ALLOCATE_ZEROED(device, int64_t, PAIR_DEGREES);
    join->votes = ALLOCATE_ZEROED(device, int64_t, 1);
    if (!join->rotations || !join->votes || !pair_shape(&vote) ||
        !pair_scene(&vote, transform->scene) || !join_run(device, *join, STAGE_ROTATION) ||
        !workspace_copy(device, vote.rotations, join->rotations, sizeof vote.rotations))
        return false;
    Slice rotations[MAX_ROTATIONS];
    Slice slices[MAX_ROTATIONS * MAX_SCALES];
    uint32_t count = choose_rotations(&vote, rotations);
    SliceSearch search = {slices, .replicas = join_replicas(device, STAGE_POSITION),
                          (float)vote.min_share, cast_positions, join};
    double scale = (query->min_scale + query->max_scale) / 2;
    if ((query->max_scale - query->min_scale) * transform->radius <= SLICE_PIXELS)
        for (; search.count < count; search.count++)
            slices[search.count] = slice_at(rotations[search.count].angle * DEGREES_PER_TURN, scale,
                                            expected_at(&vote, scale));
    else if (count && !vote_for_scales(&vote, rotations, count, slices, &search.count))
        return false;
    if (!check_comparisons(&vote, slices, search.count) ||
        !workspace_copy(device, &poses->votes, join->votes, sizeof(int64_t)) ||
        !search_slices(transform, &search))
        return false;
    if (vote.dropped_peaks && !poses->notice.message[0]) {
        poses->notice = error_make(SQLSTATE_SUCCESS,
                                   "method \"fast\" left out %u weaker peaks of angle or scale",
                                   vote.dropped_peaks);
        error_hint(&poses->notice, "Method \"auto\" searches the whole ranges.");
    }
    RELEASE(device, join->shape.pairs, join->shape.starts, join->scene.pairs, join->scene.starts);
    return true;
}
