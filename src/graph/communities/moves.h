/* The two phases of the Leiden method that move single vertices. */
#pragma once

#include "graph/communities/level.h"

/*
 * Up to this many arcs, one thread of the host moves the vertices one by one. Each move then gains
 * what it expects, and a sweep takes about as long as a GPU needs to start its passes.
 */
#define MOST_SERIAL_ARCS 32768

static inline bool level_is_serial(const Level *level)
{
    return level->simple.graph.arc_count <= MOST_SERIAL_ARCS;
}

/*
 * Improves the communities, whose labels must be below the number of vertices, and may end below
 * twice that. Then splits each into connected parts, and labels each part by one of its vertices.
 * A serial level must be in the host's memory.
 */
bool move_and_refine(Workspace *workspace, const Level *level, double resolution, uint64_t seed,
                     uint32_t *communities, uint32_t *parts);
