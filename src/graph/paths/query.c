/* The course of a query: it is planned, and its parts are then computed as their rows are read. */
#include "graph/paths/query.h"

#include <string.h>

#include "common/clock.h"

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
    return stpcpy(text, given_word(((const Query *)result)->assignment, cell));
}

Query query_of(Assignment *assignment, const PathParameters *asked)
{
    Query query = {{.next_rows = next_rows, .rewind = rewind_rows, .spell = spell},
                   assignment,
                   asked,
                   .home = assignment->device};
    query.graph = built_of(&query)->graph;
    query.result.longest_text = longest_given_word(assignment);
    return query;
}

/* The ids of a graph that is also on the host are looked up there, to spare a trip to the GPU. */
bool query_plan(Query *query)
{
    if (!query->terrain.adjacency.graph.vertex_ids)
        return plan_query(query, &query->graph);
    query->assignment->device = query->assignment->on_cpu;
    bool done = plan_query(query, &query->terrain.adjacency.graph);
    query->assignment->device = query->home;
    return done;
}
