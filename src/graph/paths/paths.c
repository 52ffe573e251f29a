/* Makes rows of the paths to a batch's goals, in parts of about PART_ROWS rows. */
#include "graph/paths/query.h"

#define PART_ROWS ((uint32_t)1 << 20)

static GoalRows goals_of(const Query *query)
{
    return (GoalRows){.search = query->search,
                      .writer.format = query->asked->format,
                      .backward = query->plan.backward,
                      .lengths = query->device_path_lengths,
                      .first_item = query->next_item};
}

static bool measure_next_batch(Query *query)
{
    Workspace *device = query->assignment->device;
    RELEASE(query->assignment->host, query->path_lengths);
    query->next_item = 0;
    query->part = (Chunk){0};
    if (!batch_run_next(query))
        return false;
    query->path_lengths = ALLOCATE(query->assignment->host, uint32_t, query->item_count);
    query->device_path_lengths = ALLOCATE(device, uint32_t, query->item_count);
    GoalRows goals = goals_of(query);
    return query->path_lengths && goals.lengths &&
           RUN_PASS(device, measure_path, &goals, query->item_count) &&
           workspace_copy(device, query->path_lengths, goals.lengths,
                          query->item_count * sizeof(uint32_t));
}

bool paths_next_part(Query *query)
{
    if (query->next_item == query->item_count && !measure_next_batch(query))
        return false;
    Workspace *device = query->assignment->device;
    RELEASE(device, query->part.values);
    PathRows paths = {goals_of(query), NULL};

    /* The host's lengths are not needed again, and become each path's first row. */
    uint32_t *first_rows = query->path_lengths + query->next_item;
    uint32_t items = 0;
    uint32_t rows = 0;
    for (; query->next_item < query->item_count && rows < PART_ROWS; query->next_item++, items++) {
        uint32_t length = first_rows[items];
        first_rows[items] = rows;
        rows += length;
    }
    query->is_last_part =
        query->next_item == query->item_count && query->next_origin == query->plan.origin_count;

    paths.goals.first_rows = workspace_upload(device, first_rows, items * sizeof *first_rows);
    paths.steps = ALLOCATE(device, PathStep, rows);
    paths.goals.writer = query_allocate_part(query, rows);
    bool done = monitor_running(workspace_monitor(device)) &&
                RUN_PASS(device, trace_path, &paths, items) &&
                RUN_PASS(device, write_step, &paths, rows);
    RELEASE(device, paths.steps, paths.goals.first_rows);
    return done;
}
