/* What each device does for shortest paths. False means that the job has stopped. */
#pragma once

#include "graph/arc_pass.h"
#include "graph/paths/goal_steps.h"
#include "graph/paths/level_steps.h"
#include "graph/paths/mask_steps.h"
#include "graph/paths/matrix_steps.h"
#include "graph/paths/negative_steps.h"
#include "graph/paths/tree_steps.h"

BEGIN_C_LINKAGE

#define PATH_PASSES(PASS)                                                                          \
    PASS(INDEX, clear_state, Search)                                                               \
    PASS(INDEX, start_seed, Search)                                                                \
    PASS(INDEX, flag_missing_parent, Search)                                                       \
    PASS(INDEX, start_hops, HopSearch)                                                             \
    PASS(INDEX, start_level, LevelSearch)                                                          \
    PASS(INDEX, finish_level, LevelSearch)                                                         \
    PASS(INDEX, start_mask, MaskSearch)                                                            \
    PASS(INDEX, propose_distances, MaskSearch)                                                     \
    PASS(INDEX, accept_proposal, MaskSearch)                                                       \
    PASS(INDEX, start_sum, NegativeSearch)                                                         \
    PASS(INDEX, offer_high_parts, NegativeSearch)                                                  \
    PASS(INDEX, offer_low_parts, NegativeSearch)                                                   \
    PASS(INDEX, offer_parents, NegativeSearch)                                                     \
    PASS(INDEX, accept_offer, NegativeSearch)                                                      \
    PASS(INDEX, count_row, TreeRows)                                                               \
    PASS(INDEX, start_ancestor, TreeRows)                                                          \
    PASS(INDEX, jump_to_ancestor, TreeRows)                                                        \
    PASS(INDEX, write_row, TreeRows)                                                               \
    PASS(INDEX, key_by_distance, TreeRows)                                                         \
    PASS(INDEX, key_by_rank, TreeRows)                                                             \
    PASS(INDEX, key_by_root, TreeRows)                                                             \
    PASS(INDEX, write_sorted_row, TreeRows)                                                        \
    PASS(INDEX, read_goal, GoalRows)                                                               \
    PASS(INDEX, measure_path, GoalRows)                                                            \
    PASS(INDEX, trace_path, PathRows)                                                              \
    PASS(INDEX, write_step, PathRows)                                                              \
    PASS(INDEX, clear_cell, Matrix)                                                                \
    PASS(ARC, choose_parent, Search, is_reached)                                                   \
    PASS(ARC, leave_level, LevelSearch, is_on_level)                                               \
    PASS(ARC, enter_arc, Matrix, any_tail)
PATH_PASSES(DECLARE_PASS)

/*
 * Lowers the distances until all are final, starting from every state that has one. No cost may be
 * negative.
 */
typedef bool Settle(Workspace *workspace, const Search *search, SearchCounts *counts);

/* Vertices, in host memory. */
typedef struct SearchEnds {
    uint32_t *seeds;
    uint32_t seed_count;
    uint32_t *goals;
    uint32_t goal_count;
} SearchEnds;

/*
 * Tries a search of one lane within a small budget; cpu_scout.c explains why. On success it
 * replaces search->graph with the subgraph that it settled, renumbers the ends for it, sets
 * search->distances, and returns true.
 */
typedef bool Scout(Workspace *workspace, Search *search, const SearchEnds *ends);

static inline void search_use_subgraph(Search *search, const Graph *subgraph, double *distances)
{
    search->graph = *subgraph;
    search->costs = search->costs ? subgraph->costs : NULL;
    search->distances = distances;
}

typedef bool FloydWarshall(Workspace *workspace, const Matrix *matrix);

Settle cpu_settle, gpu_settle;
Scout cpu_scout, gpu_scout;
size_t cpu_scout_budget(const Graph *graph); /* in arcs */
FloydWarshall cpu_floyd_warshall, gpu_floyd_warshall;

END_C_LINKAGE
