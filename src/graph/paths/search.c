/*
 * Trees of shortest paths, on either device.
 *
 * Distances come first. Adding a cost never lowers a float8, so they are the same whatever the
 * order of the work. Parents are chosen afterwards, from the arcs that fit those distances
 * exactly and by a fixed tie rule, which makes the rows identical on every run and device.
 */
#include "graph/paths/search.h"

#include "graph/paths/levels.h"
#include "graph/paths/mask.h"
#include "graph/paths/negative.h"

const CostRange unit_costs = {.least_positive = 1, .typical = 1, .largest_magnitude = 1};

/* Gives each orphan the parent that lies fewest level arcs from the rest of the tree. */
static bool adopt_orphans(Workspace *workspace, const Search *search)
{
    Adoption adoption = {*search, ALLOCATE(workspace, double, search->state_count)};
    Search hops = *search;
    hops.is_special = true;
    hops.levels = search->distances;
    hops.cost_range = unit_costs;
    hops.stops_early = false;
    hops.max_distance = INFINITE_COST;
    hops.distances = adoption.hops;
    bool done = adoption.hops && RUN_PASS(workspace, start_hops, &adoption, search->state_count) &&
                RUN_PASS(workspace, settle, &hops, &(SearchCounts){0}) &&
                RUN_PASS(workspace, choose_parent, &hops, &search->graph, search->lane_count);
    RELEASE(workspace, adoption.hops);
    return done;
}

/* A positive cost vanishes only beside a distance 2^53 times its size. */
static bool may_have_orphans(const Search *search)
{
    const CostRange *costs = &search->cost_range;
    return costs->has_zero ||
           costs->largest_magnitude * search->graph.vertex_count >=
               ldexp(costs->least_positive, 51) ||
           search_may_overflow(search);
}

static bool choose_parents(Workspace *workspace, const Search *search)
{
    if (!RUN_PASS(workspace, choose_parent, search, &search->graph, search->lane_count))
        return false;
    if (!may_have_orphans(search))
        return true;
    Signals signals;
    if (!RUN_PASS(workspace, find_orphan, search, search->state_count) ||
        !workspace_copy(workspace, &signals, search->signals, sizeof signals))
        return false;
    if (signals.overflowed) {
        Error error = error_make(SQLSTATE_OUT_OF_RANGE, "a distance is too large for float8");
        error_detail(&error, "The largest cost is %s.",
                     spell_real(search->cost_range.largest_magnitude).text);
        error_hint(&error, "Use NULL or Infinity for an edge that cannot be traveled.");
        return monitor_fail(workspace_monitor(workspace), &error);
    }
    return !signals.found_orphan || adopt_orphans(workspace, search);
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

bool search_run(Assignment *assignment, Search *search, SearchOrder order, SearchCounts *counts)
{
    Workspace *workspace = assignment->device;
    /* Negative cycles and overflows are both found through the parents. */
    bool needs_parents =
        order.wants_parents || search->cost_range.has_negative || search_may_overflow(search);
    double *scouted = search->distances;
    search->distances = ALLOCATE(workspace, double, search->state_count);
    search->parents = needs_parents ? ALLOCATE(workspace, uint64_t, search->state_count) : NULL;
    search->signals = ALLOCATE_ZEROED(workspace, Signals, 1);
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, clear_state, search, search->state_count) ||
        !RUN_PASS(workspace, plant_seed, search, order.seed_count))
        return false;

    bool has_parents = false;
    if (scouted) {
        search->distances = scouted;
        assignment_set_method(assignment, "scout");
    } else if (!find_distances(assignment, search, order.masked, counts, &has_parents)) {
        return false;
    }
    return has_parents || !needs_parents || choose_parents(workspace, search);
}
