/*
 * Imports LightGBM's text model so that it predicts as LightGBM does, or else refuses it.
 *
 * LightGBM's objectives are given XGBoost's nearest names. Whatever scales the margin, a sigmoid's
 * slope or a forest's averaging, is multiplied into the leaves. The base score is in the first
 * tree already, and so are DART's weights in theirs. A node's cover is its count of rows, by which
 * LightGBM weighs SHAP values.
 *
 * Its splits differ from ours in these ways:
 *
 * - Values up to the threshold go left, so ours is the next double. Infinity has none: then all
 *   present values go right of minus infinity, and the children change places.
 * - A split that saw no missing values takes them for 0. One with zero_as_missing sends zeros with
 *   them; where that is not their own side, it tests a derived feature.
 * - The codes in a set go left, and all else goes right, so again the children change places.
 * - An ordered pandas category is split as the number of its code, which becomes a set.
 */
#include <stdlib.h>

#include "gbdt/exchange/lightgbm.h"

/* LightGBM's, for a file that does not list its parameters. */
#define DEFAULT_ALPHA 0.9
#define DEFAULT_TWEEDIE_POWER 1.5

static const struct {
    const char *theirs;
    const char *ours;
} objective_names[] = {
    {"regression", "reg:squarederror"},
    {"regression_l1", "reg:absoluteerror"},
    {"mape", "reg:absoluteerror"},
    {"huber", "reg:pseudohubererror"},
    {"fair", "reg:pseudohubererror"},
    {"quantile", "reg:quantileerror"},
    {"poisson", "count:poisson"},
    {"gamma", "reg:gamma"},
    {"tweedie", "reg:tweedie"},
    {"binary", "binary:logistic"},
    {"multiclass", "multi:softprob"},
    {"multiclassova", "multiclassova"},
    {"cross_entropy", "reg:logistic"},
    {"xentropy", "reg:logistic"},
    {"cross_entropy_lambda", "cross_entropy_lambda"},
    {"xentlambda", "cross_entropy_lambda"},
    {"lambdarank", "rank:ndcg"},
    {"rank_xendcg", "rank:ndcg"},
    {"custom", "reg:squarederror"},
};

static const Objective *find_objective(Import *import, const char *name, uint32_t outputs)
{
    if (outputs > 1 && strcmp(name, "custom") == 0)
        UNSUPPORTED(import, "Train with the objective multiclass.",
                    "a model of %u outputs with a custom objective cannot be imported", outputs);
    for (size_t i = 0; i < COUNT_OF(objective_names); i++)
        if (strcmp(name, objective_names[i].theirs) == 0)
            return objective_named(objective_names[i].ours);
    UNSUPPORTED(import, "The manual's page on LightGBM lists those that can.",
                "the objective \"%.64s\" cannot be imported", name);
}

/* The line is a name and then settings, as in "binary sigmoid:1". Returns the sigmoid's slope. */
static double read_objective(Import *import, const LightgbmFile *file)
{
    Model *model = import->model;
    char *rest =
        attempt_format(&import->attempt, "%s", file->objective ? file->objective : "custom");
    const char *name = strsep(&rest, " ");
    model->objective = find_objective(import, name, file->trees_per_round);
    model->options = attempt_format(&import->attempt, "{\"objective\": \"%s\"}", name);
    double slope = NAN;
    bool is_root = false;
    for (const char *setting; (setting = strsep(&rest, " ")); allow_cancel()) {
        char *end = NULL;
        if (strncmp(setting, "sigmoid:", strlen("sigmoid:")) == 0)
            slope = strtod(setting + strlen("sigmoid:"), &end);
        else if (strcmp(setting, "sqrt") == 0)
            is_root = true;
        else if (strncmp(setting, "num_class:", strlen("num_class:")) != 0)
            UNSUPPORTED(import, import->hint,
                        "the objective's setting \"%.64s\" cannot be imported", setting);
        slope = end && *end ? NAN : slope;
    }
    /* The objectives with a link of their own ignore it. */
    if (is_root && model->objective->link == LINK_IDENTITY &&
        model->objective->task == TASK_REGRESSION)
        model->objective = objective_named("reg:sqrt");
    if (model->objective->loss == LOSS_QUANTILE)
        model->objective_parameter = file->alpha ? strtod(file->alpha, NULL) : DEFAULT_ALPHA;
    if (model->objective->loss == LOSS_TWEEDIE)
        model->objective_parameter =
            file->tweedie_power ? strtod(file->tweedie_power, NULL) : DEFAULT_TWEEDIE_POWER;
    if (strcmp(name, "binary") != 0 && strcmp(name, "multiclassova") != 0)
        return 1;
    if (!(slope > 0 && slope < INFINITY))
        import_refuse(import, "the objective \"%s\" lacks a sigmoid above 0", name);
    return slope;
}

typedef struct Conversion {
    Import *import;
    const Field *kinds;       /* for each feature */
    uint32_t *derived_places; /* for each feature: its place in the model's list plus one, or 0 */
    double leaf_scale;
    const LightgbmTree *tree;
} Conversion;

typedef struct Split {
    int64_t decision;
    double threshold;
    const int64_t *words;
    uint32_t word_count;
} Split;

/* LightGBM's own rule. */
static bool goes_left(Split split, double value)
{
    if (split.decision & BY_CATEGORY)
        return value >= 0 && value < 32.0 * split.word_count &&
               split.words[(uint32_t)value / 32] >> (uint32_t)value % 32 & 1;
    int64_t missing = split.decision & MISSING_MASK;
    if (isnan(value) && missing != MISSING_NAN)
        value = 0;
    if (isnan(value) || (value == 0 && missing == MISSING_ZERO))
        return split.decision & DEFAULT_LEFT;
    return value <= split.threshold;
}

static void test_derived(Conversion *state, DerivedKind kind, TreeNode *node)
{
    Model *model = state->import->model;
    uint32_t *place = &state->derived_places[node->feature];
    if (*place == 0) {
        model->derived[model->derived_count] = (Derived){.kind = kind, .source = node->feature};
        *place = ++model->derived_count;
    }
    node->tests_derived = true;
    node->derived = *place - 1;
}

/* These three fill in a node, and return whether LightGBM's left side is its right. */
static bool split_on_number(Conversion *state, Split split, TreeNode *node)
{
    double threshold = split.threshold;
    node->kind = NODE_PRECISE;
    if (threshold >= -LIGHTGBM_ZERO && threshold < LIGHTGBM_ZERO)
        node->value = threshold < 0 ? -LIGHTGBM_ZERO : nextafter(LIGHTGBM_ZERO, INFINITY);
    else
        node->value = threshold == INFINITY ? -INFINITY : nextafter(threshold, INFINITY);
    if (goes_left(split, 0) != (0 <= threshold))
        test_derived(state, DERIVED_NONZERO, node);
    return threshold == INFINITY;
}

static bool split_on_set(Conversion *state, Split split, TreeNode *node)
{
    const Field *field = &state->kinds[node->feature];
    bool is_named = field_has_names(field->kind);
    uint32_t codes =
        is_named ? field->categories.count : LESSER(32 * (uint64_t)split.word_count, UINT32_MAX);
    uint32_t *set = import_set(state->import, codes);
    if (split.decision & BY_CATEGORY) {
        for (uint32_t word = 0; word < LESSER(split.word_count, divide_up(codes, 32)); word++)
            set[word] = split.words[word];
    } else {
        for (uint32_t code = 0; code < codes; code++, allow_cancel())
            if (goes_left(split, code))
                set_add(set, code);
    }
    node_take_set(node, set, codes);
    if (!is_named)
        test_derived(state, DERIVED_WHOLE, node);
    return true;
}

static bool split_on_boolean(Names categories, Split split, TreeNode *node)
{
    double codes[2] = {NAN, NAN};
    for (uint32_t code = 0; code < categories.count; code++)
        codes[strcmp(categories.items[code], "true") == 0] = code;
    bool is_swapped = goes_left(split, codes[true]);
    node->kind = NODE_ROUNDED;
    node->value = goes_left(split, codes[false]) == is_swapped ? -INFINITY : 0.5;
    return is_swapped;
}

/* The leaves are numbered after the splits. */
static int64_t node_number(const LightgbmTree *tree, int64_t child)
{
    return child < 0 ? tree->leaf_count - 1 + ~child : child;
}

static TreeNode convert_node(void *context, uint32_t number, Children *children)
{
    Conversion *state = context;
    const LightgbmTree *tree = state->tree;
    if (number >= tree->leaf_count - 1) {
        uint32_t leaf = number - (tree->leaf_count - 1);
        return (TreeNode){.value = tree->leaf_values[leaf] * state->leaf_scale,
                          .cover = GREATER(finite_or_zero(tree->leaf_rows[leaf]), 0)};
    }
    TreeNode node = {.feature = tree->features[number],
                     .gain = finite_or_zero(tree->gains[number]),
                     .cover = GREATER(finite_or_zero(tree->split_rows[number]), 0)};
    Split split = {.decision = tree->decisions[number], .threshold = tree->thresholds[number]};
    if (split.decision & BY_CATEGORY) {
        const int64_t *start = &tree->set_starts[(uint32_t)split.threshold];
        split.words = tree->set_words + start[0];
        split.word_count = start[1] - start[0];
    }
    const Field *field = &state->kinds[node.feature];
    bool is_swapped = field->kind == FIELD_BOOLEAN
                          ? split_on_boolean(field->categories, split, &node)
                      : field_has_names(field->kind) || split.decision & BY_CATEGORY
                          ? split_on_set(state, split, &node)
                          : split_on_number(state, split, &node);
    node.missing_right = goes_left(split, NAN) == is_swapped;
    *children =
        (Children){node_number(tree, tree->left[number]), node_number(tree, tree->right[number])};
    if (is_swapped)
        *children = swapped(*children);
    return node;
}

static void convert_trees(Import *import, const LightgbmFile *file, const Field *kinds,
                          double slope)
{
    Model *model = import->model;
    Attempt *attempt = &import->attempt;
    uint32_t rounds = file->tree_count / file->trees_per_round;
    if (file->averages && rounds == 0)
        import_refuse(import, "it is the average of no trees");
    Conversion state = {.import = import,
                        .kinds = kinds,
                        .derived_places = ATTEMPT_ARRAY(attempt, uint32_t, import->feature_count),
                        .leaf_scale = file->averages ? slope / rounds : slope};
    model->derived = ATTEMPT_ARRAY(attempt, Derived, import->feature_count);
    model->trees = ATTEMPT_ARRAY(attempt, Tree, file->tree_count);
    model->tree_count = file->tree_count;
    model->trees_per_round = file->trees_per_round;
    for (uint32_t i = 0; i < file->tree_count; i++) {
        state.tree = &file->trees[i];
        model->trees[i].output = i % file->trees_per_round;
        import_tree(import, &(NodeSource){2 * state.tree->leaf_count - 1, convert_node, &state},
                    &model->trees[i]);
    }
}

void lightgbm_read(Import *import, char *text)
{
    Model *model = import->model;
    import->subject = "LightGBM model";
    model->method = "lightgbm";
    LightgbmFile file = lightgbm_parse(import, text);
    double slope = read_objective(import, &file);
    import_outputs(import, file.trees_per_round);
    const Field *kinds = lightgbm_feature_kinds(import, &file);
    convert_trees(import, &file, kinds, slope);
    for (uint32_t i = 0, count = import_lay_out_fields(import); i < count; i++) {
        Field *field = &model->fields[i];
        field->name = field->name ? field->name : file.feature_names.items[i];
        field->kind = kinds[i].kind;
        if (field_has_names(field->kind))
            field->categories = kinds[i].categories;
    }
    import_finish_fields(import);
}
