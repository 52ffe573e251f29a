/* What each device does to grow trees, to apply them, and to measure their predictions. */
#pragma once

#include "engine/pass.h"
#include "gbdt/boosting/histogram_steps.h"
#include "gbdt/boosting/list_partition_steps.h"
#include "gbdt/boosting/list_search_steps.h"
#include "gbdt/boosting/metric_steps.h"
#include "gbdt/boosting/rank_steps.h"

BEGIN_C_LINKAGE

#define BOOSTING_PASSES(PASS)                                                                      \
    PASS(INDEX, fill_values, Fill)                                                                 \
    PASS(INDEX, take_normalizer, Slopes)                                                           \
    PASS(INDEX, add_leaves, Harvest)                                                               \
    PASS(INDEX, take_residual, Quantiles)                                                          \
    PASS(INDEX, weigh_residual, Quantiles)                                                         \
    PASS(INDEX, find_quantile, Quantiles)                                                          \
    PASS(INDEX, weigh_classes, Area)                                                               \
    PASS(INDEX, count_wins, Area)                                                                  \
    PASS(INDEX, write_score, Scoring)                                                              \
    PASS(INDEX, bin_entry, Encoding)                                                               \
    PASS(INDEX, flag_distinct, Encoding)                                                           \
    PASS(INDEX, encode_entry, Encoding)                                                            \
    PASS(INDEX, encode_feature, Encoding)                                                          \
    PASS(INDEX, count_categories, ListLevel)                                                       \
    PASS(INDEX, list_category, ListLevel)                                                          \
    PASS(INDEX, rank_by_counting, ListLevel)                                                       \
    PASS(INDEX, weigh_category, ListLevel)                                                         \
    PASS(INDEX, score_category, ListLevel)                                                         \
    PASS(INDEX, join_set, ListLevel)                                                               \
    PASS(INDEX, adopt_best, ListLevel)                                                             \
    PASS(INDEX, settle_row, ListLevel)                                                             \
    PASS(INDEX, plant_root, Planting)                                                              \
    PASS(SPAN, take_slopes, Slopes, 4096, 0)                                                       \
    PASS(SPAN, fix_slopes, Slopes, 8192, 0)                                                        \
    PASS(SPAN, sum_terms, Measure, 512, 1)                                                         \
    PASS(SPAN, take_ndcg, Ranking, 64, 1)                                                          \
    PASS(SPAN, sum_pairs, Ranking, 256, 1)                                                         \
    PASS(SPAN, scale_groups, Ranking, 64, 1)                                                       \
    PASS(SPAN, gather_gradients, ListLevel, 16384, 1)                                              \
    PASS(SPAN, sum_runs, ListLevel, 16384, 32)                                                     \
    PASS(SPAN, score_runs, ListLevel, 4096, 8)                                                     \
    PASS(SPAN, send_rows, ListLevel, 16384, 1)                                                     \
    PASS(SPAN, divert_rows, ListLevel, 16384, 1)                                                   \
    PASS(SPAN, flag_entries, ListLevel, 16384, 1)                                                  \
    PASS(SPAN, flag_runs, ListLevel, 8192, 1)                                                      \
    PASS(SPAN, flag_segments, ListLevel, 8192, 1)                                                  \
    PASS(SPAN, move_entries, ListLevel, 16384, 0)                                                  \
    PASS(SPAN, move_runs, ListLevel, 8192, 1)                                                      \
    PASS(SPAN, move_segments, ListLevel, 8192, 1)
BOOSTING_PASSES(DECLARE_PASS)

/* Memory that the CPU keeps from one level to the next. */
typedef struct LevelRoom {
    Scratch spares;
    Scratch pieces[2];
} LevelRoom;

/* Counts a batch's histograms, finds each node's best split, and gives it children. */
typedef bool SplitBatch(Workspace *workspace, const Growth *growth, LevelRoom *room);

/* Moves a level's rows to its children, or notes the leaf that they end in. */
typedef bool MoveRows(Workspace *workspace, const Growth *growth, LevelRoom *room);
typedef bool AddTrees(Workspace *workspace, const Prediction *prediction, const Input *input);

SplitBatch cpu_split_batch, gpu_split_batch;
MoveRows cpu_move_rows, gpu_move_rows;
AddTrees cpu_add_trees, gpu_add_trees;

END_C_LINKAGE
