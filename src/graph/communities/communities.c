/* The job that finds a graph's communities, by the method of leiden.c. */
#include "engine/algorithm/accept.h"
#include "graph/analysis.h"
#include "graph/communities/leiden.h"
#include "graph/components/components.h"
#include "graph/components/parameters.h"

/* A vertex has two labels, and a GPU's sums count their items in an int. */
#define MOST_VERTICES 1000000000

static bool accepts(const JobOrder *order)
{
    CommunityParameters asked;
    READ_PARAMETERS(asked, order);
    return accepts_edges(order) && is_between(asked.resolution, 0, MOST_RESOLUTION) &&
           asked.iterations <= MOST_LEIDEN_ITERATIONS &&
           is_result_shape(&order->output, COMPONENT_COLUMNS, COMPONENT_IDS);
}

static JobResult *find_communities(Assignment *assignment)
{
    const CommunityParameters *asked = assignment->parameters;
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    Workspace *device = assignment->device;
    JobResult *result = analysis_begin(assignment, "leiden", false);
    if (built->graph.vertex_count > MOST_VERTICES) {
        monitor_refuse(workspace_monitor(device), SQLSTATE_LIMIT_EXCEEDED,
                       "Leave some edges out in a view.",
                       "the graph has %u vertices, and communities are found for at most %d",
                       built->graph.vertex_count, MOST_VERTICES);
        return NULL;
    }

    const Level *level = assignment_derive(
        assignment, GRAPH_EDGES, asked->layout.is_weighted ? level_of_weights : level_of_edges);
    Partition partition;
    if (!level || !result || !leiden(device, assignment->host, level, asked, &partition) ||
        !list_by_vertex(device, &built->graph, partition.labels, &result->chunk))
        return NULL;
    RELEASE(device, partition.labels);
    assignment_set_detail(assignment, "communities", partition.count);
    assignment_set_detail(assignment, "iterations", partition.iterations);
    assignment_set_real_detail(assignment, "modularity", partition.modularity);
    return workspace_finish(device) ? result : NULL;
}

const Algorithm communities = {
    .inputs = {EDGES_AS_GRAPH},
    .accepts = accepts,
    .run = find_communities,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
