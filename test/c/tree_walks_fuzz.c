/*
 * Takes rows down random forests, and compares the vector walk with the rules of model.h, and SHAP
 * values with Shapley's formula. Usage: tree_walks_fuzz [--brief | TRIALS [FIRST_TRIAL]].
 */
#include "common/largest.h"
#include "fuzz.h"
#include "gbdt/model/shap.h"
#include "gbdt/model/vector_forest.h"

/* A trial here is as much work as this many of another fuzzer's. */
#define COST_OF_TRIAL 200

#define CATEGORIES 70
#define MOST_SHAP_FEATURES 7

/* How a random forest looks. */
typedef struct Style {
    uint32_t features;
    uint32_t trees;
    uint32_t depth;
    uint32_t most_nodes;
    uint32_t values;      /* how many distinct thresholds there are */
    uint32_t leaf_odds;   /* one node in so many is a leaf */
    uint32_t categorical; /* one feature in so many */
    bool is_chain;
} Style;

typedef struct Subject {
    Style style;
    Model model;
    UsedFeatures used;
    Forest forest;
    double *row;
    double *slots;
} Subject;

static double random_value(Dice *dice, const Style *style)
{
    static const double odd[] = {-INFINITY, INFINITY, -0.0, DBL_MAX, -DBL_MAX, 5e-324};
    return roll(dice, 40) ? (roll(dice, style->values) - 0.5 * style->values) / 10
                          : PICK(dice, odd);
}

static void make_split(Trial *trial, const Subject *subject, TreeNode *node)
{
    Dice *dice = &trial->dice;
    node->feature = roll(dice, subject->style.features);
    node->missing_right = roll(dice, 2);
    if (subject->model.fields[node->feature].kind != FIELD_CATEGORY) {
        node->kind = roll(dice, 4) ? NODE_ROUNDED : NODE_PRECISE;
        node->value = random_value(dice, &subject->style);
        node->value = node->kind == NODE_ROUNDED ? (float)node->value : node->value;
    } else if (roll(dice, 2)) {
        *node = (TreeNode){NODE_LEVEL, .feature = node->feature, .derived = node->feature,
                           .value = 1 + roll(dice, 9), .cover = node->cover};
    } else {
        node->kind = NODE_CATEGORY;
        node->set_words = roll(dice, 3);
        uint32_t *set = scratch(trial, node->set_words * sizeof *set);
        for (uint32_t i = 0; i < node->set_words; i++)
            set[i] = roll(dice, UINT32_MAX) >> node->feature * 9 % 32;
        node->set = set;
    }
}

static Tree make_tree(Trial *trial, const Subject *subject)
{
    const Style *style = &subject->style;
    Dice *dice = &trial->dice;
    Tree tree = {scratch(trial, style->most_nodes * sizeof(TreeNode)), 1,
                 roll(dice, subject->model.output_count)};
    uint8_t *depths = scratch(trial, style->most_nodes);
    for (uint32_t i = 0, next_of_chain = 0; i < tree.node_count; i++) {
        TreeNode *node = &tree.nodes[i];
        node->cover = style->is_chain && i == next_of_chain ? 200 : roll(dice, 6);
        if (depths[i] == style->depth || tree.node_count + 2 > style->most_nodes ||
            (style->is_chain ? i != next_of_chain : roll(dice, style->leaf_odds) == 0)) {
            node->value = roll(dice, 2000) / 700.0 - 1;
            continue;
        }
        make_split(trial, subject, node);
        node->left = tree.node_count;
        next_of_chain = node->left + roll(dice, 2);
        depths[node->left] = depths[node->left + 1] = depths[i] + 1;
        tree.node_count += 2;
    }
    return tree;
}

/* Each feature has a derived one with its own number, which only categories use. */
static bool make_subject(Trial *trial, Style style, Subject *subject)
{
    Dice *dice = &trial->dice;
    *subject = (Subject){style, .row = scratch(trial, style.features * sizeof(double))};
    Model *model = &subject->model;
    model->output_count = roll(dice, 2) ? 1 : 3;
    model->base_margins = scratch(trial, model->output_count * sizeof(double));
    model->field_count = model->derived_count = style.features;
    model->fields = scratch(trial, style.features * sizeof(Field));
    model->derived = scratch(trial, style.features * sizeof(Derived));
    uint8_t *levels = scratch(trial, CATEGORIES + 1);
    for (uint32_t i = 0; i <= CATEGORIES; i++)
        levels[i] = roll(dice, 10);
    for (uint32_t i = 0; i < style.features; i++) {
        FieldKind kind = roll(dice, style.categorical) ? FIELD_NUMBER : FIELD_CATEGORY;
        model->fields[i] = (Field){.kind = kind, .first = i, .width = 1};
        model->derived[i] = (Derived){DERIVED_LOOKUP, i, CATEGORIES + 1, levels};
    }
    model->trees = scratch(trial, style.trees * sizeof(Tree));
    while (model->tree_count < style.trees)
        model->trees[model->tree_count++] = make_tree(trial, subject);
    if (!model_used_features(model, &trial->arena, &subject->used) ||
        !forest_build(model, model->trees, style.trees, &subject->used, &trial->arena,
                      &subject->forest))
        return false;
    subject->slots = scratch(trial, forest_slot_count(&subject->forest) * sizeof(double));
    return true;
}

/* Its numbers are at thresholds, or a float or a double away. */
static void make_row(Dice *dice, Subject *subject)
{
    for (uint32_t i = 0; i < subject->style.features; i++) {
        double value = random_value(dice, &subject->style);
        const double near[] = {value, (float)value, nextafter(value, -INFINITY),
                               nextafterf((float)value, -INFINITY)};
        subject->row[i] = roll(dice, 8) == 0                                ? NAN
                          : subject->model.fields[i].kind == FIELD_CATEGORY ? roll(dice, CATEGORIES)
                                                                            : PICK(dice, near);
    }
    for (uint32_t i = 0; i < subject->used.count; i++)
        row_set(subject->slots, i, subject->row[subject->used.features[i]]);
    forest_derive(&subject->forest, subject->slots);
}

static bool turns_right(const Subject *subject, const TreeNode *node)
{
    double value = subject->row[node->feature];
    if (node->kind == NODE_LEVEL)
        return subject->model.derived->levels[isnan(value) ? CATEGORIES : (int)value] >=
               node->value;
    if (isnan(value))
        return node->missing_right;
    if (node->kind == NODE_CATEGORY)
        return value < 32 * node->set_words && node->set[(int)value / 32] >> (int)value % 32 & 1;
    return (node->kind == NODE_ROUNDED ? (float)value : value) >= node->value;
}

/* Bit n of `unknown` is for feature n. */
static double expected_leaf(const Subject *subject, const Tree *tree, const TreeNode *node,
                            uint32_t unknown)
{
    if (node->kind == NODE_LEAF)
        return node->value;
    const TreeNode *sides = tree->nodes + node->left;
    if (!unknown || !(unknown >> node->feature & 1))
        return expected_leaf(subject, tree, sides + turns_right(subject, node), unknown);
    double cover = sides[0].cover + sides[1].cover;
    double share = cover > 0 ? sides[1].cover / cover : 0.5;
    return (1 - share) * expected_leaf(subject, tree, sides, unknown) +
           share * expected_leaf(subject, tree, sides + 1, unknown);
}

static double expected_margin(const Subject *subject, uint32_t output, uint32_t unknown)
{
    double margin = 0;
    const Model *model = &subject->model;
    for (const Tree *tree = model->trees; tree < model->trees + model->tree_count; tree++)
        if (tree->output == output)
            margin += expected_leaf(subject, tree, tree->nodes, unknown);
    return margin;
}

/* A trial counts as accepted if its forest was laid out for vectors. */
static const char *try_vectors(Trial *trial)
{
    static const uint32_t features[] = {1, 3, 16, 17, 40, 140, 300};
    static const uint32_t trees[] = {1, 31, 32, 33, 100, 290};
    static const uint32_t values[] = {2, 100, 300, 2000};
    static const uint32_t odds[] = {3, 8, 1000};
    Dice *dice = &trial->dice;
    Style style = {.most_nodes = 701};
    style.features = PICK(dice, features);
    style.trees = PICK(dice, trees);
    style.depth = roll(dice, 16);
    style.values = PICK(dice, values);
    style.leaf_odds = PICK(dice, odds);
    style.categorical = roll(dice, 5) ? PICK(dice, odds) : 1;
    Subject subject;
    VectorForest vectors;
    bool made = make_subject(trial, style, &subject);
    limit_memory(trial);
    if (!made || !vector_forest_build(&subject.forest, &trial->arena, &trial->arena, &vectors))
        return trial->ran_out ? NULL : "no forest";
    trial->accepted = vectors.groups || !cpu_walks_vectors();
    for (int row = 0; row < 40; row++) {
        make_row(dice, &subject);
        double margins[3] = {0};
        vector_forest_add_margins(&vectors, subject.slots, margins);
        for (uint32_t output = 0; output < subject.model.output_count; output++)
            if (margins[output] != expected_margin(&subject, output, 0))
                return "another margin";
    }
    return NULL;
}

static double shapley_value(const double *worths, uint32_t features, uint32_t feature)
{
    double value = 0;
    for (uint32_t unknown = 0; unknown < 1U << features; unknown++) {
        int others = count_bits(unknown);
        if (!(unknown >> feature & 1))
            value += (worths[unknown] - worths[unknown | 1 << feature]) * tgamma(others + 1) *
                     tgamma(features - others) / tgamma(features + 1);
    }
    return value;
}

static const char *try_shap(Trial *trial)
{
    Dice *dice = &trial->dice;
    Style style = {.trees = 4, .values = 20, .leaf_odds = 5, .categorical = 4};
    style.features = 1 + roll(dice, MOST_SHAP_FEATURES);
    style.is_chain = roll(dice, 5) == 0;
    style.depth = style.is_chain ? MAX_TREE_DEPTH : roll(dice, 12);
    style.most_nodes = style.is_chain ? 2 * MAX_TREE_DEPTH + 1 : 201;
    Subject subject;
    Explainer explainer;
    limit_memory(trial);
    if (!make_subject(trial, style, &subject) ||
        !explainer_start(&explainer, &subject.model, &subject.used, &subject.forest, &trial->arena))
        return trial->ran_out ? NULL : "no explainer";
    make_row(dice, &subject);
    double base;
    const double *contributions = explain_row(&explainer, subject.slots, 0, &trial->arena, &base);
    if (!contributions)
        return trial->ran_out ? NULL : "no explanation";
    trial->accepted = true;
    double worths[1 << MOST_SHAP_FEATURES];
    uint32_t all = (1U << style.features) - 1;
    for (uint32_t unknown = 0; unknown <= all; unknown++)
        worths[unknown] = expected_margin(&subject, 0, unknown);
    if (!(fabs(base - worths[all]) < 1e-12))
        return "another base value";
    for (uint32_t i = 0; i < style.features; i++)
        if (!(fabs(contributions[i] - shapley_value(worths, style.features, i)) < 1e-12))
            return "another SHAP value";
    return NULL;
}

static const char *try_largest(Trial *trial)
{
    double numbers[2 * 50];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = roll(&trial->dice, 21) - 10.0;
    uint32_t count = roll(&trial->dice, COUNT_OF(numbers) / 2 + 1);
    uint32_t wanted = roll(&trial->dice, count + 1);
    PlacedNumber *largest = scratch(trial, wanted * sizeof *largest);
    find_largest(numbers, 2, count, largest, wanted);
    trial->accepted = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = 0;
        for (size_t other = 0; other < count; other++)
            rank += fabs(numbers[2 * other]) + 0.5 * (other < i) > fabs(numbers[2 * i]);
        if (rank < wanted && (largest[rank].place != i || largest[rank].number != numbers[2 * i]))
            return "another order";
    }
    return NULL;
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    uint64_t count = divide_up(trials.count, COST_OF_TRIAL);
    run_trials("the vector walk", try_vectors, trials.first, count);
    run_trials("SHAP values", try_shap, trials.first, count);
    run_trials("the largest numbers", try_largest, trials.first, count);
    return failures > 0;
}
