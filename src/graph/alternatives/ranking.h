/* The paths without loops from one vertex to another, one at a time, the shortest first. */
#pragma once

#include "graph/alternatives/spur.h"

typedef struct RankedPath {
    const PathVertex *vertices;
    uint32_t size;
    uint32_t parent; /* the path that it leaves */
    uint32_t spur;   /* the place at which it does */
} RankedPath;

/* It starts as all zeros, but for what its search needs. */
typedef struct Ranking {
    SpurSearch search;
    PathVertex source;
    Scratch paths; /* of RankedPath */
    uint32_t path_count;
    Scratch branches;
    uint32_t branch_count;
    Frontier waiting; /* the branches whose paths are longer than the level, by their bounds */
    Frontier tied;    /* the others, the newest first */
    double level;     /* no path that is still to come is shorter */
    uint64_t searches;
} Ranking;

/* All of these return false if the job has stopped. */
bool ranking_start(Ranking *ranking, uint32_t source, uint32_t target);

/* Gives the best path of those that are open, or one of no vertices if there is none. */
bool ranking_next(Ranking *ranking, RankedPath *path);

/* Opens the paths that leave the last one. Without this, they never come. */
bool ranking_branch_out(Ranking *ranking);
