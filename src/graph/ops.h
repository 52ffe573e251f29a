/* What each device does for the graph algorithms. False means that the job has stopped. */
#pragma once

#include "engine/input.h"
#include "graph/build_steps.h"
#include "graph/mask_steps.h"
#include "graph/survey.h"

BEGIN_C_LINKAGE

/* Each of these runs the step of its name on every row, end of a row, index or arc. */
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
    PASS(start_vertex, Search)                                                                     \
    PASS(find_orphan, Search)                                                                      \
    PASS(start_hops, Adoption)                                                                     \
    PASS(count_row, TreeRows)                                                                      \
    PASS(write_row, TreeRows)                                                                      \
    PASS(start_mask, MaskSearch)                                                                   \
    PASS(propose_distances, MaskSearch)                                                            \
    PASS(propose_parents, MaskSearch)                                                              \
    PASS(accept_proposal, MaskSearch)

#define GRAPH_ARC_PASSES(PASS)                                                                     \
    PASS(choose_parent, Search)                                                                    \
    PASS(price_hop, Adoption)

#define ROW_PASS_FIELD(step, Type) bool (*step)(const Input *, const Type *);
#define INDEX_PASS_FIELD(step, Type) bool (*step)(Workspace *, const Type *, size_t count);
#define ARC_PASS_FIELD(step, Type) bool (*step)(Workspace *, const Type *, const Graph *);

/* Lowers the distances, starting from every vertex that has one. No cost may be negative. */
typedef bool Settle(Workspace *workspace, const Search *search, SearchCounts *counts);

typedef struct GraphOps {
    /* Fills in one survey for each chunk, in device memory. */
    bool (*survey_chunks)(const Input *input, const EdgeLayout *layout, Survey *surveys);
    Settle *settle;
    GRAPH_ROW_PASSES(ROW_PASS_FIELD)
    GRAPH_END_PASSES(ROW_PASS_FIELD)
    GRAPH_INDEX_PASSES(INDEX_PASS_FIELD)
    GRAPH_ARC_PASSES(ARC_PASS_FIELD)
} GraphOps;

const GraphOps *cpu_graph_ops(void);
const GraphOps *gpu_graph_ops(void);
Settle cpu_settle;
Settle gpu_settle;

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
