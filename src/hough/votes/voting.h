/* The published transforms, which propose poses of a shape. The caller verifies them. */
#pragma once

#include "hough/edges/edges.h"

/* In the pixels of the scene's edges. The angle is in turns. */
typedef struct Pose {
    Vec2f place;
    float angle;
    float scale;
} Pose;

typedef struct VoteInput {
    Edges shape;   /* on the host, with places from the template's centre, in the scene's pixels */
    Edges scene;   /* on the device */
    int32_t width; /* of the scene */
    int32_t height;
    const ShapeQuery *query; /* the caller handles its polarity */
} VoteInput;

/* Both give Poses, to within about two pixels at any point of the shape. */
bool vote_classic(Workspaces spaces, const VoteInput *input, Detections *poses);
bool vote_fast(Workspaces spaces, const VoteInput *input, Detections *poses);
