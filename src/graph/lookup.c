#include "graph/lookup.h"

bool graph_find_vertices(Workspace *device, const Graph *graph, const int64_t *ids, size_t count,
                         uint32_t *vertices)
{
    VertexLookup lookup = {*graph, UPLOAD(device, int64_t, ids, count),
                           ALLOCATE(device, uint32_t, count)};
    bool done = lookup.ids && lookup.vertices && RUN_PASS(device, look_up_vertex, &lookup, count) &&
                workspace_copy(device, vertices, lookup.vertices, count * sizeof *vertices);
    RELEASE(device, lookup.ids, lookup.vertices);
    return done;
}

bool graph_sort_edge_keys(Workspace *device, const BuiltGraph *built, EdgeKeys *sorted)
{
    const Graph *graph = &built->graph;
    EdgeListing listing = {.graph = *graph, .idle_ids = built->idle_ids};
    size_t count = (size_t)graph->arc_count + built->idle_id_count;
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
        return false;
    count = has_ids ? count : 0;
    if (count > 0 && !workspace_sort_unique(device, listing.keys, &count, bit_length(greatest | 1)))
        return false;
    uint64_t *keys = ALLOCATE(device, uint64_t, count);
    if (!keys || !workspace_copy(device, keys, listing.keys, count * sizeof *keys))
        return false;
    RELEASE(device, listing.keys, listing.greatest_key, listing.has_ids);
    *sorted = (EdgeKeys){keys, count};
    return true;
}

bool graph_find_unknown_edges(Workspace *device, EdgeKeys known, const int64_t *ids, size_t count,
                              UnknownEdges *unknown)
{
    EdgeLookup lookup = {known, UPLOAD(device, int64_t, ids, count),
                         ALLOCATE_ZEROED(device, UnknownEdges, 1)};
    bool done = lookup.ids && lookup.unknown && RUN_PASS(device, look_up_edge, &lookup, count) &&
                workspace_copy(device, unknown, lookup.unknown, sizeof *unknown);
    RELEASE(device, lookup.ids, lookup.unknown);
    return done;
}
