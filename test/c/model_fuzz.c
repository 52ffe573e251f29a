/*
 * Mutates models' bytes and XGBoost's files, and puts whatever is accepted to every use.
 * Usage: model_fuzz [--brief | TRIALS [FIRST_TRIAL]]. It finds most under the address sanitizer.
 */
#include "gbdt/model/format.h"
#include "gbdt/model/shap.h"
#include "gbdt/model/xgboost.h"
#include "model_seeds.h"

#define ROWS 3

static Bytes encoded(Trial *trial, const Model *model)
{
    Bytes bytes = {NULL, model_encode(model, NULL)};
    bytes.start = scratch(trial, bytes.length);
    model_encode(model, bytes.start);
    return bytes;
}

static double value_of(uint32_t row, uint32_t feature)
{
    static const double values[] = {NAN, -FLT_MAX, -1, 0, 0.4999999999, 1, 2, 3, 4, 31, 1e10};
    return values[random_bits(row, feature) % COUNT_OF(values)];
}

/* By the rules in model.h, without the forest. */
static double leaf_reached(const Tree *tree, uint32_t row)
{
    const TreeNode *node = tree->nodes;
    while (node->kind != NODE_LEAF) {
        double value = value_of(row, node->feature);
        bool right = (node->kind == NODE_ROUNDED ? (float)value : value) >= node->value;
        if (node->kind == NODE_CATEGORY)
            right = value >= 0 && value < 32.0 * node->set_words &&
                    node->set[(uint32_t)value / 32] >> (uint32_t)value % 32 & 1;
        node = &tree->nodes[node->left + (isnan(value) ? node->missing_right : right)];
    }
    return node->value;
}

static double margin_of(const Model *model, uint32_t row, uint32_t output)
{
    double margin = model->base_margins[output];
    for (const Tree *tree = model->trees; tree < model->trees + model->tree_count; tree++)
        if (tree->output == output)
            margin += leaf_reached(tree, row);
    return margin;
}

/* What rounding to float32 may do to a margin. */
static double tolerance_of(const Model *model, uint32_t output)
{
    double scale = 1 + fabs(model->base_margins[output]);
    for (const Tree *tree = model->trees; tree < model->trees + model->tree_count; tree++)
        for (uint32_t i = 0; i < tree->node_count; i++)
            scale += tree->nodes[i].kind == NODE_LEAF ? fabs(tree->nodes[i].value) : 0;
    return 1e-6 * scale;
}

static const char *check_predictions(Trial *trial, const Model *model)
{
    UsedFeatures used;
    Forest forest;
    if (!model_used_features(model, &trial->arena, &used) ||
        !forest_build(model, model->trees, model->tree_count, &used, &trial->arena, &forest))
        return trial->ran_out ? NULL : "no forest";
    double *slots = scratch(trial, forest_slot_count(&forest) * sizeof(double));
    double *margins = scratch(trial, model->output_count * sizeof(double));
    for (uint32_t row = 0; row < ROWS; row++) {
        for (uint32_t i = 0; i < used.count; i++)
            row_set(slots, i, value_of(row, used.features[i]));
        forest_derive(&forest, slots);
        memcpy(margins, model->base_margins, model->output_count * sizeof(double));
        forest_add_margins(&forest, slots, margins);
        for (uint32_t output = 0; output < model->output_count; output++)
            if (margins[output] != margin_of(model, row, output))
                return "the forest gives another margin";
        uint32_t positive = model->positive_class == NO_CLASS ? 0 : model->positive_class;
        if (!isfinite(prediction_of((Margins){margins, 1, model->output_count},
                                    model->objective->link, positive)))
            return "a prediction is not finite";
        Explainer explainer;
        double explained;
        const double *contributions =
            explainer_start(&explainer, model, &used, &forest, &trial->arena)
                ? explain_row(&explainer, slots, 0, &trial->arena, &explained)
                : NULL;
        if (!contributions)
            return trial->ran_out ? NULL : "no explanation";
        for (uint32_t i = 0; i < explainer.feature_count; i++)
            explained += contributions[i];
        if (!(fabs(explained - margins[0]) <= tolerance_of(model, 0)))
            return "the SHAP values do not add up";
    }
    return NULL;
}

static Bytes schema_of(Trial *trial, Model model)
{
    model.method = model.options = "";
    model.rows = model.tree_count = model.trees_per_round = model.output_count = 0;
    model.history = (History){0};
    model.uneven_rounds = 0;
    model.objective_parameter += 0.0; /* -0 comes back as 0 */
    return encoded(trial, &model);
}

static const char *check_exchange(Trial *trial, const Model *model)
{
    Diagnostics out, in;
    const char *json = xgboost_export(model, &trial->arena, &out);
    if (!json)
        return out.error.code[0] ? NULL : "the export failed without an error";
    Model copy;
    if (!xgboost_import(json, &(ChosenColumns){0}, &trial->arena, &copy, &in) || in.warning.code[0])
        return trial->ran_out ? NULL : "its export is refused";
    if (!bytes_equal(schema_of(trial, *model), schema_of(trial, copy)))
        return "its export has another schema";
    for (uint32_t row = 0; !out.warning.code[0] && row < ROWS; row++)
        for (uint32_t output = 0; output < model->output_count; output++)
            if (fabs(margin_of(&copy, row, output) - margin_of(model, row, output)) >
                tolerance_of(model, output))
                return "its export gives another margin";
    return NULL;
}

static const char *check_model(Trial *trial, const Model *model)
{
    trial->accepted = true;
    Bytes bytes = encoded(trial, model);
    Model copy;
    Error error;
    if (!model_decode(bytes.start, bytes.length, &trial->arena, &copy, &error))
        return trial->ran_out ? NULL : "its bytes are refused";
    if (!bytes_equal(bytes, encoded(trial, &copy)))
        return "its bytes change when they are read and written";
    const char *fault = check_predictions(trial, model);
    return fault ? fault : check_exchange(trial, model);
}

/* Replaces a number, which mostly leaves the JSON well-formed. */
static Bytes with_odd_token(Trial *trial, Bytes text)
{
    static char *const tokens[] = {"0",          "1",
                                   "2",          "3",
                                   "-1",         "4",
                                   "31",         "32",
                                   "1001",       "16777215",
                                   "16777216",   "2147483646",
                                   "2147483647", "99999999999999999999",
                                   "1e-45",      "1e39",
                                   "3.4e38",     "0.9999999",
                                   "NaN",        "Infinity",
                                   "-Infinity",  "true",
                                   "null",       "[]",
                                   "{}",         "\"\"",
                                   "0,0",        "\\ud800"};
    size_t at = roll(&trial->dice, text.length + 1);
    at += strcspn(text.start + at, "-0123456789");
    char *token = PICK(&trial->dice, tokens);
    size_t removed = strspn(text.start + at, "-+.0123456789eE");
    return spliced(trial, text, at, removed, (Bytes){token, strlen(token)}, true);
}

static const char *try_seed(Trial *trial)
{
    Model model = seed_model(&trial->dice, &trial->arena);
    Diagnostics diagnostics;
    return xgboost_export(&model, &trial->arena, &diagnostics) ? check_model(trial, &model)
                                                               : "it cannot be exported";
}

static const char *try_bytes(Trial *trial)
{
    Model model = seed_model(&trial->dice, &trial->arena);
    Bytes bytes = mutated(trial, encoded(trial, &model));
    limit_memory(trial);
    Error error;
    if (!model_decode(bytes.start, bytes.length, &trial->arena, &model, &error))
        return check_error(&error);
    return bytes_equal(bytes, encoded(trial, &model)) ? check_model(trial, &model)
                                                      : "two spellings give one model";
}

static const char *try_json(Trial *trial)
{
    static const char *names[] = {"x", "y", "z"};
    Dice *dice = &trial->dice;
    Model model = seed_model(dice, &trial->arena);
    Diagnostics diagnostics;
    char *json = roll(dice, 2) ? xgboost_export(&model, &trial->arena, &diagnostics)
                               : (char *)PICK(dice, seed_files);
    if (!json)
        return "a seed cannot be exported";
    Bytes text = {json, strlen(json)};
    for (uint32_t changes = 1 + roll(dice, 3); changes--;)
        text = roll(dice, 4) ? with_odd_token(trial, text) : mutated_blindly(trial, text, true);
    ChosenColumns columns = {.features = {names, roll(dice, 3) ? 0 : roll(dice, 4)}};
    if (roll(dice, 8) == 0) {
        columns.index = "i";
        columns.value = "v";
    }
    limit_memory(trial);
    if (!xgboost_import(text.start, &columns, &trial->arena, &model, &diagnostics))
        return check_error(&diagnostics.error);
    return check_model(trial, &model);
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    run_trials("random models", try_seed, trials.first, divide_up(trials.count, 10));
    run_trials("mutated bytes", try_bytes, trials.first, trials.count);
    run_trials("mutated XGBoost files", try_json, trials.first, trials.count);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
