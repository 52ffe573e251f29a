/* Growing one chain of pieces. It changes nothing that others read, so many may grow at once. */
#pragma once

#include "hough/lines/line_segments.h"

#define MIN_SEED_LENGTH 12 /* the length that a piece must cover to begin a chain */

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
 * `links` gets the chain's pieces at its beginning. Those that were tried and rejected are at its
 * end, from `first_rejected` on.
 */
GrownChain grow_from_seed(const PiecePool *pool, uint32_t seed, uint32_t *links, uint32_t capacity);
