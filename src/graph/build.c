/*
 * Builds a graph in compressed sparse rows from the rows of an edge table, on either device.
 *
 * 1. Survey the rows. One pass finds the range of the ids and of the costs, and the first row that
 *    is invalid, so that the error is the same however the work was divided.
 * 2. Number the vertices in the order of their ids. If the ids span less than twice the number of
 *    rows, each is marked in an array, and a prefix sum numbers the marks. Otherwise they are
 *    sorted, and a table of buckets shortens the binary search for each. Either way, memory depends
 *    on the number of rows and not on how large the ids are.
 * 3. Replace the ids in the rows with those numbers, in place.
 * 4. Group the arcs by tail with a counting sort: count each vertex's arcs, take a prefix sum, and
 *    scatter the arcs to their places. That reads the rows twice and needs no second copy of the
 *    arcs, as a general sort would.
 *
 * Threads scatter concurrently, so the order of one vertex's arcs can differ from run to run. No
 * result may depend on it. Vertex numbers depend only on the ids, so ties can be broken by them.
 */
#include "graph/build.h"

#define SURVEYS_PER_COPY 256
#define BUILD_STAGES 4

static bool survey_input(const Input *input, const EdgeLayout *layout, BuiltGraph *built)
{
    built->survey = empty_survey();
    for (uint32_t part = 0; part < input->part_count; part++)
        built->part_surveys[part] = empty_survey();
    if (input->chunk_count == 0)
        return true;
    Workspace *workspace = input->workspace;
    Survey *surveys = ALLOCATE(workspace, Survey, input->chunk_count);
    if (!surveys || !RUN_PASS(workspace, survey_chunks, input, layout, surveys))
        return false;
    for (size_t first = 0; first < input->chunk_count; first += SURVEYS_PER_COPY) {
        Survey copies[SURVEYS_PER_COPY];
        size_t count = LESSER(input->chunk_count - first, SURVEYS_PER_COPY);
        if (!workspace_copy(workspace, copies, surveys + first, count * sizeof *copies))
            return false;
        for (size_t i = 0; i < count; i++) {
            built->survey = survey_merge(built->survey, &copies[i]);
            uint32_t part = chunk_part(&input->chunks[first + i]);
            if (input->parts)
                built->part_surveys[part] = survey_merge(built->part_surveys[part], &copies[i]);
        }
    }
    RELEASE(workspace, surveys);
    return true;
}

/* The end of a hint. Routes between places have no use for a negative cost. */
static const char *way_to_keep_negatives(const EdgeLayout *layout)
{
    if (layout->is_weighted)
        return ", or weight_column => '' to weigh all edges alike";
    if (layout->cost_use == COSTS_ONLY_CLOSE)
        return ", or cost_column => '' to count them, since no cost is used here";
    if (layout->cost_use == COSTS_OF_BETWEENNESS)
        return ", or cost_column => '' to count hops";
    return layout->cost_use == COSTS_OF_PLACES ? "" : ", or \"allow\" to use their costs";
}

static bool refuse_row(const Assignment *assignment, const Input *input, const EdgeLayout *layout,
                       uint64_t number)
{
    Value values[EDGE_COLUMNS_AT_MOST];
    uint8_t nulls[EDGE_COLUMNS_AT_MOST];
    Chunk row = {.values = values, .nulls = nulls, .stride = 1};
    if (!input_read_row(input, number, &row))
        return false;

    Edge edge = read_edge(layout, &row, 0);
    IdSpelling source = assignment_spell(assignment, edge.source);
    IdSpelling target = assignment_spell(assignment, edge.target);
    Error error;
    if (edge.fault == FAULT_NAN) {
        error = error_make(SQLSTATE_INVALID_VALUE, "the edge from %s to %s has a %s of NaN",
                           source.text, target.text, word_for_cost(layout));
        error_hint(&error, "Use NULL or Infinity for an edge that cannot be traveled.");
    } else if (edge.fault == FAULT_ONEWAY) {
        error = error_make(SQLSTATE_INVALID_VALUE,
                           "the edge from %s to %s is one-way, but has a cost for the other way",
                           source.text, target.text);
        error_hint(&error,
                   "To close that way, pass options => '{\"oneway_column\": \"%.*s\"}'. To go by "
                   "the costs alone, give that option as \"\".",
                   (int)sizeof layout->oneway_name, layout->oneway_name);
    } else if (edge.fault == FAULT_PENALTY) {
        error = error_make(SQLSTATE_INVALID_VALUE,
                           "could not tell whether the edge from %s to %s is one-way, since its "
                           "other costs are %s and %s",
                           source.text, target.text,
                           spell_real(values[layout->sign_columns[0]].real).text,
                           spell_real(values[layout->sign_columns[1]].real).text);
        error_hint(&error, "If such a cost closes its direction, make it -1 in a view. If both "
                           "directions are open, pass the cost column as reverse_cost_column too.");
    } else {
        error = error_make(SQLSTATE_INVALID_VALUE, "the edge from %s to %s has a negative %s, %s",
                           source.text, target.text, word_for_cost(layout),
                           spell_real(values[layout->cost_column].real).text);
        error_hint(&error, "Pass options => '{\"negative\": \"skip\"}' to leave such edges out%s.",
                   way_to_keep_negatives(layout));
    }
    if (layout->id_column != NO_COLUMN && !nulls[layout->id_column])
        error_detail(&error, "Its id is %s.",
                     assignment_spell(assignment, values[layout->id_column].integer).text);
    return monitor_fail(workspace_monitor(input->workspace), &error);
}

CostRange cost_range_of(const Survey *survey)
{
    CostRange range = {1, 1, survey->largest_magnitude, survey->has_zero_costs,
                       survey->has_negative_costs};
    if (survey->positive_costs > 0) {
        range.least_positive = survey->least_positive_cost;
        range.typical = exp2((double)survey->exponent_sum / survey->positive_costs + 0.5);
    }
    return range;
}

static bool number_dense_ids(const Input *input, Build *build, uint64_t greatest_key)
{
    Workspace *workspace = input->workspace;
    Graph *graph = &build->graph;
    size_t keys = greatest_key + 1;
    build->bucket_start = ALLOCATE_ZEROED(workspace, uint32_t, keys + 1);
    if (!build->bucket_start || !RUN_PASS(workspace, mark_ends, build, input) ||
        !workspace_accumulate(workspace, build->bucket_start, keys + 1, &graph->vertex_count))
        return false;
    graph->vertex_ids = ALLOCATE(workspace, int64_t, graph->vertex_count);
    return graph->vertex_ids && RUN_PASS(workspace, list_marked_id, build, keys);
}

/* Sources and targets are sorted apart, since that halves the memory and most keys repeat. */
static bool sort_distinct_keys(const Input *input, Build *build, int bits, size_t *count)
{
    Workspace *workspace = input->workspace;
    uint64_t *distinct = NULL;
    *count = 0;
    for (build->key_column = EDGE_SOURCE; build->key_column <= EDGE_TARGET; build->key_column++) {
        size_t more = input->rows;
        build->keys = ALLOCATE(workspace, uint64_t, more);
        if (!build->keys || !RUN_PASS(workspace, gather_key, build, input) ||
            !workspace_sort_unique(workspace, build->keys, &more, bits))
            return false;
        uint64_t *joined = ALLOCATE(workspace, uint64_t, *count + more);
        if (!joined || !workspace_copy(workspace, joined, build->keys, more * sizeof *joined) ||
            !workspace_copy(workspace, joined + more, distinct, *count * sizeof *joined))
            return false;
        RELEASE(workspace, build->keys, distinct);
        distinct = joined;
        *count += more;
    }
    build->keys = distinct;
    return workspace_sort_unique(workspace, distinct, count, bits);
}

static bool number_sparse_ids(const Input *input, Build *build, uint64_t greatest_key)
{
    Workspace *workspace = input->workspace;
    Graph *graph = &build->graph;
    size_t count;
    if (!sort_distinct_keys(input, build, bit_length(greatest_key), &count))
        return false;
    graph->vertex_count = count;
    graph->vertex_ids = ALLOCATE(workspace, int64_t, count);
    if (!graph->vertex_ids || !RUN_PASS(workspace, list_sorted_id, build, count))
        return false;
    RELEASE(workspace, build->keys);

    /* This makes about as many buckets as there are vertices. */
    build->bucket_shift = bit_length(greatest_key) - bit_length(count);
    size_t buckets = (greatest_key >> build->bucket_shift) + 1;
    build->bucket_start = ALLOCATE(workspace, uint32_t, buckets + 1);
    return build->bucket_start && RUN_PASS(workspace, find_bucket_start, build, buckets) &&
           workspace_copy(workspace, build->bucket_start + buckets, &graph->vertex_count,
                          sizeof graph->vertex_count);
}

static bool number_ids(const Input *input, Build *build, const Survey *survey)
{
    build->least_id = survey->least_id;
    uint64_t greatest_key = key_of(build, survey->greatest_id);
    return greatest_key < 2 * input->rows ? number_dense_ids(input, build, greatest_key)
                                          : number_sparse_ids(input, build, greatest_key);
}

static bool count_degrees(const Input *input, Build *build, const BuiltGraph *whole)
{
    Workspace *workspace = input->workspace;
    Graph *graph = &build->graph;
    size_t entries = (size_t)graph->vertex_count + 1;
    if (!RUN_PASS(workspace, number_ends, build, input))
        return false;
    RELEASE(workspace, build->bucket_start);
    if (whole && whole->has_twins)
        build->layout.oneway_rule = ONEWAY_HAS_TWINS;
    else if (!whole && !detect_twins_in_rows(input, build))
        return false;
    graph->first_arc = ALLOCATE_ZEROED(workspace, uint32_t, entries);
    return graph->first_arc && RUN_PASS(workspace, count_arc, build, input) &&
           workspace_accumulate(workspace, graph->first_arc, entries, &graph->arc_count);
}

bool graph_allocate_arcs(Workspace *workspace, const EdgeLayout *layout, const Survey *survey,
                         Graph *graph)
{
    graph->heads = ALLOCATE(workspace, uint32_t, graph->arc_count);
    if (layout->cost_column != NO_COLUMN || layout->reverse_cost_column != NO_COLUMN)
        graph->costs = ALLOCATE(workspace, double, graph->arc_count);
    if (layout->id_column != NO_COLUMN)
        graph->edge_ids = ALLOCATE(workspace, int64_t, graph->arc_count);
    bool has_null_ids =
        layout->id_column != NO_COLUMN && (survey->null_columns >> layout->id_column & 1);
    if (has_null_ids || last_tail_end(layout) == EDGE_TARGET)
        graph->arc_flags = ALLOCATE(workspace, uint8_t, graph->arc_count);
    return monitor_running(workspace_monitor(workspace));
}

static bool fill_arcs(const Input *input, Build *build, const Survey *survey)
{
    Workspace *workspace = input->workspace;
    if (input->parts)
        build->arc_parts = ALLOCATE(workspace, uint16_t, build->graph.arc_count);
    return graph_allocate_arcs(workspace, &build->layout, survey, &build->graph) &&
           RUN_PASS(workspace, place_arc, build, input);
}

static bool list_idle_rows(const Input *input, Build *build, uint32_t count)
{
    Workspace *workspace = input->workspace;
    if (count == 0)
        return true;
    build->idle_rows = ALLOCATE(workspace, IdleRow, count);
    build->idle_rows_listed = ALLOCATE_ZEROED(workspace, uint32_t, 1);
    bool done = build->idle_rows && build->idle_rows_listed &&
                RUN_PASS(workspace, list_idle_row, build, input);
    RELEASE(workspace, build->idle_rows_listed);
    return done;
}

bool graph_build(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                 const BuiltGraph *whole, BuiltGraph *built)
{
    Monitor *monitor = workspace_monitor(input->workspace);
    static _Atomic uint64_t graphs_built;
    *built = (BuiltGraph){.rows = input->rows, .is_directed = layout->directed};
    built->links = built->topology = built->serial = ++graphs_built;
    const Survey *survey = &built->survey;
    if (input->parts)
        built->part_surveys = ALLOCATE(assignment->host, Survey, input->part_count);
    if (!monitor_running(monitor) || !survey_input(input, layout, built))
        return false;
    if (survey->first_faulty_row != NO_ROW)
        return refuse_row(assignment, input, layout, survey->first_faulty_row);

    Build build = {.layout = *layout, .graph.cost_range = cost_range_of(survey)};
    if (!list_idle_rows(input, &build, survey->rows_without_arcs))
        return false;
    if (survey->least_id <= survey->greatest_id) {
        monitor_advance(monitor, 1, BUILD_STAGES);
        if (!number_ids(input, &build, survey))
            return false;
        monitor_advance(monitor, 2, BUILD_STAGES);
        if (!count_degrees(input, &build, whole))
            return false;
        monitor_advance(monitor, 3, BUILD_STAGES);
        if (!fill_arcs(input, &build, survey))
            return false;
    }
    built->graph = build.graph;
    built->idle_rows = build.idle_rows;
    built->arc_parts = build.arc_parts;
    built->has_twins = build.layout.oneway_rule == ONEWAY_HAS_TWINS;
    input_release(input);
    return workspace_finish(input->workspace);
}

bool graph_allocate_like(Workspace *workspace, const Graph *model, Graph *graph)
{
    graph->cost_range = model->cost_range;
    graph->first_arc = ALLOCATE_ZEROED(workspace, uint32_t, (size_t)graph->vertex_count + 1);
    graph->heads = ALLOCATE(workspace, uint32_t, graph->arc_count);
    graph->costs = model->costs ? ALLOCATE(workspace, double, graph->arc_count) : NULL;
    graph->edge_ids = model->edge_ids ? ALLOCATE(workspace, int64_t, graph->arc_count) : NULL;
    graph->arc_flags = model->arc_flags ? ALLOCATE(workspace, uint8_t, graph->arc_count) : NULL;
    return monitor_running(workspace_monitor(workspace));
}

static void *copy_array(Workspace *gpu, Workspace *to, const void *array, size_t count, size_t size)
{
    return array ? workspace_download(gpu, to, array, count * size) : NULL;
}

bool graph_copy(Workspace *gpu, Workspace *to, Graph *graph)
{
    size_t vertices = graph->vertex_count;
    size_t arcs = graph->arc_count;
    graph->vertex_ids = copy_array(gpu, to, graph->vertex_ids, vertices, sizeof(int64_t));
    graph->first_arc = copy_array(gpu, to, graph->first_arc, vertices + 1, sizeof(uint32_t));
    graph->heads = copy_array(gpu, to, graph->heads, arcs, sizeof(uint32_t));
    graph->costs = copy_array(gpu, to, graph->costs, arcs, sizeof(double));
    graph->edge_ids = copy_array(gpu, to, graph->edge_ids, arcs, sizeof(int64_t));
    graph->arc_flags = copy_array(gpu, to, graph->arc_flags, arcs, sizeof(uint8_t));
    return monitor_running(workspace_monitor(gpu));
}

void *graph_transpose(Assignment *assignment, const void *built)
{
    Workspace *workspace = assignment->device;
    const Graph *graph = &((const BuiltGraph *)built)->graph;
    Graph *transposed = ALLOCATE(assignment->host, Graph, 1);
    Transposition transposition = {*graph, *graph};
    Graph *new = &transposition.transposed;
    if (!transposed || !graph_allocate_like(workspace, graph, new) ||
        !RUN_PASS(workspace, count_transposed_arc, &transposition, graph, 1) ||
        !workspace_accumulate(workspace, new->first_arc, (size_t) new->vertex_count + 1,
                              &new->arc_count) ||
        !RUN_PASS(workspace, place_transposed_arc, &transposition, graph, 1) ||
        !workspace_finish(workspace))
        return NULL;
    *transposed = *new;
    return transposed;
}
