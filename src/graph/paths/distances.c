/*
 * Distances between pairs. A part is an array of cells in host memory, and rows are made of them
 * only as they are fetched. A matrix searched forward comes a batch of sources at a time; any
 * other has to be whole before its rows can come in order.
 */
#include "graph/paths/query.h"
#include "graph/paths/search.h"

/* Floyd-Warshall does about this many steps in the time that a search relaxes one arc. */
#define MATRIX_STEPS_PER_ARC 32
#define MIN_MATRIX_VERTICES 128
#define MAX_MATRIX_VERTICES 8192
#define MATRIX_ROWS_PER_PART 256

static bool is_held_whole(const Query *query)
{
    return query->plan.backward || query->asked->pairing == ONE_TO_ONE;
}

static bool allocate_cells(Query *query, uint64_t count)
{
    RELEASE(query->assignment->host, query->cells);
    query->cells = ALLOCATE(query->assignment->host, double, count);
    query->part_size = count;
    return query->cells != NULL;
}

static bool start_batch(Query *query)
{
    if (query->strategy != BY_LABELS)
        return batch_run_next(query);
    assignment_set_method(query->assignment, "hierarchy");
    labels_choose_batch(query);
    return true;
}

static bool read_goals(Query *query, double *cells)
{
    if (query->strategy == BY_LABELS)
        return labels_read_batch(query, cells);
    Workspace *device = query->assignment->device;
    GoalRows goals = {.search = query->search,
                      .distances = ALLOCATE(device, double, query->item_count)};
    return goals.distances && RUN_PASS(device, read_goal, &goals, query->item_count) &&
           workspace_copy(device, cells, goals.distances, query->item_count * sizeof *cells);
}

static bool search_everything(Query *query)
{
    const Plan *plan = &query->plan;
    if (!allocate_cells(query, plan_items(plan)))
        return false;
    for (double *next = query->cells; query->next_origin < plan->origin_count;
         next += query->item_count)
        if (!start_batch(query) || !read_goals(query, next))
            return false;
    query->first_origin = 0;
    if (query->asked->pairing == ONE_TO_ONE)
        query->part_size = plan->sources.count;
    return true;
}

/* This must not depend on the device, because Floyd-Warshall and a search round differently. */
bool floyd_warshall_wins(const Query *query)
{
    const Graph *graph = &query->graph;
    uint64_t vertices = graph->vertex_count;
    return query->asked->pairing == ALL_VERTICES &&
           (query->asked->method == METHOD_AUTO || query->asked->method == METHOD_NO_HIERARCHY) &&
           query->asked->max_distance == INFINITE_COST && !graph->cost_range.has_negative &&
           !search_may_overflow(&(Search){.graph = *graph, .cost_range = graph->cost_range}) &&
           vertices >= MIN_MATRIX_VERTICES && vertices <= MAX_MATRIX_VERTICES &&
           (uint64_t)graph->arc_count * MATRIX_STEPS_PER_ARC >= vertices * vertices;
}

static bool solve_matrix(Query *query, uint32_t side)
{
    Workspace *device = query->assignment->device;
    size_t cells = (size_t)side * side;
    Matrix matrix = {query->graph, exclusions_on_device(query), side,
                     ALLOCATE(device, double, cells)};
    query->matrix = matrix.cells;
    assignment_set_method(query->assignment, "floyd_warshall");
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, clear_cell, &matrix, cells) &&
           RUN_PASS(device, enter_arc, &matrix, &matrix.graph, 1) &&
           RUN_PASS(device, floyd_warshall, &matrix);
}

static bool read_matrix_rows(Query *query)
{
    uint32_t vertices = query->graph.vertex_count;
    uint32_t side = round_up(vertices, MATRIX_TILE);
    if (!query->matrix && !solve_matrix(query, side))
        return false;
    query->first_origin = query->next_origin;
    query->next_origin = LESSER(query->first_origin + MATRIX_ROWS_PER_PART, vertices);
    uint32_t rows = query->next_origin - query->first_origin;
    if (!allocate_cells(query, (uint64_t)rows * vertices))
        return false;
    Workspace *device = query->assignment->device;
    size_t width = vertices * sizeof(double);
    Copy copy = {query->cells,          width, query->matrix + (size_t)query->first_origin * side,
                 side * sizeof(double), width, rows};
    return workspace_device(device)->ops->copy(device, &copy);
}

bool distances_next_part(Query *query)
{
    bool done;
    if (is_held_whole(query))
        done = search_everything(query);
    else if (floyd_warshall_wins(query))
        done = read_matrix_rows(query);
    else if ((query->has_pairs = query->asked->pairing == ALL_VERTICES && islands_next_part(query)))
        done = monitor_running(workspace_monitor(query->home));
    else
        done = start_batch(query) && allocate_cells(query, query->item_count) &&
               read_goals(query, query->cells);
    query->is_last_part = query->next_origin == query->plan.origin_count;
    return done;
}

static Record record_of(const Query *query, uint64_t cell)
{
    const Plan *plan = &query->plan;
    if (query->has_pairs) {
        PairDistance pair = ((const PairDistance *)query->pairs.memory)[cell];
        return record_at(pair.source, pair.target, pair.distance);
    }
    if (query->asked->pairing == ONE_TO_ONE) {
        uint32_t item = plan->item_of_pair[cell];
        return record_at(plan->sources.ids[cell], plan->targets.ids[cell],
                         item == NO_VERTEX ? INFINITE_COST : query->cells[item]);
    }
    uint32_t row = (uint32_t)cell / plan->targets.count;
    uint32_t column = (uint32_t)cell % plan->targets.count;
    return record_at(
        plan->sources.ids[query->first_origin + row], plan->targets.ids[column],
        query->cells[plan->backward ? (uint64_t)column * plan->sources.count + row : cell]);
}

void distances_write_rows(Query *query, Chunk *batch)
{
    const RowFormat *format = &query->asked->format;
    RowWriter writer = {*format, *batch, false};
    bool keeps_unreachable = query->asked->pairing == ONE_TO_ONE && !format->pgrouting;
    bool keeps_own_pairs = query->keeps_own_pairs || !format->pgrouting;
    uint32_t rows = 0;
    for (; rows < batch->rows && query->part_used < query->part_size; query->part_used++) {
        Record record = record_of(query, query->part_used);
        if (query->plan.sources.nulls) {
            record.source_is_null = query->plan.sources.nulls[query->part_used];
            record.target_is_null = query->plan.targets.nulls[query->part_used];
        }
        if ((record.distance != INFINITE_COST || keeps_unreachable) &&
            (keeps_own_pairs || record.source != record.target))
            write_record(&writer, rows++, &query->graph, &record);
    }
    batch->rows = rows;
}
