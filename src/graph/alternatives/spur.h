/* The search for the best way to the target that leaves a path at one of its vertices, the spur. */
#pragma once

#include "graph/alternatives/guide.h"
#include "graph/paths/record.h"

typedef struct PathVertex {
    uint32_t vertex;
    uint32_t arc; /* that leaves it, or NO_ARC at the end */
    double distance;
} PathVertex;

/* It starts as all zeros, but for its guide and `joins_parallels`. */
typedef struct SpurSearch {
    Guide *guide;
    bool joins_parallels; /* of the arcs between two vertices, only the best is ever taken */
    VertexMap bans;       /* of the arcs from the spur, or of their heads if parallels are joined */
    const PathVertex *path;
    uint32_t spur;
    VertexMap along_path; /* its vertices' places, which serve for each of its spurs */
    VertexMap places;     /* of the vertices' visits */
    Scratch visits;
    uint32_t visit_count;
    Frontier by_distance;
    Frontier by_hops;
    uint64_t settled;

    double limit;
    double length; /* of the best way, or if that is beyond the limit, a bound that is too */
} SpurSearch;

/* All of these return false if the job has stopped. The path up to the spur is its root. */
bool spur_start(SpurSearch *search, const PathVertex *path, uint32_t size, uint32_t spur);

/* Forbids leaving the spur as a path does, which is given from the spur on. */
bool spur_ban(SpurSearch *search, const PathVertex *path);

/* Sets the length, which is infinite if there is no way. */
bool spur_explore(SpurSearch *search, double limit);

/* These are for a way that was within the limit, and include both of its ends. */
uint32_t spur_way_size(const SpurSearch *search);
void spur_write_way(const SpurSearch *search, PathVertex *way, uint32_t size);
