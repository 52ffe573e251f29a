/*
 * Level-synchronous breadth-first search, for hop counts in a shallow graph such as a social
 * network.
 *
 * Round n is one pass over the arcs, which skips every tail that is not on level n. A head that has
 * no level yet gets level n + 1. There is no queue: with so few levels, scanning the vertices for
 * each is cheaper than keeping one.
 *
 * Such a search is limited by random reads of memory. So levels are kept as bytes, which stay in
 * cache, and each arc is followed only once, for the level and the parent together. Every arc into
 * the next level offers itself as a parent, and the usual tie rule picks one, so the rows are those
 * of any other method.
 *
 * A high average degree is taken as the sign of a shallow graph. If the search has not ended after
 * MAX_LEVELS, it is abandoned for the general one.
 */
#include "graph/paths/search.h"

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
    uint32_t *flag = &search->flags->improved;
    uint32_t grew = 1;
    for (; grew && by_level.level + 1 <= search->max_distance && by_level.level < MAX_LEVELS;
         by_level.level++, counts->rounds++)
        if (!workspace_zero(workspace, flag, sizeof *flag) ||
            !RUN_PASS(workspace, leave_level, &by_level, &search->graph, search->lane_count) ||
            !workspace_copy(workspace, &grew, flag, sizeof grew))
            return false;
    *finished = !grew || by_level.level < MAX_LEVELS;
    bool done = !*finished || RUN_PASS(workspace, finish_level, &by_level, search->state_count);
    RELEASE(workspace, by_level.levels);
    return done;
}
