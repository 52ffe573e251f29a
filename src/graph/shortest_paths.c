/*
 * The tree of shortest paths from one vertex, on either device.
 *
 * Distances come first. Adding a cost never lowers a float8, so they are the same whatever the
 * order of the work. Parents are chosen afterwards, from the arcs that fit those distances
 * exactly and by a fixed tie rule, which makes the rows identical on every run and device.
 */
#include <inttypes.h>

#include "engine/algorithm.h"
#include "graph/build.h"
#include "graph/mask.h"

_Static_assert(sizeof(PathParameters) <= MAX_PARAMETER_BYTES, "must fit in a JobOrder");

static const CostRange unit_costs = {.least_positive = 1, .typical = 1, .largest_magnitude = 1};

static bool read_signals(Workspace *workspace, const Search *search, Signals *signals)
{
    return workspace_copy(workspace, signals, search->signals, sizeof *signals);
}

static bool refuse_source(Workspace *workspace, const Search *search)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE, "source vertex %" PRId64 " is in no edge",
                             search->source_id);
    const Graph *graph = &search->graph;
    int64_t least;
    int64_t greatest;
    if (graph->vertex_count == 0)
        error_detail(&error, "There are no edges.");
    else if (workspace_copy(workspace, &least, graph->vertex_ids, sizeof least) &&
             workspace_copy(workspace, &greatest, graph->vertex_ids + graph->vertex_count - 1,
                            sizeof greatest))
        error_detail(&error, "The %" PRIu32 " vertex ids lie between %" PRId64 " and %" PRId64 ".",
                     graph->vertex_count, least, greatest);
    error_hint(&error, "Pass an id from the table's source or target column.");
    return monitor_fail(workspace_monitor(workspace), &error);
}

static bool start_search(Workspace *workspace, const Graph *graph, const PathParameters *asked,
                         Search *search)
{
    *search = (Search){
        .graph = *graph,
        .costs = asked->count_hops ? NULL : graph->costs,
        .cost_range = asked->count_hops ? unit_costs : graph->cost_range,
        .source_id = asked->source,
        .max_distance = asked->max_distance,
        .distances = ALLOCATE(workspace, double, graph->vertex_count),
        .parents = ALLOCATE(workspace, uint64_t, graph->vertex_count),
        .signals = ALLOCATE_ZEROED(workspace, Signals, 1),
    };
    Signals signals;
    return monitor_running(workspace_monitor(workspace)) &&
           graph_ops(workspace)->start_vertex(workspace, search, graph->vertex_count) &&
           read_signals(workspace, search, &signals) &&
           (signals.found_source || refuse_source(workspace, search));
}

/* Gives each orphan the parent that lies fewest level arcs from the rest of the tree. */
static bool adopt_orphans(Workspace *workspace, const Search *search)
{
    const GraphOps *ops = graph_ops(workspace);
    const Graph *graph = &search->graph;
    Adoption adoption = {*search, ALLOCATE(workspace, double, graph->arc_count),
                         ALLOCATE(workspace, double, graph->vertex_count)};
    Search hops = *search;
    hops.costs = adoption.hop_costs;
    hops.cost_range = unit_costs;
    hops.max_distance = INFINITE_COST;
    hops.distances = adoption.hops;
    bool done = adoption.hop_costs && adoption.hops &&
                ops->start_hops(workspace, &adoption, graph->vertex_count) &&
                ops->price_hop(workspace, &adoption, graph) &&
                ops->settle(workspace, &hops, &(SearchCounts){0}) &&
                ops->choose_parent(workspace, &hops, graph);
    workspace_release(workspace, adoption.hop_costs);
    workspace_release(workspace, adoption.hops);
    return done;
}

static bool choose_parents(Workspace *workspace, const Search *search)
{
    const GraphOps *ops = graph_ops(workspace);
    Signals signals;
    if (!ops->choose_parent(workspace, search, &search->graph) ||
        !ops->find_orphan(workspace, search, search->graph.vertex_count) ||
        !read_signals(workspace, search, &signals))
        return false;
    if (signals.overflowed) {
        Error error = error_make(SQLSTATE_OUT_OF_RANGE, "a distance is too large for float8");
        error_detail(&error, "The largest cost is %s.",
                     spell_real(search->cost_range.largest_magnitude).text);
        error_hint(&error, "Use NULL or Infinity for an edge that cannot be traveled.");
        return monitor_fail(workspace_monitor(workspace), &error);
    }
    return !signals.found_orphan || adopt_orphans(workspace, search);
}

static bool write_rows(Workspace *workspace, const Search *search, bool integer_distances,
                       Output *output)
{
    const GraphOps *ops = graph_ops(workspace);
    uint32_t vertices = search->graph.vertex_count;
    TreeRows tree = {.search = *search,
                     .rows_through = ALLOCATE(workspace, uint32_t, vertices),
                     .integer_distances = integer_distances};
    uint32_t rows;
    if (!tree.rows_through || !ops->count_row(workspace, &tree, vertices) ||
        !workspace_accumulate(workspace, tree.rows_through, vertices, &rows) ||
        !output_allocate(output, workspace, rows, TREE_COLUMNS))
        return false;
    tree.rows = output->rows;
    return ops->write_row(workspace, &tree, vertices) && workspace_finish(workspace);
}

static bool run(Input *input, const void *parameters, Output *output)
{
    const PathParameters *asked = parameters;
    Workspace *workspace = input->workspace;
    Graph graph;
    if (!graph_build(input, &asked->layout, &graph, &output->report.notice))
        return false;

    monitor_enter(workspace_monitor(workspace), PHASE_COMPUTE);
    Search search;
    if (!start_search(workspace, &graph, asked, &search))
        return false;
    bool negative = search.cost_range.has_negative;
    bool masked = negative || asked->method == METHOD_MASK;
    Settle *settle = masked ? mask_settle : graph_ops(workspace)->settle;
    SearchCounts counts = {0};
    if (!settle(workspace, &search, &counts) || (!negative && !choose_parents(workspace, &search)))
        return false;

    output_set_method(output, masked ? "mask" : "window");
    output_add_figure(output, "vertices", graph.vertex_count);
    output_add_figure(output, "arcs", graph.arc_count);
    output_add_figure(output, "rounds", counts.rounds);
    if (!masked)
        output_add_figure(output, "relaxed_arcs", counts.relaxed_arcs);
    return write_rows(workspace, &search, asked->count_hops, output);
}

const Algorithm shortest_paths = {
    .run = run, .max_rows = MAX_EDGE_ROWS, .gpu_pays_from_rows = 20000};
