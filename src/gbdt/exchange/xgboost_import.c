/*
 * Imports the JSON file that XGBoost's save_model writes.
 *
 * The imported model should predict what XGBoost does, so whatever cannot be matched is refused,
 * such as a linear booster or vector leaves. The steps are:
 *
 * 1. Read the objective and the classes, and turn the base score, which is a prediction, into a
 *    margin. Versions of XGBoost differ here, so the file's version is consulted.
 * 2. Read the trees (xgboost_import_tree.c), up to the best iteration if training stopped early.
 *    DART's weights are multiplied into the leaves. Thresholds keep XGBoost's comparison in
 *    float32.
 * 3. Decide which column gives each feature. A file that was exported from here carries that in an
 *    attribute (xgboost_import_schema.c). Otherwise it comes from the file's feature names or the
 *    caller's (xgboost_import_fields.c).
 */
#include "gbdt/exchange/xgboost_import.h"

#include <stdlib.h>

#define ONE_MODEL_EACH "Train a model for each, and import them one by one."

/* From 3.2 on, XGBoost keeps a base probability this far from 0 and 1. */
#define MIN_PROBABILITY 1e-6F

static int32_t read_version(Json version)
{
    const int32_t *parts = json_integers(version, 3, 0, 999);
    return XGBOOST_VERSION(parts[0], parts[1], parts[2]);
}

static int64_t integer_or(Json value, int64_t least, int64_t otherwise)
{
    return value.is_there ? json_integer(value, least, INT32_MAX) : otherwise;
}

/* The numbers of a string such as "5E-1" or "[1E0,2E0]". */
typedef struct NumberText {
    uint32_t count;
    double *items;
} NumberText;

static NumberText read_number_text(Import *import, Json value)
{
    const char *at = json_string(value);
    bool is_list = *at == '[' || *at == '(';
    NumberText numbers = {0, ATTEMPT_ARRAY(&import->attempt, double, MAX_CLASSES)};
    for (at += is_list; numbers.count < MAX_CLASSES; at++) {
        char *end;
        double number = numbers.items[numbers.count++] = strtod(at, &end);
        if (end == at || !isfinite(number))
            break;
        at = end;
        if (is_list ? strcmp(at, "]") == 0 || strcmp(at, ")") == 0 : !*at)
            return numbers;
        if (!is_list || *at != ',')
            break;
    }
    json_refuse(value, "\"%s\" is not a finite number or a list of up to %d", value.name,
                MAX_CLASSES);
}

static double read_objective_parameter(Import *import, Json objective)
{
    Loss loss = import->model->objective->loss;
    if (loss != LOSS_QUANTILE && loss != LOSS_TWEEDIE)
        return 0;
    bool is_quantile = loss == LOSS_QUANTILE;
    Json value = json_member(
        json_member(objective, is_quantile ? "quantile_loss_param" : "tweedie_regression_param"),
        is_quantile ? "quantile_alpha" : "tweedie_variance_power");
    NumberText numbers = read_number_text(import, value);
    if (is_quantile && numbers.count > 1)
        UNSUPPORTED(import, ONE_MODEL_EACH, "a model of %u quantiles cannot be imported",
                    numbers.count);
    return numbers.items[0];
}

static void read_objective(Import *import, int32_t version, Json objective)
{
    const char *name = json_string(json_member(objective, "name"));
    Model *model = import->model;
    model->objective = objective_named(strcmp(name, "reg:linear") ? name : "reg:squarederror");
    if (!model->objective || link_is_lightgbms(model->objective->link))
        UNSUPPORTED(import, "The manual's page on XGBoost lists those that can.",
                    "the objective \"%.64s\" cannot be imported", name);
    if (strcmp(name, "binary:logitraw") == 0 && version < XGBOOST_VERSION(1, 4, 0))
        UNSUPPORTED(import, "Its base score has since changed meaning. Use binary:logistic.",
                    "the objective \"%s\" cannot be imported from XGBoost before 1.4", name);
    model->objective_parameter = read_objective_parameter(import, objective);
}

static void read_base_margins(Import *import, int32_t version, Json base_score)
{
    Model *model = import->model;
    NumberText scores = read_number_text(import, base_score);
    if (scores.count != 1 && scores.count != model->output_count)
        json_refuse(base_score, "\"base_score\" has %u numbers, not %u", scores.count,
                    model->output_count);
    Link link = model->objective->link;
    for (uint32_t i = 0; i < model->output_count; i++) {
        float score = (float)scores.items[i % scores.count];
        if (link == LINK_LOGIT && version >= XGBOOST_VERSION(3, 2, 0) && score >= 0 && score <= 1)
            score = LESSER(GREATER(score, MIN_PROBABILITY), 1 - MIN_PROBABILITY);
        model->base_margins[i] = margin_of_base_score(link, score);
        if (!isfinite(model->base_margins[i]))
            json_refuse(base_score, "\"base_score\" is out of range for the objective \"%s\"",
                        model->objective->name);
    }
}

static void read_shape(Import *import, int32_t version, Json parameters)
{
    Json base_score, classes, features, targets;
    JSON_FIND(parameters, {"base_score", &base_score}, {"num_class", &classes},
              {"num_feature", &features}, {"num_target", &targets});
    uint32_t target_count = integer_or(targets, 0, 1);
    if (target_count > 1)
        UNSUPPORTED(import, ONE_MODEL_EACH, "a model of %u targets cannot be imported",
                    target_count);
    import->feature_count = json_integer(features, 1, MAX_FEATURES);
    import_outputs(import, integer_or(classes, 0, 0));
    read_base_margins(import, version, base_score);
}

/* The members that say how trees make up rounds. Any may be absent. */
typedef struct Rounds {
    Json starts;
    Json parallel_trees;
    Json best;
    Json best_tree_limit;
} Rounds;

/* Before 1.6 a file does not say how many trees each class gets in a round. */
static uint64_t parallel_trees(const Model *model, const Rounds *rounds, const int32_t *outputs)
{
    if (rounds->parallel_trees.is_there)
        return json_integer(rounds->parallel_trees, 1, INT32_MAX);
    uint64_t count = 0;
    if (model->output_count > 1)
        while (count < model->tree_count && outputs[count] == 0)
            count++;
    else if (rounds->best.is_there)
        count = integer_or(rounds->best_tree_limit, 0, 0) / (integer_or(rounds->best, 0, 0) + 1);
    return GREATER(count, 1);
}

static void keep_best_rounds(Import *import, const Rounds *rounds, const int32_t *outputs)
{
    Model *model = import->model;
    uint64_t per_round = parallel_trees(model, rounds, outputs) * model->output_count;
    model->trees_per_round = LESSER(per_round, GREATER(model->tree_count, model->output_count));
    if (!rounds->best.is_there)
        return;
    uint32_t best = json_integer(rounds->best, 0, INT32_MAX);
    uint64_t kept = ((uint64_t)best + 1) * model->trees_per_round;
    uint32_t starts = json_count(rounds->starts);
    if (best + 1 < starts)
        kept = json_integers(rounds->starts, starts, 0, (int32_t)model->tree_count)[best + 1];
    if (kept >= model->tree_count)
        return;
    bool is_assumed = !rounds->parallel_trees.is_there && !rounds->best_tree_limit.is_there &&
                      model->output_count == 1;
    Error *notice = &import->diagnostics->notice;
    *notice = error_make(SQLSTATE_SUCCESS, "keeping %u of the %u trees, up to best_iteration %u",
                         (uint32_t)kept, model->tree_count, best);
    if (is_assumed)
        error_detail(notice, "The file does not give num_parallel_tree, so it is taken to be 1.");
    error_hint(notice, "To keep all, call set_attr(best_iteration=None) before saving.");
    model->tree_count = kept;
}

/* Finds the model of a booster, and the weights of its trees if it is DART. */
static Json open_booster(Import *import, Json booster, Json *weights)
{
    Json name, inner, trees;
    JSON_FIND(booster, {"name", &name}, {"gbtree", &inner}, {"model", &trees},
              {"weight_drop", weights});
    const char *kind = json_string(name);
    if (strcmp(kind, "gbtree") == 0)
        return trees;
    if (strcmp(kind, "dart") != 0)
        UNSUPPORTED(import, "Only trees can be: use the booster gbtree or dart.",
                    "the booster \"%.64s\" cannot be imported", kind);
    if (!weights->is_there)
        json_refuse(booster, "\"weight_drop\" is missing");
    return json_member(inner, "model");
}

static void read_trees(Import *import, Json ensemble, Json weight_list, Rounds *rounds,
                       Json *categories)
{
    Json parameters, trees, output_list, inner_weights, stated_count;
    JSON_FIND(ensemble, {"gbtree_model_param", &parameters}, {"trees", &trees},
              {"tree_info", &output_list}, {"iteration_indptr", &rounds->starts},
              {"cats", categories}, {"weight_drop", &inner_weights});
    JSON_FIND(parameters, {"num_trees", &stated_count},
              {"num_parallel_tree", &rounds->parallel_trees});
    Model *model = import->model;
    model->tree_count = json_integer(stated_count, 0, INT32_MAX);
    json_expect_count(trees, model->tree_count);
    const int32_t *outputs =
        json_integers(output_list, model->tree_count, 0, (int32_t)model->output_count - 1);
    weight_list = weight_list.is_there ? weight_list : inner_weights;
    const float *weights =
        weight_list.is_there ? json_floats(weight_list, model->tree_count) : NULL;
    keep_best_rounds(import, rounds, outputs);
    model->trees = ATTEMPT_ARRAY(&import->attempt, Tree, model->tree_count);
    Json tree = json_first(trees);
    for (uint32_t i = 0; i < model->tree_count; i++, tree = json_next(tree)) {
        model->trees[i].output = outputs[i];
        xgboost_read_tree(import, tree, weights ? weights[i] : 1, &model->trees[i]);
    }
}

static void restore_empty_sets(Model *model)
{
    FOR_EACH_NODE (node, model)
        if (stands_for_empty_set(node) &&
            field_is_categorical(model_field_of(model, node->feature)->kind)) {
            node->kind = NODE_CATEGORY;
            node->value = 0;
        }
}

/* XGBoost may have changed the trees since, so a number is taken only if it rounds to the file's.
 */
static void restore_digits(Model *model, Json attribute)
{
    Json exact = json_first(json_parse_string(attribute));
    if (exact.is_there && is_rounding_of(model->base_margins[0], json_double(exact)))
        model->base_margins[0] = json_double(exact);
    FOR_EACH_NODE (node, model) {
        if (node->kind != NODE_LEAF || !(exact = json_next(exact)).is_there)
            continue;
        double value = json_double(exact);
        node->value = (float)value == node->value ? value : node->value;
    }
}

void xgboost_read(Import *import, Json learner, Json version)
{
    import->model->method = "xgboost";
    XgboostFeatures features = {0};
    Json attributes, booster, parameters, objective, weights;
    JSON_FIND(learner, {"attributes", &attributes}, {"feature_names", &features.names},
              {"feature_types", &features.types}, {"gradient_booster", &booster},
              {"learner_model_param", &parameters}, {"objective", &objective});
    Rounds rounds = {0};
    Json exact = {0};
    if (attributes.is_there)
        JSON_FIND(attributes, {"best_iteration", &rounds.best},
                  {"best_ntree_limit", &rounds.best_tree_limit},
                  {SCHEMA_ATTRIBUTE, &features.schema}, {EXTRAS_ATTRIBUTE, &features.extras},
                  {EXACT_ATTRIBUTE, &exact});
    features.version = read_version(version);
    Json ensemble = open_booster(import, booster, &weights);
    read_objective(import, features.version, objective);
    read_shape(import, features.version, parameters);
    read_trees(import, ensemble, weights, &rounds, &features.categories);
    if (exact.is_there)
        restore_digits(import->model, exact);
    bool has_schema = xgboost_read_schema(import, &features);
    if (!has_schema)
        xgboost_read_fields(import, &features);
    restore_empty_sets(import->model);
    if (!has_schema)
        import_finish_fields(import);
}
