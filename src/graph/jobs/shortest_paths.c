/* The shortest-path family as the engine sees it. */
#include <string.h>

#include "common/clock.h"
#include "engine/algorithm/accept.h"
#include "graph/jobs/edges.h"
#include "graph/paths/query.h"

static bool is_valid_format(const RowFormat *format, const JobOrder *order)
{
    if (!is_flag(&format->pgrouting) || !is_between(format->field_count, 1, MAX_FIELDS))
        return false;
    uint64_t ids = 0;
    for (int i = 0; i < format->field_count; i++)
        ids |= (uint64_t)is_between(format->fields[i], FIELD_SOURCE, FIELD_EDGE) << i;
    bool has_text_ids = is_text_column(input_shape(order, GRAPH_EDGES), EDGE_SOURCE);
    return !(has_text_ids && format->pgrouting) &&
           is_result_shape(&order->output, format->field_count, has_text_ids ? ids : 0);
}

static bool is_valid_question(const PathParameters *asked)
{
    if (asked->pairing == NO_TARGETS)
        return asked->question <= ASK_FOREST;
    if (asked->pairing == ALL_VERTICES)
        return asked->question == ASK_DISTANCES;
    return is_between(asked->question, ASK_PATHS, ASK_DISTANCES) &&
           (asked->pairing == EVERY_COMBINATION ||
            (asked->pairing == ONE_TO_ONE && asked->source_count == asked->target_count));
}

static bool accepts_paths(const JobOrder *order)
{
    PathParameters asked;
    READ_PARAMETERS(asked, order);
    uint64_t ids =
        (uint64_t)asked.source_count + asked.target_count + asked.excluded_count + asked.null_count;
    return accepts_edges(order) && is_valid_format(&asked.format, order) &&
           is_valid_question(&asked) && ids * sizeof(Value) <= order->inputs[GRAPH_IDS].bytes &&
           (asked.null_count == 0 || (asked.pairing == ONE_TO_ONE && !asked.format.pgrouting)) &&
           (asked.excluded_count == 0 || asked.layout.id_column != NO_COLUMN) &&
           asked.max_distance >= 0 && asked.max_cost >= 0 && is_flag(&asked.count_hops) &&
           is_flag(&asked.vertices_must_exist) && is_flag(&asked.reverse);
}

static bool make_next_part(Query *query)
{
    Question question = query->asked->question;
    Monitor *monitor = workspace_monitor(query->home);
    query->parts_made++;
    query->part_used = query->part_size = 0;
    /* Pairs of unknown vertices have rows without any search. */
    if (query->plan.origin_count == 0 &&
        !(question == ASK_DISTANCES && query->asked->pairing == ONE_TO_ONE))
        return query->is_last_part = true;

    monitor_enter(monitor, PHASE_COMPUTE);
    double began = clock_ms();
    query->has_searched_far = false;
    bool done = question == ASK_DISTANCES ? distances_next_part(query)
                : question == ASK_PATHS   ? paths_next_part(query)
                                          : trees_next_part(query);
    Workspace *device = query->assignment->device;
    /* Only the rows stay, however long a cursor takes to read them. */
    if (done && query->is_last_part) {
        workspace_release_all_but(device, query->part.values);
        query->matrix = NULL;
        strategy_forget(query);
    }
    done = done && workspace_finish(device);
    upkeep_count_time(query, clock_ms() - began);
    monitor_enter(monitor, PHASE_RETURN);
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
    query->part_size = query->next_corridor = query->corridor_count = 0;
    query->is_last_part = false;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)column;
    return stpcpy(text, query_word(result, cell));
}

/* A hierarchy has the ids on the host, which spares a trip to the GPU. */
static bool plan(Query *query)
{
    if (!query->terrain.hierarchy)
        return plan_query(query, &query->graph);
    query->assignment->device = query->assignment->on_cpu;
    bool done = plan_query(query, &query->terrain.adjacency.graph);
    query->assignment->device = query->home;
    return done;
}

static JobResult *run(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    const PathParameters *asked = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    Query *query = ALLOCATE(assignment->host, Query, 1);
    if (!query || (asked->format.pgrouting && built->survey.null_columns &&
                   !refuse_nulls(assignment, &asked->layout, built->survey.null_columns)))
        return NULL;
    *query = (Query){{.next_rows = next_rows, .rewind = rewind_rows, .spell = spell},
                     assignment,
                     asked,
                     .graph = built->graph,
                     .home = assignment->device};
    query->result.longest_text = query_longest_word(query);
    report_graph(assignment, built, asked->format.pgrouting);
    return upkeep_find_hierarchy(query) && plan(query) && report_unknown_edges(query) &&
                   strategy_choose(query)
               ? &query->result
               : NULL;
}

const Algorithm shortest_paths = {
    .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {"ids", ONE_VALUE, .is_optional = true}},
    .accepts = accepts_paths,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
