/*
 * A stage of the fast vote, as a join of two sorted lists of pairs: each outer pair meets a range
 * of inner ones, and each meeting may cast a vote. The two schedules share the meetings out in
 * different ways. Both devices run both, with these steps.
 */
#pragma once

#include "common/ordering.h"
#include "engine/pass.h"
#include "hough/votes/edge_pairs.h"

BEGIN_C_LINKAGE

typedef enum Stage { STAGE_ROTATION, STAGE_SCALE, STAGE_POSITION } Stage;

/* Once the rotation is known, headings may be off by one degree either way. */
#define HEADING_SHIFTS 3

/* How far the centres that a pair's two points vote for may be apart, in pixels. */
#define AGREEMENT_PIXELS 4.0F

/* All that it points to is on the device. */
typedef struct Join {
    PairList shape;
    PairList scene;
    const uint32_t *shape_keys; /* those that occur */
    uint32_t shape_key_count;

    const Slice *slices; /* the later stages have an accumulator for each */
    uint32_t slice_count;
    uint32_t slice_cells;
    int32_t least_log; /* of the scales in the first cell */
    int32_t log_step;
    CellPlane plane;

    int64_t *rotations; /* a count for each degree */
    uint32_t *cells;    /* zero at first; the votes end up in the first replica */
    uint32_t replicas;
    int64_t *votes;
    int64_t *group_ends; /* for the balanced schedule: every second number is a sum of products */
} Join;

/* Adds a stage's votes to the join's accumulators, which have to be zero. */
bool join_run(Workspace *device, const Join *join, Stage stage, Schedule schedule);
uint32_t join_replicas(const Workspace *device, Stage stage);

/* All of a run of outer pairs meet all of a run of inner ones. */
typedef struct PairGroup {
    uint32_t slice;
    uint32_t first_outer;
    uint32_t outers;
    uint32_t first_inner;
    uint32_t inners;
} PairGroup;

/*
 * For the rotation, the scene's pairs are the outer ones and meet the template's with their alpha.
 * Later, the template's are the outer ones, once for each slice and shift, and headings must agree.
 */
PORTABLE size_t join_entries(const Join *join, Stage stage)
{
    return stage == STAGE_ROTATION ? join->scene.count
                                   : (size_t)join->slice_count * HEADING_SHIFTS * join->shape.count;
}

PORTABLE uint32_t join_groups(const Join *join, Stage stage)
{
    return stage == STAGE_ROTATION ? PAIR_DEGREES
                                   : join->slice_count * HEADING_SHIFTS * join->shape_key_count;
}

PORTABLE PairGroup group_of_alpha(const Join *join, uint32_t alpha)
{
    const uint32_t *outer = join->scene.starts + alpha * PAIR_DEGREES;
    const uint32_t *inner = join->shape.starts + alpha * PAIR_DEGREES;
    PairGroup group = {0, *outer, outer[PAIR_DEGREES] - *outer, *inner,
                       inner[PAIR_DEGREES] - *inner};
    return group;
}

/* In degrees, with whole turns added to make it positive. `probe` counts all slices' shifts. */
PORTABLE uint32_t rotation_of_probe(const Slice *slices, uint32_t probe)
{
    return (uint32_t)floorf((slices[probe / HEADING_SHIFTS].angle + 2) * PAIR_DEGREES + 0.5F) +
           probe % HEADING_SHIFTS - HEADING_SHIFTS / 2;
}

PORTABLE PairGroup group_of_key(const Join *join, uint32_t probe, uint32_t key)
{
    uint32_t slice = probe / HEADING_SHIFTS;
    uint32_t rotation = rotation_of_probe(join->slices, probe);
    const uint32_t *outer = join->shape.starts + key;
    const uint32_t *inner =
        join->scene.starts + (key - key % PAIR_DEGREES) + (key + rotation) % PAIR_DEGREES;
    PairGroup group = {slice, *outer, outer[1] - *outer, *inner, inner[1] - *inner};
    return group;
}

PORTABLE PairGroup group_at(const Join *join, Stage stage, uint32_t number)
{
    return stage == STAGE_ROTATION ? group_of_alpha(join, number)
                                   : group_of_key(join, number / join->shape_key_count,
                                                  join->shape_keys[number % join->shape_key_count]);
}

/* With equal alphas, headings differ as gradients do, and they have less noise. */
PORTABLE int32_t rotation_between(const EdgePair *own, const EdgePair *seen)
{
    int32_t degrees = seen->heading - own->heading;
    return degrees < 0 ? degrees + PAIR_DEGREES : degrees;
}

PORTABLE int32_t scale_cell(const Join *join, const EdgePair *own, const EdgePair *seen)
{
    int32_t above = seen->log_length - own->log_length - join->least_log;
    return above >= 0 && above < (int32_t)join->slice_cells * join->log_step
               ? above / join->log_step
               : -1;
}

PORTABLE bool spans_agree(const EdgePair *own, const EdgePair *seen, Vector turn)
{
    Vector span = turned(own->span, turn);
    Vector miss = {seen->span.x - span.x, seen->span.y - span.y};
    return dot(miss, miss) <= AGREEMENT_PIXELS * AGREEMENT_PIXELS;
}

PORTABLE int32_t position_cell(CellPlane plane, const EdgePair *own, const EdgePair *seen,
                               Vector turn)
{
    if (!spans_agree(own, seen, turn))
        return -1;
    Vector middle = turned(own->middle, turn);
    return cell_of_place(plane, seen->middle.x - middle.x, seen->middle.y - middle.y);
}

/* Returns the votes cast. For the rotation, the replica is a warp's or a CPU thread's own. */
PORTABLE uint32_t meet(const Join *join, Stage stage, uint32_t slice, uint32_t outer,
                       uint32_t inner, uint32_t *replica)
{
    if (stage == STAGE_ROTATION) {
        int32_t cell = rotation_between(&join->shape.pairs[inner], &join->scene.pairs[outer]);
#ifdef __CUDA_ARCH__
        atomic_add32(&replica[cell], 1);
#else
        replica[cell]++;
#endif
        return 1;
    }
    const EdgePair *own = &join->shape.pairs[outer];
    const EdgePair *seen = &join->scene.pairs[inner];
    int32_t cell = stage == STAGE_SCALE
                       ? scale_cell(join, own, seen)
                       : position_cell(join->plane, own, seen, join->slices[slice].turn);
    if (cell >= 0)
        atomic_add32(&replica[(size_t)slice * join->slice_cells + cell], 1);
    return cell >= 0;
}

PORTABLE uint32_t *replica_at(const Join *join, size_t number)
{
    return join->cells + number % join->replicas * join->slice_count * join->slice_cells;
}

/* The occupancy schedule: one outer pair, and a loop over its range. */
PORTABLE uint32_t vote_with_entry(const Join *join, Stage stage, size_t entry, uint32_t *replica)
{
    uint32_t outer = (uint32_t)(stage == STAGE_ROTATION ? entry : entry % join->shape.count);
    PairGroup group = stage == STAGE_ROTATION
                          ? group_of_alpha(join, join->scene.pairs[outer].alpha)
                          : group_of_key(join, (uint32_t)(entry / join->shape.count),
                                         key_of_pair(join->shape.pairs[outer]));
    uint32_t votes = 0;
    for (uint32_t i = 0; i < group.inners; i++)
        votes += meet(join, stage, group.slice, outer, group.first_inner + i, replica);
    return votes;
}

PORTABLE void weigh_group(const Join *join, Stage stage, uint32_t number)
{
    PairGroup group = group_at(join, stage, number);
    join->group_ends[2 * (size_t)number] = (int64_t)group.outers * group.inners;
    join->group_ends[2 * (size_t)number + 1] = 0;
}

PORTABLE size_t group_end(const Join *join, uint32_t number)
{
    return (size_t)join->group_ends[2 * (size_t)number];
}

/* The group that holds a meeting, which is not before `low`. It is usually near, so this gallops.
 */
PORTABLE uint32_t group_holding(const Join *join, Stage stage, size_t meeting, uint32_t low)
{
    uint32_t last = join_groups(join, stage) - 1;
    uint32_t high = low;
    for (uint32_t leap = 1; group_end(join, high) <= meeting; leap *= 2) {
        low = high + 1;
        high = LESSER(high + leap, last);
    }
    BISECT(low, high, middle, group_end(join, middle) <= meeting);
    return low;
}

/* The balanced schedule: one of `parts` equal parts of all meetings, shared by `lanes` threads. */
PORTABLE uint32_t vote_in_part(const Join *join, Stage stage, size_t part, size_t parts,
                               uint32_t lane, uint32_t lanes, uint32_t *replica)
{
    size_t total = group_end(join, join_groups(join, stage) - 1);
    size_t length = divide_up(total, parts);
    size_t end = LESSER((part + 1) * length, total);
    uint32_t votes = 0;
    uint32_t number = 0;
    for (size_t meeting = part * length + lane; meeting < end;) {
        number = group_holding(join, stage, meeting, number);
        PairGroup group = group_at(join, stage, number);
        size_t within = meeting - (number ? group_end(join, number - 1) : 0);
        uint32_t outer = group.first_outer + (uint32_t)(within / group.inners);
        uint32_t inner = (uint32_t)(within % group.inners);
        uint32_t outer_step = lanes / group.inners;
        uint32_t inner_step = lanes % group.inners;
        for (size_t stop = LESSER(group_end(join, number), end); meeting < stop; meeting += lanes) {
            votes += meet(join, stage, group.slice, outer, group.first_inner + inner, replica);
            inner += inner_step;
            outer += outer_step + (inner >= group.inners);
            inner -= inner >= group.inners ? group.inners : 0;
        }
    }
    return votes;
}

PORTABLE void fold_replicas(const Join *join, size_t cell)
{
    uint32_t sum = 0;
    for (uint32_t replica = 0; replica < join->replicas; replica++)
        sum += replica_at(join, replica)[cell];
    join->cells[cell] = sum;
}

bool gpu_weigh_groups(Workspace *workspace, const Join *join, Stage stage);
bool gpu_vote_in_join(Workspace *workspace, const Join *join, Stage stage, Schedule schedule);

#define JOIN_PASSES(PASS) PASS(INDEX, fold_replicas, Join)
JOIN_PASSES(DECLARE_PASS)

END_C_LINKAGE
