/* The graphs that the Leiden method works on: the first, and each coarser one. */
#include "graph/communities/level.h"

#include "graph/build.h"
#include "graph/communities/level_steps.h"
#include "graph/cpu_arc_pass.h"

LEIDEN_LEVEL_PASSES(DEFINE_CPU_PASS)

static bool add_up(Workspace *workspace, WeightSum terms, size_t count, int64_t *sum)
{
    terms.sum = ALLOCATE_ZEROED(workspace, int64_t, 1);
    bool done = terms.sum && RUN_PASS(workspace, add_up_weights, &terms, count) &&
                workspace_copy(workspace, sum, terms.sum, sizeof *sum);
    RELEASE(workspace, terms.sum);
    return done;
}

/* The largest power of two by which all the weights can be multiplied. */
static int weight_exponent(const Graph *graph)
{
    int largest;
    frexp(graph->costs ? graph->cost_range.largest_magnitude : 1, &largest);
    return WEIGHT_BITS - bit_length(2 * (uint64_t)graph->arc_count + 1) - largest;
}

static Level *first_level(Assignment *assignment, const BuiltGraph *built, bool is_weighted)
{
    Workspace *device = assignment->device;
    Graph graph = built->graph;
    graph.costs = is_weighted ? graph.costs : NULL;
    Weighing weighing = {graph, weight_exponent(&graph), built->is_directed,
                         ALLOCATE(device, int64_t, graph.arc_count),
                         ALLOCATE_ZEROED(device, int64_t, graph.vertex_count)};
    Level *level = CREATE(assignment->host, Level, .strengths = weighing.strengths);
    Simplification asked = {graph, weighing.weights, .name_count = graph.vertex_count,
                            built->is_directed ? ARCS_BOTH_WAYS : ARCS_AS_GIVEN};
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, weigh_arc_as_integer, &weighing, &graph, 1) ||
        !simplify_graph(device, &asked, &level->simple) ||
        !add_up(device, (WeightSum){.weights = level->strengths}, graph.vertex_count,
                &level->total))
        return NULL;
    RELEASE(device, weighing.weights);
    return workspace_finish(device) ? level : NULL;
}

void *level_of_edges(Assignment *assignment, const void *built)
{
    return first_level(assignment, built, false);
}

void *level_of_weights(Assignment *assignment, const void *built)
{
    return first_level(assignment, built, true);
}

bool compact_labels(Workspace *workspace, uint32_t vertices, uint32_t *labels, uint32_t *count)
{
    size_t entries = 2 * (size_t)vertices + 1;
    Relabeling numbering = {labels, ALLOCATE_ZEROED(workspace, uint32_t, entries)};
    bool done = numbering.map && RUN_PASS(workspace, flag_used_label, &numbering, vertices) &&
                workspace_accumulate(workspace, numbering.map, entries, count) &&
                RUN_PASS(workspace, replace_label, &numbering, vertices);
    RELEASE(workspace, numbering.map);
    return done;
}

bool level_add_strengths(Workspace *workspace, const Level *level, const uint32_t *groups,
                         int64_t *totals)
{
    Grouping grouping = {groups, level->strengths, totals};
    return RUN_PASS(workspace, add_strength_to_group, &grouping, level->simple.graph.vertex_count);
}

bool level_aggregate(Workspace *workspace, const Level *level, const uint32_t *groups,
                     uint32_t count, Level *coarse)
{
    *coarse = (Level){.strengths = ALLOCATE_ZEROED(workspace, int64_t, count), level->total};
    Simplification asked = {level->simple.graph, level->simple.weights, groups, count,
                            ARCS_AS_GIVEN};
    return coarse->strengths && level_add_strengths(workspace, level, groups, coarse->strengths) &&
           simplify_graph(workspace, &asked, &coarse->simple);
}

bool level_modularity(Workspace *workspace, const Level *level, double resolution,
                      double *modularity)
{
    const Graph *graph = &level->simple.graph;
    int64_t cut, squares;
    if (!add_up(workspace, (WeightSum){.weights = level->simple.weights}, graph->arc_count, &cut) ||
        !add_up(workspace, (WeightSum){.weights = level->strengths, level->total},
                graph->vertex_count, &squares))
        return false;
    double inside = level->total > 0 ? (double)(level->total - cut) / (double)level->total : 0;
    *modularity = inside - resolution * ldexp((double)squares, -WEIGHT_BITS);
    return true;
}

bool level_download(Workspace *workspace, Workspace *host, const Level *level, Level *copy)
{
    const Graph *graph = &level->simple.graph;
    *copy = *level;
    copy->simple.graph.first_arc =
        DOWNLOAD(workspace, host, uint32_t, graph->first_arc, graph->vertex_count + 1);
    copy->simple.graph.heads = DOWNLOAD(workspace, host, uint32_t, graph->heads, graph->arc_count);
    copy->simple.weights =
        DOWNLOAD(workspace, host, int64_t, level->simple.weights, graph->arc_count);
    copy->strengths = DOWNLOAD(workspace, host, int64_t, level->strengths, graph->vertex_count);
    return monitor_running(workspace_monitor(workspace));
}

void level_release(Workspace *workspace, const Level *level)
{
    simple_graph_release(workspace, &level->simple);
    RELEASE(workspace, level->strengths);
}
