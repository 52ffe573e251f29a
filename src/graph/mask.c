/*
 * The method of Harish and Narayanan (HiPC 2007), on either device. Masked vertices propose
 * distances to their neighbours in a second array; then every vertex that was offered a better
 * one takes it and is masked. This repeats until nothing improves.
 *
 * That is Bellman-Ford in lockstep, so it also serves negative costs. There each improvement
 * records its arc, and a cycle among those arcs is a negative cycle. Looking for one whenever the
 * rounds have doubled finds it long before the textbook bound of a round for each vertex. Gains
 * within rounding are ignored there, or 0.7 and -0.7 could make a cycle that pays. The
 * masked vertices are also listed there, or a long chain would cost the square of its length.
 */
#include "graph/mask.h"

#include <float.h>

#define FIRST_CYCLE_CHECK 16
#define STEPS_BETWEEN_CHECKS 65536

static uint32_t step_up(const uint64_t *parents, uint32_t vertex)
{
    return has_parent(parents[vertex]) ? parent_tail(parents[vertex]) : NO_VERTEX;
}

/* `walks` starts zeroed, and records which walk first came by each vertex. */
static uint32_t find_vertex_on_cycle(Monitor *monitor, const uint64_t *parents, uint32_t *walks,
                                     uint32_t count)
{
    for (uint32_t start = 0; start < count; start++) {
        if (start % STEPS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
            break;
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
        state = find_vertex_on_cycle(monitor, parents, walks, count);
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

static bool run_round(Workspace *workspace, const MaskSearch *state, uint32_t *improved)
{
    uint32_t count = state->search.state_count;
    uint32_t *signal = &state->search.signals->improved;
    return monitor_running(workspace_monitor(workspace)) &&
           workspace_zero(workspace, signal, sizeof *signal) &&
           RUN_PASS(workspace, propose_distances, state, count) &&
           RUN_PASS(workspace, accept_proposal, state, count) &&
           workspace_copy(workspace, improved, signal, sizeof *improved);
}

/* `improved` comes in as the number of masked states, or of all in the first round. */
static bool run_listed_round(Workspace *workspace, MaskSearch *state, uint32_t *lists,
                             uint32_t *improved)
{
    uint32_t count = *improved;
    uint32_t *signal = &state->search.signals->improved;
    state->masked_states = state->offered_states;
    state->offered_states = lists + (state->masked_states == lists ? state->search.state_count : 0);
    return monitor_running(workspace_monitor(workspace)) &&
           workspace_zero(workspace, signal, sizeof *signal) &&
           RUN_PASS(workspace, propose_distances, state, count) &&
           RUN_PASS(workspace, propose_parents, state, count) &&
           workspace_copy(workspace, improved, signal, sizeof *improved) &&
           (*improved == 0 || RUN_PASS(workspace, accept_proposal, state, *improved));
}

bool mask_settle(const Assignment *assignment, const Search *search, SearchCounts *counts)
{
    Workspace *workspace = assignment->device;
    uint32_t count = search->state_count;
    bool negative = search->cost_range.has_negative;
    if (negative && !check_sums_fit(workspace, search))
        return false;
    MaskSearch state = {
        .search = *search,
        /* A path may pass the limit and come back under it. */
        .bound = negative ? INFINITE_COST : search->max_distance,
        .mask = ALLOCATE(workspace, uint8_t, count),
        .proposals = ALLOCATE(workspace, double, count),
        .proposed_parents = negative ? ALLOCATE(workspace, uint64_t, count) : NULL,
    };
    uint32_t *lists = negative ? ALLOCATE(workspace, uint32_t, 2 * (size_t)count) : NULL;
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, start_mask, &state, count))
        return false;

    uint64_t next_check = FIRST_CYCLE_CHECK;
    for (uint32_t improved = count, round = 1; improved; round++, counts->rounds++) {
        if (!(negative ? run_listed_round(workspace, &state, lists, &improved)
                       : run_round(workspace, &state, &improved)))
            return false;
        monitor_advance(workspace_monitor(workspace), round, search->graph.vertex_count);
        if (negative && (round == next_check || !improved)) {
            if (!check_for_cycle(assignment, search))
                return false;
            next_check *= 2;
        }
    }
    RELEASE(workspace, state.mask, state.proposals, state.proposed_parents, lists);
    return true;
}
