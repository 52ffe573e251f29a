/*
 * One stage of the fast transform (see fast.c), as a join of two sorted lists of pairs.
 *
 * Each outer pair is compared with a range of inner pairs, and each comparison may cast a vote. The
 * ranges differ greatly in length, and the two schedules share out that uneven work:
 *
 * - `occupancy` gives each thread one outer pair, and the thread loops over its range. That needs
 *   no preparation, but a warp waits for its longest range.
 * - `balanced` numbers all comparisons by a prefix sum over the groups of equal keys, and gives
 *   each block or task an equal part. A thread has to search for the group of its next comparison.
 *
 * Threads add to several replicas of an accumulator, so that fewer atomic additions collide, and
 * the replicas are summed afterwards. Both devices run both schedules with these steps, and the
 * votes are always the same.
 */
#pragma once

#include "hough/votes/edge_pairs.h"

BEGIN_C_LINKAGE

typedef enum Stage { STAGE_ROTATION, STAGE_SCALE, STAGE_POSITION } Stage;

/* Once the rotation is known, headings may be off by one degree either way. */
#define HEADING_SHIFTS 3

/* All that it points to is on the device. */
typedef struct Join {
    Stage stage; /* join_run sets this and the replicas, and settles a schedule of auto */
    Schedule schedule;
    PairList shape;
    PairList scene;
    const uint32_t *shape_keys; /* the keys that have pairs */
    uint32_t shape_key_count;

    const Slice *slices; /* the later stages have an accumulator for each */
    uint32_t slice_count;
    uint32_t slice_cells;
    int32_t min_log; /* the logarithm of the scale where the first cell begins */
    int32_t log_step;
    CellPlane plane;

    int64_t *rotations; /* a count for each degree */
    uint32_t *cells;    /* zero at first; the votes end up in the first replica */
    uint32_t replicas;
    int64_t *votes;
    /* For the balanced schedule, in every second number: the comparisons up to each group's end. */
    int64_t *group_ends;
} Join;

/* Adds a stage's votes to the join's accumulators, which have to be zero. */
bool join_run(Workspace *device, Join join, Stage stage);
uint32_t join_replicas(const Workspace *device, Stage stage);

/* Each of a run of outer pairs is compared with each of a run of inner ones. */
typedef struct PairGroup {
    uint32_t slice;
    uint32_t first_outer;
    uint32_t outers;
    uint32_t first_inner;
    uint32_t inners;
} PairGroup;

/*
 * For the rotation, the scene's pairs are the outer ones, and are compared with the template's of
 * the same alpha. In the later stages the template's are the outer ones, once for each slice and
 * shift, and the headings must agree too.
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

/*
 * A probe is one slice with one shift. Its rotation is in degrees, plus whole turns to be positive.
 */
PORTABLE uint32_t rotation_of_probe(const Slice *slices, uint32_t probe)
{
    return (uint32_t)floorf((slices[probe / HEADING_SHIFTS].angle + 2) * PAIR_DEGREES + 0.5F) +
           probe % HEADING_SHIFTS - HEADING_SHIFTS / 2;
}

PORTABLE PairGroup group_of_key(const Join *join, uint32_t probe, uint32_t key)
{
    uint32_t rotation = rotation_of_probe(join->slices, probe);
    const uint32_t *outer = join->shape.starts + key;
    const uint32_t *inner =
        join->scene.starts + (key - key % PAIR_DEGREES) + (key + rotation) % PAIR_DEGREES;
    PairGroup group = {probe / HEADING_SHIFTS, *outer, outer[1] - *outer, *inner,
                       inner[1] - *inner};
    return group;
}

PORTABLE PairGroup group_at(const Join *join, Stage stage, uint32_t number)
{
    return stage == STAGE_ROTATION ? group_of_alpha(join, number)
                                   : group_of_key(join, number / join->shape_key_count,
                                                  join->shape_keys[number % join->shape_key_count]);
}

PORTABLE int32_t scale_cell(const Join *join, const EdgePair *model, const EdgePair *seen)
{
    int32_t above = seen->log_length - model->log_length - join->min_log;
    return above >= 0 && above < (int32_t)join->slice_cells * join->log_step
               ? above / join->log_step
               : -1;
}

PORTABLE bool spans_agree(const EdgePair *model, const EdgePair *seen, Vec2f rotation)
{
    Vec2f miss = moved(seen->span, -1, rotated(model->span, rotation));
    return dot(miss, miss) <= AGREEMENT_PIXELS * AGREEMENT_PIXELS;
}

PORTABLE int32_t position_cell(CellPlane plane, const EdgePair *model, const EdgePair *seen,
                               Vec2f rotation)
{
    if (!spans_agree(model, seen, rotation))
        return -1;
    Vec2f middle = rotated(model->middle, rotation);
    return cell_of_place(plane, seen->middle.x - middle.x, seen->middle.y - middle.y);
}

/* Returns the votes cast. For the rotation, the replica is a warp's or a CPU thread's own. */
PORTABLE uint32_t compare_pairs(const Join *join, Stage stage, uint32_t slice, uint32_t outer,
                                uint32_t inner, uint32_t *replica)
{
    if (stage == STAGE_ROTATION) {
        /* With equal alphas, headings differ by as much as gradients do, and have less noise. */
        int32_t cell = join->scene.pairs[outer].heading - join->shape.pairs[inner].heading;
        cell += cell < 0 ? PAIR_DEGREES : 0;
        GPU_OR_CPU(atomic_add32(&replica[cell], 1), replica[cell]++);
        return 1;
    }
    const EdgePair *model = &join->shape.pairs[outer];
    const EdgePair *seen = &join->scene.pairs[inner];
    int32_t cell = stage == STAGE_SCALE
                       ? scale_cell(join, model, seen)
                       : position_cell(join->plane, model, seen, join->slices[slice].rotation);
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
        votes += compare_pairs(join, stage, group.slice, outer, group.first_inner + i, replica);
    return votes;
}

PORTABLE void count_group(const Join *join, size_t number)
{
    PairGroup group = group_at(join, join->stage, (uint32_t)number);
    join->group_ends[2 * number] = (int64_t)group.outers * group.inners;
    join->group_ends[2 * number + 1] = 0;
}

PORTABLE size_t group_end(const Join *join, uint32_t number)
{
    return (size_t)join->group_ends[2 * (size_t)number];
}

/*
 * Finds the group of a comparison, from `low` on. It is usually near, so this is a galloping
 * search.
 */
PORTABLE uint32_t group_holding(const Join *join, Stage stage, size_t comparison, uint32_t low)
{
    uint32_t last = join_groups(join, stage) - 1;
    uint32_t high = low;
    for (uint32_t leap = 1; group_end(join, high) <= comparison; leap *= 2) {
        low = high + 1;
        high = LESSER(high + leap, last);
    }
    BISECT(low, high, middle, group_end(join, middle) <= comparison);
    return low;
}

/*
 * The balanced schedule: one of `parts` equal parts of all comparisons, shared by `lanes` threads.
 */
PORTABLE uint32_t vote_in_part(const Join *join, Stage stage, size_t part, size_t parts,
                               uint32_t lane, uint32_t lanes, uint32_t *replica)
{
    size_t total = group_end(join, join_groups(join, stage) - 1);
    size_t length = divide_up(total, parts);
    size_t end = LESSER((part + 1) * length, total);
    uint32_t votes = 0;
    uint32_t number = 0;
    for (size_t comparison = part * length + lane; comparison < end;) {
        number = group_holding(join, stage, comparison, number);
        PairGroup group = group_at(join, stage, number);
        size_t within = comparison - (number ? group_end(join, number - 1) : 0);
        uint32_t outer = group.first_outer + (uint32_t)(within / group.inners);
        uint32_t inner = (uint32_t)(within % group.inners);
        uint32_t outer_step = lanes / group.inners;
        uint32_t inner_step = lanes % group.inners;
        for (size_t stop = LESSER(group_end(join, number), end); comparison < stop;
             comparison += lanes) {
            votes +=
                compare_pairs(join, stage, group.slice, outer, group.first_inner + inner, replica);
            inner += inner_step;
            outer += outer_step + (inner >= group.inners);
            inner -= inner >= group.inners ? group.inners : 0;
        }
    }
    return votes;
}

PORTABLE void sum_replicas(const Join *join, size_t cell)
{
    uint32_t sum = 0;
    for (uint32_t replica = 0; replica < join->replicas; replica++)
        sum += replica_at(join, replica)[cell];
    join->cells[cell] = sum;
}

bool gpu_vote_in_join(Workspace *workspace, const Join *join);

#define JOIN_PASSES(PASS) PASS(INDEX, count_group, Join) PASS(INDEX, sum_replicas, Join)
JOIN_PASSES(DECLARE_PASS)

END_C_LINKAGE
