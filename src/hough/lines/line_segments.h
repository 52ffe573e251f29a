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
    double polarity;  /* as a piece has, with its normal for the bearing */
    double deviation; /* how far its edges may lie from the axis */
    uint32_t number;
} Segment;

typedef struct Segments {
    Segment *items;
    uint32_t count;
} Segments;

#define DRIFT 0.02 /* in radians: the error of a direction, if it is off by SLACK over a tile */

/* The pieces that chains choose from. chain_pieces explains the two bounds on the support. */
typedef struct PiecePool {
    const LineVote *vote;
    uint16_t *bearings; /* of the pieces, packed so that the search reads little memory */
    bool *is_taken;
    double diagonal;
    double min_support;
    double sure_support;
} PiecePool;

typedef struct GrownChain {
    Segment segments[2]; /* two if the chain turned at a crossing */
    uint32_t segment_count;
    uint32_t link_count;
    uint32_t first_rejected;
    bool is_cut_short; /* because `links` was full */
} GrownChain;

/*
 * Grows one chain of pieces. It changes nothing that others read, so many may grow at once.
 * `links` gets the chain's pieces at its beginning. Those that were tried and rejected are at its
 * end, from `first_rejected` on.
 */
GrownChain grow_from_seed(const PiecePool *pool, uint32_t seed, uint32_t *links, uint32_t capacity);

/*
 * The vote's tiles and pieces must be on the host. Segments with less than `min_support` are left
 * out. So are those with less than `sure_support` whose edge continues at both ends, since they may
 * be parts of a curve.
 */
bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments);

/* Merges the two edges of each stroke, and then the segments that lie on one line. */
bool merge_segments(Workspace *host, Segments *segments);
