/*
 * Shortest paths with negative costs, by the Bellman-Ford algorithm, on either device.
 *
 * It runs in synchronous rounds. The frontier, which is the states that improved in the last round,
 * offers distances to its neighbours, and each of those accepts its least offer. The frontier is a
 * list, because scanning all states in each round would make a long chain cost the square of its
 * length. Offers use only the last round's values, and the usual tie rule decides between equal
 * ones, so every round is the same on every device.
 *
 * Each improvement records its arc, and a cycle among those arcs is a negative cycle. Looking for
 * one whenever the number of rounds has doubled finds it long before the textbook bound of a round
 * for each vertex.
 *
 * Whether a cycle is negative must not depend on how far from the source it lies. A float8 distance
 * of 1e17 would swallow a gain of 1, so paths are compared by double-double sums, which have twice
 * the precision. But 0.3 - 0.1 - 0.2 is below zero only because those decimals were rounded. So for
 * the comparison each fractional cost is raised by a tolerance, a tiny share of itself, and a cycle
 * has to gain more than the tolerances of its own costs. The distances that are reported are plain
 * sums along the chosen paths.
 */
#include <float.h>

#include "engine/long_loop.h"
#include "graph/paths/search.h"

#define FIRST_CYCLE_CHECK 16

static uint32_t step_up(const uint64_t *parents, uint32_t vertex)
{
    return has_parent(parents[vertex]) ? parent_tail(parents[vertex]) : NO_VERTEX;
}

/* `walks` starts zeroed, and records which walk first came by each vertex. */
static uint32_t find_vertex_on_cycle(Workspace *host, const uint64_t *parents, uint32_t *walks,
                                     uint32_t count)
{
    for (uint32_t start = 0; start < count && goes_on(host, start); start++) {
        uint32_t vertex = start;
        for (; vertex != NO_VERTEX && !walks[vertex]; vertex = step_up(parents, vertex))
            walks[vertex] = start + 1;
        if (vertex != NO_VERTEX && walks[vertex] == start + 1)
            return vertex;
    }
    return NO_VERTEX;
}

static bool refuse_cycle(const Assignment *assignment, const Graph *graph, uint32_t state)
{
    int64_t id;
    if (!workspace_copy(assignment->device, &id, graph->vertex_ids + state % graph->vertex_count,
                        sizeof id))
        return false;
    Error error =
        error_make(SQLSTATE_INVALID_VALUE, "a cycle of negative cost passes through vertex %s",
                   assignment_spell(assignment, id).text);
    error_detail(&error, "The source reaches it, so no path that does is shortest.");
    error_hint(&error, "Correct its costs. Without direction, one negative edge is such a cycle.");
    return monitor_fail(workspace_monitor(assignment->device), &error);
}

static bool check_for_cycle(const Assignment *assignment, const Search *search)
{
    Monitor *monitor = workspace_monitor(assignment->device);
    uint32_t count = search->state_count;
    uint64_t *parents = ALLOCATE(assignment->host, uint64_t, count);
    uint32_t *walks = ALLOCATE_ZEROED(assignment->host, uint32_t, count);
    uint32_t state = NO_VERTEX;
    if (parents && walks &&
        workspace_copy(assignment->device, parents, search->parents, count * sizeof *parents))
        state = find_vertex_on_cycle(assignment->host, parents, walks, count);
    RELEASE(assignment->host, parents, walks);
    return state == NO_VERTEX ? monitor_running(monitor)
                              : refuse_cycle(assignment, &search->graph, state);
}

/* The search ends within twice as many rounds as there are vertices, each adding one cost. */
static bool check_sums_fit(Workspace *workspace, const Search *search)
{
    double rounds = 2.0 * search->graph.vertex_count + FIRST_CYCLE_CHECK;
    if (search->cost_range.largest_magnitude <= DBL_MAX / rounds)
        return true;
    Error error = error_make(SQLSTATE_OUT_OF_RANGE, "a cost of magnitude %s is too large",
                             spell_real(search->cost_range.largest_magnitude).text);
    error_detail(&error, "With negative costs, sums of such costs could overflow.");
    error_hint(&error, "Use NULL or Infinity for an edge that cannot be traveled.");
    return monitor_fail(workspace_monitor(workspace), &error);
}

/* On entry `improved` is the size of the frontier, and on return that of the next one. */
static bool run_round(Workspace *workspace, NegativeSearch *state, uint32_t *lists,
                      uint32_t *improved)
{
    uint32_t count = *improved;
    uint32_t *flag = &state->search.flags->improved;
    state->frontier = state->next_frontier;
    state->next_frontier = lists + (state->frontier == lists ? state->search.state_count : 0);
    return monitor_running(workspace_monitor(workspace)) &&
           workspace_zero(workspace, flag, sizeof *flag) &&
           RUN_PASS(workspace, offer_high_parts, state, count) &&
           RUN_PASS(workspace, offer_low_parts, state, count) &&
           RUN_PASS(workspace, offer_parents, state, count) &&
           workspace_copy(workspace, improved, flag, sizeof *improved) &&
           (*improved == 0 || RUN_PASS(workspace, accept_offer, state, *improved));
}

bool negative_settle(const Assignment *assignment, const Search *search, SearchCounts *counts)
{
    Workspace *workspace = assignment->device;
    uint32_t count = search->state_count;
    if (!check_sums_fit(workspace, search))
        return false;
    NegativeSearch state = {
        .search = *search,
        .sums = ALLOCATE(workspace, DoubleDouble, count),
        .offers = ALLOCATE(workspace, DoubleDouble, count),
        .offered_parents = ALLOCATE(workspace, uint64_t, count),
        .frontier_distances = ALLOCATE(workspace, double, count),
    };
    uint32_t *lists = ALLOCATE(workspace, uint32_t, 2 * (size_t)count);
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, start_sum, &state, count))
        return false;

    uint64_t next_check = FIRST_CYCLE_CHECK;
    for (uint32_t improved = count, round = 1; improved; round++, counts->rounds++) {
        if (!run_round(workspace, &state, lists, &improved))
            return false;
        monitor_advance(workspace_monitor(workspace), round, search->graph.vertex_count);
        if (round == next_check || !improved) {
            if (!check_for_cycle(assignment, search))
                return false;
            next_check *= 2;
        }
    }
    RELEASE(workspace, state.sums, state.offers, state.offered_parents, state.frontier_distances,
            lists);
    return true;
}
