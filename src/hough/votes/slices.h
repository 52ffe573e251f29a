/* What the two transforms share: their input, and the search of their slices (see slices.c). */
#pragma once

#include "hough/votes/slice_steps.h"

/* The most that a point of the shape moves between one slice and the next, in pixels. */
#define SLICE_PIXELS 2.5

/* Below this share of an outline, nearly every cell near an edge is a peak. */
#define MIN_SHARE 0.1

bool vote_classic(const Transform *transform);
bool vote_fast(const Transform *transform);

Slice slice_at(double degrees, double scale, double expected_votes);

typedef struct SliceSearch {
    const Slice *slices; /* on the host */
    uint32_t count;
    uint32_t replicas; /* the cells have room for this many copies of a stack's */
    float min_share;
    /* Fills the stack's cells, which are zero, and adds to its total of votes. */
    bool (*cast)(Workspace *device, const SliceStack *stack, void *context);
    void *context;
} SliceSearch;

/* Gives the poses, with the most votes first, and adds to the counts of votes and candidates. */
bool search_slices(const Transform *transform, const SliceSearch *search);
