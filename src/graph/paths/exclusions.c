/*
 * A mistyped id would close nothing, and the route would run over the edge that was meant. Looking
 * at every arc on every call would cost more than a short route, so the first call that excludes an
 * edge sorts the ids, and that list stays resident with the graph.
 */
#include "graph/paths/query.h"
#include "graph/prepared.h"

/* Lists the ids of all rows, also of those without an arc. The graph must have edge ids. */
static void *sort_edge_keys(Assignment *assignment, const void *prepared)
{
    Workspace *device = assignment->device;
    const BuiltGraph *built = prepared;
    const Graph *graph = &built->graph;
    EdgeListing listing = {.graph = *graph, .idle_rows = built->idle_rows};
    size_t count = (size_t)graph->arc_count + built->survey.rows_without_arcs;
    listing.keys = ALLOCATE(device, uint64_t, count);
    listing.greatest_key = ALLOCATE_ZEROED(device, uint64_t, 1);
    listing.has_ids = ALLOCATE_ZEROED(device, uint32_t, 1);
    uint64_t greatest;
    uint32_t has_ids;
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, survey_edge_key, &listing, count) ||
        !RUN_PASS(device, list_edge_key, &listing, count) ||
        !workspace_copy(device, &greatest, listing.greatest_key, sizeof greatest) ||
        !workspace_copy(device, &has_ids, listing.has_ids, sizeof has_ids))
        return NULL;
    count = has_ids ? count : 0;
    if (count > 0 && !workspace_sort_unique(device, listing.keys, &count, bit_length(greatest | 1)))
        return NULL;
    EdgeKeys *sorted = ALLOCATE(assignment->host, EdgeKeys, 1);
    uint64_t *keys = ALLOCATE(device, uint64_t, count);
    if (!sorted || !keys || !workspace_copy(device, keys, listing.keys, count * sizeof *keys))
        return NULL;
    RELEASE(device, listing.keys, listing.greatest_key, listing.has_ids);
    *sorted = (EdgeKeys){keys, count};
    return sorted;
}

bool report_unknown_edges(const Query *query)
{
    Assignment *assignment = query->assignment;
    Workspace *device = assignment->device;
    const Exclusions *exclusions = &query->exclusions;
    if (exclusions->edge_count == 0)
        return true;
    const EdgeKeys *known = assignment_derive(assignment, GRAPH_EDGES, sort_edge_keys);
    if (!known)
        return false;
    EdgeLookup lookup = {*known,
                         UPLOAD(device, int64_t, exclusions->edge_ids, exclusions->edge_count),
                         ALLOCATE_ZEROED(device, UnknownEdges, 1)};
    UnknownEdges unknown;
    if (!lookup.ids || !lookup.unknown ||
        !RUN_PASS(device, look_up_edge, &lookup, exclusions->edge_count) ||
        !workspace_copy(device, &unknown, lookup.unknown, sizeof unknown))
        return false;
    RELEASE(device, lookup.ids, lookup.unknown);
    if (unknown.count > 0)
        notice_unknown_edges(
            assignment,
            spell_given_id(query->assignment, exclusions->edge_ids[~unknown.first_complement]),
            unknown.count);
    return true;
}
