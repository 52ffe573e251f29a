/*
 * Hop counts in a shallow graph, such as a social network. Its few levels are bound by random
 * reads, so each arc is looked at once, for the level and the parent together, and levels are
 * kept as bytes, which stay in cache. A graph that turns out to be deep goes to the general search.
 */
#include "graph/paths/levels.h"

#define MAX_LEVELS 16
#define SHALLOW_FROM_DEGREE 8

bool levels_may_pay(const Search *search)
{
    return !search->costs && !search->stops_early && search->parents &&
           search->graph.arc_count / SHALLOW_FROM_DEGREE >= search->graph.vertex_count;
}

bool levels_search(Workspace *workspace, const Search *search, SearchCounts *counts, bool *finished)
{
    LevelSearch by_level = {*search, ALLOCATE(workspace, uint8_t, search->state_count), 0};
    if (!by_level.levels || !RUN_PASS(workspace, start_level, &by_level, search->state_count))
        return false;
    uint32_t *signal = &search->signals->improved;
    uint32_t grew = 1;
    for (; grew && by_level.level + 1 <= search->max_distance && by_level.level < MAX_LEVELS;
         by_level.level++, counts->rounds++)
        if (!workspace_zero(workspace, signal, sizeof *signal) ||
            !RUN_PASS(workspace, leave_level, &by_level, &search->graph, search->lane_count) ||
            !workspace_copy(workspace, &grew, signal, sizeof grew))
            return false;
    *finished = !grew || by_level.level < MAX_LEVELS;
    bool done = !*finished || RUN_PASS(workspace, finish_level, &by_level, search->state_count);
    RELEASE(workspace, by_level.levels);
    return done;
}
