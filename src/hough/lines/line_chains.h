/* Growing one chain of pieces. It changes nothing that others read, so many may grow at once. */
#pragma once

#include "hough/lines/line_segments.h"

#define LEAST_SEED 12 /* the length that a piece must cover to begin a chain */

/* The pieces to choose from. See chain_pieces for the evidence. */
typedef struct ChainStock {
    const LineVote *vote;
    uint16_t *bearings; /* the pieces', packed for the search */
    bool *is_taken;
    double diagonal;
    double least_evidence;
    double sure_evidence;
} ChainStock;

typedef struct Growth {
    Segment segments[2]; /* two if the chain turned at a crossing */
    uint32_t segment_count;
    uint32_t link_count;
    uint32_t first_given_back;
    bool is_cut_short; /* by the room */
} Growth;

/* `links` gets the chain's pieces at its beginning, and those that were only tried at its end. */
Growth grow_from_seed(const ChainStock *stock, uint32_t seed, uint32_t *links, uint32_t room);
