/* What each device does to build a graph and to look ids up in it. */
#pragma once

#include "graph/arc_pass.h"
#include "graph/build_steps.h"
#include "graph/lookup_steps.h"
#include "graph/survey.h"

BEGIN_C_LINKAGE

/* `step(arguments, chunk, row, end)`, for each end of each row that is a tail. */
#define END_SIGNATURE ROW_SIGNATURE

#define GRAPH_PASSES(PASS)                                                                         \
    PASS(ROW, mark_ends, Build)                                                                    \
    PASS(ROW, gather_key, Build)                                                                   \
    PASS(ROW, number_ends, Build)                                                                  \
    PASS(ROW, gather_two_way_pair, Build)                                                          \
    PASS(ROW, list_idle_row, Build)                                                                \
    PASS(ARC, gather_two_way_arc, Build, any_tail)                                                 \
    PASS(INDEX, gather_two_way_idle_row, Build)                                                    \
    PASS(END, count_arc, Build)                                                                    \
    PASS(END, place_arc, Build)                                                                    \
    PASS(INDEX, list_marked_id, Build)                                                             \
    PASS(INDEX, list_sorted_id, Build)                                                             \
    PASS(INDEX, find_bucket_start, Build)                                                          \
    PASS(INDEX, look_up_vertex, VertexLookup)                                                      \
    PASS(INDEX, survey_edge_key, EdgeListing)                                                      \
    PASS(INDEX, list_edge_key, EdgeListing)                                                        \
    PASS(INDEX, look_up_edge, EdgeLookup)                                                          \
    PASS(ARC, count_transposed_arc, Transposition, any_tail)                                       \
    PASS(ARC, place_transposed_arc, Transposition, any_tail)
GRAPH_PASSES(DECLARE_PASS)

/* Fills in one survey for each chunk, in device memory. */
typedef bool SurveyChunks(Workspace *workspace, const Input *input, const EdgeLayout *layout,
                          Survey *surveys);

SurveyChunks cpu_survey_chunks, gpu_survey_chunks;

END_C_LINKAGE
