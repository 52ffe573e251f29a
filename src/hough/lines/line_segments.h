/* From the tiles' pieces to whole lines, on the host. */
#pragma once

#include "hough/lines/line_fit.h"
#include "hough/lines/line_steps.h"

/*
 * A straight edge, whose normal points to the lighter side. After merging, it may be a stroke, or
 * several on one line.
 */
typedef struct Segment {
    Moments moments;
    Axis axis;
    Vec2d ends[2];
    double support;   /* the length that has an edge, less a share of the gaps */
    double deviation; /* how far its edges may lie from the axis */
    uint32_t number;
} Segment;

typedef struct Segments {
    Segment *items;
    uint32_t count;
} Segments;

/*
 * The vote's tiles and pieces must be on the host. Segments with less than `min_support` are left
 * out. So are those with less than `sure_support` whose edge continues at both ends, since they may
 * be parts of a curve.
 */
bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments);

/* Merges the two edges of each stroke, and then the segments that lie on one line. */
bool merge_segments(Workspace *host, Segments *segments);
