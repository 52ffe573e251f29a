/* From the tiles' pieces to whole lines, on the host. */
#pragma once

#include "hough/lines/line_steps.h"

/* A line may bend by this many radians, as those on a photographed page do. */
#define MAX_BEND 0.06

#define DRIFT (SLACK / LINE_TILE) /* in radians: the error of a piece's direction */

static inline double segment_length(const Segment *segment)
{
    return distance_of(segment->ends[0], segment->ends[1]);
}

/* In radians, of an arc whose points are as far from their line as the segment's. */
static inline double segment_turn(const Segment *segment)
{
    return sqrt(720 * moments_variance(&segment->moments, axis_normal(&segment->axis))) /
           segment_length(segment);
}

typedef LIST(Segment) Segments;

/*
 * The vote's tiles and pieces must be on the host. Segments with less than `min_support` are left
 * out. So are those with less than `sure_support` whose edge continues at both ends, since they may
 * be parts of a curve.
 */
bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments);

/* Merges the two edges of each stroke, and the segments that lie on one line. */
bool merge_segments(Workspace *host, Segments *segments);
