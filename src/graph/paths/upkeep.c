/*
 * Finds the hierarchy that a query may use. A query that has to do without a current one counts its
 * time towards building one, and this sets the price.
 */
#include "graph/paths/upkeep.h"

#include "common/clock.h"
#include "graph/paths/query.h"
#include "graph/paths/search.h"

/* About what a server's cores take. A build also starts a few processes, and a renewal has its
 * order. */
#define BUILD_MS_PER_ARC 0.0003
#define LEAST_BUILD_MS 100
#define THREADS_OF_A_SERVER 16
#define RENEW_MS_PER_ARC 0.0001

/* A hierarchy that still serves gains little from new weights, so it is renewed less often. */
#define CALL_MS_PER_RENEWAL_MS 4

/* NULL if nothing stands in the way. */
static const char *obstacle(const Graph *graph)
{
    if (graph->cost_range.has_negative)
        return "It has negative costs.";
    if (search_may_overflow(&(Search){.graph = *graph, .cost_range = graph->cost_range}))
        return "It has costs so large that their sums could overflow.";
    return NULL;
}

static void explain_search(Assignment *assignment, SearchMethod method, const char *reason)
{
    if (method != METHOD_HIERARCHY)
        return;
    Error notice = error_make(SQLSTATE_SUCCESS, "the graph is searched without a hierarchy");
    error_detail(&notice, "%s", reason);
    assignment_add_notice(assignment, &notice);
}

double hierarchy_build_ms(const Graph *graph)
{
    return LEAST_BUILD_MS + BUILD_MS_PER_ARC * graph->arc_count *
                                GREATER((double)THREADS_OF_A_SERVER / threads_limit(), 1);
}

/* In time that calls have lost. */
static double price_of_hierarchy(const BuiltGraph *built, const Hierarchy *hierarchy,
                                 const Drift *drift)
{
    if (!hierarchy)
        return LEAST_BUILD_MS + BUILD_MS_PER_ARC * built->graph.arc_count;
    if (hierarchy_is_current(hierarchy, built))
        return INFINITY;
    /* The last one's own time can be far too long, if it had to yield to other work. */
    double renew_ms = LESSER(hierarchy->renew_ms, RENEW_MS_PER_ARC * built->graph.arc_count);
    if (drift && drift->count <= MAX_DRIFTED_ARCS)
        return CALL_MS_PER_RENEWAL_MS * LESSER(hierarchy->customize_ms, renew_ms);
    /* This is probably an old snapshot, which should not take it from newer ones for little. */
    if (built->serial < hierarchy->serial)
        return LEAST_BUILD_MS + CALL_MS_PER_RENEWAL_MS * renew_ms;
    /* It has paid for itself once, and is of no use until it is renewed. That only has to pause. */
    return clock_ms() - hierarchy->built_at < renew_ms ? INFINITY : 0;
}

bool terrain_find(Assignment *assignment, SearchMethod method, Terrain *terrain, double *price_ms)
{
    const BuiltGraph *built = indexed_thing(assignment);
    *price_ms = INFINITY;
    if ((method != METHOD_AUTO && method != METHOD_HIERARCHY) || built->graph.arc_count == 0)
        return true;
    if (obstacle(&built->graph)) {
        explain_search(assignment, method, obstacle(&built->graph));
        return true;
    }
    if (method == METHOD_AUTO)
        assignment_find_index(assignment);
    else if (!assignment_await_index(assignment, &hierarchy_type))
        return false;
    const Hierarchy *hierarchy = assignment->index;
    if (hierarchy && hierarchy->is_unsuitable) {
        explain_search(assignment, method,
                       "It has no small cuts, so one would need too many shortcuts.");
    } else if (hierarchy && hierarchy->topology == built->topology) {
        *terrain = (Terrain){hierarchy, hierarchy_drift(assignment),
                             .adjacency = hierarchy_adjacency(
                                 hierarchy, built, workspace_is_gpu(assignment->device))};
        if (!terrain->drift)
            return false;
    }
    if (!assignment->is_frugal)
        *price_ms = price_of_hierarchy(built, hierarchy, terrain->drift);
    return true;
}

bool upkeep_find_hierarchy(Query *query)
{
    const PathParameters *asked = query->asked;
    if (!asked->count_hops && asked->question != ASK_FOREST)
        return terrain_find(query->assignment, asked->method, &query->terrain,
                            &query->hierarchy_price_ms);
    query->hierarchy_price_ms = INFINITY;
    explain_search(query->assignment, asked->method, "This function has no use for one.");
    return true;
}

void upkeep_count_time(const Query *query, double ms)
{
    /* No hierarchy would help a scout or Floyd-Warshall, and trees' time goes in their rows. */
    bool would_gain =
        query->strategy != BY_SEARCH || query->has_searched_far || query->hierarchy_price_ms == 0;
    if (would_gain && query->asked->pairing != NO_TARGETS && query->hierarchy_price_ms < INFINITY)
        assignment_owe_index(query->assignment, &hierarchy_type, ms, query->hierarchy_price_ms);
}
