/*
 * How a GPU finds the triangles of a RankedGraph. For an arc from u to v, each later head of u is
 * sought among the heads of v, by bisection. A few neighbouring threads share an arc, so they read
 * u's heads together, and their searches take nearly the same way through v's.
 */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"

/* So many heads fill a sector of a GPU's memory. More threads would idle on short lists. */
#define THREADS_PER_ARC 8

typedef struct TriangleSearch {
    Graph graph;
    uint32_t *ends; /* for each arc, where the arcs of its tail end */
    uint32_t *supports;
    uint32_t first_arc; /* the one that the pass starts at */
} TriangleSearch;

PORTABLE void note_end_of_arcs(const TriangleSearch *search, uint32_t base, uint32_t tail,
                               uint32_t arc)
{
    (void)base;
    search->ends[arc] = search->graph.first_arc[tail + 1];
}

PORTABLE void close_wedges(const TriangleSearch *search, size_t thread)
{
    const uint32_t *heads = search->graph.heads;
    uint32_t arc = search->first_arc + thread / THREADS_PER_ARC;
    uint32_t end = search->ends[arc];
    uint32_t place = search->graph.first_arc[heads[arc]];
    uint32_t last = search->graph.first_arc[heads[arc] + 1];
    uint32_t closed = 0;
    for (uint32_t later = arc + 1 + thread % THREADS_PER_ARC; later < end && place < last;
         later += THREADS_PER_ARC) {
        uint32_t wanted = heads[later];
        BISECT(place, last, middle, heads[middle] < wanted);
        if (place < last && heads[place] == wanted) {
            atomic_add32(&search->supports[later], 1);
            closed++;
        }
    }
    if (closed > 0)
        atomic_add32(&search->supports[arc], closed);
}

#define TRIANGLE_SEARCH_PASSES(PASS)                                                               \
    PASS(ARC, note_end_of_arcs, TriangleSearch, any_tail)                                          \
    PASS(INDEX, close_wedges, TriangleSearch)
TRIANGLE_SEARCH_PASSES(DECLARE_PASS)
