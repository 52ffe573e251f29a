/*
 * Prediction on any CPU, one row at a time. vector_walk.c is quicker where it applies.
 *
 * Walking one tree is a chain of dependent loads and unpredictable branches. So a step down a
 * numeric split is computed without a branch, and many trees are walked side by side, a level at a
 * time, so that their loads overlap. Missing values need no branch either: each feature has two
 * slots, one where a missing value is NaN and so compares as going left, and one where it is
 * infinity.
 *
 * Leaves are added in the order of their trees, as on a GPU, so both give the same bits.
 */
#include "gbdt/model/forest.h"

#include "common/merge_sort.h"

/* How many trees are walked side by side. */
#define TREES_AT_ONCE 64

/* Few rows go deeper than this, so from there on each tree is walked alone. */
#define LEVELS_TOGETHER 12

double threshold_bound(NodeKind kind, double threshold)
{
    if (kind != NODE_ROUNDED || threshold == -INFINITY)
        return threshold;
    const double beyond_floats = 0x1p128;
    double above = LESSER(threshold, beyond_floats);
    double below = GREATER(nextafterf((float)threshold, -INFINITY), -beyond_floats);
    double middle = (below + above) / 2;
    return (float)middle >= threshold ? middle : nextafter(middle, INFINITY);
}

bool model_used_features(const Model *model, const Arena *arena, UsedFeatures *used)
{
    size_t splits = 0;
    for (uint32_t i = 0; i < model->tree_count; i++)
        splits += model->trees[i].node_count / 2;
    *used = (UsedFeatures){ARENA_ARRAY(arena, uint32_t, splits), 0};
    if (!used->features)
        return false;
    /*
     * A small cache of the features already listed drops most repeats, and leaves little to sort.
     */
    uint32_t listed[1024] = {0};
    size_t count = 0;
    FOR_EACH_NODE (node, model) {
        uint32_t *mark = &listed[node->feature % COUNT_OF(listed)];
        if (node->kind != NODE_LEAF && *mark != node->feature + 1) {
            *mark = node->feature + 1;
            used->features[count++] = node->feature;
        }
    }
    if (!sort_in_arena(arena, used->features, count, sizeof(uint32_t), compare_numbers))
        return false;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || used->features[i] != used->features[used->count - 1])
            used->features[used->count++] = used->features[i];
    return true;
}

/* Lists the derived features that are flagged in `numbers`, and puts their numbers there. */
static bool add_derived(Forest *forest, const Model *model, const UsedFeatures *used,
                        uint32_t *numbers, const Arena *arena)
{
    size_t levels = 0;
    for (uint32_t i = 0; i < model->derived_count; i++)
        levels += numbers[i] ? model->derived[i].level_count : 0;
    forest->derived = ARENA_ARRAY(arena, PackedDerived, model->derived_count);
    forest->levels = ARENA_ARRAY(arena, uint8_t, levels);
    if (!forest->derived || !forest->levels)
        return false;
    for (uint32_t i = 0; i < model->derived_count; i++) {
        allow_cancel();
        const Derived *derived = &model->derived[i];
        if (!numbers[i])
            continue;
        numbers[i] = forest->feature_count + forest->derived_count;
        forest->derived[forest->derived_count++] = (PackedDerived){
            derived->kind, first_not_below(used->features, used->count, derived->source),
            derived->level_count, forest->level_count};
        for (uint32_t level = 0; level < derived->level_count; level++)
            forest->levels[forest->level_count++] = derived->levels[level];
    }
    return true;
}

static void add_step(Forest *forest, const TreeNode *node, uint32_t root, const UsedFeatures *used,
                     const uint32_t *derived_numbers)
{
    uint32_t place = forest->step_count++;
    if (node->kind == NODE_LEAF) {
        forest->steps[place] = (Step){.bound = NAN, .left = place};
        forest->leaves[place] = node->value;
        return;
    }
    uint32_t feature = node_is_derived(node)
                           ? derived_numbers[node->derived]
                           : first_not_below(used->features, used->count, node->feature);
    Step *step = &forest->steps[place];
    *step = (Step){.left = root + node->left, .slot = 2 * feature + node->missing_right};
    if (node->kind != NODE_CATEGORY) {
        step->bound = threshold_bound(node->kind, node->value);
        return;
    }
    step->slot |= STEP_BY_CATEGORY;
    step->set.first = forest->set_words;
    step->set.words = node->set_words;
    for (uint32_t word = 0; word < node->set_words; word++)
        forest->sets[forest->set_words++] = node->set[word];
    /* So that a forest with category splits always has sets. */
    forest->set_words += node->set_words == 0;
}

bool forest_build(const Model *model, const Tree *trees, uint32_t tree_count,
                  const UsedFeatures *used, const Arena *arena, Forest *forest)
{
    uint32_t *derived_numbers = ARENA_ARRAY(arena, uint32_t, model->derived_count);
    if (!derived_numbers)
        return false;
    size_t steps = 0;
    size_t words = 0;
    uint32_t largest = 0;
    for (const Tree *tree = trees; tree < trees + tree_count; tree++) {
        steps += tree->node_count;
        largest = GREATER(largest, tree->node_count);
        for (uint32_t i = 0; i < tree->node_count; i++) {
            allow_cancel();
            if (tree->nodes[i].kind == NODE_CATEGORY)
                words += GREATER(tree->nodes[i].set_words, 1);
            if (node_is_derived(&tree->nodes[i]))
                derived_numbers[tree->nodes[i].derived] = true;
        }
    }
    *forest = (Forest){.roots = ARENA_ARRAY(arena, Root, tree_count),
                       .steps = ARENA_ARRAY(arena, Step, steps),
                       .leaves = ARENA_ARRAY(arena, double, steps),
                       .sets = ARENA_ARRAY(arena, uint32_t, words),
                       .feature_count = used->count,
                       .tree_count = tree_count};
    uint8_t *depths = ARENA_ARRAY(arena, uint8_t, largest);
    if (!forest->roots || !forest->steps || !forest->leaves || !forest->sets || !depths ||
        !add_derived(forest, model, used, derived_numbers, arena))
        return false;
    for (uint32_t number = 0; number < tree_count; number++) {
        const Tree *tree = &trees[number];
        uint32_t root = forest->step_count;
        forest->roots[number] = (Root){root, tree_depths(tree, depths), tree->output};
        for (uint32_t i = 0; i < tree->node_count; i++) {
            allow_cancel();
            add_step(forest, &tree->nodes[i], root, used, derived_numbers);
        }
    }
    return true;
}

void forest_derive(const Forest *forest, double *slots)
{
    for (uint32_t i = 0, feature = forest->feature_count; i < forest->derived_count; i++, feature++)
        row_set(slots, feature,
                forest_value(forest, feature, slots[2 * (size_t)forest->derived[i].source]));
}

PORTABLE uint32_t take_step(const Forest *forest, const double *slots, uint32_t at, bool has_sets)
{
    const Step *step = &forest->steps[at];
    if (has_sets && step->slot & STEP_BY_CATEGORY)
        return step->left + step_goes_right(step, forest->sets, slots[2 * step_feature(step)]);
    return step->left + (slots[step->slot] >= step->bound);
}

PORTABLE void finish_trees(const Forest *forest, const Root *roots, uint32_t count, uint32_t *at,
                           uint32_t level, const double *slots, double *margins, bool has_sets)
{
    uint32_t depth = 0;
    for (uint32_t i = 0; i < count; i++)
        depth = GREATER(depth, roots[i].depth);
    for (; level < LESSER(depth, LEVELS_TOGETHER); level++)
#pragma GCC unroll 4
        for (uint32_t i = 0; i < count; i++)
            at[i] = take_step(forest, slots, at[i], has_sets);
    for (uint32_t i = 0; depth > LEVELS_TOGETHER && i < count; i++)
        while (forest->steps[at[i]].left != at[i])
            at[i] = take_step(forest, slots, at[i], has_sets);

    /* In a register for as long as the output stays the same. */
    uint32_t output = roots[0].output;
    double margin = margins[output];
    for (uint32_t i = 0; i < count; i++) {
        if (roots[i].output != output) {
            margins[output] = margin;
            margin = margins[output = roots[i].output];
        }
        margin += forest->leaves[at[i]];
    }
    margins[output] = margin;
}

void forest_finish_trees(const Forest *forest, const Root *roots, uint32_t count, uint32_t *at,
                         uint32_t level, const double *slots, double *margins)
{
    if (forest->set_words > 0)
        finish_trees(forest, roots, count, at, level, slots, margins, true);
    else
        finish_trees(forest, roots, count, at, level, slots, margins, false);
}

void forest_add_margins(const Forest *forest, const double *slots, double *margins)
{
    for (uint32_t first = 0; first < forest->tree_count; first += TREES_AT_ONCE) {
        uint32_t count = LESSER(forest->tree_count - first, TREES_AT_ONCE);
        uint32_t at[TREES_AT_ONCE];
        for (uint32_t i = 0; i < count; i++)
            at[i] = forest->roots[first + i].step;
        forest_finish_trees(forest, forest->roots + first, count, at, 0, slots, margins);
    }
}
