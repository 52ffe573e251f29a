/* The classic vote of one point of a template, in one slice. */
#pragma once

#include "hough/votes/slice_steps.h"

BEGIN_C_LINKAGE

/* How far two bearings may differ and still agree: 7 degrees. */
#define CLASSIC_SLACK 1274

typedef struct ClassicVote {
    Edges sample; /* of the template; both are on the device */
    Edges scene;
} ClassicVote;

/* The work is shared by `lanes` threads of a GPU. On the CPU, a thread has the slice to itself. */
PORTABLE void vote_with_point(const ClassicVote *vote, const SliceStack *stack, uint32_t layer,
                              uint32_t point, uint32_t lane, uint32_t lanes)
{
    const CellPlane plane = stack->plane;
    const Edges scene = vote->scene;
    Slice slice = stack->slices[stack->first + layer];
    EdgePoint model = vote->sample.items[point];
    Vec2f offset = rotated(model.place, slice.rotation);
    EdgeRun run = edges_around(scene, model.bearing + (int32_t)(slice.angle * BEARINGS_PER_TURN),
                               CLASSIC_SLACK);
    uint32_t *cells = stack->cells + layer * plane_cells(plane);
    for (uint32_t i = lane; i < run.count; i += lanes) {
        Vec2f place = edge_in_run(scene, run, i).place;
        int32_t cell = cell_of_place(plane, place.x - offset.x, place.y - offset.y);
        if (cell >= 0)
            GPU_OR_CPU(atomic_add32(&cells[cell], 1), cells[cell]++);
    }
    if (lane == 0)
        atomic_add64(&stack->totals->votes, run.count);
}

bool gpu_cast_classic(Workspace *workspace, const SliceStack *stack, void *vote);

END_C_LINKAGE
