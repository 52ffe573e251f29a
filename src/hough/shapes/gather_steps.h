/*
 * The coarse vote. Each cell gathers its votes, rather than each edge scattering them: a point of
 * the template then counts once however dense the clutter, and neighbouring cells add side by side.
 */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/shapes/shape.h"

BEGIN_C_LINKAGE

/* A point's vote is this if an edge of its direction is within a pixel, and 1 more on the spot. */
#define NEAR_VOTE 4
#define POINTS_PER_BYTE 48
#define GATHERED_POINTS (2 * POINTS_PER_BYTE)

#define FAN_SLICES 10
#define SLICE_BITS 4
#define CELLS_PER_STRETCH 32 /* rows of cells are padded to a multiple of it */

/* Some neighbouring angles at one scale. Its first and last only look out for a better one. */
typedef struct Fan {
    float first_angle;
    float angle_step;
    float scale;
    float sign;
    Stencil stencil;
    uint32_t slices;
    uint32_t least_votes;
    bool lacks_before; /* beyond the ends of a range there is no fan to leave a peak to */
    bool lacks_after;
} Fan;

typedef struct Gathering {
    Field field;
    uint32_t level;
    int32_t margin; /* of zeros, around each plane */
    int32_t plane_width;
    int32_t plane_height;
    int32_t row_cells;
    uint16_t *directions; /* for each pixel, those near its edge's */
    uint8_t *planes;      /* for each direction, the vote of each pixel */

    const Fan *fans;
    uint32_t
        *offsets;   /* for each fan, slice and point: where in the planes cell 0 finds its vote */
    uint16_t *best; /* for each fan and cell: the most votes, above their slice */
    Candidate *candidates;
    uint32_t candidate_room;
    uint32_t *candidate_count;
} Gathering;

PORTABLE void find_directions(const Gathering *gathering, size_t pixel)
{
    const Field *field = &gathering->field;
    int32_t y = (int32_t)((uint32_t)pixel / (uint32_t)field->width);
    Gradient gradient = field->gradients[pixel];
    bool is_edge = gradient_square(gradient) >= field->floor * field->floor &&
                   is_ridge(field, (int32_t)pixel - y * field->width, y);
    gathering->directions[pixel] =
        is_edge ? near_directions(bearing_of(gradient.x, gradient.y)) : 0;
}

PORTABLE size_t plane_cell(const Gathering *gathering, size_t direction, int32_t x, int32_t y)
{
    return (direction * gathering->plane_height + gathering->margin + y) * gathering->plane_width +
           gathering->margin + x;
}

PORTABLE void spread_directions(const Gathering *gathering, size_t pixel)
{
    const Field *field = &gathering->field;
    int32_t y = (int32_t)((uint32_t)pixel / (uint32_t)field->width);
    int32_t x = (int32_t)pixel - y * field->width;
    uint32_t near = 0;
    for (int32_t dy = -1; dy <= 1; dy++)
        for (int32_t dx = -1; dx <= 1; dx++)
            near |= gathering->directions[clamp_index(y + dy, field->height) * field->width +
                                          clamp_index(x + dx, field->width)];
    for (; near; near &= near - 1) {
        int direction = count_bits(~near & (near - 1));
        gathering->planes[plane_cell(gathering, direction, x, y)] =
            NEAR_VOTE + (gathering->directions[pixel] >> direction & 1);
    }
}

PORTABLE void place_point(const Gathering *gathering, size_t index)
{
    const Fan *fan = &gathering->fans[index / ((size_t)FAN_SLICES * GATHERED_POINTS)];
    uint32_t slice = index / (size_t)GATHERED_POINTS % FAN_SLICES;
    /* A small stencil is gone through more than once. */
    StencilPoint point = fan->stencil.points[index % (size_t)GATHERED_POINTS % fan->stencil.count];
    Vector turn = direction_of(fan->first_angle + (float)slice * fan->angle_step);
    Vector place = turned(point.place, turn);
    Vector normal = turned(point.normal, turn);
    float size = fan->scale / (float)(1U << gathering->level);
    Vector lighter = {fan->sign * normal.x, fan->sign * normal.y};
    gathering->offsets[index] = (uint32_t)plane_cell(gathering, nearest_direction(lighter),
                                                     (int32_t)floorf(place.x * size + 0.5F),
                                                     (int32_t)floorf(place.y * size + 0.5F));
}

/* Among equal votes a fan's own slices win over its lookouts. */
PORTABLE uint32_t slice_rank(const Fan *fan, uint32_t slice)
{
    if (slice == 0)
        return fan->lacks_before ? 1 : 0;
    return slice + 1 < fan->slices ? slice : fan->lacks_after ? slice - 1 : 0;
}

PORTABLE void pick_peak(const Gathering *gathering, size_t cell)
{
    const uint16_t *best = gathering->best + cell;
    /* A lookout that wins leaves the peak to the next fan. */
    if (*best % (1U << SLICE_BITS) == 0)
        return;
    uint32_t row = (uint32_t)cell / (uint32_t)gathering->row_cells;
    const Fan *fan = &gathering->fans[row / (uint32_t)gathering->field.height];
    int32_t x = (int32_t)((uint32_t)cell - row * gathering->row_cells);
    int32_t y = (int32_t)(row % (uint32_t)gathering->field.height);
    uint32_t votes = *best >> SLICE_BITS;
    if (x >= gathering->field.width)
        return;
    for (int32_t dy = y ? -1 : 0; dy <= (y + 1 < gathering->field.height); dy++)
        for (int32_t dx = x ? -1 : 0; dx <= (x + 1 < gathering->field.width); dx++) {
            int32_t offset = dy * gathering->row_cells + dx;
            if ((uint32_t)(best[offset] >> SLICE_BITS) + (offset < 0) > votes)
                return;
        }
    uint32_t place = atomic_add32(gathering->candidate_count, 1);
    float slice = (float)(*best % (1U << SLICE_BITS));
    Vector there = {(float)x, (float)y};
    Candidate candidate = {{place_in_scene(there, gathering->level),
                            fan->first_angle + slice * fan->angle_step, fan->scale},
                           fan->sign,
                           gathering->level,
                           0,
                           0,
                           {0, 0}};
    if (place < gathering->candidate_room)
        gathering->candidates[place] = candidate;
}

/* Written twice. Fills in `best`, for so many fans. A cell with too few votes gets 0. */
DECLARE_PASS(INDEX, gather_votes, Gathering)

#define GATHER_PASSES(PASS)                                                                        \
    PASS(INDEX, find_directions, Gathering)                                                        \
    PASS(INDEX, spread_directions, Gathering)                                                      \
    PASS(INDEX, place_point, Gathering)                                                            \
    PASS(INDEX, pick_peak, Gathering)
GATHER_PASSES(DECLARE_PASS)

END_C_LINKAGE
