/*
 * Lets routes go on using a hierarchy after a few costs have changed.
 *
 * A route uses the hierarchy only for lower bounds, and adds up the real costs. A raised cost
 * leaves those bounds true. Lowered costs shorten no path by more than the sum of what they lost,
 * so the bounds are true again once that is taken off. A version therefore needs only the list of
 * its changed arcs, which one pass over both arrays of costs makes, and which stays resident with
 * it.
 */
#include <stdlib.h>

#include "graph/hierarchy/hierarchy.h"

const Drift no_drift;

static void *list_changes(Assignment *assignment, const void *prepared)
{
    Workspace *device = assignment->device;
    const Hierarchy *hierarchy = assignment->index;
    const Graph *graph = &((const BuiltGraph *)prepared)->graph;
    CostComparison comparison = {hierarchy->costs, graph->costs,
                                 ALLOCATE(device, ArcCost, MAX_DRIFTED_ARCS),
                                 ALLOCATE_ZEROED(device, uint32_t, 1)};
    uint32_t count;
    if (!comparison.changes || !comparison.count ||
        !RUN_PASS(device, list_changed_cost, &comparison, graph->arc_count) ||
        !workspace_copy(device, &count, comparison.count, sizeof count))
        return NULL;
    size_t listed = count <= MAX_DRIFTED_ARCS ? count : 0;
    Drift *drift =
        workspace_allocate_zeroed(assignment->host, sizeof *drift + listed * sizeof(ArcCost));
    if (!drift ||
        !workspace_copy(device, drift->changes, comparison.changes, listed * sizeof(ArcCost)))
        return NULL;
    workspace_release_all(device);
    drift->count = count;
    qsort(drift->changes, listed, sizeof(ArcCost), compare_keys);
    for (const ArcCost *change = drift->changes; change < drift->changes + listed; change++) {
        drift->filter[change->arc % DRIFT_FILTER_BITS / 8] |= 1U << change->arc % 8;
        drift->slack += GREATER(hierarchy->adjacency.graph.costs[change->arc] - change->cost, 0);
    }
    return drift;
}

const Drift *hierarchy_drift(Assignment *assignment)
{
    const Hierarchy *hierarchy = assignment->index;
    return hierarchy_is_current(hierarchy, indexed_thing(assignment))
               ? &no_drift
               : assignment_derive_tagged(assignment, assignment->indexed_input, list_changes,
                                          hierarchy->serial);
}
