/* A graph laid out for PageRank: the arcs that enter each vertex, in one list. See inflow.c. */
#pragma once

#include "engine/algorithm/algorithm.h"

/* Vertices are fewer than 2^31, so a tail has this bit to spare. It ends the arcs into one head. */
#define LAST_INTO_HEAD 0x80000000U

/* A warp of a GPU takes so many arcs at a time: eight to a lane, so that their loads overlap. */
#define INFLOW_RUN 256

/* Vertices have new numbers here, their places. The places that no arc enters come last. */
typedef struct Inflow {
    uint32_t vertex_count;
    uint32_t arc_count;
    uint32_t *places;    /* of each of the graph's vertices */
    uint32_t *fanouts;   /* for each place, its arcs out; with weights, 1 if those weigh anything */
    uint32_t *tails;     /* for each arc, in the order of their heads */
    uint64_t *fractions; /* of its tail's weight, in units of 2^-63; NULL without weights */
    uint32_t *run_heads; /* the head of the first arc of each run */
} Inflow;

BEGIN_C_LINKAGE
/* For the job's graph and weights. It stays resident. NULL on failure. */
const Inflow *inflow_of(Assignment *assignment);
END_C_LINKAGE
