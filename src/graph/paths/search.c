/*
 * Trees of shortest paths, on either device.
 *
 * Distances come first, from one of several methods: a scout, a hierarchy, breadth-first levels,
 * the mask method, or the window search of cpu_search.c and kernels/graph/search.cu. Adding a cost
 * that is not negative never lowers a float8, so the distances are the same whatever the method and
 * the order of the work.
 *
 * Each vertex's parent, its predecessor on the path, is chosen afterwards. Of the arcs that fit the
 * distances exactly, a fixed tie rule picks one, which makes the rows identical on every run and
 * device. An arc that adds no distance is not a candidate, because such arcs could form a cycle.
 * The vertices that this leaves without a parent get one from a second search, which counts hops.
 *
 * Negative costs need another approach, which is in negative.c.
 */
#include "graph/paths/search.h"

const CostRange unit_costs = {.least_positive = 1, .typical = 1, .largest_magnitude = 1};

/*
 * Gives each vertex that lacks a parent the one that is fewest hops from the rest of the tree, over
 * arcs that add no distance.
 */
static bool choose_parents_by_hops(Workspace *workspace, const Search *search)
{
    HopSearch by_hops = {*search, ALLOCATE(workspace, double, search->state_count)};
    Search hops = *search;
    hops.is_restricted = true;
    hops.true_distances = search->distances;
    hops.cost_range = unit_costs;
    hops.stops_early = false;
    hops.max_distance = INFINITE_COST;
    hops.distances = by_hops.hops;
    bool done = by_hops.hops && RUN_PASS(workspace, start_hops, &by_hops, search->state_count) &&
                RUN_PASS(workspace, settle, &hops, &(SearchCounts){0}) &&
                RUN_PASS(workspace, choose_parent, &hops, &search->graph, search->lane_count);
    RELEASE(workspace, by_hops.hops);
    return done;
}

/*
 * A positive cost is lost in rounding only if it is added to a distance about 2^53 times as large.
 */
static bool may_lack_parents(const Search *search)
{
    const CostRange *costs = &search->cost_range;
    return costs->has_zero ||
           costs->largest_magnitude * search->graph.vertex_count >=
               ldexp(costs->least_positive, 51) ||
           search_may_overflow(search);
}

bool search_refuse_overflow(Monitor *monitor, const CostRange *costs)
{
    Error error = error_make(SQLSTATE_OUT_OF_RANGE, "a distance is too large for float8");
    error_detail(&error, "The largest cost is %s.", spell_real(costs->largest_magnitude).text);
    error_hint(&error, "Use NULL or Infinity for an edge that cannot be traveled.");
    return monitor_fail(monitor, &error);
}

static bool choose_parents(Workspace *workspace, const Search *search)
{
    if (!RUN_PASS(workspace, choose_parent, search, &search->graph, search->lane_count))
        return false;
    if (!may_lack_parents(search))
        return true;
    SearchFlags flags;
    if (!RUN_PASS(workspace, flag_missing_parent, search, search->state_count) ||
        !workspace_copy(workspace, &flags, search->flags, sizeof flags))
        return false;
    if (flags.overflowed)
        return search_refuse_overflow(workspace_monitor(workspace), &search->cost_range);
    return !flags.lacks_parent || choose_parents_by_hops(workspace, search);
}

bool search_may_overflow(const Search *search)
{
    return isinf(2.0 * search->cost_range.largest_magnitude * search->graph.vertex_count);
}

static bool find_distances(Assignment *assignment, const Search *search, bool masked,
                           SearchCounts *counts, bool *has_parents)
{
    Workspace *workspace = assignment->device;
    if (masked) {
        assignment_set_method(assignment, "mask");
        *has_parents = search->cost_range.has_negative;
        return *has_parents ? negative_settle(assignment, search, counts)
                            : mask_settle(workspace, search, counts);
    }
    if (levels_may_pay(search) && !levels_search(workspace, search, counts, has_parents))
        return false;
    assignment_set_method(assignment, *has_parents ? "levels" : "window");
    return *has_parents || RUN_PASS(workspace, settle, search, counts);
}

bool search_run(Assignment *assignment, Search *search, SearchOptions options, SearchCounts *counts)
{
    Workspace *workspace = assignment->device;
    /* Negative cycles and overflows are both found through the parents. */
    bool needs_parents =
        options.wants_parents || search->cost_range.has_negative || search_may_overflow(search);
    double *given = search->distances;
    search->distances = ALLOCATE(workspace, double, search->state_count);
    search->parents = needs_parents ? ALLOCATE(workspace, uint64_t, search->state_count) : NULL;
    search->flags = ALLOCATE_ZEROED(workspace, SearchFlags, 1);
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, clear_state, search, search->state_count) ||
        !RUN_PASS(workspace, start_seed, search, options.seed_count))
        return false;

    bool has_parents = false;
    if (given)
        search->distances = given;
    else if (!find_distances(assignment, search, options.masked, counts, &has_parents))
        return false;
    return has_parents || !needs_parents || choose_parents(workspace, search);
}
