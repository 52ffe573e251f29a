/* The steps of the mask method, a thread to a vertex. mask.c explains it. */
#pragma once

#include "graph/search_steps.h"

typedef struct MaskSearch {
    Search search;
    double bound; /* no distance beyond it is proposed */
    uint8_t *mask;
    double *proposals;
    uint64_t *proposed_parents; /* only with negative costs */
} MaskSearch;

PORTABLE void start_mask(const MaskSearch *state, size_t vertex)
{
    state->proposals[vertex] = state->search.distances[vertex];
    state->mask[vertex] = state->proposals[vertex] != INFINITE_COST;
    if (state->proposed_parents)
        state->proposed_parents[vertex] = NO_PARENT;
}

PORTABLE void propose_distances(const MaskSearch *state, size_t tail)
{
    if (!state->mask[tail])
        return;
    const Graph *graph = &state->search.graph;
    double from = state->search.distances[tail];
    for (uint32_t arc = graph->first_arc[tail]; arc < graph->first_arc[tail + 1]; arc++) {
        uint32_t head = graph->heads[arc];
        double distance = from + cost_of(&state->search, arc);
        if (distance <= state->bound && distance < state->search.distances[head])
            atomic_lower(&state->proposals[head], distance);
    }
}

PORTABLE void propose_parents(const MaskSearch *state, size_t tail)
{
    if (!state->mask[tail])
        return;
    const Graph *graph = &state->search.graph;
    double from = state->search.distances[tail];
    for (uint32_t arc = graph->first_arc[tail]; arc < graph->first_arc[tail + 1]; arc++) {
        uint32_t head = graph->heads[arc];
        double distance = from + cost_of(&state->search, arc);
        if (distance == state->proposals[head] && distance < state->search.distances[head])
            offer_parent(graph, &state->proposed_parents[head], (uint32_t)tail, arc);
    }
}

PORTABLE void accept_proposal(const MaskSearch *state, size_t vertex)
{
    const Search *search = &state->search;
    bool improved = state->proposals[vertex] < search->distances[vertex];
    state->mask[vertex] = improved;
    if (!improved)
        return;
    search->distances[vertex] = state->proposals[vertex];
    atomic_raise_flag(&search->signals->improved);
    if (state->proposed_parents) {
        search->parents[vertex] = state->proposed_parents[vertex];
        state->proposed_parents[vertex] = NO_PARENT;
    }
}
