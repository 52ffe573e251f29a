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
    PASS(INDEX, compute_normalizer, GradientPass)                                                  \
    PASS(INDEX, add_leaf_values, MarginUpdate)                                                     \
    PASS(INDEX, blend_margins, Blend)                                                              \
    PASS(INDEX, compute_residual, Quantiles)                                                       \
    PASS(INDEX, weigh_residual, Quantiles)                                                         \
    PASS(INDEX, find_quantile, Quantiles)                                                          \
    PASS(INDEX, normalize_margins, Curve)                                                          \
    PASS(INDEX, score_class, Curve)                                                                \
    PASS(INDEX, weigh_classes, Curve)                                                              \
    PASS(INDEX, add_to_area, Curve)                                                                \
    PASS(SPAN, tally_classes, Tallies, 16, 1)                                                      \
    PASS(INDEX, write_score, Scoring)                                                              \
    PASS(INDEX, bin_entry, Encoding)                                                               \
    PASS(INDEX, flag_distinct, Encoding)                                                           \
    PASS(INDEX, encode_entry, Encoding)                                                            \
    PASS(INDEX, encode_feature, Encoding)                                                          \
    PASS(INDEX, list_derived, LevelListing)                                                        \
    PASS(INDEX, key_by_level, LevelListing)                                                        \
    PASS(INDEX, list_level, LevelListing)                                                          \
    PASS(INDEX, count_categories, ListLevel)                                                       \
    PASS(INDEX, list_category, ListLevel)                                                          \
    PASS(INDEX, rank_by_counting, ListLevel)                                                       \
    PASS(INDEX, sum_category, ListLevel)                                                           \
    PASS(INDEX, score_category, ListLevel)                                                         \
    PASS(INDEX, add_to_set, ListLevel)                                                             \
    PASS(INDEX, make_best_split, ListLevel)                                                        \
    PASS(INDEX, record_leaf, ListLevel)                                                            \
    PASS(INDEX, start_root, RootSetup)                                                             \
    PASS(SPAN, compute_gradients, GradientPass, 4096, 0)                                           \
    PASS(SPAN, quantize_gradients, GradientPass, 8192, 0)                                          \
    PASS(SPAN, sum_terms, MetricPass, 512, 1)                                                      \
    PASS(SPAN, compute_ndcg, Ranking, 64, 1)                                                       \
    PASS(SPAN, sum_pairs, Ranking, 256, 1)                                                         \
    PASS(SPAN, scale_groups, Ranking, 64, 1)                                                       \
    PASS(SPAN, gather_gradients, ListLevel, 16384, 1)                                              \
    PASS(SPAN, sum_runs, ListLevel, 16384, 32)                                                     \
    PASS(SPAN, score_runs, ListLevel, 4096, 8)                                                     \
    PASS(SPAN, send_rows_by_default, ListLevel, 16384, 1)                                          \
    PASS(SPAN, send_other_rows, ListLevel, 16384, 1)                                               \
    PASS(SPAN, flag_entries, ListLevel, 16384, 1)                                                  \
    PASS(SPAN, flag_runs, ListLevel, 8192, 1)                                                      \
    PASS(SPAN, flag_segments, ListLevel, 8192, 1)                                                  \
    PASS(SPAN, move_entries, ListLevel, 16384, 0)                                                  \
    PASS(SPAN, move_runs, ListLevel, 8192, 1)                                                      \
    PASS(SPAN, move_segments, ListLevel, 8192, 1)
BOOSTING_PASSES(DECLARE_PASS)

/* Memory that the CPU keeps from one level of a tree to the next. */
typedef struct LevelScratch {
    Scratch spares;
    Scratch pieces[2];
} LevelScratch;

/* Counts a batch's histograms, finds each node's best split, and gives it children. */
typedef bool SplitBatch(Workspace *workspace, const HistogramLevel *level, LevelScratch *scratch);

/* Moves a level's rows to its children, or notes the leaf that they end in. */
typedef bool MoveRows(Workspace *workspace, const HistogramLevel *level, LevelScratch *scratch);
typedef bool AddTrees(Workspace *workspace, const Prediction *prediction, const Input *input);

SplitBatch cpu_split_batch, gpu_split_batch;
MoveRows cpu_move_rows, gpu_move_rows;
AddTrees cpu_add_trees, gpu_add_trees;

END_C_LINKAGE
