/*
 * Chooses how a query is answered: by searching the graph, or by one of three uses of its
 * hierarchy.
 *
 * - Corridors (corridor.c) give routes, with the rows of a search. They run on the CPU, and do with
 *   a hierarchy whose costs are slightly out of date.
 * - Labels (labels.c) give distances between lists.
 * - Sweeps (sweep.c) give the distances to all vertices. Those are a search's, bit for bit, only if
 *   no sum is rounded, and only then can trees and paths be made from them.
 *
 * Of those that can answer, the one with the least estimated time is taken. The estimates need only
 * be right within a few times, since the strategies mostly differ by far more.
 */
#include "engine/threads.h"
#include "graph/paths/query.h"
#include "graph/paths/upkeep.h"

/* Nanoseconds on road networks, for one of the CPU's threads or for all of a GPU. */
typedef struct Speeds {
    double per_call;  /* of a search, whose rounds follow one another */
    double per_level; /* of a label or a sweep, likewise */
    double searched_arc;
    double swept_edge;
    double label_edge;
    double joined_entry;
    double customized_share;
} Speeds;

static const Speeds speeds[DEVICE_KINDS] = {
    [DEVICE_CPU] = {5e4, 0, 20, 6, 2, 0.2, 25},
    [DEVICE_GPU] = {1e6, 2000, 0.17, 0.02, 0.02, 0.005, 0.05},
};

/* One search has too little to do at a time for more. */
#define THREADS_PER_SEARCH 4
/* A corridor looks at about this many labels' edges. */
#define LABELS_PER_CORRIDOR 8
#define SETTLED_VERTEX_NS 600
#define SCOUTED_ARC_NS 50
/* A scout is sent ahead only if its failure would add no more than one part in this many. */
#define SCOUT_SHARE 4
/* A level of a sweep is at least one thread's loop over a vertex's edges. */
#define SWEEP_LEVELS_PER_LABEL_LEVEL 10

/* A corridor may always settle this many vertices, and a few times those along a map's side. */
#define LEAST_BUDGET 1024
#define LEAST_BUDGET_PER_SIDE 4

static bool has_own_weights(const Query *query)
{
    const Exclusions *exclusions = &query->exclusions;
    return query->terrain.drift->count > 0 || exclusions->edge_count > 0 ||
           exclusions->max_cost < built_of(query)->graph.cost_range.largest_magnitude;
}

static uint32_t most_goals(const Plan *plan)
{
    uint32_t most = 0;
    for (uint32_t i = 0; i < plan->origin_count; i++)
        most = GREATER(most, plan->origins[i].goal_count);
    return most;
}

double customization_ns(const Workspace *device, const Hierarchy *hierarchy)
{
    const Speeds *speed = &speeds[workspace_device(device)->status.kind];
    uint32_t height = hierarchy->on_device.height;
    double shares = hierarchy->contraction.levels[height].first_share;
    return height * speed->per_level +
           shares * speed->customized_share / (workspace_is_gpu(device) ? 1 : threads_limit());
}

/* Infinite for a strategy that cannot answer. */
static void estimate_times(const Query *query, double ns[STRATEGIES])
{
    const PathParameters *asked = query->asked;
    const Plan *plan = &query->plan;
    const Hierarchy *hierarchy = query->terrain.hierarchy;
    const Speeds *speed = &speeds[workspace_device(query->home)->status.kind];
    double threads = threads_limit();
    double origins = plan->origin_count;
    double items = (double)plan_items(plan);
    double share = workspace_is_gpu(query->home) ? 1 : 1 / threads;
    double label_edges = hierarchy->contraction.label_edges;
    double height = hierarchy->on_device.height;
    /* Only distances may be rounded otherwise, and not where that decides on a row. */
    bool may_round = asked->question == ASK_DISTANCES && asked->max_distance == INFINITE_COST;
    bool has_exact_sums = hierarchy->has_exact_sums && query->terrain.drift->count == 0;

    for (Strategy strategy = 0; strategy < STRATEGIES; strategy++)
        ns[strategy] = INFINITY;
    double search_share = share < 1 ? GREATER(share, 1 / (origins * THREADS_PER_SEARCH)) : 1;
    ns[BY_SEARCH] =
        speed->per_call + origins * query->graph.arc_count * speed->searched_arc * search_share;
    if (plan->goals && query->terrain.drift->count <= MAX_DRIFTED_ARCS)
        ns[BY_CORRIDORS] = items / LESSER(items, threads) * LABELS_PER_CORRIDOR * label_edges *
                           speeds[DEVICE_CPU].label_edge;
    if (!may_round && !has_exact_sums)
        return;
    if (plan->goals && asked->question == ASK_DISTANCES &&
        most_goals(plan) <= labels_that_fit(query->home, hierarchy)) {
        double labels = origins + (plan->item_of_pair ? items : plan->origins->goal_count);
        ns[BY_LABELS] =
            height * speed->per_level +
            (labels * label_edges * speed->label_edge + items * height * speed->joined_entry) *
                share +
            has_own_weights(query) * customization_ns(query->home, hierarchy);
    }
    /* Within a limit, a search sees only a part of the graph. */
    if (!has_own_weights(query) &&
        (asked->max_distance == INFINITE_COST || asked->method == METHOD_HIERARCHY))
        ns[BY_SWEEPS] = ceil(origins / (double)batch_lanes(query)) * height * speed->per_level *
                            SWEEP_LEVELS_PER_LABEL_LEVEL +
                        origins * hierarchy->on_device.edge_count * speed->swept_edge *
                            (share < 1 ? GREATER(share, 1 / origins) : 1);
}

/*
 * A hierarchy takes as long for near goals as for far ones, and a scout does not. So where the
 * searches would be scouted, one is sent ahead to see.
 */
static bool stays_near(const Query *query, double ns)
{
    const Plan *plan = &query->plan;
    const Graph *graph = &query->terrain.adjacency.graph;
    const Origin *origin = plan->origins;
    if ((workspace_is_gpu(query->home) && plan->origin_count > 1) || !plan->goals ||
        ns < (double)cpu_scout_budget(graph) * SCOUTED_ARC_NS * SCOUT_SHARE)
        return false;
    Workspace *host = query->assignment->on_cpu;
    Search search = search_on_host(query, graph);
    SearchEnds ends = {&(uint32_t){origin->vertex}, 1,
                       UPLOAD(host, uint32_t, plan->goals, origin->goal_count), origin->goal_count};
    bool is_near = ends.goals && cpu_scout(host, &search, &ends) &&
                   (double)search.graph.arc_count * SCOUTED_ARC_NS * plan->origin_count < ns;
    workspace_release_all(host);
    return is_near;
}

static Strategy quickest(const Query *query, const double ns[STRATEGIES])
{
    Strategy best = BY_CORRIDORS;
    for (Strategy strategy = best; strategy < STRATEGIES; strategy++)
        best = ns[strategy] < ns[best] ? strategy : best;
    if (query->asked->method == METHOD_HIERARCHY)
        return ns[best] < INFINITY ? best : BY_SEARCH;
    return ns[best] < ns[BY_SEARCH] && !stays_near(query, ns[best]) ? best : BY_SEARCH;
}

/* Ties, closures and old costs can widen corridors. They may take half of what a search would. */
static uint64_t corridor_budget(const Query *query, double search_ns)
{
    double items = (double)GREATER(plan_items(&query->plan), 1);
    double share = search_ns / 2 / SETTLED_VERTEX_NS / items * LESSER(items, threads_limit());
    return (uint64_t)(share + GREATER(LEAST_BUDGET,
                                      LEAST_BUDGET_PER_SIDE * sqrt(query->graph.vertex_count)));
}

/* Points the query at the graph in its own device's memory, turned as its searches need it. */
static bool use_whole_graph(Query *query)
{
    const Graph *graph = query->terrain.is_transposed
                             ? assignment_derive(query->assignment, GRAPH_EDGES, graph_transpose)
                             : &built_of(query)->graph;
    if (graph)
        query->graph = *graph;
    return graph != NULL;
}

bool strategy_fall_back(Query *query)
{
    Assignment *assignment = query->assignment;
    workspace_release_all(assignment->device);
    assignment->device = query->home;
    query->strategy = BY_SEARCH;
    query->terrain = (Terrain){.is_transposed = query->terrain.is_transposed};
    assignment_release_index(assignment);
    return use_whole_graph(query);
}

void strategy_orient(Query *query)
{
    const PathParameters *asked = query->asked;
    bool turns = asked->reverse != query->plan.backward && query->plan.origin_count > 0;
    query->flips_arcs = turns && !asked->layout.directed;
    query->terrain.is_transposed = turns && asked->layout.directed;
}

bool strategy_choose(Query *query)
{
    Assignment *assignment = query->assignment;
    const PathParameters *asked = query->asked;
    Terrain *terrain = &query->terrain;
    strategy_orient(query);
    if (!terrain->hierarchy || query->plan.origin_count == 0 || floyd_warshall_wins(query))
        return strategy_fall_back(query);

    double ns[STRATEGIES];
    estimate_times(query, ns);
    query->strategy = quickest(query, ns);
    if (query->strategy == BY_SEARCH)
        return strategy_fall_back(query);
    terrain->exclusions = query->exclusions;
    terrain->max_distance = asked->max_distance;
    terrain->budget =
        asked->method == METHOD_HIERARCHY ? UINT64_MAX : corridor_budget(query, ns[BY_SEARCH]);
    query->weights = has_own_weights(query) ? NULL : terrain->hierarchy->weights;
    if (query->strategy == BY_CORRIDORS && assignment->may_leave_gpu)
        assignment->device = assignment->on_cpu;
    return query->strategy != BY_SWEEPS || use_whole_graph(query);
}

bool strategy_weigh(Query *query)
{
    if (!query->weights)
        query->weights = hierarchy_customize(query->home, query->terrain.hierarchy, &query->graph,
                                             exclusions_on_device(query), &(CostFlags){0});
    return query->weights != NULL;
}

void strategy_forget(Query *query)
{
    query->goal_labels = (Labels){0};
    if (query->strategy == BY_LABELS && has_own_weights(query))
        query->weights = NULL;
}
