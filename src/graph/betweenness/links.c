/*
 * A path is a sequence of vertices, so parallel arcs must not multiply the count of paths. The arcs
 * are sorted by their ends, and each run of them becomes one link with the least of their costs.
 * Loops are on no shortest path, and are dropped.
 *
 * A search also needs the links that arrive at a vertex. Many directed tables hold each edge both
 * ways, so it pays to check for that before making a reversed copy.
 */
#include "graph/betweenness/link_steps.h"
#include "graph/build.h"
#include "graph/cpu_arc_pass.h"

LINK_PASSES(DEFINE_CPU_PASS)

static bool merge_parallel_arcs(Workspace *device, Linking *linking)
{
    const Graph *graph = &linking->graph;
    Graph *out = &linking->links.out;
    size_t arcs = graph->arc_count;
    linking->ends = ALLOCATE(device, uint64_t, arcs);
    linking->arcs = ALLOCATE(device, uint32_t, arcs);
    if (!linking->ends || !linking->arcs || !RUN_PASS(device, key_arc_by_ends, linking, graph, 1) ||
        !workspace_sort_pairs(device, linking->ends, linking->arcs, arcs, 2 * linking->head_bits))
        return false;
    linking->links_before = ALLOCATE(device, uint32_t, arcs + 1);
    if (!linking->links_before || !RUN_PASS(device, mark_link_start, linking, arcs + 1) ||
        !workspace_accumulate(device, linking->links_before, arcs + 1, &out->arc_count) ||
        !graph_allocate_like(device, &(Graph){.costs = graph->costs}, out) ||
        !RUN_PASS(device, find_first_link, linking, (size_t)graph->vertex_count + 1) ||
        !RUN_PASS(device, place_link, linking, arcs) ||
        (out->costs && !RUN_PASS(device, cheapen_link, linking, arcs)))
        return false;
    out->cost_range = graph->cost_range;
    RELEASE(device, linking->ends, linking->arcs, linking->links_before);
    return true;
}

void *derive_links(Assignment *assignment, const void *built)
{
    Workspace *device = assignment->device;
    const BuiltGraph *whole = built;
    uint32_t vertices = whole->graph.vertex_count;
    Linking linking = {whole->graph,
                       {.out.vertex_count = vertices},
                       bit_length(vertices),
                       .survey = ALLOCATE_ZEROED(device, LinkSurvey, 1)};
    Links *links = &linking.links;
    LinkSurvey survey;
    if (!linking.survey || !merge_parallel_arcs(device, &linking) ||
        (whole->is_directed && !RUN_PASS(device, seek_opposite_link, &linking, &links->out, 1)) ||
        !workspace_copy(device, &survey, linking.survey, sizeof survey))
        return NULL;

    links->is_symmetric = !survey.is_asymmetric;
    const Graph *in = links->is_symmetric
                          ? &links->out
                          : graph_transpose(assignment, &(BuiltGraph){.graph = links->out});
    if (!in)
        return NULL;
    links->in = *in;
    if (!RUN_PASS(device, survey_link_degree, &linking, vertices) ||
        !workspace_copy(device, &survey, linking.survey, sizeof survey))
        return NULL;
    links->largest_degree = survey.largest_degree;
    RELEASE(device, linking.survey);
    return UPLOAD(assignment->host, Links, links, 1);
}
