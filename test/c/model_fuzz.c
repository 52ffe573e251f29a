/*
 * Mutates models' bytes and XGBoost's and LightGBM's files, and puts whatever is accepted to every
 * use. Usage: model_fuzz [--brief | TRIALS [FIRST_TRIAL]]. It finds most under the address
 * sanitizer.
 */
#include <time.h>

#include "gbdt/exchange/exchange.h"
#include "gbdt/exchange/json.h"
#include "gbdt/model/format.h"
#include "gbdt/model/shap.h"
#include "lightgbm_seeds.h"
#include "model_seeds.h"

#define ROWS 3

static Bytes encoded(Trial *trial, const Model *model)
{
    Bytes bytes = {NULL, model_encode(model, NULL)};
    bytes.start = scratch(trial, bytes.length);
    model_encode(model, bytes.start);
    return bytes;
}

/* A value for each feature: the model's own, and then an export's extra ones. */
typedef struct Row {
    const Model *model;
    uint64_t seed;
    const double *extras;
} Row;

/* A name that the model lacks reaches it as missing, and an export takes only whole codes. */
static double value_of(Row row, uint32_t feature)
{
    static const double values[] = {
        NAN,          -FLT_MAX, -1, -0.5, -1e-35F,       0,          1e-35F, 0.4999999999, 1, 2,
        2.9999999999, 3,        4,  31,   1704067200.25, 1704067201, 1e10};
    uint32_t own = model_feature_count(row.model);
    if (row.extras && feature >= own)
        return row.extras[feature - own];
    const Field *field = model_field_of(row.model, feature);
    uint64_t bits = random_bits(row.seed, feature);
    if (field_has_names(field->kind)) {
        uint32_t code = bits % (field->categories.count + 1);
        return code < field->categories.count ? code : NAN;
    }
    if (field_is_time(field->kind) && bits >> 63)
        return (int32_t)bits * 7.25;
    double value = values[bits % COUNT_OF(values)];
    return row.extras && field->kind == FIELD_CODE ? trunc(value) : value;
}

/* By the C library's calendar, and counted as an export's notice says. */
static double time_part(DerivedKind kind, double seconds)
{
    struct tm parts;
    if (!(fabs(seconds) < 0x1p53) || !gmtime_r(&(time_t){(time_t)floor(seconds)}, &parts))
        return NAN;
    return kind == DERIVED_HOUR    ? parts.tm_hour
           : kind == DERIVED_MONTH ? parts.tm_mon + 1
                                   : (parts.tm_wday + 6) % 7 + 1;
}

static double derived_from(const Derived *derived, double value)
{
    switch (derived->kind) {
    case DERIVED_LOOKUP:
        return derived->levels[isnan(value) ? derived->level_count - 1 : (uint32_t)value];
    case DERIVED_NONZERO:
        return fabs(value) <= 1e-35F ? NAN : value;
    case DERIVED_WHOLE:
        return trunc(value);
    default:
        return time_part(derived->kind, value) + (derived->kind == DERIVED_HOUR);
    }
}

/* By the rules in model.h, without the forest. */
static double leaf_reached(const Model *model, const Tree *tree, Row row)
{
    const TreeNode *node = tree->nodes;
    while (node->kind != NODE_LEAF) {
        double value = value_of(row, node->feature);
        if (node_is_derived(node))
            value = derived_from(&model->derived[node->derived], value);
        if (node->kind == NODE_ROUNDED || node->kind == NODE_CATEGORY)
            value = (float)value;
        bool right = value >= node->value;
        if (node->kind == NODE_CATEGORY)
            right = value >= 0 && value < 32.0 * node->set_words &&
                    node->set[(uint32_t)value / 32] >> (uint32_t)value % 32 & 1;
        node = &tree->nodes[node->left + (isnan(value) ? node->missing_right : right)];
    }
    return node->value;
}

static double margin_of(const Model *model, Row row, uint32_t output)
{
    double margin = model->base_margins[output];
    for (const Tree *tree = model->trees; tree < model->trees + model->tree_count; tree++)
        if (tree->output == output)
            margin += leaf_reached(model, tree, row);
    return margin;
}

static Row random_row(Trial *trial, const Model *model)
{
    return (Row){model, roll(&trial->dice, UINT32_MAX), NULL};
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
    for (uint32_t number = 0; number < ROWS; number++) {
        Row row = random_row(trial, model);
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
    model.derived_count = model.uneven_rounds = 0;
    model.history = (History){0};
    model.uneven_rounds = 0;
    model.objective_parameter += 0.0; /* -0 comes back as 0 */
    return encoded(trial, &model);
}

/* Follows the manual. The file is our own, so nothing gives up. */
static void add_extra_features(Trial *trial, const char *json, Row *row)
{
    Attempt attempt = {.arena = &trial->arena};
    JsonText file = {.attempt = &attempt, .start = json};
    Json attribute =
        json_member(json_member(json_member(json_parse(&file), "learner"), "attributes"),
                    "irregpu_extra_features");
    JsonText text = {.attempt = &attempt,
                     .start = attribute.is_there ? json_string(attribute) : "[]"};
    Json list = json_parse(&text);
    double *next = scratch(trial, json_count(list) * sizeof(double));
    row->extras = next;
    for (Json extra = json_first(list); extra.is_there; extra = json_next(extra), next++) {
        double value = value_of(*row, json_integer(json_member(extra, "source"), 0, INT32_MAX));
        char kind = *json_string(json_member(extra, "kind"));
        if (kind != 'b' || isnan(value)) {
            *next = time_part(kind == 'h'   ? DERIVED_HOUR
                              : kind == 'm' ? DERIVED_MONTH
                                            : DERIVED_WEEKDAY,
                              value);
            continue;
        }
        for (Json cut = json_first(json_member(extra, "cuts")); cut.is_there; cut = json_next(cut))
            *next += json_double(cut) <= value;
    }
}

static bool margins_agree(const Model *model, const Model *copy, Row row)
{
    for (uint32_t output = 0; output < model->output_count; output++)
        if (fabs(margin_of(copy, row, output) - margin_of(model, row, output)) >
            tolerance_of(model, output))
            return false;
    return true;
}

/* Without its schema, a file is read as XGBoost reads it. One with a sparse column is too wide. */
static bool import_without_schema(Trial *trial, char *json, Model *model)
{
    strstr(json, "\"irregpu_schema\":")[1] = '_';
    Diagnostics diagnostics;
    return xgboost_import(json, &(ChosenColumns){0}, &trial->arena, model, &diagnostics);
}

static const char *check_exchange(Trial *trial, const Model *model)
{
    Diagnostics out, in;
    char *json = xgboost_export(model, &trial->arena, &out);
    if (!json)
        return check_error(&out.error);
    Model copy, plain;
    if (!xgboost_import(json, &(ChosenColumns){0}, &trial->arena, &copy, &in) || in.warning.code[0])
        return trial->ran_out ? NULL : "its export is refused";
    if (!bytes_equal(schema_of(trial, *model), schema_of(trial, copy)))
        return "its export has another schema";
    trial->room = POOL_BYTES;
    bool is_narrow = model_feature_count(model) < 100;
    if (is_narrow && !import_without_schema(trial, json, &plain))
        return "its export is refused without its schema";
    trial->room = POOL_BYTES;
    for (uint32_t number = 0; number < ROWS; number++) {
        Row row = random_row(trial, model);
        add_extra_features(trial, json, &row);
        if (!margins_agree(model, &copy, row))
            return "its export comes back with another margin";
        if (is_narrow && !margins_agree(model, &plain, row))
            return "its export gives another margin";
    }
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

static Bytes mutated_text(Trial *trial, Bytes text)
{
    for (uint32_t changes = 1 + roll(&trial->dice, 3); changes--;)
        text = roll(&trial->dice, 4) ? with_odd_token(trial, text)
                                     : mutated_blindly(trial, text, true);
    return text;
}

static Names some_names(Dice *dice)
{
    static const char *names[] = {"x", "y", "z", "w"};
    return (Names){names, roll(dice, 3) ? 0 : roll(dice, COUNT_OF(names) + 1)};
}

static const char *try_json(Trial *trial)
{
    Dice *dice = &trial->dice;
    Model model = seed_model(dice, &trial->arena);
    Diagnostics diagnostics;
    char *json = roll(dice, 2) ? xgboost_export(&model, &trial->arena, &diagnostics)
                               : (char *)PICK(dice, seed_files);
    if (!json)
        return "a seed cannot be exported";
    Bytes text = mutated_text(trial, (Bytes){json, strlen(json)});
    ChosenColumns columns = {.features = some_names(dice)};
    if (roll(dice, 8) == 0) {
        columns.index = "i";
        columns.value = "v";
    }
    limit_memory(trial);
    if (!xgboost_import(text.start, &columns, &trial->arena, &model, &diagnostics))
        return check_error(&diagnostics.error);
    return check_model(trial, &model);
}

static void put_big_endian(char **next, char type, uint64_t bits, int bytes)
{
    *(*next)++ = type;
    while (bytes--)
        *(*next)++ = (char)(bits >> 8 * bytes);
}

/* Of JSON whose only escape is that of a quote. */
static Bytes as_ubjson(Trial *trial, const char *json)
{
    char *start = scratch(trial, 9 * strlen(json));
    char *next = start;
    for (char *at = (char *)json; *at;) {
        if (*at == '"') {
            char *string = scratch(trial, strlen(at));
            size_t length = 0;
            for (at++; *at != '"'; string[length++] = *at++)
                at += *at == '\\';
            if (*++at != ':')
                *next++ = 'S';
            put_big_endian(&next, 'l', length, 4);
            next = mempcpy(next, string, length);
        } else if (strchr("{}[],:", *at)) {
            if (*at != ',' && *at != ':')
                *next++ = *at;
            at++;
        } else if (strchr(",]}", at[strspn(at, "-0123456789")])) {
            put_big_endian(&next, 'L', strtoll(at, &at, 10), 8);
        } else {
            put_big_endian(&next, 'D', bits_of_double(strtod(at, &at)), 8);
        }
    }
    return (Bytes){start, next - start};
}

static const char *try_file(Trial *trial, Bytes file)
{
    Model model;
    Diagnostics diagnostics;
    Names names = some_names(&trial->dice);
    limit_memory(trial);
    return model_import(file.start, file.length, names, &trial->arena, &model, &diagnostics)
               ? check_model(trial, &model)
               : check_error(&diagnostics.error);
}

static const char *try_ubjson(Trial *trial)
{
    static char *const containers[] = {"[$d#U\1abcd", "[$U#i\2ab", "[#U\3TFZ", "{$C#U\1U\1ab",
                                       "[[[[[[[["};
    Model model = seed_model(&trial->dice, &trial->arena), from_text, from_bytes;
    Diagnostics diagnostics;
    const char *json = xgboost_export(&model, &trial->arena, &diagnostics);
    Bytes file = as_ubjson(trial, json);
    if (!model_import(json, strlen(json), (Names){0}, &trial->arena, &from_text, &diagnostics) ||
        !model_import(file.start, file.length, (Names){0}, &trial->arena, &from_bytes,
                      &diagnostics) ||
        !bytes_equal(encoded(trial, &from_text), encoded(trial, &from_bytes)))
        return "UBJSON gives another model than JSON";
    char *container = PICK(&trial->dice, containers);
    char *key = (char *)memmem(file.start, file.length, "version", strlen("version"));
    if (roll(&trial->dice, 4) == 0)
        file = spliced(trial, file, key + strlen("version[") - file.start, 9,
                       (Bytes){container, strlen(container)}, false);
    return try_file(trial, roll(&trial->dice, 2) ? mutated(trial, file)
                                                 : mutated_blindly(trial, file, false));
}

static const char *try_lightgbm_seed(Trial *trial)
{
    LightgbmSeed seed = lightgbm_seed(trial);
    Model model;
    Diagnostics diagnostics;
    if (!model_import(seed.text.start, seed.text.length, (Names){0}, &trial->arena, &model,
                      &diagnostics))
        return "it is refused";
    for (uint32_t number = 0; number < 10 * ROWS; number++) {
        Row row = random_row(trial, &model);
        double values[LIGHTGBM_FEATURES];
        for (uint32_t i = 0; i < LIGHTGBM_FEATURES; i++)
            values[i] = value_of(row, i);
        /* A padded category's bare spelling comes last, and stands for the first. */
        for (uint32_t i = FIRST_NAMED_FEATURE; i < LIGHTGBM_FEATURES; i++)
            values[i] = fmod(values[i], NAMED_CODES);
        double sum = 0;
        for (int i = 0; i < LIGHTGBM_TREES; i += seed.outputs)
            sum += lightgbm_leaf(&seed.trees[i], values);
        if (fabs(margin_of(&model, row, 0) - sum * seed.scale) > 1e-12)
            return "LightGBM gives another margin";
    }
    return check_model(trial, &model);
}

static const char *try_lightgbm(Trial *trial)
{
    return try_file(trial, mutated_text(trial, lightgbm_seed(trial).text));
}

/* Its sets would take gigabytes, so the refusal must come before they are written. */
static const char *try_huge_sets(Trial *trial)
{
    enum { CATEGORIES = 100000, TREES = 10000 };
    uint8_t *levels = scratch(trial, CATEGORIES + 1);
    for (uint32_t code = 0; code < CATEGORIES; code++)
        levels[code] = code % 2;
    TreeNode stump[3] = {{.kind = NODE_LEVEL, .left = 1, .value = 1}};
    Model model = seed_model(&trial->dice, &trial->arena);
    model.fields = &(Field){
        .name = "many", .kind = FIELD_CATEGORY, .width = 1, .categories.count = CATEGORIES};
    model.derived = &(Derived){DERIVED_LOOKUP, 0, CATEGORIES + 1, levels};
    model.field_count = model.derived_count = 1;
    model.trees = scratch(trial, TREES * sizeof(Tree));
    for (model.tree_count = 0; model.tree_count < TREES; model.tree_count++)
        model.trees[model.tree_count] = (Tree){stump, COUNT_OF(stump), 0};
    Diagnostics diagnostics;
    xgboost_export(&model, &trial->arena, &diagnostics);
    trial->accepted = strcmp(diagnostics.error.code, SQLSTATE_LIMIT_EXCEEDED) == 0;
    return trial->accepted ? check_error(&diagnostics.error) : "it is not refused as too large";
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    run_trials("random models", try_seed, trials.first, divide_up(trials.count, 10));
    run_trials("mutated bytes", try_bytes, trials.first, trials.count);
    run_trials("mutated XGBoost files", try_json, trials.first, trials.count);
    run_trials("mutated UBJSON", try_ubjson, trials.first, divide_up(trials.count, 10));
    run_trials("random LightGBM models", try_lightgbm_seed, trials.first,
               divide_up(trials.count, 20));
    run_trials("mutated LightGBM files", try_lightgbm, trials.first, divide_up(trials.count, 4));
    run_trials("an export past the limit", try_huge_sets, 0, 1);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
