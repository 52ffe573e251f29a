/*
 * The shortest paths without loops of each pair, which are ranked on the host as their rows are
 * read (src/graph/alternatives/ranking.c).
 *
 * The hierarchy guides the searches only if its weights are the call's own. A closure or a changed
 * cost that it does not know of would make every branch before that place look promising, and one
 * search from the target costs less than searching all of those.
 */
#include "graph/jobs/alternatives.h"

#include "common/clock.h"
#include "graph/alternatives/ranking.h"
#include "graph/paths/search.h"
#include "graph/prepared.h"

/* How far the rows have come. */
typedef struct Cursor {
    uint32_t origin;
    uint32_t goal;
    bool is_ranking; /* the paths of that pair */
    RankedPath path;
    uint32_t next_vertex;
    int64_t paths_given;
    uint64_t rows_given;
} Cursor;

typedef struct Alternatives {
    Query query;
    Guide guide;
    Ranking ranking;
    Cursor at;
    bool could_use_hierarchy;
} Alternatives;

static void *list_incoming(Assignment *assignment, const void *prepared)
{
    const Graph *graph = &((const BuiltGraph *)prepared)->graph;
    Workspace *host = assignment->host;
    Graph arcs = {
        graph->vertex_count, graph->arc_count,
        .first_arc =
            DOWNLOAD(assignment->device, host, uint32_t, graph->first_arc, graph->vertex_count + 1),
        .heads = DOWNLOAD(assignment->device, host, uint32_t, graph->heads, graph->arc_count)};
    Adjacency listed = {.graph = arcs};
    if (!arcs.first_arc || !arcs.heads || !adjacency_list_incoming(host, &listed))
        return NULL;
    RELEASE(host, arcs.first_arc, arcs.heads);
    listed.graph = (Graph){0};
    return UPLOAD(host, Adjacency, &listed, 1);
}

static bool do_without_hierarchy(Query *query)
{
    Assignment *assignment = query->assignment;
    query->terrain = (Terrain){.drift = &no_drift};
    assignment_release_index(assignment);
    const Graph *graph = graph_on_host(assignment);
    if (!graph)
        return false;
    if (query->asked->layout.directed && graph->vertex_count > 0) {
        const Adjacency *listed = assignment_derive(assignment, GRAPH_EDGES, list_incoming);
        if (!listed)
            return false;
        query->terrain.adjacency = *listed;
    }
    query->terrain.adjacency.graph = *graph;
    return true;
}

static void leave_pair(Alternatives *alternatives)
{
    Cursor *at = &alternatives->at;
    at->is_ranking = false;
    at->goal = (at->goal + 1) % alternatives->query.plan.origins[at->origin].goal_count;
    at->origin += at->goal == 0;
}

/* Sets the cursor's path to the next of its pair, or to none and leaves the pair. */
static bool rank_next(Alternatives *alternatives)
{
    const Query *query = &alternatives->query;
    const PathParameters *asked = query->asked;
    Ranking *ranking = &alternatives->ranking;
    Cursor *at = &alternatives->at;
    const Origin *origin = &query->plan.origins[at->origin];
    uint32_t target = query->plan.goals[origin->first_goal + at->goal];
    at->path = (RankedPath){0};
    at->next_vertex = 0;
    bool lacks_paths = !at->is_ranking || ranking->path_count < asked->path_count;
    if ((asked->format.pgrouting && origin->vertex == target) ||
        !(lacks_paths || asked->adds_candidates)) {
        leave_pair(alternatives);
        return true;
    }
    bool is_open = at->is_ranking ? !lacks_paths || ranking_branch_out(ranking)
                                  : ranking_start(ranking, origin->vertex, target);
    if (!is_open || !ranking_next(ranking, &at->path))
        return false;
    at->is_ranking = true;
    at->paths_given += at->path.size > 0;
    if (at->path.size > 0)
        return true;
    leave_pair(alternatives);
    /* A path may be missing only because its length is no float8. */
    if (lacks_paths && alternatives->guide.has_overflowed && asked->max_distance == INFINITE_COST)
        return search_refuse_overflow(workspace_monitor(query->home), &query->graph.cost_range);
    return true;
}

static void write_vertex(Alternatives *alternatives, const RowWriter *writer, uint32_t row)
{
    const Graph *graph = &alternatives->query.terrain.adjacency.graph;
    Cursor *at = &alternatives->at;
    const PathVertex *path = at->path.vertices;
    const PathVertex *here = &path[at->next_vertex++];
    Record record =
        record_at(graph->vertex_ids[path->vertex], graph->vertex_ids[here->vertex], here->distance);
    record.target = graph->vertex_ids[path[at->path.size - 1].vertex];
    record.arc = here->arc;
    record.step = at->next_vertex;
    record.path = at->paths_given;
    write_record(writer, row, graph, &record);
}

static void report(Alternatives *alternatives, uint64_t guided_before, double ms)
{
    Query *query = &alternatives->query;
    const Ranking *ranking = &alternatives->ranking;
    uint64_t guided = alternatives->guide.settled;
    assignment_set_detail(query->assignment, "searches", ranking->searches);
    assignment_set_detail(query->assignment, "settled", guided + ranking->search.settled);
    /* A hierarchy would have spared only the searches from the targets. */
    query->has_searched_far = guided - guided_before > cpu_scout_budget(&query->graph);
    if (alternatives->could_use_hierarchy)
        upkeep_count_time(query, ms);
    monitor_advance(workspace_monitor(query->home), (double)alternatives->at.paths_given,
                    (double)plan_items(&query->plan) * query->asked->path_count);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Alternatives *alternatives = result;
    const Query *query = &alternatives->query;
    Cursor *at = &alternatives->at;
    Monitor *monitor = workspace_monitor(query->home);
    RowWriter writer = {query->asked->format, *batch, query->flips_arcs};
    writer.rows.first_row = at->rows_given;
    monitor_enter(monitor, PHASE_COMPUTE);
    double began = clock_ms();
    uint64_t guided_before = alternatives->guide.settled;
    uint32_t rows = 0;
    while (rows < batch->rows && at->origin < query->plan.origin_count)
        if (at->next_vertex < at->path.size)
            write_vertex(alternatives, &writer, rows++);
        else if (!monitor_running(monitor) || !rank_next(alternatives))
            return false;
    at->rows_given += batch->rows = rows;
    *is_last = at->origin == query->plan.origin_count;
    report(alternatives, guided_before, clock_ms() - began);
    monitor_enter(monitor, PHASE_RETURN);
    return true;
}

static void rewind_rows(void *result)
{
    ((Alternatives *)result)->at = (Cursor){0};
}

static bool prepare_terrain(Alternatives *alternatives)
{
    Query *query = &alternatives->query;
    Terrain *terrain = &query->terrain;
    const PathParameters *asked = query->asked;
    if (query->graph.cost_range.has_negative)
        return monitor_refuse(workspace_monitor(query->home), SQLSTATE_NOT_SUPPORTED,
                              "Use gpu_path for one path, or set the option \"negative\" to "
                              "\"skip\" to leave those edges out.",
                              "several paths cannot be found in a graph with negative costs");
    alternatives->could_use_hierarchy =
        asked->excluded_count == 0 && asked->max_cost >= query->graph.cost_range.largest_magnitude;
    if (alternatives->could_use_hierarchy && !upkeep_find_hierarchy(query))
        return false;
    if ((!terrain->hierarchy || terrain->drift->count > 0) && !do_without_hierarchy(query))
        return false;
    if (!query_plan(query) || !report_unknown_edges(query))
        return false;
    strategy_orient(query);
    terrain->exclusions = query->exclusions;
    terrain->max_distance = asked->max_distance;
    return true;
}

JobResult *alternatives_start(Query *query)
{
    Assignment *assignment = query->assignment;
    Alternatives *alternatives = CREATE(assignment->host, Alternatives, .query = *query);
    if (!alternatives || !prepare_terrain(alternatives))
        return NULL;
    query = &alternatives->query;
    query->result.next_rows = next_rows;
    query->result.rewind = rewind_rows;
    alternatives->guide = (Guide){assignment->host, .terrain = &query->terrain};
    alternatives->ranking.search =
        (SpurSearch){&alternatives->guide, .joins_parallels = query->asked->format.pgrouting};
    assignment_set_method(assignment, query->terrain.hierarchy ? "hierarchy" : "yen");
    if (assignment->may_leave_gpu)
        assignment->device = assignment->on_cpu;
    return &query->result;
}
