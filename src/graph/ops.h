/* What each device does for the graph algorithms. False means that the job has stopped. */
#pragma once

#include "engine/pass.h"
#include "graph/build_steps.h"
#include "graph/closure_steps.h"
#include "graph/goal_steps.h"
#include "graph/level_steps.h"
#include "graph/mask_steps.h"
#include "graph/matrix_steps.h"
#include "graph/negative_steps.h"
#include "graph/survey.h"
#include "graph/tree_steps.h"

BEGIN_C_LINKAGE

/* `step(arguments, chunk, row, end)`, for each end of each row that is a tail. */
#define END_SIGNATURE ROW_SIGNATURE

/* For each arc in each lane, if its tail passes the test that the entry adds. */
#define ARC_SIGNATURE(name, Type)                                                                  \
    bool name(Workspace *workspace, const Type *arguments, const Graph *graph, uint32_t lanes)

#define GRAPH_PASSES(PASS)                                                                         \
    PASS(ROW, mark_ends, Build)                                                                    \
    PASS(ROW, gather_key, Build)                                                                   \
    PASS(ROW, number_ends, Build)                                                                  \
    PASS(ROW, gather_two_way_pair, Build)                                                          \
    PASS(ROW, list_idle_id, Build)                                                                 \
    PASS(END, count_arc, Build)                                                                    \
    PASS(END, place_arc, Build)                                                                    \
    PASS(INDEX, list_marked_id, Build)                                                             \
    PASS(INDEX, list_sorted_id, Build)                                                             \
    PASS(INDEX, find_bucket_start, Build)                                                          \
    PASS(INDEX, look_up_vertex, Lookup)                                                            \
    PASS(INDEX, survey_edge_key, EdgeListing)                                                      \
    PASS(INDEX, list_edge_key, EdgeListing)                                                        \
    PASS(INDEX, look_up_edge, EdgeLookup)                                                          \
    PASS(INDEX, clear_state, Search)                                                               \
    PASS(INDEX, plant_seed, Search)                                                                \
    PASS(INDEX, find_orphan, Search)                                                               \
    PASS(INDEX, start_hops, Adoption)                                                              \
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
    PASS(INDEX, start_lineage, TreeRows)                                                           \
    PASS(INDEX, extend_lineage, TreeRows)                                                          \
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
    PASS(ARC, count_turned_arc, Turning, any_tail)                                                 \
    PASS(ARC, place_turned_arc, Turning, any_tail)                                                 \
    PASS(ARC, choose_parent, Search, is_reached)                                                   \
    PASS(ARC, leave_level, LevelSearch, is_on_level)                                               \
    PASS(ARC, enter_arc, Matrix, any_tail)
GRAPH_PASSES(DECLARE_PASS)

/* Fills in one survey for each chunk, in device memory. */
typedef bool SurveyChunks(Workspace *workspace, const Input *input, const EdgeLayout *layout,
                          Survey *surveys);

/* Lowers the distances, starting from every state that has one. No cost may be negative. */
typedef bool Settle(Workspace *workspace, const Search *search, SearchCounts *counts);

/* Vertices, in host memory. */
typedef struct SearchEnds {
    uint32_t *seeds;
    uint32_t seed_count;
    uint32_t *goals;
    uint32_t goal_count;
} SearchEnds;

/*
 * A search keeps arrays as long as the graph, which a short route should not pay for. A scout tries
 * one lane with a hash table and a small budget. If that suffices, it replaces search->graph with
 * the part that it settled, renumbers the ends for it, sets search->distances, and returns true.
 */
typedef bool Scout(Workspace *workspace, Search *search, const SearchEnds *ends);

static inline void search_adopt_part(Search *search, const Graph *part, double *distances)
{
    search->graph = *part;
    search->costs = search->costs ? part->costs : NULL;
    search->distances = distances;
}

typedef bool FloydWarshall(Workspace *workspace, const Matrix *matrix);

SurveyChunks cpu_survey_chunks, gpu_survey_chunks;
Settle cpu_settle, gpu_settle;
Scout cpu_scout, gpu_scout;
FloydWarshall cpu_floyd_warshall, gpu_floyd_warshall;

END_C_LINKAGE
