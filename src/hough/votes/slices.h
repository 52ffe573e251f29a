/* The search of an accumulator's slices for poses (see slices.c). */
#pragma once

#include "hough/votes/slice_steps.h"

/* To verify so many takes about as long as the vote. */
#define MAX_VOTED_POSES 4096

/* The most that a point of the shape moves between one slice and the next, in pixels. */
#define SLICE_PIXELS 2.5

/* A template's edges about the middle of their bounding box, where a wrong angle costs least. */
typedef struct CentredEdges {
    Edges edges;
    Vec2f middle;
    float radius;
} CentredEdges;

bool edges_centre(Workspace *host, Edges shape, CentredEdges *centred);

CellPlane plane_for(const VoteInput *input, const CentredEdges *shape);
Slice slice_at(double degrees, double scale, double expected_votes);

/* Fills the stack's cells, which are zero, and adds to its total of votes. */
typedef bool CastVotes(Workspace *device, const SliceStack *stack, void *context);

typedef struct SliceSearch {
    const CentredEdges *shape;
    const Slice *slices; /* on the host */
    uint32_t count;
    CellPlane plane;
    uint32_t replicas; /* the cells have room for this many copies of a stack's */
    float min_share;
    CastVotes *cast;
    void *context;
} SliceSearch;

/* Gives the poses, with the most votes first, and adds to the counts of votes and candidates. */
bool search_slices(Workspaces spaces, const SliceSearch *search, Detections *poses);
