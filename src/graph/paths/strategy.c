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
 *
 * A query that has to do without a current hierarchy counts its time towards building one.
 */
#include "common/clock.h"
#include "engine/threads.h"
#include "graph/paths/query.h"
#include "graph/paths/search.h"

/* Nanoseconds on road networks, for one of the CPU's threads or for all of a GPU. */
typedef struct Speeds {
    double per_call;  /* of a search, whose rounds follow one another */
    double per_level; /* of a label or a sweep, likewise */
    double searched_arc;
    double swept_edge;
    double label_edge;
    double joined_entry;
} Speeds;

static const Speeds speeds[DEVICE_KINDS] = {
    [DEVICE_CPU] = {0, 0, 20, 3, 1, 0.2},
    [DEVICE_GPU] = {1e6, 2000, 0.17, 0.02, 0.02, 0.005},
};

/* A corridor looks at about this many labels' edges. */
#define LABELS_PER_CORRIDOR 8
#define SETTLED_VERTEX_NS 300
/* A level of a sweep is at least one thread's loop over a vertex's edges. */
#define SWEEP_LEVELS_PER_LABEL_LEVEL 10

/* What ordering a graph takes, when a server's cores share it. Any build starts a few processes. */
#define BUILD_MS_PER_ARC 0.0003
#define LEAST_BUILD_MS 100
/* Bringing a hierarchy up to date takes at most one part in this many of the time. */
#define RENEWAL_SHARE 4

/* The least that a corridor may settle before it gives up. */
#define LEAST_BUDGET 1024

static const BuiltGraph *built_of(const Query *query)
{
    return query->assignment->prepared[GRAPH_EDGES];
}

static bool may_use_hierarchy(const Query *query)
{
    const PathParameters *asked = query->asked;
    const Graph *graph = &built_of(query)->graph;
    return (asked->method == METHOD_AUTO || asked->method == METHOD_HIERARCHY) &&
           !asked->count_hops && asked->question != ASK_FOREST && graph->arc_count > 0 &&
           !graph->cost_range.has_negative &&
           !search_may_overflow(&(Search){.graph = *graph, .cost_range = graph->cost_range});
}

/* The price of a hierarchy for this version, in time that calls have lost. */
static double price_of_hierarchy(const Query *query, const Hierarchy *hierarchy, bool is_own)
{
    const BuiltGraph *built = built_of(query);
    if (hierarchy && hierarchy_is_current(hierarchy, built))
        return INFINITY;
    if (!hierarchy || hierarchy->is_unsuitable || !is_own)
        return LEAST_BUILD_MS + BUILD_MS_PER_ARC * built->graph.arc_count;
    if (query->terrain.drift && query->terrain.drift->count <= MAX_DRIFTED_ARCS)
        return RENEWAL_SHARE * hierarchy->customize_ms;
    /* This is probably an old snapshot, which should not take it from newer ones for little. */
    if (built->serial < hierarchy->serial)
        return LEAST_BUILD_MS + RENEWAL_SHARE * hierarchy->renew_ms;
    /* It has paid for itself once, and is now of no use until it is renewed. */
    return clock_ms() - hierarchy->built_at < (RENEWAL_SHARE - 1) * hierarchy->renew_ms ? INFINITY
                                                                                        : 0;
}

bool strategy_find_hierarchy(Query *query)
{
    Assignment *assignment = query->assignment;
    const BuiltGraph *built = built_of(query);
    query->home = assignment->device;
    query->hierarchy_price_ms = INFINITY;
    if (!may_use_hierarchy(query))
        return true;
    bool is_own = assignment_find_index(assignment);
    if (query->asked->method == METHOD_HIERARCHY &&
        !assignment_await_index(assignment, &hierarchy_type))
        return false;
    const Hierarchy *hierarchy = assignment->index;
    if (hierarchy && !hierarchy->is_unsuitable && hierarchy->topology == built->topology) {
        query->terrain = (Terrain){
            hierarchy, hierarchy_drift(assignment),
            .adjacency = hierarchy_adjacency(hierarchy, built, workspace_is_gpu(query->home))};
        if (!query->terrain.drift)
            return false;
    }
    query->hierarchy_price_ms = price_of_hierarchy(query, hierarchy, is_own);
    if (hierarchy && hierarchy->is_unsuitable && query->asked->method == METHOD_HIERARCHY) {
        Error notice = error_make(SQLSTATE_SUCCESS, "the graph is searched without a hierarchy");
        error_detail(&notice, "It has no small cuts, so one would need too many shortcuts.");
        assignment_add_notice(assignment, &notice);
    }
    return true;
}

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
    /* Only the distances of a matrix may be rounded otherwise, and not where that decides on a row.
     */
    bool may_round = asked->question == ASK_DISTANCES && asked->max_distance == INFINITE_COST;
    bool has_exact_sums = hierarchy->has_exact_sums && query->terrain.drift->count == 0;

    for (Strategy strategy = 0; strategy < STRATEGIES; strategy++)
        ns[strategy] = INFINITY;
    ns[BY_SEARCH] =
        speed->per_call + origins * query->graph.arc_count * speed->searched_arc * share;
    if (plan->goals && query->terrain.drift->count <= MAX_DRIFTED_ARCS)
        ns[BY_CORRIDORS] = items / LESSER(items, threads) * LABELS_PER_CORRIDOR * label_edges *
                           speeds[DEVICE_CPU].label_edge;
    if (!may_round && !has_exact_sums)
        return;
    if (plan->goals && asked->question == ASK_DISTANCES &&
        most_goals(plan) <= labels_that_fit(query)) {
        double labels = origins + (plan->item_of_pair ? items : plan->origins->goal_count);
        ns[BY_LABELS] =
            height * speed->per_level +
            (labels * label_edges * speed->label_edge + items * height * speed->joined_entry) *
                share +
            has_own_weights(query) * hierarchy->customize_ms * 1e6;
    }
    /* Within a limit, a search sees only a part of the graph. */
    if (!has_own_weights(query) &&
        (asked->max_distance == INFINITE_COST || asked->method == METHOD_HIERARCHY))
        ns[BY_SWEEPS] = ceil(origins / (double)batch_lanes(query)) * height * speed->per_level *
                            SWEEP_LEVELS_PER_LABEL_LEVEL +
                        origins * hierarchy->on_device.edge_count * speed->swept_edge * share;
}

/*
 * A hierarchy takes as long for near goals as for far ones, and a scout does not. So if an origin's
 * goals are many enough to cost more than a scout that fails, one is sent to see.
 */
static bool stays_near(const Query *query, double ns)
{
    const Plan *plan = &query->plan;
    const Graph *graph = &query->terrain.adjacency.graph;
    const Origin *origin = plan->origins;
    if (origin->goal_count <= 1 ||
        ns / plan->origin_count < (double)cpu_scout_budget(graph) * SETTLED_VERTEX_NS / 8)
        return false;
    Workspace *host = query->assignment->on_cpu;
    Search search = {*graph, .lane_count = 1, .max_distance = query->asked->max_distance,
                     .costs = graph->costs};
    SearchEnds ends = {&(uint32_t){origin->vertex}, 1, NULL, plan->goals ? origin->goal_count : 0};
    ends.goals = UPLOAD(host, uint32_t, plan->goals, ends.goal_count);
    bool is_near = ends.goals && cpu_scout(host, &search, &ends);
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

bool strategy_choose(Query *query)
{
    Assignment *assignment = query->assignment;
    const PathParameters *asked = query->asked;
    Terrain *terrain = &query->terrain;
    bool turns = asked->reverse != query->plan.backward && query->plan.origin_count > 0;
    query->flips_arcs = turns && !asked->layout.directed;
    terrain->is_transposed = turns && asked->layout.directed;
    if (!terrain->hierarchy || query->plan.origin_count == 0 || floyd_warshall_wins(query))
        return strategy_fall_back(query);

    double ns[STRATEGIES];
    estimate_times(query, ns);
    query->strategy = quickest(query, ns);
    if (query->strategy == BY_SEARCH)
        return strategy_fall_back(query);
    terrain->exclusions = query->exclusions;
    terrain->max_distance = asked->max_distance;
    /* Ties, closures and old costs can widen a corridor until a plain search is quicker. */
    terrain->budget = asked->method == METHOD_HIERARCHY
                          ? UINT64_MAX
                          : LEAST_BUDGET + (uint64_t)(ns[BY_SEARCH] / query->plan.origin_count /
                                                      SETTLED_VERTEX_NS);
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

void strategy_count_time(const Query *query, double ms)
{
    /* No hierarchy would help a scout or Floyd-Warshall, and few trees gain much from one. */
    bool would_gain =
        query->strategy != BY_SEARCH || query->has_searched_far || query->hierarchy_price_ms == 0;
    if (would_gain && query->asked->pairing != NO_TARGETS && query->hierarchy_price_ms < INFINITY)
        assignment_owe_index(query->assignment, &hierarchy_type, ms, query->hierarchy_price_ms);
}
