/*
 * A mistyped id would close nothing, and the route would run over the edge that was meant. Looking
 * at every arc on every call would cost more than a short route, so the first call that excludes an
 * edge sorts the ids, and that list stays resident with the graph.
 */
#include "graph/paths/exclusions.h"

#include <inttypes.h>

#include "graph/lookup.h"
#include "graph/paths/ids.h"

static void *sort_edge_keys(Assignment *assignment, const void *built)
{
    EdgeKeys *keys = ALLOCATE(assignment->host, EdgeKeys, 1);
    return keys && graph_sort_edge_keys(assignment->device, built, keys) ? keys : NULL;
}

bool report_unknown_edges(const Query *query)
{
    Assignment *assignment = query->assignment;
    Workspace *device = assignment->device;
    const Exclusions *exclusions = &query->exclusions;
    if (exclusions->edge_count == 0)
        return true;
    const EdgeKeys *known = assignment_derive(assignment, GRAPH_EDGES, sort_edge_keys);
    UnknownEdges unknown;
    if (!known || !graph_find_unknown_edges(device, *known, exclusions->edge_ids,
                                            exclusions->edge_count, &unknown))
        return false;
    if (unknown.count == 0)
        return true;
    int64_t example = exclusions->edge_ids[~unknown.first_complement];
    Error notice = error_make(SQLSTATE_SUCCESS, "excluded edge %s is the id of no edge",
                              query_spell(query, example).text);
    if (unknown.count > 1)
        error_detail(&notice, "That holds for %" PRIu32 " of those in exclude_edges.",
                     unknown.count);
    error_hint(&notice, "If those ids are from another column, name it with id_column.");
    assignment_add_notice(assignment, &notice);
    return true;
}
