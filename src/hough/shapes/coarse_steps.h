/* The steps of the coarse vote (see coarse_vote.c). */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "common/team.h"
#include "hough/shapes/shape.h"

/*
 * A point votes this much if an edge of its direction is within a pixel, and 1 more if on it. An
 * edge of the opposite contrast gets 1 less.
 */
#define NEAR_VOTE 4

/* So many points' votes can be summed in one byte, which is unrolled by eights. A cell has two. */
#define POINTS_PER_BYTE (UINT8_MAX / (NEAR_VOTE + 1) / 8 * 8)
#define GATHERED_POINTS (2 * POINTS_PER_BYTE)

/* Zeros around each response map, as far as a shape can reach. */
#define MAP_MARGIN (SCORED_RADIUS + BLUR_PIXELS)

/* In more slices, the peaks of two objects would hide each other. */
#define GROUP_SLICES 8U
#define CELLS_PER_VECTOR 32 /* the bytes of an AVX2 register; rows are padded to it */

/* From one angle or scale to the next, the shape's farthest point moves this many pixels. */
#define STEP_PIXELS 2.0F

/* Neighbouring angles at one scale, a slice for each. */
typedef struct AngleGroup {
    float first_angle;
    float angle_step;
    float scale;
    float sign;
    uint32_t slices;
} AngleGroup;

typedef struct CoarseVote {
    ShapeSearch search;
    GradientField field;
    uint32_t level;
    uint32_t min_votes;
    int32_t map_width;
    int32_t map_height;
    int32_t row_cells;
    uint16_t *directions; /* for each pixel, a bit for the two directions nearest its edge's */
    uint8_t *responses;   /* the response maps: for each direction, each pixel's vote */

    /* The level's groups are numbered by scale, then by sign, and then by angle. */
    float first_scale;
    float scale_step;
    uint32_t groups_per_sign; /* as many as the largest scale needs */
    uint32_t first_group;     /* this and the rest are of one batch */
    uint32_t group_count;
    /* For each group, slice and point: where in the response maps cell 0 finds its vote. */
    uint32_t *offsets;
    uint16_t *best; /* for each group and cell: the most votes, then their slice */
    Candidate *candidates;
    uint32_t candidate_capacity;
    uint32_t *candidate_count;
} CoarseVote;

PORTABLE uint32_t count_angles(const CoarseVote *vote, float scale)
{
    const ShapeSearch *search = &vote->search;
    float radius = search->models.radius * scale / (float)(1U << vote->level);
    return (uint32_t)((search->max_angle - search->min_angle) * (float)RADIANS_PER_TURN * radius /
                      STEP_PIXELS) +
           1;
}

PORTABLE AngleGroup angle_group(const CoarseVote *vote, uint32_t in_batch)
{
    uint32_t first = (vote->first_group + in_batch) % vote->groups_per_sign * GROUP_SLICES;
    uint32_t turn = (vote->first_group + in_batch) / vote->groups_per_sign;
    float scale =
        vote->first_scale + (float)(turn >> vote->search.takes_negatives) * vote->scale_step;
    uint32_t angles = count_angles(vote, scale);
    float step = (vote->search.max_angle - vote->search.min_angle) / (float)angles;
    AngleGroup group = {vote->search.min_angle + ((float)first + 0.5F) * step, step, scale,
                        (turn & vote->search.takes_negatives) ? -1.0F : 1.0F,
                        LESSER(angles - LESSER(first, angles), GROUP_SLICES)};
    return group;
}

PORTABLE void find_directions(const CoarseVote *vote, size_t pixel)
{
    const GradientField *field = &vote->field;
    int32_t y = (int32_t)((uint32_t)pixel / (uint32_t)field->width);
    Gradient gradient = field->gradients[pixel];
    bool is_edge = gradient_square(gradient) >= field->floor * field->floor &&
                   is_ridge(field, (int32_t)pixel - y * field->width, y);
    uint32_t before =
        is_edge ? bearing_of(gradient.x, gradient.y) * DIRECTIONS / BEARINGS_PER_TURN : 0;
    vote->directions[pixel] = is_edge ? 1U << before | 1U << (before + 1) % DIRECTIONS : 0;
}

PORTABLE size_t response_index(const CoarseVote *vote, size_t direction, int32_t x, int32_t y)
{
    return (direction * vote->map_height + MAP_MARGIN + y) * vote->map_width + MAP_MARGIN + x;
}

PORTABLE void spread_directions(const CoarseVote *vote, size_t pixel)
{
    const GradientField *field = &vote->field;
    int32_t y = (int32_t)((uint32_t)pixel / (uint32_t)field->width);
    int32_t x = (int32_t)pixel - y * field->width;
    uint32_t near = 0;
    for (int32_t dy = -1; dy <= 1; dy++)
        for (int32_t dx = -1; dx <= 1; dx++)
            near |= vote->directions[clamp_index(y + dy, field->height) * field->width +
                                     clamp_index(x + dx, field->width)];
    uint32_t reversed = (uint16_t)(near << DIRECTIONS / 2 | near >> DIRECTIONS / 2);
    for (uint32_t bits = vote->search.takes_reversed ? near | reversed : near; bits;
         bits &= bits - 1) {
        int direction = lowest_bit(bits);
        vote->responses[response_index(vote, direction, x, y)] =
            near >> direction & 1 ? NEAR_VOTE + (vote->directions[pixel] >> direction & 1)
                                  : NEAR_VOTE - 1;
    }
}

/* A team takes one slice. */
PORTABLE void find_point_offsets(const CoarseVote *vote, size_t slice)
{
    AngleGroup group = angle_group(vote, (uint32_t)slice / GROUP_SLICES);
    EdgeModel model = model_for(&vote->search.models, group.scale, vote->level);
    Vec2f rotation =
        direction_of(group.first_angle + (float)(slice % GROUP_SLICES) * group.angle_step);
    float size = group.scale / (float)(1U << vote->level);
    /* A model with few points uses them more than once. */
    FOR_EACH_IN_TEAM (i, GATHERED_POINTS) {
        Edgel point = model.items[i % model.count].edge;
        Vec2f place = scaled(rotated(point.place, rotation), size);
        uint32_t direction = nearest_direction(scaled(rotated(point.normal, rotation), group.sign));
        vote->offsets[slice * (size_t)GATHERED_POINTS + i] = (uint32_t)response_index(
            vote, direction, (int32_t)rintf(place.x), (int32_t)rintf(place.y));
    }
}

/* The votes that a slice's points get at random places within the shape's reach of a cell. */
PORTABLE uint32_t chance_votes(const CoarseVote *vote, const uint32_t *offsets, int32_t x,
                               int32_t y)
{
    uint32_t votes = 0;
    for (uint32_t i = 0; i < GATHERED_POINTS; i++) {
        uint64_t bits = random_bits(0, i);
        int32_t dx = (uint16_t)bits % (2 * MAP_MARGIN) - MAP_MARGIN;
        int32_t dy = (int32_t)(bits / UINT32_MAX % (2 * MAP_MARGIN)) - MAP_MARGIN;
        size_t direction = offsets[i] / (uint32_t)(vote->map_width * vote->map_height);
        votes += vote->responses[response_index(vote, direction, x + dx, y + dy)];
    }
    return votes;
}

/* Whether a cell at or beside this one has more votes in a group. An earlier one wins a tie. */
PORTABLE bool is_outvoted(const CoarseVote *vote, size_t group, int32_t x, int32_t y,
                          uint32_t votes)
{
    const uint16_t *best = vote->best + (group * vote->field.height + y) * vote->row_cells + x;
    for (int32_t dy = y ? -1 : 0; dy <= (y + 1 < vote->field.height); dy++)
        for (int32_t dx = x ? -1 : 0; dx <= (x + 1 < vote->field.width); dx++) {
            int32_t offset = dy * vote->row_cells + dx;
            if ((uint32_t)(best[offset] / GROUP_SLICES) + (offset < 0) > votes)
                return true;
        }
    return false;
}

PORTABLE void pick_peak(const CoarseVote *vote, size_t cell)
{
    const uint16_t *best = vote->best + cell;
    if (*best == 0)
        return;
    uint32_t row = (uint32_t)cell / (uint32_t)vote->row_cells;
    uint32_t number = row / (uint32_t)vote->field.height;
    int32_t x = (int32_t)((uint32_t)cell - row * vote->row_cells);
    int32_t y = (int32_t)(row % (uint32_t)vote->field.height);
    uint32_t votes = *best / GROUP_SLICES;
    if (x >= vote->field.width || is_outvoted(vote, number, x, y, votes))
        return;
    uint32_t slice = *best % GROUP_SLICES;
    /* An object gets votes at wrong angles too, and to fit those would only take time. */
    uint32_t per_scale = vote->groups_per_sign << vote->search.takes_negatives;
    uint32_t before = (vote->first_group + number) % per_scale;
    uint32_t end = LESSER(number + per_scale - before, vote->group_count);
    for (uint32_t rival = number - LESSER(before, number); rival < end; rival++)
        if (is_outvoted(vote, rival, x, y, (uint32_t)((float)votes / RIVAL_SHARE) + 1))
            return;
    /* The points that the object lacks still vote by chance. */
    const uint32_t *offsets =
        vote->offsets + (size_t)(number * GROUP_SLICES + slice) * GATHERED_POINTS;
    uint32_t all = GATHERED_POINTS * NEAR_VOTE;
    if ((votes - vote->min_votes) * all <
        (all - vote->min_votes) * chance_votes(vote, offsets, x, y))
        return;
    AngleGroup group = angle_group(vote, number);
    uint32_t place = atomic_add32(vote->candidate_count, 1);
    Pose pose = {magnified(vec2f((float)x, (float)y), (float)(1U << vote->level)),
                 group.first_angle + (float)slice * group.angle_step, group.scale};
    Candidate candidate = {pose, group.sign, vote->level, 0};
    if (place < vote->candidate_capacity)
        vote->candidates[place] = candidate;
}

/* Fills in `best` for `count` groups; a cell with too few votes gets 0. Each device has its own. */
DECLARE_PASS(INDEX, gather_votes, CoarseVote)

#define COARSE_PASSES(PASS)                                                                        \
    PASS(INDEX, find_directions, CoarseVote)                                                       \
    PASS(INDEX, spread_directions, CoarseVote)                                                     \
    PASS(TEAM, find_point_offsets, CoarseVote)                                                     \
    PASS(INDEX, pick_peak, CoarseVote)
COARSE_PASSES(DECLARE_PASS)
