#include "hough/votes/slices.h"

bool vote_for_poses(Transform transform, int32_t width, int32_t height, Detections *poses)
{
    Edges shape = transform.shape;
    *(transform.poses = poses) = (Detections){.edges = transform.scene.count};
    if (shape.count == 0 || transform.scene.count == 0)
        return true;
    transform.middle = middle_of(&shape.items->place, shape.count, sizeof(EdgePoint));
    FOR_EACH_ITEM (point, shape) {
        point->place = moved(point->place, -1, transform.middle);
        transform.radius = fmaxf(transform.radius, fmaxf(norm_of(point->place), 1));
    }
    double overhang =
        fmin(transform.radius * transform.query->max_scale, GREATER(width, height)) / 4;
    int32_t margin = (int32_t)overhang + 3 * CELL_PIXELS;
    transform.plane = (CellPlane){(width + 2 * margin) / CELL_PIXELS,
                                  (height + 2 * margin) / CELL_PIXELS, (float)margin};
    return (transform.query->method == SHAPE_FAST ? vote_fast : vote_classic)(&transform);
}
