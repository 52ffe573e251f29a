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
    /* Only with negative costs. The lists stand in for the mask from the second round on. */
    uint64_t *proposed_parents;
    const uint32_t *masked_states;
    uint32_t *offered_states; /* as many as signals->improved */
} MaskSearch;

PORTABLE void start_mask(const MaskSearch *masked, size_t state)
{
    masked->proposals[state] = masked->search.distances[state];
    masked->mask[state] = masked->proposals[state] != INFINITE_COST;
    if (masked->proposed_parents)
        masked->proposed_parents[state] = NO_PARENT;
}

PORTABLE void propose_distance(const MaskSearch *masked, uint32_t head, double distance)
{
    const Search *search = &masked->search;
    bool is_first = atomic_lower(&masked->proposals[head], distance) == search->distances[head];
    if (is_first && masked->offered_states)
        masked->offered_states[atomic_add32(&search->signals->improved, 1)] = head;
}

PORTABLE void propose(const MaskSearch *masked, uint32_t item, bool parents)
{
    if (!masked->masked_states && !masked->mask[item])
        return;
    uint32_t tail = masked->masked_states ? masked->masked_states[item] : item;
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
            propose_distance(masked, head, distance);
        else if (distance == masked->proposals[head])
            offer_parent(&search->graph, &masked->proposed_parents[head], tail, arc);
    }
}

PORTABLE void propose_distances(const MaskSearch *masked, size_t item)
{
    propose(masked, item, false);
}

PORTABLE void propose_parents(const MaskSearch *masked, size_t item)
{
    propose(masked, item, true);
}

PORTABLE void accept_proposal(const MaskSearch *masked, size_t item)
{
    const Search *search = &masked->search;
    if (masked->offered_states) {
        uint32_t state = masked->offered_states[item];
        search->distances[state] = masked->proposals[state];
        search->parents[state] = masked->proposed_parents[state];
        masked->proposed_parents[state] = NO_PARENT;
        return;
    }
    bool improved = masked->proposals[item] < search->distances[item];
    masked->mask[item] = improved;
    if (!improved)
        return;
    search->distances[item] = masked->proposals[item];
    atomic_raise_flag(&search->signals->improved);
}
