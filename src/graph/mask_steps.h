/* The steps of the mask method, a thread to a state. mask.c explains it. */
#pragma once

#include "graph/search_steps.h"

/* With negative costs, a gain this small beside the sum's terms is taken for rounding. */
#define ROUNDING_SLACK 0x1p-44

typedef struct MaskSearch {
    Search search;
    double bound; /* no distance beyond it is proposed */
    uint8_t *mask;
    double *proposals;
    uint64_t *proposed_parents; /* only with negative costs */
} MaskSearch;

PORTABLE void start_mask(const MaskSearch *masked, size_t state)
{
    masked->proposals[state] = masked->search.distances[state];
    masked->mask[state] = masked->proposals[state] != INFINITE_COST;
    if (masked->proposed_parents)
        masked->proposed_parents[state] = NO_PARENT;
}

PORTABLE void propose(const MaskSearch *masked, uint32_t tail, bool parents)
{
    if (!masked->mask[tail])
        return;
    const Search *search = &masked->search;
    uint32_t base = base_of(search, tail);
    const uint32_t *arcs = &search->graph.first_arc[tail - base];
    for (uint32_t arc = arcs[0]; arc < arcs[1]; arc++) {
        uint32_t head = base + search->graph.heads[arc];
        double from = search->distances[tail];
        double cost = cost_of(search, tail, head, arc);
        double distance = from + cost;
        double slack =
            masked->proposed_parents ? ROUNDING_SLACK * GREATER(fabs(from), fabs(cost)) : 0;
        if (distance > masked->bound || distance + slack >= search->distances[head])
            continue;
        if (!parents)
            atomic_lower(&masked->proposals[head], distance);
        else if (distance == masked->proposals[head])
            offer_parent(&search->graph, &masked->proposed_parents[head], tail, arc);
    }
}

PORTABLE void propose_distances(const MaskSearch *masked, size_t tail)
{
    propose(masked, tail, false);
}

PORTABLE void propose_parents(const MaskSearch *masked, size_t tail)
{
    propose(masked, tail, true);
}

PORTABLE void accept_proposal(const MaskSearch *masked, size_t state)
{
    const Search *search = &masked->search;
    bool improved = masked->proposals[state] < search->distances[state];
    masked->mask[state] = improved;
    if (!improved)
        return;
    search->distances[state] = masked->proposals[state];
    atomic_raise_flag(&search->signals->improved);
    if (masked->proposed_parents) {
        search->parents[state] = masked->proposed_parents[state];
        masked->proposed_parents[state] = NO_PARENT;
    }
}
