/* The steps of the coarse vote (see coarse_vote.c). */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/shapes/shape.h"

/* A point votes this much if an edge of its direction is within a pixel, and 1 more if on it. */
#define NEAR_VOTE 4

/* So many points' votes can be summed in one byte. */
#define POINTS_PER_BYTE 48
#define GATHERED_POINTS (2 * POINTS_PER_BYTE)

#define GROUP_SLICES 10
#define SLICE_BITS 4
#define CELLS_PER_VECTOR 32 /* rows of cells are padded to a multiple of it */

/*
 * Neighbouring angles at one scale, a slice for each. The first and last slices are guards: they
 * overlap the adjacent groups, and only tell whether the peak belongs to one of those.
 */
typedef struct AngleGroup {
    float first_angle;
    float angle_step;
    float scale;
    float sign;
    EdgeModel model;
    uint32_t slices;
    uint32_t min_votes;
    bool is_first; /* whether it begins or ends the range, so that no group lies beyond */
    bool is_last;
} AngleGroup;

typedef struct CoarseVote {
    GradientField field;
    uint32_t level;
    int32_t margin; /* of zeros, around each response map */
    int32_t map_width;
    int32_t map_height;
    int32_t row_cells;
    uint16_t *directions; /* for each pixel, a bit for each direction near its edge's */
    uint8_t *responses;   /* the response maps: for each direction, each pixel's vote */

    const AngleGroup *groups;
    /* For each group, slice and point: where in the response maps cell 0 finds its vote. */
    uint32_t *offsets;
    uint16_t *best; /* for each group and cell: the most votes, then their slice's rank */
    Candidate *candidates;
    uint32_t candidate_capacity;
    uint32_t *candidate_count;
} CoarseVote;

PORTABLE void find_directions(const CoarseVote *vote, size_t pixel)
{
    const GradientField *field = &vote->field;
    int32_t y = (int32_t)((uint32_t)pixel / (uint32_t)field->width);
    Gradient gradient = field->gradients[pixel];
    bool is_edge = gradient_square(gradient) >= field->floor * field->floor &&
                   is_ridge(field, (int32_t)pixel - y * field->width, y);
    vote->directions[pixel] = is_edge ? near_directions(bearing_of(gradient.x, gradient.y)) : 0;
}

PORTABLE size_t response_index(const CoarseVote *vote, size_t direction, int32_t x, int32_t y)
{
    return (direction * vote->map_height + vote->margin + y) * vote->map_width + vote->margin + x;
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
    for (; near; near &= near - 1) {
        int direction = count_bits(~near & (near - 1));
        vote->responses[response_index(vote, direction, x, y)] =
            NEAR_VOTE + (vote->directions[pixel] >> direction & 1);
    }
}

PORTABLE void find_point_offset(const CoarseVote *vote, size_t index)
{
    const AngleGroup *group = &vote->groups[index / ((size_t)GROUP_SLICES * GATHERED_POINTS)];
    uint32_t slice = index / (size_t)GATHERED_POINTS % GROUP_SLICES;
    /* A model with few points uses them more than once. */
    ModelPoint point = group->model.points[index % (size_t)GATHERED_POINTS % group->model.count];
    Vec2f rotation = direction_of(group->first_angle + (float)slice * group->angle_step);
    Vec2f place = rotated(point.place, rotation);
    Vec2f normal = rotated(point.normal, rotation);
    float size = group->scale / (float)(1U << vote->level);
    Vec2f lighter = {group->sign * normal.x, group->sign * normal.y};
    vote->offsets[index] = (uint32_t)response_index(vote, nearest_direction(lighter),
                                                    (int32_t)floorf(place.x * size + 0.5F),
                                                    (int32_t)floorf(place.y * size + 0.5F));
}

/* Among equal votes, a group's own slices win over its guards, whose rank is 0. */
PORTABLE uint32_t slice_rank(const AngleGroup *group, uint32_t slice)
{
    if (slice == 0)
        return group->is_first ? 1 : 0;
    return slice + 1 < group->slices ? slice : group->is_last ? slice - 1 : 0;
}

PORTABLE void pick_peak(const CoarseVote *vote, size_t cell)
{
    const uint16_t *best = vote->best + cell;
    /* If a guard wins, the peak belongs to the adjacent group. */
    if (*best % (1U << SLICE_BITS) == 0)
        return;
    uint32_t row = (uint32_t)cell / (uint32_t)vote->row_cells;
    const AngleGroup *group = &vote->groups[row / (uint32_t)vote->field.height];
    int32_t x = (int32_t)((uint32_t)cell - row * vote->row_cells);
    int32_t y = (int32_t)(row % (uint32_t)vote->field.height);
    uint32_t votes = *best >> SLICE_BITS;
    if (x >= vote->field.width)
        return;
    for (int32_t dy = y ? -1 : 0; dy <= (y + 1 < vote->field.height); dy++)
        for (int32_t dx = x ? -1 : 0; dx <= (x + 1 < vote->field.width); dx++) {
            int32_t offset = dy * vote->row_cells + dx;
            if ((uint32_t)(best[offset] >> SLICE_BITS) + (offset < 0) > votes)
                return;
        }
    uint32_t place = atomic_add32(vote->candidate_count, 1);
    float slice = (float)(*best % (1U << SLICE_BITS));
    Vec2f there = {(float)x, (float)y};
    float angle = group->first_angle + slice * group->angle_step;
    Pose pose = {place_in_scene(there, vote->level), angle, group->scale};
    Candidate candidate = {pose, group->sign, vote->level, 0, 0, {0, 0}};
    if (place < vote->candidate_capacity)
        vote->candidates[place] = candidate;
}

/* Fills in `best` for `count` groups; a cell with too few votes gets 0. Each device has its own. */
DECLARE_PASS(INDEX, gather_votes, CoarseVote)

#define COARSE_PASSES(PASS)                                                                        \
    PASS(INDEX, find_directions, CoarseVote)                                                       \
    PASS(INDEX, spread_directions, CoarseVote)                                                     \
    PASS(INDEX, find_point_offset, CoarseVote)                                                     \
    PASS(INDEX, pick_peak, CoarseVote)
COARSE_PASSES(DECLARE_PASS)
