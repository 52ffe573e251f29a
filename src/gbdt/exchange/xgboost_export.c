/*
 * Exports a model as the JSON file that XGBoost 1.7 would save, with the further members that later
 * versions need, so that one file loads in all of them.
 *
 * The trees carry over node for node. Three things do not fit directly:
 *
 * - XGBoost holds numbers in float32, and has no derived features. Splits that it lacks are first
 *   turned into ones that it has (xgboost_export_splits.c). Leaves are rounded, and an attribute
 *   keeps their other digits for an import.
 * - Its base score is one float32 prediction for all outputs. If that cannot express the base
 *   margins, a neutral score is written, and each margin is added to the leaves of its output's
 *   first tree.
 * - It knows nothing of columns, arrays or the names of classes. Those are kept in an attribute,
 *   which XGBoost preserves and an import reads back (xgboost_export_fields.c).
 */
#include "gbdt/exchange/xgboost_export.h"

#include <float.h>

#include "common/cancel.h"

#define NO_PARENT INT32_MAX

/* Versions differ on a base probability below 1e-6. */
#define MIN_BASE_PROBABILITY 1e-5F

typedef struct Export {
    Attempt attempt;
    JsonWriter writer;
    JsonWriter exact; /* the list for EXACT_ATTRIBUTE */
    const Model *given;
    const Model *model; /* the same, in XGBoost's splits and with the extra features */
    Diagnostics *diagnostics;
    double *unplaced; /* for each output, the base margin that is yet to go into a tree */
    char *json;
} Export;

/* XGBoost before 3.1 silently reads a list of base scores as 0.5, so only one is written. */
static float choose_base_score(Export *state)
{
    const Model *model = state->model;
    Link link = model->objective->link;
    double margin = model->base_margins[0];
    float score = (float)apply_link(link, margin);
    bool is_safe = link == LINK_LOGIT
                       ? LESSER(score, 1 - score) >= MIN_BASE_PROBABILITY
                       : link == LINK_IDENTITY || (link == LINK_LOG && isnormal(score));
    state->unplaced = ATTEMPT_ARRAY(&state->attempt, double, model->output_count);
    if (is_safe && is_rounding_of(margin_of_base_score(link, score), margin))
        return score;
    memcpy(state->unplaced, model->base_margins, model->output_count * sizeof(double));
    return link == LINK_LOGIT ? 0.5F : link == LINK_LOG ? 1 : 0;
}

static float within_floats(double value)
{
    return (float)LESSER(GREATER(value, -FLT_MAX), FLT_MAX);
}

static bool has_set(const TreeNode *node)
{
    return node->kind == NODE_CATEGORY && node->set_words > 0;
}

/* Each node's value, which for a split is the mean of its leaves. */
static double *node_weights(Export *state, const Tree *tree)
{
    double *weights = ATTEMPT_ARRAY(&state->attempt, double, tree->node_count);
    for (uint32_t i = tree->node_count; i--;) {
        allow_cancel();
        const TreeNode *node = &tree->nodes[i];
        if (node->kind == NODE_LEAF) {
            weights[i] = node->value + state->unplaced[tree->output];
            if (fabs(weights[i]) > FLT_MAX)
                GIVE_UP(&state->attempt, SQLSTATE_OUT_OF_RANGE,
                        "XGBoost holds values in float32. Scale the label down.",
                        "a leaf of %s is too large to export", spell_real(weights[i]).text);
            continue;
        }
        double left = tree->nodes[node->left].cover;
        double both = left + tree->nodes[node->left + 1].cover;
        double share = both > 0 ? left / both : 0.5;
        weights[i] = share * weights[node->left] + (1 - share) * weights[node->left + 1];
    }
    state->unplaced[tree->output] = 0;
    return weights;
}

/* XGBoost cannot load an empty set. A threshold of infinity also sends every present value left. */
static float condition_of(const TreeNode *node, double weight)
{
    if (node->kind == NODE_CATEGORY)
        return has_set(node) ? 0 : INFINITY;
    return (float)(node->kind == NODE_LEAF ? weight : node->value);
}

#define PUT_FOR_NODES(put, key, value) JSON_PUT_ARRAY(writer, key, tree->node_count, put, value)

static void put_nodes(Export *state, const Tree *tree)
{
    JsonWriter *writer = &state->writer;
    const TreeNode *nodes = tree->nodes;
    const double *weights = node_weights(state, tree);
    for (uint32_t i = 0; i < tree->node_count; i++)
        if (nodes[i].kind == NODE_LEAF)
            json_put_double(&state->exact, NULL, weights[i]);
    PUT_FOR_NODES(json_put_float, "base_weights", within_floats(weights[i]));
    PUT_FOR_NODES(json_put_float, "split_conditions", condition_of(&nodes[i], weights[i]));
    PUT_FOR_NODES(json_put_float, "loss_changes", within_floats(nodes[i].gain));
    PUT_FOR_NODES(json_put_float, "sum_hessian", within_floats(nodes[i].cover));
    PUT_FOR_NODES(json_put_integer, "split_indices", nodes[i].feature);
    PUT_FOR_NODES(json_put_integer, "split_type", has_set(&nodes[i]));
    PUT_FOR_NODES(json_put_integer, "default_left",
                  nodes[i].kind != NODE_LEAF && !nodes[i].missing_right);
    PUT_FOR_NODES(json_put_integer, "left_children",
                  nodes[i].kind == NODE_LEAF ? -1 : (int64_t)nodes[i].left);
    PUT_FOR_NODES(json_put_integer, "right_children",
                  nodes[i].kind == NODE_LEAF ? -1 : (int64_t)nodes[i].left + 1);
    json_open(writer, "parents", '[');
    json_put_integer(writer, NULL, NO_PARENT);
    for (uint32_t i = 0; i < tree->node_count; i++)
        for (int child = 0; tree->nodes[i].kind != NODE_LEAF && child < 2; child++)
            json_put_integer(writer, NULL, i);
    json_close(writer, ']');
}

/* Returns how many there are. */
static uint32_t put_codes(Export *state, const TreeNode *node)
{
    if (node->set_words > MAX_CATEGORY_CODE / 32 + 1)
        GIVE_UP(&state->attempt, SQLSTATE_NOT_SUPPORTED, "XGBoost holds codes in float32.",
                "\"%.64s\" cannot be exported, as it has category codes above %d",
                model_field_of(state->model, node->feature)->name, MAX_CATEGORY_CODE);
    uint32_t count = 0;
    for (uint32_t word = 0; word < node->set_words; word++, allow_cancel())
        for (uint32_t bits = node->set[word]; bits; bits &= bits - 1, count++)
            json_put_integer(&state->writer, NULL, 32 * word + __builtin_ctz(bits));
    return count;
}

static void put_sets(Export *state, const Tree *tree)
{
    JsonWriter *writer = &state->writer;
    uint32_t *nodes = ATTEMPT_ARRAY(&state->attempt, uint32_t, tree->node_count / 2);
    uint32_t *starts = ATTEMPT_ARRAY(&state->attempt, uint32_t, tree->node_count / 2);
    uint32_t *sizes = ATTEMPT_ARRAY(&state->attempt, uint32_t, tree->node_count / 2);
    uint32_t sets = 0;
    json_open(writer, "categories", '[');
    for (uint32_t i = 0, total = 0; i < tree->node_count; i++)
        if (has_set(&tree->nodes[i])) {
            nodes[sets] = i;
            starts[sets] = total;
            total += sizes[sets++] = put_codes(state, &tree->nodes[i]);
        }
    json_close(writer, ']');
    JSON_PUT_ARRAY(writer, "categories_nodes", sets, json_put_integer, nodes[i]);
    JSON_PUT_ARRAY(writer, "categories_segments", sets, json_put_integer, starts[i]);
    JSON_PUT_ARRAY(writer, "categories_sizes", sets, json_put_integer, sizes[i]);
}

static void put_tree(Export *state, const Tree *tree, uint32_t number)
{
    JsonWriter *writer = &state->writer;
    json_open(writer, NULL, '{');
    json_put_integer(writer, "id", number);
    json_open(writer, "tree_param", '{');
    json_put_string(writer, "num_deleted", "0");
    json_put_quoted_integer(writer, "num_feature", model_feature_count(state->model));
    json_put_quoted_integer(writer, "num_nodes", tree->node_count);
    json_put_string(writer, "size_leaf_vector", "1");
    json_close(writer, '}');
    put_nodes(state, tree);
    put_sets(state, tree);
    json_close(writer, '}');
}

/* Returns how many there are. A base margin that finds no tree gets a round of lone leaves. */
static uint32_t put_trees(Export *state)
{
    const Model *model = state->model;
    uint32_t count = 0;
    json_open(&state->writer, "trees", '[');
    for (; count < model->tree_count; count++)
        put_tree(state, &model->trees[count], count);
    bool is_placed = true;
    for (uint32_t output = 0; output < model->output_count; output++)
        is_placed &= state->unplaced[output] == 0;
    for (uint32_t output = 0; !is_placed && output < model->output_count; output++)
        put_tree(state, &(Tree){&(TreeNode){.cover = 1}, 1, output}, count++);
    json_close(&state->writer, ']');
    return count;
}

static void put_booster(Export *state)
{
    JsonWriter *writer = &state->writer;
    const Model *model = state->model;
    json_open(writer, "gradient_booster", '{');
    json_put_string(writer, "name", "gbtree");
    json_open(writer, "model", '{');
    uint32_t count = put_trees(state);
    JSON_PUT_ARRAY(writer, "tree_info", count, json_put_integer,
                   i < model->tree_count ? model->trees[i].output : i - model->tree_count);
    /* XGBoost 1.7 would leave out the trees of an incomplete round. */
    uint32_t parallel = GREATER(model->trees_per_round / model->output_count, 1);
    if (count == 0 || count % (parallel * model->output_count) != 0)
        parallel = 1;
    json_open(writer, "iteration_indptr", '[');
    for (uint32_t start = 0; start < count; start += parallel * model->output_count)
        json_put_integer(writer, NULL, start);
    json_put_integer(writer, NULL, count);
    json_close(writer, ']');
    json_open(writer, "gbtree_model_param", '{');
    json_put_quoted_integer(writer, "num_parallel_tree", parallel);
    json_put_quoted_integer(writer, "num_trees", count);
    json_put_string(writer, "size_leaf_vector", "0");
    json_close(writer, '}');
    export_categories(writer, model);
    json_close(writer, '}');
    json_close(writer, '}');
}

static void put_parameter(JsonWriter *writer, const char *group, const char *name, double value)
{
    json_open(writer, group, '{');
    json_put_string(writer, name, spell_real(value).text);
    json_close(writer, '}');
}

/* Each version insists on its own groups of parameters, and ignores the others. */
static void put_objective(JsonWriter *writer, const Model *model)
{
    const Objective *objective = model->objective;
    json_open(writer, "objective", '{');
    json_put_string(writer, "name", objective->name);
    if (objective->link == LINK_SOFTMAX) {
        put_parameter(writer, "softmax_multiclass_param", "num_class", model->output_count);
    } else if (objective->task == TASK_RANKING) {
        put_parameter(writer, "lambda_rank_param", "num_pairsample", 1);
        put_parameter(writer, "lambdarank_param", "lambdarank_unbiased", 0);
    } else if (objective->loss == LOSS_QUANTILE) {
        put_parameter(writer, "quantile_loss_param", "quantile_alpha", model->objective_parameter);
    } else if (objective->loss == LOSS_TWEEDIE) {
        put_parameter(writer, "tweedie_regression_param", "tweedie_variance_power",
                      model->objective_parameter);
    } else if (objective->loss == LOSS_POISSON) {
        put_parameter(writer, "poisson_regression_param", "max_delta_step", 0.7);
    } else if (strcmp(objective->name, "reg:pseudohubererror") == 0) {
        put_parameter(writer, "pseudo_huber_param", "huber_slope", 1);
    } else if (strcmp(objective->name, "survival:aft") == 0) {
        put_parameter(writer, "aft_loss_param", "aft_loss_distribution_scale", 1);
    } else {
        put_parameter(writer, "reg_loss_param", "scale_pos_weight", 1);
    }
    json_close(writer, '}');
}

static void write_file(void *context)
{
    Export *state = context;
    JsonWriter *writer = &state->writer;
    if (link_is_lightgbms(state->given->objective->link))
        GIVE_UP(&state->attempt, SQLSTATE_NOT_SUPPORTED, KEEP_LIGHTGBMS_FILE,
                "the objective \"%s\" cannot be exported, as XGBoost has none like it",
                state->given->objective->name);
    Extras extras = extras_of_model(&state->attempt, state->given);
    const Model *model = state->model = in_xgboost_splits(&state->attempt, state->given, &extras);
    Names names = extras_add_names(&state->attempt, &extras,
                                   exported_feature_names(&state->attempt, state->given));
    json_open(writer, NULL, '{');
    json_put_raw(writer, "version", "[1,7,0]");
    json_open(writer, "learner", '{');
    json_open(writer, "learner_model_param", '{');
    json_put_string(
        writer, "base_score",
        attempt_format(&state->attempt, "%.*g", FLT_DECIMAL_DIG, choose_base_score(state)));
    json_put_string(writer, "boost_from_average", "0");
    json_put_quoted_integer(writer, "num_class", model->output_count > 1 ? model->output_count : 0);
    json_put_quoted_integer(writer, "num_feature", model_feature_count(model));
    json_put_string(writer, "num_target", "1");
    json_close(writer, '}');
    put_objective(writer, model);
    export_names_and_types(writer, model, names);
    json_open(&state->exact, NULL, '[');
    json_put_double(&state->exact, NULL, model->base_margins[0] - state->unplaced[0]);
    put_booster(state);
    json_close(&state->exact, ']');
    json_open(writer, "attributes", '{');
    json_put_string(writer, EXACT_ATTRIBUTE, json_written(&state->exact));
    export_schema(writer, state->given);
    extras_write(writer, &extras);
    json_close(writer, '}');
    json_close(writer, '}');
    json_close(writer, '}');
    state->json = json_written(writer);
    extras_describe(&state->attempt, &extras, state->given, names, state->diagnostics);
}

char *xgboost_export(const Model *model, const Arena *arena, Diagnostics *diagnostics)
{
    *diagnostics = (Diagnostics){0};
    Export state = {.attempt = {.arena = arena, .error = &diagnostics->error},
                    .writer = {.attempt = &state.attempt},
                    .exact = {.attempt = &state.attempt},
                    .given = model,
                    .diagnostics = diagnostics};
    if (!attempt_run(&state.attempt, write_file, &state))
        return NULL;
    warn_of_unnamed_categories(model, &diagnostics->warning);
    return state.json;
}
