/*
 * Mutates models' bytes and XGBoost's files, and puts whatever is accepted to every use.
 * Usage: model_fuzz [--brief | TRIALS [FIRST_TRIAL]]. It finds most under the address sanitizer.
 */
#include <inttypes.h>

#include "gbdt/model/format.h"
#include "gbdt/model/shap.h"
#include "gbdt/model/xgboost.h"
#include "jobs.h"
#include "model_seeds.h"

#define USUAL_TRIALS 30000
#define BRIEF_TRIALS 1000
#define POOL_BYTES ((size_t)16 << 20)
#define LONGEST_SPLICE 40
#define ROWS 3

/* Each allocation is apart, so that a sanitizer sees its bounds. */
typedef struct Block {
    struct Block *previous;
    _Alignas(16) char bytes[];
} Block;

typedef struct Trial {
    Dice dice;
    Arena arena;
    Block *last;
    size_t room;
    bool ran_out;
    bool accepted;
} Trial;

/* For the test's own needs, which must not run out. */
static void *scratch(Trial *trial, size_t bytes)
{
    Block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        abort();
    block->previous = trial->last;
    trial->last = block;
    return block->bytes;
}

static void *allocate(void *context, size_t bytes)
{
    Trial *trial = context;
    trial->ran_out |= bytes > trial->room;
    if (bytes > trial->room)
        return NULL;
    trial->room -= bytes;
    return scratch(trial, bytes);
}

typedef struct Bytes {
    char *start;
    size_t length;
} Bytes;

static Bytes encoded(Trial *trial, const Model *model)
{
    Bytes bytes = {NULL, model_encode(model, NULL)};
    bytes.start = scratch(trial, bytes.length);
    model_encode(model, bytes.start);
    return bytes;
}

static bool bytes_equal(Bytes a, Bytes b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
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

static double explained_margin(const Model *model, Explanation explanation, uint32_t features)
{
    for (uint32_t i = 0; i < model->tree_count; i++)
        if (model->trees[i].output == 0)
            shap_add_tree(&explanation, &model->trees[i], i);
    double sum = model->base_margins[0] + explanation.base;
    for (uint32_t i = 0; i < features; i++)
        sum += explanation.contributions[i];
    return sum;
}

static const char *check_predictions(Trial *trial, const Model *model)
{
    UsedFeatures used;
    Forest forest;
    if (!model_used_features(model, &trial->arena, &used) ||
        !forest_build(model->trees, model->tree_count, &used, &trial->arena, &forest))
        return trial->ran_out ? NULL : "no forest";
    double *slots = scratch(trial, (2 * (size_t)used.count + 1) * sizeof(double));
    double *margins = scratch(trial, model->output_count * sizeof(double));
    for (uint32_t row = 0; row < ROWS; row++) {
        for (uint32_t i = 0; i < used.count; i++)
            row_set(slots, i, value_of(row, used.features[i]));
        memcpy(margins, model->base_margins, model->output_count * sizeof(double));
        forest_add_margins(&forest, slots, margins);
        for (uint32_t output = 0; output < model->output_count; output++)
            if (margins[output] != margin_of(model, row, output))
                return "the forest gives another margin";
        if (!isfinite(prediction_of((Margins){margins, 1, model->output_count},
                                    model->objective->link, model->positive_class)))
            return "a prediction is not finite";
        Explanation explanation;
        if (!shap_start(&explanation, &forest, used.count, slots, &trial->arena))
            return trial->ran_out ? NULL : "no explanation";
        double explained = explained_margin(model, explanation, used.count);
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
    model.objective_parameter += 0.0; /* -0 comes back as 0 */
    return encoded(trial, &model);
}

static const char *check_exchange(Trial *trial, const Model *model)
{
    Remarks out, in;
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

static const char *check_error(const Error *error)
{
    return strlen(error->code) == 5 && error->message[0] && error->hint[0] ? NULL
                                                                           : "a refusal is unclear";
}

/* The result has exactly its own length, and a terminator if it is text. */
static Bytes spliced(Trial *trial, Bytes bytes, size_t at, size_t removed, Bytes added,
                     bool is_text)
{
    removed = LESSER(removed, bytes.length - at);
    Bytes result = {NULL, bytes.length - removed + added.length};
    result.start = scratch(trial, result.length + is_text);
    memcpy(result.start, bytes.start, at);
    memcpy(result.start + at, added.start, added.length);
    memcpy(result.start + at + added.length, bytes.start + at + removed,
           bytes.length - at - removed);
    return result;
}

static Bytes mutated_blindly(Trial *trial, Bytes bytes, bool is_text)
{
    Dice *dice = &trial->dice;
    size_t at = roll(dice, bytes.length + 1);
    size_t from = roll(dice, bytes.length + 1);
    size_t length = roll(dice, LONGEST_SPLICE);
    char byte = (char)roll(dice, roll(dice, 2) ? 256 : 8);
    switch (roll(dice, 8)) {
    case 0:
        return spliced(trial, bytes, at, roll(dice, 4) ? length : bytes.length, (Bytes){"", 0},
                       is_text);
    case 1:
        return spliced(trial, bytes, at, roll(dice, 2) * length,
                       (Bytes){bytes.start + from, LESSER(length, bytes.length - from)}, is_text);
    default:
        return spliced(trial, bytes, at, 1, (Bytes){&byte, 1}, is_text);
    }
}

static Bytes with_odd_number(Trial *trial, Bytes bytes)
{
    double reals[] = {NAN,   INFINITY, -INFINITY, -0.0,  5e-324,
                      1e-45, FLT_MAX,  -1e39,     1e200, DBL_MAX};
    uint32_t integers[] = {0, 1, 2, 255, 1 << 24, INT32_MAX - 1, INT32_MAX, UINT32_MAX};
    Dice *dice = &trial->dice;
    Bytes added = roll(dice, 2) ? (Bytes){(char *)&PICK(dice, reals), sizeof(double)}
                                : (Bytes){(char *)&PICK(dice, integers), sizeof(uint32_t)};
    return spliced(trial, bytes, roll(dice, bytes.length + 1), added.length, added, false);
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

/* Now and then memory is short, so that those failures are tried too. */
static void limit_memory(Trial *trial)
{
    if (roll(&trial->dice, 20) == 0)
        trial->room = roll(&trial->dice, 20000);
}

static const char *try_seed(Trial *trial)
{
    Model model = seed_model(&trial->dice, &trial->arena);
    Remarks remarks;
    return xgboost_export(&model, &trial->arena, &remarks) ? check_model(trial, &model)
                                                           : "it cannot be exported";
}

static const char *try_bytes(Trial *trial)
{
    Model model = seed_model(&trial->dice, &trial->arena);
    Bytes bytes = encoded(trial, &model);
    for (uint32_t changes = 1 + roll(&trial->dice, 3); changes--;)
        bytes = roll(&trial->dice, 2) ? mutated_blindly(trial, bytes, false)
                                      : with_odd_number(trial, bytes);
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
    Remarks remarks;
    char *json = roll(dice, 2) ? xgboost_export(&model, &trial->arena, &remarks)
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
    if (!xgboost_import(text.start, &columns, &trial->arena, &model, &remarks))
        return check_error(&remarks.error);
    return check_model(trial, &model);
}

static void run_trials(const char *name, const char *(*try)(Trial *), uint64_t first,
                       uint64_t count)
{
    const char *fault = NULL;
    uint64_t number = first;
    uint64_t accepted = 0;
    for (; !fault && number < first + count; number++) {
        Trial trial = {.dice = {number, 0}, .arena = {allocate, &trial}, .room = POOL_BYTES};
        fault = try(&trial);
        accepted += trial.accepted;
        for (Block *block; (block = trial.last); free(block))
            trial.last = block->previous;
    }
    char outcome[64];
    if (fault)
        snprintf(outcome, sizeof outcome, "trial %" PRIu64, number - 1);
    else
        snprintf(outcome, sizeof outcome, "%" PRIu64 " of %" PRIu64 " accepted", accepted, count);
    report(name, outcome, fault ? fault : accepted < count / 50 ? "too few to tell" : NULL);
}

int main(int argc, char **argv)
{
    uint64_t count = argc < 2                          ? USUAL_TRIALS
                     : strcmp(argv[1], "--brief") == 0 ? BRIEF_TRIALS
                                                       : strtoull(argv[1], NULL, 10);
    uint64_t first = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    run_trials("random models", try_seed, first, divide_up(count, 10));
    run_trials("mutated bytes", try_bytes, first, count);
    run_trials("mutated XGBoost files", try_json, first, count);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
