/* The operations that each device fills in for boosted trees. */
#pragma once

#include "engine/input.h"
#include "gbdt/histogram_steps.h"
#include "gbdt/list_partition_steps.h"
#include "gbdt/list_search_steps.h"
#include "gbdt/metric_steps.h"
#include "gbdt/rank_steps.h"

BEGIN_C_LINKAGE

/* Over each row of an input. */
#define GBDT_ROW_PASSES(PASS)                                                                      \
    PASS(copy_column, ColumnCopy)                                                                  \
    PASS(count_values, Listing)                                                                    \
    PASS(list_values, Listing)                                                                     \
    PASS(widen_extents, Widening)                                                                  \
    PASS(bin_row, Binning)

/* Over the numbers below a count. */
#define GBDT_INDEX_PASSES(PASS)                                                                    \
    PASS(key_by_value, Ordering)                                                                   \
    PASS(key_by_group, Ordering)                                                                   \
    PASS(gather_sorted, Sorting)                                                                   \
    PASS(find_feature, Sorting)                                                                    \
    PASS(fill_values, Fill)                                                                        \
    PASS(take_normalizer, Slopes)                                                                  \
    PASS(add_leaves, Harvest)                                                                      \
    PASS(take_residual, Quantiles)                                                                 \
    PASS(weigh_residual, Quantiles)                                                                \
    PASS(find_quantile, Quantiles)                                                                 \
    PASS(weigh_classes, Area)                                                                      \
    PASS(count_wins, Area)                                                                         \
    PASS(write_score, Scoring)                                                                     \
    PASS(bin_entry, Encoding)                                                                      \
    PASS(flag_distinct, Encoding)                                                                  \
    PASS(encode_entry, Encoding)                                                                   \
    PASS(encode_feature, Encoding)                                                                 \
    PASS(count_categories, ListLevel)                                                              \
    PASS(list_category, ListLevel)                                                                 \
    PASS(rank_by_counting, ListLevel)                                                              \
    PASS(weigh_category, ListLevel)                                                                \
    PASS(score_category, ListLevel)                                                                \
    PASS(join_set, ListLevel)                                                                      \
    PASS(adopt_best, ListLevel)                                                                    \
    PASS(settle_row, ListLevel)                                                                    \
    PASS(plant_root, Planting)

/* Over spans of those numbers: so many to a CPU's task, and so many to a GPU's thread. */
#define GBDT_SPAN_PASSES(PASS)                                                                     \
    PASS(total_counts, Listing, 65536, 0)                                                          \
    PASS(take_slopes, Slopes, 4096, 0)                                                             \
    PASS(fix_slopes, Slopes, 8192, 0)                                                              \
    PASS(sum_terms, Measure, 128, 1)                                                               \
    PASS(take_ndcg, Ranking, 64, 1)                                                                \
    PASS(sum_pairs, Ranking, 256, 1)                                                               \
    PASS(scale_groups, Ranking, 64, 1)                                                             \
    PASS(gather_gradients, ListLevel, 16384, 1)                                                    \
    PASS(sum_runs, ListLevel, 16384, 32)                                                           \
    PASS(score_runs, ListLevel, 4096, 8)                                                           \
    PASS(send_rows, ListLevel, 16384, 1)                                                           \
    PASS(divert_rows, ListLevel, 16384, 1)                                                         \
    PASS(flag_entries, ListLevel, 16384, 1)                                                        \
    PASS(flag_runs, ListLevel, 8192, 1)                                                            \
    PASS(flag_segments, ListLevel, 8192, 1)                                                        \
    PASS(move_entries, ListLevel, 16384, 0)                                                        \
    PASS(move_runs, ListLevel, 8192, 1)                                                            \
    PASS(move_segments, ListLevel, 8192, 1)

/* Counts a batch's histograms, finds each node's best split, and gives it children. */
typedef bool SplitBatch(Workspace *workspace, const Growth *growth, Scratch *scratch);

/* Moves a level's rows to its children, or notes the leaf that they end in. */
typedef bool MoveRows(Workspace *workspace, const Growth *growth);
typedef bool AddTrees(const Input *input, const Prediction *prediction);

#define GBDT_ROW_FIELD(step, Type) bool (*step)(const Input *input, const Type *arguments);
#define GBDT_INDEX_FIELD(step, Type)                                                               \
    bool (*step)(Workspace * workspace, const Type *arguments, size_t count);
#define GBDT_SPAN_FIELD(step, Type, ...) GBDT_INDEX_FIELD(step, Type)

typedef struct GbdtOps {
    SplitBatch *split_batch;
    MoveRows *move_rows;
    AddTrees *add_trees;
    GBDT_ROW_PASSES(GBDT_ROW_FIELD)
    GBDT_INDEX_PASSES(GBDT_INDEX_FIELD)
    GBDT_SPAN_PASSES(GBDT_SPAN_FIELD)
} GbdtOps;

const GbdtOps *cpu_gbdt_ops(void);
const GbdtOps *gpu_gbdt_ops(void);
SplitBatch cpu_split_batch, gpu_split_batch;
MoveRows cpu_move_rows, gpu_move_rows;

static inline const GbdtOps *gbdt_ops(const Workspace *workspace)
{
#ifdef HAVE_CUDA
    if (workspace_device(workspace)->status.kind == DEVICE_GPU)
        return gpu_gbdt_ops();
#endif
    (void)workspace;
    return cpu_gbdt_ops();
}

END_C_LINKAGE
