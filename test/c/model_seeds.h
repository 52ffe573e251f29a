/* Valid models and files for model_fuzz to start from. */
#pragma once

#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "gbdt/model/model.h"

#define SEED_NODES 31

/* What the exporter never writes: DART, pruned nodes, escapes, and the ways of other versions. */
static const char *const seed_files[] = {
    "{\"learner\":{\"attributes\":{\"best_iteration\":\"0\",\"best_ntree_limit\":\"1\"},"
    "\"gradient_booster\":{\"name\":\"dart\",\"weight_drop\":[5E-1,1E0],\"gbtree\":{\"model\":{"
    "\"gbtree_model_param\":{\"num_trees\":\"2\"},\"tree_info\":[0,0],\"trees\":[{"
    "\"default_left\":[true,false,false,false,false],\"left_children\":[3,-1,-1,-1,-1],"
    "\"right_children\":[4,-1,-1,-1,-1],\"split_conditions\":[2.5,NaN,0,-1E0,1e+1],"
    "\"split_indices\":[1,2147483647,2147483647,0,0],\"tree_param\":{\"num_nodes\":\"5\"}},{}]}}},"
    "\"learner_model_param\":{\"base_score\":\"0.500000\",\"num_feature\":\"2\"},"
    "\"objective\":{\"name\":\"reg:quantileerror\",\"quantile_loss_param\":{"
    "\"quantile_alpha\":\"[8E-1]\"}}},\"version\":[1,0,0]}",

    "{ \"learner\": {\"attributes\":{\"best_iteration\":\"0\",\"note\":null},"
    "\"feature_names\":[\"\\u00e9\\n\",\"\\ud83c\\udf33\"],\"feature_types\":[\"c\",\"c\"],"
    "\"gradient_booster\":{\"name\":\"gbtree\",\"model\":{\"cats\":{\"enc\":[{\"offsets\":[0,1,3],"
    "\"values\":[97,-61,-87]},{\"type\":15,\"values\":[-3,7]}]},\"iteration_indptr\":[0,1,1],"
    "\"gbtree_model_param\":{\"num_parallel_tree\":\"1\",\"num_trees\":\"1\"},\"tree_info\":[2],"
    "\"trees\":[{\"categories\":[1,0,1],\"categories_nodes\":[0,2],\"categories_segments\":[0,1],"
    "\"categories_sizes\":[1,2],\"default_left\":[1,0,0,0,0],\"left_children\":[1,-1,3,-1,-1],"
    "\"right_children\":[2,-1,4,-1,-1],\"split_conditions\":[NaN,1,1E-45,2,3],"
    "\"split_indices\":[0,0,1,0,0],\"split_type\":[1,0,1,0,0],\"sum_hessian\":[6,1,5,2,3],"
    "\"tree_param\":{\"num_nodes\":\"5\",\"size_leaf_vector\":\"1\"}}],\"weight_drop\":[2]}},"
    "\"learner_model_param\":{\"base_score\":\"[1E0,-3E-1,0E0]\",\"num_class\":\"3\","
    "\"num_feature\":\"2\",\"num_target\":\"1\"},\"objective\":{\"name\":\"multi:softprob\"}},"
    "\"version\":[3,2,0]}\n",
};

static inline Names seed_names(Dice *dice, FieldKind kind)
{
    static const char *words[] = {"zed", "", "\xc3\xa9", "a\"b", "c"};
    static const char *integers[] = {"10", "-3", "7", "0", "1099511627776"};
    return (Names){kind == FIELD_CATEGORY ? words : integers,
                   field_has_names(kind) ? roll(dice, COUNT_OF(words) + 1) : 0};
}

static inline void seed_fields(Dice *dice, const Arena *arena, Model *model)
{
    static const char *const names[] = {"f0", "a[1]", "b\\u\"", "a_1_", "\xc3\xa9"};
    model->field_count = 1 + roll(dice, COUNT_OF(names));
    model->fields = ARENA_ARRAY(arena, Field, model->field_count);
    for (uint32_t i = 0, first = 0; i < model->field_count; first += model->fields[i++].width) {
        FieldKind kind = roll(dice, FIELD_KINDS);
        kind = kind == FIELD_SPARSE && i + 1 < model->field_count ? FIELD_NUMBER : kind;
        uint32_t width = kind == FIELD_SPARSE ? 1000000001 : field_is_list(kind) ? 3 : 1;
        model->fields[i] = (Field){names[i], kind == FIELD_SPARSE ? "index" : "", kind, first,
                                   width,    .categories = seed_names(dice, kind)};
    }
}

static inline void seed_split(Dice *dice, const Arena *arena, const Model *model, TreeNode *node)
{
    static const double thresholds[] = {-INFINITY, -1, 0, 0.5, 2, 3, 1e10, INFINITY};
    const Field *field = &model->fields[roll(dice, model->field_count)];
    node->feature = field->first + roll(dice, field->width);
    node->missing_right = roll(dice, 2);
    node->gain = roll(dice, 100);
    if (!field_is_categorical(field->kind)) {
        node->kind = roll(dice, 20) ? NODE_ROUNDED : NODE_PRECISE;
        node->value = PICK(dice, thresholds);
        return;
    }
    uint32_t *set = ARENA_ARRAY(arena, uint32_t, 1);
    *set = roll(dice, (size_t)1 << (field->kind == FIELD_CODE ? 32 : field->categories.count));
    node->kind = NODE_CATEGORY;
    node->set = set;
    node->set_words = *set != 0;
}

static inline Tree seed_tree(Dice *dice, const Arena *arena, const Model *model, uint32_t output)
{
    Tree tree = {ARENA_ARRAY(arena, TreeNode, SEED_NODES), 1, output};
    for (TreeNode *node = tree.nodes; node < tree.nodes + tree.node_count; node++) {
        node->cover = roll(dice, 10);
        if (tree.node_count == SEED_NODES || roll(dice, 2)) {
            node->value = roll(dice, 200) / 70.0 - 1;
            continue;
        }
        seed_split(dice, arena, model, node);
        node->left = tree.node_count;
        tree.node_count += 2;
    }
    return tree;
}

static inline Model seed_model(Dice *dice, const Arena *arena)
{
    static const char *classes[] = {"no", "yes", "maybe"};
    static const double margins[] = {0, -0.3, 1.5, 9, -30, 200};
    size_t objective_count = 1;
    while (objectives[objective_count].name)
        objective_count++;
    const Objective *objective = &objectives[roll(dice, objective_count)];
    uint32_t outputs = objective->link == LINK_SOFTMAX ? 3 : 1;
    Model model = {.objective = objective,
                   .objective_parameter =
                       objective->loss == LOSS_QUANTILE || objective->loss == LOSS_TWEEDIE,
                   .method = "hist",
                   .options = "{}",
                   .label = "y",
                   .weight = "",
                   .group = "",
                   .output_count = outputs,
                   .base_margins = ARENA_ARRAY(arena, double, outputs),
                   .tree_count = outputs * roll(dice, 4),
                   .trees_per_round = outputs,
                   .history = {{(const char **)&metric_names[objective->metric], 1},
                               1,
                               ARENA_ARRAY(arena, double, 2)}};
    if (objective->task == TASK_CLASSIFICATION) {
        model.classes = (Names){classes, GREATER(outputs, 2)};
        model.positive_class = 1;
        model.label_kind = FIELD_CATEGORY;
    }
    for (uint32_t i = 0; i < outputs; i++)
        model.base_margins[i] = PICK(dice, margins);
    seed_fields(dice, arena, &model);
    model.folds_names = roll(dice, 2);
    static const char *alias = "another spelling";
    static uint32_t first_code;
    if (model.folds_names && model.fields->kind == FIELD_CATEGORY && model.fields->categories.count)
        model.fields->aliases = (Aliases){{&alias, 1}, &first_code};
    model.trees = ARENA_ARRAY(arena, Tree, model.tree_count);
    for (uint32_t i = 0; i < model.tree_count; i++)
        model.trees[i] = seed_tree(dice, arena, &model, i % outputs);
    return model;
}
