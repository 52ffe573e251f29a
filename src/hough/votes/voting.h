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

typedef struct VoteInput {
    Edges shape;   /* on the host, from the template's centre, in the scene's pixels */
    Edges scene;   /* on the device */
    int32_t width; /* of the scene */
    int32_t height;
    const ShapeQuery *query; /* the caller handles its polarity */
} VoteInput;

/* The query's method gives Poses, to within about two pixels at any point of the shape. */
bool vote_for_poses(Workspaces spaces, const VoteInput *input, Detections *poses);
