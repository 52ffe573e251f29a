/* The published transforms, which propose poses of a shape. The caller verifies them. */
#pragma once

#include "hough/edges/edges.h"

/* In the pixels of the scene's edges. The angle is in turns. */
typedef struct Pose {
    Vec2f place;
    float angle;
    float scale;
} Pose;

/* To verify so many takes about as long as the vote. */
#define MAX_VOTED_POSES 4096

/* The cells of a slice. They cover the scene and a margin. */
typedef struct CellPlane {
    int32_t width;
    int32_t height;
    float margin;
} CellPlane;

typedef struct Transform {
    Workspaces spaces;
    const ShapeQuery *query; /* the caller handles its polarity */
    Edges scene;             /* on the device */
    Edges shape;             /* on the host, in the scene's pixels */
    /* The vote sets the rest. It moves the shape to its middle, where a wrong angle costs least. */
    Vec2f middle;
    float radius;
    CellPlane plane;
    Detections *poses;
} Transform;

/*
 * The query's method gives Poses of the shape's origin in a scene of this size, to within about two
 * pixels at any point of the shape.
 */
bool vote_for_poses(Transform transform, int32_t width, int32_t height, Detections *poses);
