#include "hough/votes/slices.h"

bool vote_for_poses(Workspaces spaces, const VoteInput *input, Detections *poses)
{
    *poses = (Detections){.edges = input->scene.count};
    if (input->shape.count == 0 || input->scene.count == 0)
        return true;
    Edges shape = {UPLOAD(spaces.host, EdgePoint, input->shape.items, input->shape.count),
                   input->shape.count};
    if (!shape.items)
        return false;
    Transform transform = {spaces, input->query, shape, input->scene, .radius = 1, .poses = poses};
    transform.middle = middle_of(&shape.items->place, shape.count, sizeof(EdgePoint));
    FOR_EACH_ITEM (point, shape) {
        point->place = moved(point->place, -1, transform.middle);
        transform.radius = fmaxf(transform.radius, norm_of(point->place));
    }
    double overhang =
        fmin(transform.radius * input->query->max_scale, GREATER(input->width, input->height)) / 4;
    int32_t margin = (int32_t)overhang + 3 * CELL_PIXELS;
    transform.plane = (CellPlane){(input->width + 2 * margin) / CELL_PIXELS,
                                  (input->height + 2 * margin) / CELL_PIXELS, (float)margin};
    return (input->query->method == SHAPE_FAST ? vote_fast : vote_classic)(&transform);
}
