#include "graph/prepared.h"

#include <inttypes.h>

#include "engine/algorithm/accept.h"

static void *prepare_graph(Assignment *assignment, Input *edges)
{
    BuiltGraph *built = ALLOCATE(assignment->host, BuiltGraph, 1);
    return built && graph_build(assignment, edges, assignment->parameters, NULL, built) ? built
                                                                                        : NULL;
}

static void *revise_graph(Assignment *assignment, Input *edges, const Revision *revision)
{
    BuiltGraph *built = ALLOCATE(assignment->host, BuiltGraph, 1);
    return built && graph_revise(assignment, edges, assignment->parameters, revision, built) ? built
                                                                                             : NULL;
}

void relocate_graph(void *thing, Block *holding)
{
    BuiltGraph *built = thing;
    RELOCATE(holding, built->graph.vertex_ids);
    RELOCATE(holding, built->graph.first_arc);
    RELOCATE(holding, built->graph.heads);
    RELOCATE(holding, built->graph.costs);
    RELOCATE(holding, built->graph.edge_ids);
    RELOCATE(holding, built->graph.arc_flags);
    RELOCATE(holding, built->idle_rows);
    RELOCATE(holding, built->arc_parts);
}

const PreparedType graph_type = {"graph", prepare_graph, revise_graph, relocate_graph};

static void *copy_to_host(Assignment *assignment, const void *prepared)
{
    Graph *graph = UPLOAD(assignment->host, Graph, &((const BuiltGraph *)prepared)->graph, 1);
    return graph && graph_copy(assignment->device, assignment->host, graph) ? graph : NULL;
}

const Graph *graph_on_host(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    return workspace_is_gpu(assignment->device)
               ? assignment_derive(assignment, GRAPH_EDGES, copy_to_host)
               : &built->graph;
}

uint32_t graph_bytes_per_row(const JobOrder *order)
{
    const EdgeLayout *layout = (const EdgeLayout *)order->parameters;
    uint32_t columns = (layout->cost_column != NO_COLUMN) + (layout->id_column != NO_COLUMN);
    return (layout->directed ? 1 : 2) * (sizeof(uint32_t) + columns * sizeof(Value));
}

bool accepts_edges(const JobOrder *order)
{
    const EdgeLayout *layout = (const EdgeLayout *)order->parameters;
    const RowShape *input = input_shape(order, GRAPH_EDGES);
    if (!has_column(input, EDGE_SOURCE, KEY_CELLS) || input->columns > EDGE_COLUMNS_AT_MOST)
        return false;
    unsigned ids = KIND_BIT(input->kinds[EDGE_SOURCE]);
    return has_column(input, EDGE_TARGET, ids) && may_have_column(input, layout->id_column, ids) &&
           may_have_column(input, layout->cost_column, NUMBER_CELLS) &&
           may_have_column(input, layout->reverse_cost_column, NUMBER_CELLS) &&
           may_have_column(input, layout->oneway_column, NUMBER_CELLS) &&
           (layout->sign_columns[0] == NO_COLUMN ||
            (has_column(input, layout->sign_columns[0], NUMBER_CELLS) &&
             has_column(input, layout->sign_columns[1], NUMBER_CELLS))) &&
           is_between(layout->oneway_rule, ONEWAY_MUST_AGREE, ONEWAY_EXPECTS_TWINS) &&
           (input->counts[CELL_TEXT] > 0) == is_text_column(input, EDGE_SOURCE) &&
           layout->negative <= (layout->is_weighted || (layout->pairs_weights && !layout->directed)
                                    ? NEGATIVE_SKIP
                                    : NEGATIVE_ALLOW);
}

bool refuse_nulls(const Assignment *assignment, const EdgeLayout *layout, uint32_t null_columns)
{
    int column = __builtin_ctz(null_columns);
    const char *name = column == EDGE_SOURCE           ? "source"
                       : column == EDGE_TARGET         ? "target"
                       : column == layout->cost_column ? "cost"
                       : column == layout->id_column   ? "id"
                                                       : "reverse_cost";
    return monitor_refuse(workspace_monitor(assignment->device), SQLSTATE_NULL_VALUE,
                          "Leave such rows out, or use -1 for a cost that cannot be traveled.",
                          "column \"%s\" of the edges holds a NULL", name);
}

/* It is said on every call, so that a resident graph answers just as a new one does. */
void report_graph(Assignment *assignment, const BuiltGraph *built, bool is_silent)
{
    const EdgeLayout *layout = assignment->parameters;
    assignment_set_detail(assignment, "vertices", built->graph.vertex_count);
    assignment_set_detail(assignment, "arcs", built->graph.arc_count);
    if (built->survey.rows_without_arcs == 0 || is_silent)
        return;
    Error notice = error_make(SQLSTATE_SUCCESS, "skipped %" PRIu32 " of %" PRIu64 " rows",
                              built->survey.rows_without_arcs, built->rows);
    error_detail(&notice, "A row with a NULL end, or a NULL%s or infinite %s, is no arc.",
                 layout->negative == NEGATIVE_SKIP || costs_tell_directions(layout) ? ", negative"
                                                                                    : "",
                 word_for_cost(layout));
    assignment_add_notice(assignment, &notice);
}

void notice_unknown_edges(Assignment *assignment, IdSpelling example, uint32_t count)
{
    Error notice =
        error_make(SQLSTATE_SUCCESS, "excluded edge %s is the id of no edge", example.text);
    if (count > 1)
        error_detail(&notice, "That holds for %" PRIu32 " of those in exclude_edges.", count);
    error_hint(&notice, "If those ids are from another column, name it with id_column.");
    assignment_add_notice(assignment, &notice);
}
