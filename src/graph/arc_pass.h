/*
 * A kind of pass (engine/pass.h) that runs a step over the arcs of a graph. The work is divided by
 * arcs and not by vertices, so a vertex with millions of arcs does not hold up one thread.
 *
 *     PASS(ARC, step, Type, test)
 *     RUN_PASS(workspace, step, &arguments, graph, lanes)
 *
 * runs `step(arguments, base, tail, arc)` for each arc whose tail passes `test(arguments, tail)`.
 *
 * Lanes are independent computations on the same graph, such as searches from several sources. The
 * pass visits each arc once in each lane. `base` is the lane's number times the number of vertices,
 * and `tail` includes it, so that both index an array that holds one lane after another. With one
 * lane, `base` is 0 and `tail` is a plain vertex.
 *
 * The file that defines the passes includes graph/cpu_arc_pass.h or graph/arc_pass.cuh.
 */
#pragma once

#include "engine/pass.h"
#include "graph/graph.h"

#define ARC_SIGNATURE(name, Type)                                                                  \
    bool name(Workspace *workspace, const Type *arguments, const Graph *graph, uint32_t lanes)

/* The test for a pass that skips no tail. */
PORTABLE bool any_tail(const void *arguments, uint32_t tail)
{
    (void)arguments, (void)tail;
    return true;
}
