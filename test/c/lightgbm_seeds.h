/* Random LightGBM models, as text and as trees that are walked by LightGBM's rules. */
#pragma once

#include <stdarg.h>

#include "fuzz.h"

#define LIGHTGBM_FEATURES 4
#define LIGHTGBM_TREES 4
#define LIGHTGBM_SPLITS 7
#define LIGHTGBM_TEXT_BYTES 8192

/* Feature 0 is a number, 1 a code, 2 an ordered category and 3 an unordered one. */
#define FIRST_NAMED_FEATURE 2
#define NAMED_CODES 3

typedef struct SeedSplit {
    int feature;
    int decision;
    double threshold;
    uint32_t set;
    int children[2];
} SeedSplit;

typedef struct SeedTree {
    int split_count;
    SeedSplit splits[LIGHTGBM_SPLITS];
    double leaves[LIGHTGBM_SPLITS + 1];
} SeedTree;

typedef struct LightgbmSeed {
    SeedTree trees[LIGHTGBM_TREES];
    int outputs;
    double scale;
    Bytes text;
} LightgbmSeed;

static inline double lightgbm_leaf(const SeedTree *tree, const double *row)
{
    int at = tree->split_count ? 0 : ~0;
    while (at >= 0) {
        const SeedSplit *split = &tree->splits[at];
        double value = fabs(row[split->feature]) <= 1e-35F ? 0 : row[split->feature];
        int missing = split->decision >> 2;
        bool left;
        if (split->decision & 1)
            left = value > -1 && value < 32 && split->set >> (int)value & 1;
        else if (isnan(value) ? missing != 0 : value == 0 && missing == 1)
            left = split->decision & 2;
        else
            left = (isnan(value) ? 0 : value) <= split->threshold;
        at = split->children[!left];
    }
    return tree->leaves[~at];
}

static inline SeedTree lightgbm_seed_tree(Dice *dice)
{
    static const double thresholds[] = {-1, -1e-35F, 0, 1e-35F, 0.5, 1.5, 2, INFINITY};
    SeedTree tree = {.split_count = (int)roll(dice, LIGHTGBM_SPLITS + 1)};
    int *links[LIGHTGBM_SPLITS + 1] = {&(int){0}};
    for (int i = 0; i < tree.split_count; i++) {
        SeedSplit *split = &tree.splits[i];
        int leaf = (int)roll(dice, i + 1);
        *split = (SeedSplit){.feature = (int)roll(dice, LIGHTGBM_FEATURES),
                             .children = {~leaf, ~(i + 1)}};
        split->decision = split->feature % 2 + 2 * (int)roll(dice, 6);
        split->threshold = split->feature % 2 ? i : PICK(dice, thresholds);
        split->set = roll(dice, (size_t)1 << (split->feature == 1 ? 32 : NAMED_CODES));
        *links[leaf] = i;
        links[leaf] = &split->children[0];
        links[i + 1] = &split->children[1];
    }
    for (int i = 0; i <= tree.split_count; i++)
        tree.leaves[i] = roll(dice, 200) / 70.0 - 1;
    return tree;
}

static inline void PRINTF_LIKE append(Bytes *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text->length += vsnprintf(text->start + text->length, LIGHTGBM_TEXT_BYTES - text->length,
                              format, arguments);
    va_end(arguments);
}

#define APPEND_LIST(text, key, count, value)                                                       \
    do {                                                                                           \
        append(text, "\n%s=", key);                                                                \
        for (int i = 0; i < (count); i++)                                                          \
            append(text, i ? " %.17g" : "%.17g", (double)(value));                                 \
    } while (0)

static inline void append_tree(Bytes *text, const SeedTree *tree, int number)
{
    int count = tree->split_count;
    const SeedSplit *splits = tree->splits;
    append(text, "\n\nTree=%d\nnum_leaves=%d\nnum_cat=%d\nis_linear=0", number, count + 1, count);
    APPEND_LIST(text, "split_feature", count, splits[i].feature);
    APPEND_LIST(text, "threshold", count, splits[i].threshold);
    APPEND_LIST(text, "decision_type", count, splits[i].decision);
    APPEND_LIST(text, "left_child", count, splits[i].children[0]);
    APPEND_LIST(text, "right_child", count, splits[i].children[1]);
    APPEND_LIST(text, "leaf_value", count + 1, tree->leaves[i]);
    APPEND_LIST(text, "leaf_count", count + 1, i + 1);
    APPEND_LIST(text, "cat_boundaries", count + 1, i);
    APPEND_LIST(text, "cat_threshold", count, splits[i].set);
}

static inline LightgbmSeed lightgbm_seed(Trial *trial)
{
    static const char *const objective_lines[] = {"multiclass num_class:2",
                                                  "multiclassova num_class:2 sigmoid:2",
                                                  "binary sigmoid:2",
                                                  "regression sqrt",
                                                  "quantile",
                                                  "tweedie",
                                                  "cross_entropy_lambda",
                                                  "lambdarank"};
    static const char *const lists[] = {"[\"a \", \"\\u00e9\", \"\"]", "[-4, 7, 1.0]"};
    Dice *dice = &trial->dice;
    uint32_t objective = roll(dice, COUNT_OF(objective_lines));
    LightgbmSeed seed = {.outputs = objective <= 1 ? 2 : 1,
                         .scale = strstr(objective_lines[objective], "sigmoid") ? 2 : 1,
                         .text = {scratch(trial, LIGHTGBM_TEXT_BYTES), 0}};
    append(&seed.text,
           "tree\nversion=v4\nnum_class=%d\nnum_tree_per_iteration=%d\nmax_feature_idx=3\n"
           "objective=%s\nfeature_names=x code rank kind\n"
           "feature_infos=[-1.5:9] -1:0:31 [0:2] -1:2:1\ntree_sizes=1 1 1 1",
           seed.outputs, seed.outputs, objective_lines[objective]);
    if (roll(dice, 4) == 0) {
        append(&seed.text, "\naverage_output");
        seed.scale *= (double)seed.outputs / LIGHTGBM_TREES;
    }
    for (int i = 0; i < LIGHTGBM_TREES; i++) {
        seed.trees[i] = lightgbm_seed_tree(dice);
        append_tree(&seed.text, &seed.trees[i], i);
    }
    append(&seed.text,
           "\n\nend of trees\n\nparameters:\n[categorical_feature: 1,3]\n[alpha: 0.2]\n"
           "end of parameters\n\npandas_categorical:[%s%s, %s]\n",
           roll(dice, 2) ? "" : "null, null, ", PICK(dice, lists), PICK(dice, lists));
    return seed;
}
