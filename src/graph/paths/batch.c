/*
 * Runs the searches of a plan, a batch of origins at a time.
 *
 * One search seldom has enough work to fill a GPU, so the origins of a batch run side by side, as
 * the lanes of one search (search_steps.h). A batch has as many lanes as suit the device and fit in
 * half of its free memory. Where the order of the result allows, its rows are returned before the
 * next batch runs, so a LIMIT saves work, and memory does not grow with the number of origins.
 *
 * A search that has goals or a greatest distance may stay near its origin, and so may each of many
 * in a graph of small pieces. It is first tried by a scout (cpu_scout.c), whose cost does not
 * depend on the size of the graph. After each failure in a row, about twice as many batches pass
 * before the next attempt, so long routes lose little to it.
 *
 * Lanes do not affect each other, so the rows are the same however the origins are batched.
 */
#include "engine/threads.h"
#include "graph/paths/query.h"
#include "graph/paths/search.h"

/* A GPU wants many lanes, to fill its rounds. A CPU wants few, to stay in its caches. */
#define GPU_STATES ((uint64_t)1 << 26)
#define CPU_STATES ((uint64_t)1 << 20)
#define CPU_LANES_PER_THREAD 4
#define MAX_LANES 32768
#define SEARCH_BYTES_PER_STATE 48
#define NEGATIVE_BYTES_PER_STATE 32
#define SORT_BYTES_PER_STATE 32
#define MAX_SCOUT_FAILURES 10
/* In a smaller graph, a GPU serves many origins sooner side by side than by scouting each. */
#define GPU_SCOUTS_EACH_FROM_VERTICES ((uint32_t)1 << 23)

static bool is_on_cpu(const Query *query)
{
    return !workspace_is_gpu(query->assignment->device);
}

static bool is_masked(const Query *query)
{
    return (query->graph.cost_range.has_negative && !query->asked->count_hops) ||
           query->asked->method == METHOD_MASK;
}

Exclusions exclusions_on_device(const Query *query)
{
    Exclusions exclusions = query->exclusions;
    if (exclusions.edge_count > 0)
        exclusions.edge_ids = workspace_upload(query->assignment->device, exclusions.edge_ids,
                                               exclusions.edge_count * sizeof(int64_t));
    return exclusions;
}

static Search blank_search(const Query *query)
{
    const PathParameters *asked = query->asked;
    return (Search){
        .graph = query->graph,
        .lane_count = 1,
        .max_distance = asked->max_distance,
        .costs = asked->count_hops ? NULL : query->graph.costs,
        .cost_range = asked->count_hops ? unit_costs : query->graph.cost_range,
        .is_restricted =
            query->exclusions.edge_count > 0 || query->exclusions.max_cost != INFINITE_COST,
        .exclusions = exclusions_on_device(query),
    };
}

uint64_t batch_lanes(const Query *query)
{
    uint64_t vertices = query->graph.vertex_count;
    uint64_t bytes_per_state = SEARCH_BYTES_PER_STATE;
    if (query->graph.cost_range.has_negative && !query->asked->count_hops)
        bytes_per_state += NEGATIVE_BYTES_PER_STATE;
    if (query->asked->pairing == NO_TARGETS)
        bytes_per_state +=
            SORT_BYTES_PER_STATE + chunk_bytes(1, query->asked->format.field_count, true);
    uint64_t free_bytes = device_room(workspace_device(query->assignment->device));
    uint64_t lanes = is_on_cpu(query)
                         ? GREATER(CPU_STATES / vertices, CPU_LANES_PER_THREAD * threads_limit())
                         : GPU_STATES / vertices;
    lanes = LESSER(lanes, free_bytes / 2 / bytes_per_state / vertices);
    /* States, and the arcs of one round, are counted in 31 bits. */
    lanes = LESSER(lanes, INT32_MAX / GREATER(vertices, query->graph.arc_count));
    return GREATER(LESSER(lanes, MAX_LANES), 1);
}

/* The end of the run of origins that are all known, or all unknown, within the limits. */
static uint32_t end_of_batch(const Query *query, uint64_t max_lanes)
{
    const Origin *origins = query->plan.origins;
    uint32_t first = query->first_origin;
    uint32_t end = first + 1;
    uint64_t items = origins[first].goal_count;
    while (end < query->plan.origin_count && end - first < max_lanes &&
           (origins[end].vertex == NO_VERTEX) == (origins[first].vertex == NO_VERTEX) &&
           (items += origins[end].goal_count) <= MAX_BATCH_ITEMS)
        end++;
    return end;
}

/* The lanes, the seeds and the goals share one allocation, so they reach the device in one copy. */
typedef struct BatchLayout {
    SearchLane *lanes;
    uint32_t lane_count;
    SearchEnds lists;
    size_t bytes;
} BatchLayout;

static bool lay_out(Query *query, uint32_t end, bool in_one_lane, BatchLayout *layout)
{
    const Plan *plan = &query->plan;
    const Origin *first = &plan->origins[query->first_origin];
    const Origin *last = &plan->origins[end - 1];
    uint32_t origins = end - query->first_origin;
    uint32_t lanes = in_one_lane ? 1 : origins;
    uint32_t goals = plan->goals ? last->first_goal + last->goal_count - first->first_goal : 0;
    size_t bytes = lanes * sizeof(SearchLane) + ((size_t)origins + goals) * sizeof(uint32_t);
    SearchLane *memory = workspace_allocate(query->assignment->host, bytes);
    if (!memory)
        return false;
    uint32_t *seeds = (uint32_t *)(memory + lanes);
    *layout = (BatchLayout){memory, lanes, {seeds, 0, seeds + origins, goals}, bytes};
    if (goals > 0)
        memcpy(layout->lists.goals, plan->goals + first->first_goal, goals * sizeof(uint32_t));

    query->item_count = 0;
    for (uint32_t i = 0; i < origins; i++) {
        if (i < lanes)
            layout->lanes[i] =
                (SearchLane){query->asked->max_distance, 0, first[i].first_goal - first->first_goal,
                             first[i].goal_count,        0, query->item_count};
        query->item_count += first[i].goal_count;
        if (first[i].vertex != NO_VERTEX)
            seeds[layout->lists.seed_count++] =
                first[i].vertex + (in_one_lane ? 0 : i * query->graph.vertex_count);
    }
    query->next_origin = end;
    return true;
}

/* A source that is in no edge still gets its one row, from a graph of such sources with no arcs. */
static bool lay_out_unknown(Query *query, uint32_t end, BatchLayout *layout)
{
    Workspace *device = query->assignment->device;
    const IdList *sources = &query->plan.sources;
    int64_t *ids = ALLOCATE(query->assignment->host, int64_t, end - query->first_origin);
    if (!ids || !lay_out(query, end, true, layout))
        return false;
    uint32_t count = 0;
    for (uint32_t i = query->first_origin; i < end; i++)
        if (sources->vertices[i] == NO_VERTEX) {
            layout->lists.seeds[count] = count;
            ids[count++] = sources->ids[i];
        }
    layout->lists.seed_count = count;
    query->search.graph = (Graph){.vertex_count = count,
                                  .vertex_ids = workspace_upload(device, ids, count * sizeof *ids),
                                  .first_arc = ALLOCATE_ZEROED(device, uint32_t, count + 1)};
    RELEASE(query->assignment->host, ids);
    return monitor_running(workspace_monitor(device));
}

bool scout_is_due(Query *query)
{
    /* Without scouts, all pairs on islands would take the square of the vertices. */
    bool insists_on_sweeps = query->strategy == BY_SWEEPS &&
                             query->asked->method == METHOD_HIERARCHY &&
                             query->asked->pairing != ALL_VERTICES;
    if (is_masked(query) || insists_on_sweeps)
        return false;
    if (query->scout_backoff == 0)
        return true;
    query->scout_backoff--;
    return false;
}

bool scout_has_ended(Query *query, bool succeeded)
{
    if (succeeded && !query->has_swept)
        assignment_set_method(query->assignment, "scout");
    /* The next origins probably reach as far as this one. */
    query->scout_backoff = succeeded ? 0 : (1U << query->scout_failures) - 1;
    query->scout_failures = succeeded ? 0 : LESSER(query->scout_failures + 1, MAX_SCOUT_FAILURES);
    return succeeded;
}

/* All pairs have scouts of their own, in islands.c. */
static bool worth_scouting(Query *query)
{
    bool is_bounded = query->search.stops_early || query->asked->max_distance != INFINITE_COST;
    bool is_one_search = query->plan.origin_count == 1 || query->asked->question == ASK_FOREST;
    bool may_pay = is_one_search ? is_bounded
                                 : is_on_cpu(query) ||
                                       query->graph.vertex_count >= GPU_SCOUTS_EACH_FROM_VERTICES;
    return may_pay && query->asked->pairing != ALL_VERTICES && scout_is_due(query);
}

static bool lay_out_scouted(Query *query, uint32_t end, BatchLayout *layout)
{
    Workspace *device = query->assignment->device;
    if (!lay_out(query, end, true, layout))
        return false;
    if (scout_has_ended(query, RUN_PASS(device, scout, &query->search, &layout->lists)))
        return true;
    RELEASE(query->assignment->host, layout->lanes);
    return false;
}

static uint32_t count_unknown(const Plan *plan)
{
    uint32_t unknown = 0;
    for (uint32_t i = 0; i < plan->origin_count; i++)
        unknown += plan->origins[i].vertex == NO_VERTEX;
    return unknown;
}

/* A forest is one search from all the known sources, then one from the unknown, if any. */
static bool lay_out_forest(Query *query, BatchLayout *layout)
{
    uint32_t count = query->plan.origin_count;
    uint32_t unknown = count_unknown(&query->plan);
    query->first_origin = 0;
    if (unknown == count || query->next_origin > 0)
        return lay_out_unknown(query, count, layout);
    bool done = (worth_scouting(query) && lay_out_scouted(query, count, layout)) ||
                lay_out(query, count, true, layout);
    query->next_origin = count - unknown;
    return done;
}

static void start_search(Query *query)
{
    workspace_release_all(query->assignment->device);
    query->search = blank_search(query);
    query->search.stops_early = query->plan.goals && !is_masked(query);
}

/* If a corridor is too wide, the rest of the query is searched. That gives the same rows. */
static bool lay_out_corridors(Query *query, BatchLayout *layout)
{
    if (!lay_out(query, query->first_origin + 1, true, layout))
        return false;
    if (search_corridors(query, &layout->lists)) {
        assignment_set_method(query->assignment, "hierarchy");
        assignment_set_detail(query->assignment, "settled", query->counts.settled);
        return true;
    }
    RELEASE(query->assignment->host, layout->lanes);
    if (strategy_fall_back(query))
        start_search(query);
    return false;
}

static bool lay_out_batch(Query *query, BatchLayout *layout)
{
    uint32_t first = query->first_origin = query->next_origin;
    if (query->strategy == BY_CORRIDORS && lay_out_corridors(query, layout))
        return true;
    if (!monitor_running(workspace_monitor(query->assignment->device)))
        return false;
    if (query->asked->question == ASK_FOREST)
        return lay_out_forest(query, layout);
    if (query->plan.origins[first].vertex == NO_VERTEX)
        return lay_out_unknown(query, end_of_batch(query, MAX_LANES), layout);
    return (worth_scouting(query) && lay_out_scouted(query, first + 1, layout)) ||
           lay_out(query, end_of_batch(query, batch_lanes(query)), false, layout);
}

bool batch_run_next(Query *query)
{
    Assignment *assignment = query->assignment;
    Search *search = &query->search;
    start_search(query);
    BatchLayout layout;
    if (!monitor_running(workspace_monitor(assignment->device)) || !lay_out_batch(query, &layout))
        return false;
    search->lane_count = layout.lane_count;
    search->state_count = layout.lane_count * search->graph.vertex_count;
    search->lanes = workspace_upload(assignment->device, layout.lanes, layout.bytes);
    size_t goals_offset = layout.lists.goals - layout.lists.seeds;
    RELEASE(assignment->host, layout.lanes);
    if (!search->lanes)
        return false;
    search->seeds = (const uint32_t *)(search->lanes + layout.lane_count);
    search->goals = query->plan.goals ? search->seeds + goals_offset : NULL;

    SearchOptions options = {layout.lists.seed_count, query->asked->question != ASK_DISTANCES,
                             is_masked(query)};
    double origins = query->plan.origin_count;
    monitor_set_share(workspace_monitor(assignment->device), query->first_origin / origins,
                      query->next_origin / origins);
    bool is_whole =
        !search->distances && query->plan.origins[query->first_origin].vertex != NO_VERTEX;
    query->has_searched_far |= is_whole;
    if (is_whole && query->strategy == BY_SWEEPS) {
        assignment_set_method(assignment, "hierarchy");
        query->has_swept = true;
        if (!sweep_batch(query))
            return false;
    }
    if (!search_run(assignment, search, options, &query->counts))
        return false;
    assignment_set_detail(assignment, "searches", query->searches += layout.lane_count);
    assignment_set_detail(assignment, "rounds", query->counts.rounds);
    if (query->counts.relaxed_arcs > 0)
        assignment_set_detail(assignment, "relaxed_arcs", query->counts.relaxed_arcs);
    return true;
}

RowWriter query_allocate_part(Query *query, uint32_t rows)
{
    int columns = query->asked->format.field_count;
    query->part = workspace_allocate_chunk(query->assignment->device, rows, columns);
    query->part.first_row = query->rows_given;
    query->part_size = rows;
    return (RowWriter){query->asked->format, query->part, query->flips_arcs};
}
