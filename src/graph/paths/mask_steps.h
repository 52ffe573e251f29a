/* The steps of the mask method, a thread to a state. mask.c explains it. */
#pragma once

#include "graph/paths/search_steps.h"

typedef struct MaskSearch {
    Search search;
    uint8_t *mask;
    double *proposals;
} MaskSearch;

PORTABLE void start_mask(const MaskSearch *masked, size_t state)
{
    masked->proposals[state] = masked->search.distances[state];
    masked->mask[state] = masked->proposals[state] != INFINITE_COST;
}

PORTABLE void propose_distances(const MaskSearch *masked, size_t state)
{
    if (!masked->mask[state])
        return;
    const Search *search = &masked->search;
    uint32_t tail = (uint32_t)state;
    uint32_t base = base_of(search, tail);
    const uint32_t *arcs = &search->graph.first_arc[tail - base];
    for (uint32_t arc = arcs[0]; arc < arcs[1]; arc++) {
        uint32_t head = base + search->graph.heads[arc];
        double distance = search->distances[tail] + cost_of(search, tail, head, arc);
        if (distance <= search->max_distance && distance < search->distances[head])
            atomic_lower(&masked->proposals[head], distance);
    }
}

PORTABLE void accept_proposal(const MaskSearch *masked, size_t state)
{
    const Search *search = &masked->search;
    bool improved = masked->proposals[state] < search->distances[state];
    masked->mask[state] = improved;
    if (!improved)
        return;
    search->distances[state] = masked->proposals[state];
    atomic_raise_flag(&search->flags->improved);
}
