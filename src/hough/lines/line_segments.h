/* From the tiles' pieces to whole lines, on the host. */
#pragma once

#include "hough/lines/line_fit.h"
#include "hough/lines/line_steps.h"

/* A straight edge, or later a stroke or a row of them. The lighter side is that of its normal. */
typedef struct Segment {
    Moments moments;
    Axis axis;
    Place ends[2];
    double evidence; /* the length that has an edge, less a share of the gaps */
    double stray;    /* how far its edges may lie from the axis */
    uint32_t number;
} Segment;

typedef struct Segments {
    Segment *items;
    uint32_t count;
} Segments;

/*
 * The vote's tiles and pieces are on the host. Segments with less than the least evidence are left
 * out, and so are those under the sure evidence whose edge goes on at both ends.
 */
bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count,
                  double least_evidence, double sure_evidence, Segments *segments);

/* Makes one of a stroke's two edges, and of segments that lie on one line. */
bool merge_segments(Workspace *host, Segments *segments);
