/*
 * The method of Harish and Narayanan (HiPC 2007), on either device. Masked vertices propose
 * distances to their neighbours in a second array; then every vertex that was offered a better
 * one takes it and is masked. This repeats until nothing improves.
 */
#include "graph/paths/mask.h"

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

bool mask_settle(Workspace *workspace, const Search *search, SearchCounts *counts)
{
    uint32_t count = search->state_count;
    MaskSearch state = {*search, ALLOCATE(workspace, uint8_t, count),
                        ALLOCATE(workspace, double, count)};
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, start_mask, &state, count))
        return false;
    for (uint32_t improved = count, round = 1; improved; round++, counts->rounds++) {
        if (!run_round(workspace, &state, &improved))
            return false;
        monitor_advance(workspace_monitor(workspace), round, search->graph.vertex_count);
    }
    RELEASE(workspace, state.mask, state.proposals);
    return true;
}
