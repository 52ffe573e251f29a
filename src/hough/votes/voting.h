/* The published ways to vote for a shape's poses. What they propose is verified afterwards. */
#pragma once

#include "hough/edges/edges.h"

BEGIN_C_LINKAGE

/* In the pixels of the scene's edges. The angle is in turns. */
typedef struct Pose {
    Vector place;
    float angle;
    float scale;
} Pose;

typedef struct Ballot {
    Edges shape;   /* on the host, with places from the template's centre, in the scene's pixels */
    Edges scene;   /* on the device */
    int32_t width; /* of the scene */
    int32_t height;
    const ShapeQuery *query; /* its polarity is the caller's concern */
} Ballot;

/* Both give Poses, to within about two pixels at any point of the shape. */
bool vote_classic(Site site, const Ballot *ballot, Findings *poses);
bool vote_fast(Site site, const Ballot *ballot, Findings *poses);

END_C_LINKAGE
