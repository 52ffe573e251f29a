/*
 * Makes a simple graph from any other, by sorting its arcs.
 *
 * Each arc gets a key of its tail and its head, and a radix sort brings parallel arcs together. A
 * prefix sum numbers the runs of equal keys, and each run becomes one arc. Weights are integers, so
 * the result is the same for any order of the arcs. The time does not depend on the degrees.
 */
#include "graph/cpu_arc_pass.h"
#include "graph/simple/steps.h"

SIMPLE_GRAPH_PASSES(DEFINE_CPU_PASS)

/* A GPU's sorts and sums count their items in an int, and the sum has one more than the sort. */
#define MOST_KEYS (INT32_MAX - 1)

static bool sort_arcs(Workspace *workspace, ArcSort *sort)
{
    const Simplification *asked = &sort->asked;
    sort->keys = ALLOCATE(workspace, uint64_t, sort->key_count);
    sort->arcs = ALLOCATE(workspace, uint32_t, sort->key_count);
    return sort->keys && sort->arcs &&
           RUN_PASS(workspace, key_renamed_arc, sort, &asked->graph, 1) &&
           workspace_sort_pairs(workspace, sort->keys, sort->arcs, sort->key_count,
                                2 * sort->head_bits);
}

bool simplify_graph(Workspace *workspace, const Simplification *asked, SimpleGraph *simple)
{
    size_t keys = (size_t)asked->graph.arc_count * (asked->directions == ARCS_BOTH_WAYS ? 2 : 1);
    if (keys > MOST_KEYS)
        return monitor_refuse(workspace_monitor(workspace), SQLSTATE_LIMIT_EXCEEDED,
                              "Leave some edges out in a view.",
                              "the graph has %u arcs, and at most %d can be taken as undirected",
                              asked->graph.arc_count, MOST_KEYS / 2);
    ArcSort sort = {*asked, bit_length(asked->name_count | 1), keys,
                    .simple.graph.vertex_count = asked->name_count};
    Graph *graph = &sort.simple.graph;
    if (!sort_arcs(workspace, &sort))
        return false;
    sort.places = ALLOCATE(workspace, uint32_t, keys + 1);
    if (!sort.places || !RUN_PASS(workspace, flag_first_parallel_arc, &sort, keys + 1) ||
        !workspace_accumulate(workspace, sort.places, keys + 1, &graph->arc_count))
        return false;

    graph->first_arc = ALLOCATE(workspace, uint32_t, graph->vertex_count + 1);
    graph->heads = ALLOCATE(workspace, uint32_t, graph->arc_count);
    if (asked->weights)
        sort.simple.weights = ALLOCATE_ZEROED(workspace, int64_t, graph->arc_count);
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, merge_parallel_arcs, &sort, keys) ||
        !RUN_PASS(workspace, find_first_merged_arc, &sort, graph->vertex_count + 1))
        return false;
    RELEASE(workspace, sort.keys, sort.arcs, sort.places);
    *simple = sort.simple;
    return true;
}

void simple_graph_release(Workspace *workspace, const SimpleGraph *simple)
{
    RELEASE(workspace, simple->graph.first_arc, simple->graph.heads, simple->weights);
}
