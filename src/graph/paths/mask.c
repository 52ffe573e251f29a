/*
 * The method of Harish and Narayanan, "Accelerating Large Graph Algorithms on the GPU Using CUDA"
 * (HiPC 2007), on either device. It runs only when a call asks for it.
 *
 * It is Bellman-Ford with a mask, a flag for each vertex that says whether it improved in the last
 * round. A round is two passes, with a thread for each vertex:
 *
 * 1. Each masked vertex proposes distances to its neighbours, by an atomic minimum in a second
 *    array.
 * 2. Each vertex whose proposal beats its distance takes it and is masked. The others are unmasked.
 *
 * This repeats until nothing improves. No pass writes the distances while another thread reads
 * them, so every round is repeatable. But each round visits every vertex, and a path of n arcs
 * takes n rounds, which makes the method slow on a deep graph such as a road network.
 */
#include "graph/paths/search.h"

bool mask_settle(Workspace *workspace, const Search *search, SearchCounts *counts)
{
    uint32_t count = search->state_count;
    MaskSearch state = {*search, ALLOCATE(workspace, uint8_t, count),
                        ALLOCATE(workspace, double, count)};
    if (!monitor_running(workspace_monitor(workspace)) ||
        !RUN_PASS(workspace, start_mask, &state, count))
        return false;
    uint32_t *flag = &search->flags->improved;
    for (uint32_t improved = count, round = 1; improved; round++, counts->rounds++) {
        if (!monitor_running(workspace_monitor(workspace)) ||
            !workspace_zero(workspace, flag, sizeof *flag) ||
            !RUN_PASS(workspace, propose_distances, &state, count) ||
            !RUN_PASS(workspace, accept_proposal, &state, count) ||
            !workspace_copy(workspace, &improved, flag, sizeof improved))
            return false;
        monitor_advance(workspace_monitor(workspace), round, search->graph.vertex_count);
    }
    RELEASE(workspace, state.mask, state.proposals);
    return true;
}
