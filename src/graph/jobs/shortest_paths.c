/* The shortest-path family as the engine sees it. */
#include <inttypes.h>
#include <string.h>

#include "graph/jobs/accept.h"
#include "graph/paths/exclusions.h"
#include "graph/paths/query.h"

static void *build(Assignment *assignment, Input *input)
{
    const PathParameters *asked = assignment->parameters;
    BuiltGraph *built = ALLOCATE(assignment->host, BuiltGraph, 1);
    return built && graph_build(assignment, input, &asked->layout, asked->oneway_name, built)
               ? built
               : NULL;
}

static bool refuse_nulls(const Assignment *assignment, const EdgeLayout *layout,
                         uint32_t null_columns)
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

/* Said on every call, so that a resident graph answers just as a new one does. */
static bool report_rows(Assignment *assignment, const BuiltGraph *built)
{
    const PathParameters *asked = assignment->parameters;
    if (asked->format.pgrouting)
        return !built->null_columns ||
               refuse_nulls(assignment, &asked->layout, built->null_columns);
    if (built->rows_without_arcs > 0) {
        Error notice = error_make(SQLSTATE_SUCCESS, "skipped %" PRIu32 " of %" PRIu64 " rows",
                                  built->rows_without_arcs, built->rows);
        error_detail(&notice, "A row with a NULL end, or a NULL%s or infinite cost, is no arc.",
                     asked->layout.negative == NEGATIVE_SKIP ||
                             costs_tell_directions(&asked->layout)
                         ? ", negative"
                         : "");
        assignment_add_notice(assignment, &notice);
    }
    return true;
}

/* The device workspace must be empty, since all it holds becomes resident. */
static bool turned_graph(Assignment *assignment, BuiltGraph *built, Graph *turned)
{
    monitor_enter(workspace_monitor(assignment->device), PHASE_BUILD);
    resident_begin_extending(assignment->resident);
    if (!built->turned.first_arc &&
        graph_transpose(assignment->device, &built->graph, &built->turned))
        resident_keep(assignment->resident, assignment->device);
    *turned = built->turned;
    resident_end_extending(assignment->resident);
    return turned->first_arc != NULL;
}

static void *start(Assignment *assignment, void *resident)
{
    BuiltGraph *built = resident;
    const PathParameters *asked = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    if (assignment->dictionary)
        assignment->longest_text = assignment_longest_word(assignment);
    Query *query = ALLOCATE(assignment->host, Query, 1);
    if (!query)
        return NULL;
    *query = (Query){.assignment = assignment, .asked = asked, .graph = built->graph};
    if (!report_rows(assignment, built) || !plan_query(query, &built->graph) ||
        !report_unknown_edges(query, built))
        return NULL;
    assignment_set_detail(assignment, "vertices", built->graph.vertex_count);
    assignment_set_detail(assignment, "arcs", built->graph.arc_count);

    bool turns = asked->reverse != query->plan.backward && query->plan.origin_count > 0;
    query->flips_arcs = turns && !asked->layout.directed;
    if (turns && asked->layout.directed && !turned_graph(assignment, built, &query->graph))
        return NULL;
    return query;
}

RowWriter query_allocate_part(Query *query, uint32_t rows)
{
    int columns = query->asked->format.field_count;
    query->part = workspace_allocate_chunk(query->assignment->device, rows, columns);
    query->part.first_row = query->rows_given;
    query->part_size = rows;
    return (RowWriter){query->asked->format, query->part, query->flips_arcs};
}

static bool make_next_part(Query *query)
{
    Question question = query->asked->question;
    Workspace *device = query->assignment->device;
    query->parts_made++;
    query->part_used = query->part_size = 0;
    /* Pairs of unknown vertices have rows without any search. */
    if (query->plan.origin_count == 0 &&
        !(question == ASK_DISTANCES && query->asked->pairing == ONE_TO_ONE))
        return query->is_last_part = true;

    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    bool done = question == ASK_DISTANCES ? distances_next_part(query)
                : question == ASK_PATHS   ? paths_next_part(query)
                                          : trees_next_part(query);
    /* Only the rows stay, however long a cursor takes to read them. */
    if (done && query->is_last_part) {
        workspace_release_all_but(device, query->part.values);
        query->matrix = NULL;
    }
    done = done && workspace_finish(device);
    monitor_enter(workspace_monitor(device), PHASE_RETURN);
    return done;
}

static void report_progress(const Query *query)
{
    double of_part = query->part_size ? (double)query->part_used / (double)query->part_size : 1;
    double origins = query->first_origin + of_part * (query->next_origin - query->first_origin);
    monitor_advance(workspace_monitor(query->assignment->device), origins,
                    query->plan.origin_count);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Query *query = result;
    if (query->part_used == query->part_size && !query->is_last_part && !make_next_part(query))
        return false;
    if (query->asked->question == ASK_DISTANCES) {
        distances_write_rows(query, batch);
    } else {
        batch->rows = LESSER(batch->rows, query->part_size - query->part_used);
        if (batch->rows > 0 &&
            !workspace_copy_rows(query->assignment->device, batch, &query->part, query->part_used,
                                 query->asked->format.field_count))
            return false;
        query->part_used += batch->rows;
    }
    query->rows_given += batch->rows;
    report_progress(query);
    *is_last = query->is_last_part && query->part_used == query->part_size;
    return true;
}

/* The first part is read again if it is still here. Any other has to be computed again. */
static void rewind_rows(void *result)
{
    Query *query = result;
    query->part_used = query->rows_given = 0;
    if (query->parts_made <= 1)
        return;
    query->parts_made = query->next_origin = query->next_item = query->item_count = 0;
    query->part_size = 0;
    query->is_last_part = false;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)column;
    return stpcpy(text, assignment_word(((const Query *)result)->assignment, cell));
}

const Algorithm shortest_paths = {
    .accepts = accepts_paths,
    .build = build,
    .start = start,
    .next_rows = next_rows,
    .rewind = rewind_rows,
    .spell = spell,
    .max_rows = MAX_EDGE_ROWS,
    .gpu_pays_from_rows = 8000,
};
