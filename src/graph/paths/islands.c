/*
 * All pairs in a graph of many small pieces.
 *
 * A full search has a cell for every vertex, reached or not, so all pairs would take the square of
 * the vertices however few rows they have. A scout (cpu_scout.c) takes only as long as what it
 * reaches. Each is far too small for a GPU, so they run on the host, over a copy of the graph, and
 * the rows of many origins make one part.
 */
#include "graph/paths/query.h"

#define PART_ROWS 65536

static bool scout_next_origin(Query *query)
{
    Workspace *scratch = query->assignment->on_cpu;
    const Graph *graph = &query->on_host;
    Search search = search_on_host(query, graph);
    workspace_release_all(scratch);
    if (!scout_has_ended(
            query, cpu_scout(scratch, &search,
                             &(SearchEnds){&(uint32_t){query->next_origin}, .seed_count = 1})))
        return false;
    PairDistance *pairs = EXTEND(query->assignment->host, &query->pairs, PairDistance,
                                 query->part_size, query->part_size + search.graph.vertex_count);
    for (uint32_t vertex = 0; pairs && vertex < search.graph.vertex_count; vertex++)
        pairs[query->part_size++] =
            (PairDistance){graph->vertex_ids[query->next_origin], search.graph.vertex_ids[vertex],
                           search.distances[vertex]};
    query->next_origin++;
    query->searches++;
    return pairs != NULL;
}

bool islands_next_part(Query *query)
{
    if (!scout_is_due(query))
        return false;
    if (query->on_host.vertex_count == 0) {
        query->on_host = query->graph;
        if (workspace_is_gpu(query->home) &&
            !graph_copy(query->home, query->assignment->host, &query->on_host))
            return false;
    }
    query->first_origin = query->next_origin;
    while (query->next_origin < query->plan.origin_count && query->part_size < PART_ROWS &&
           scout_next_origin(query))
        continue;
    workspace_release_all(query->assignment->on_cpu);
    assignment_set_detail(query->assignment, "searches", query->searches);
    return query->next_origin > query->first_origin;
}
