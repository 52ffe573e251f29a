/* What each device does for the graph algorithms. False means that the job has stopped. */
#pragma once

#include "engine/input.h"
#include "graph/build_steps.h"
#include "graph/goal_steps.h"
#include "graph/level_steps.h"
#include "graph/mask_steps.h"
#include "graph/matrix_steps.h"
#include "graph/survey.h"
#include "graph/tree_steps.h"

BEGIN_C_LINKAGE

/* Each of these runs the step of its name on every row, end of a row, or index. */
#define GRAPH_ROW_PASSES(PASS)                                                                     \
    PASS(mark_ends, Build)                                                                         \
    PASS(gather_key, Build)                                                                        \
    PASS(number_ends, Build)

#define GRAPH_END_PASSES(PASS)                                                                     \
    PASS(count_arc, Build)                                                                         \
    PASS(place_arc, Build)

#define GRAPH_INDEX_PASSES(PASS)                                                                   \
    PASS(list_marked_id, Build)                                                                    \
    PASS(list_sorted_id, Build)                                                                    \
    PASS(find_bucket_start, Build)                                                                 \
    PASS(look_up_vertex, Lookup)                                                                   \
    PASS(clear_state, Search)                                                                      \
    PASS(plant_seed, Search)                                                                       \
    PASS(find_orphan, Search)                                                                      \
    PASS(start_hops, Adoption)                                                                     \
    PASS(start_level, LevelSearch)                                                                 \
    PASS(finish_level, LevelSearch)                                                                \
    PASS(start_mask, MaskSearch)                                                                   \
    PASS(propose_distances, MaskSearch)                                                            \
    PASS(propose_parents, MaskSearch)                                                              \
    PASS(accept_proposal, MaskSearch)                                                              \
    PASS(count_row, TreeRows)                                                                      \
    PASS(start_lineage, TreeRows)                                                                  \
    PASS(extend_lineage, TreeRows)                                                                 \
    PASS(write_row, TreeRows)                                                                      \
    PASS(key_by_distance, TreeRows)                                                                \
    PASS(key_by_rank, TreeRows)                                                                    \
    PASS(key_by_root, TreeRows)                                                                    \
    PASS(write_sorted_row, TreeRows)                                                               \
    PASS(read_goal, GoalRows)                                                                      \
    PASS(measure_path, GoalRows)                                                                   \
    PASS(trace_path, PathRows)                                                                     \
    PASS(write_step, PathRows)                                                                     \
    PASS(clear_cell, Matrix)

/* These run on every arc in every lane, if its tail passes the test that comes third. */
#define GRAPH_ARC_PASSES(PASS)                                                                     \
    PASS(count_turned_arc, Turning, any_tail)                                                      \
    PASS(place_turned_arc, Turning, any_tail)                                                      \
    PASS(choose_parent, Search, is_reached)                                                        \
    PASS(leave_level, LevelSearch, is_on_level)                                                    \
    PASS(enter_arc, Matrix, any_tail)

#define ROW_PASS_FIELD(step, Type) bool (*step)(const Input *, const Type *);
#define INDEX_PASS_FIELD(step, Type) bool (*step)(Workspace *, const Type *, size_t count);
#define ARC_PASS_FIELD(step, Type, test)                                                           \
    bool (*step)(Workspace *, const Type *, const Graph *, uint32_t lanes);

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

typedef struct GraphOps {
    /* Fills in one survey for each chunk, in device memory. */
    bool (*survey_chunks)(const Input *input, const EdgeLayout *layout, Survey *surveys);
    Settle *settle;
    Scout *scout;
    FloydWarshall *floyd_warshall;
    GRAPH_ROW_PASSES(ROW_PASS_FIELD)
    GRAPH_END_PASSES(ROW_PASS_FIELD)
    GRAPH_INDEX_PASSES(INDEX_PASS_FIELD)
    GRAPH_ARC_PASSES(ARC_PASS_FIELD)
} GraphOps;

const GraphOps *cpu_graph_ops(void);
const GraphOps *gpu_graph_ops(void);
Settle cpu_settle, gpu_settle;
Scout cpu_scout, gpu_scout;
FloydWarshall cpu_floyd_warshall, gpu_floyd_warshall;

static inline const GraphOps *graph_ops(const Workspace *workspace)
{
#ifdef HAVE_CUDA
    if (workspace_device(workspace)->status.kind == DEVICE_GPU)
        return gpu_graph_ops();
#endif
    (void)workspace;
    return cpu_graph_ops();
}

END_C_LINKAGE
