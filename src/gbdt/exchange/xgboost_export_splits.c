/*
 * Rewrites a model's splits as ones that XGBoost has.
 *
 * A split on a category's level parts the categories in two, so it becomes a split on a set. The
 * file spells out every code of every set, which can be most of its size. So the smaller side is
 * the one that is listed, and the size is added up before anything is written. Other splits that
 * XGBoost lacks go to extra features (xgboost_extras.c).
 */
#include "gbdt/exchange/xgboost_export.h"

/* The split on a set that stands for all those on one derived feature at one threshold. */
typedef struct LevelSet {
    TreeNode split;
    bool lists_left; /* so the children change places */
    size_t json_bytes;
} LevelSet;

typedef struct Rewriting {
    Attempt *attempt;
    const Model *model;
    const Extras *extras;
    const Tree *tree;
    LevelSet **sets; /* for each derived feature and threshold, made when first needed */
    size_t set_bytes;
    size_t json_bytes;
} Rewriting;

static LevelSet make_level_set(Attempt *attempt, const Derived *derived, uint32_t threshold)
{
    uint32_t codes = derived->level_count - 1;
    uint32_t right = 0;
    for (uint32_t code = 0; code < codes; code++)
        right += derived->levels[code] >= threshold;
    LevelSet made = {.lists_left = right > codes / 2};
    uint32_t *set = ATTEMPT_ARRAY(attempt, uint32_t, divide_up(codes, 32));
    size_t code_bytes = strlen("0,");
    for (uint64_t code = 0, longer = 10; code < codes; code++) {
        allow_cancel();
        if (code == longer) {
            code_bytes++;
            longer *= 10;
        }
        if ((derived->levels[code] >= threshold) != made.lists_left) {
            set_add(set, code);
            made.json_bytes += code_bytes;
        }
    }
    node_take_set(&made.split, set, codes);
    made.split.feature = derived->source;
    made.split.missing_right = (derived->levels[codes] >= threshold) != made.lists_left;
    return made;
}

static const LevelSet *level_set(Rewriting *state, const TreeNode *node)
{
    Attempt *attempt = state->attempt;
    if (!state->sets[node->derived])
        state->sets[node->derived] = ATTEMPT_ARRAY(attempt, LevelSet, MAX_LEVELS);
    uint32_t threshold = (uint32_t)node->value;
    LevelSet *set = &state->sets[node->derived][threshold];
    if (set->split.kind != NODE_CATEGORY)
        *set = make_level_set(attempt, &state->model->derived[node->derived], threshold);
    state->set_bytes += set->split.set_words * sizeof(uint32_t);
    state->json_bytes += set->json_bytes;
    if (state->set_bytes > MAX_CATEGORY_SET_BYTES || state->json_bytes >= MAX_JSON_BYTES) {
        const Field *field = model_field_of(state->model, node->feature);
        Error error = error_make(SQLSTATE_LIMIT_EXCEEDED,
                                 "the model's category splits are too large to export");
        error_detail(&error,
                     "XGBoost lists the categories of each split, and \"%.64s\" has %u. The lists "
                     "may take %s as JSON, and %s as bits.",
                     field->name, field->categories.count, spell_bytes(MAX_JSON_BYTES).text,
                     spell_bytes(MAX_CATEGORY_SET_BYTES).text);
        attempt_give_up(attempt, error, "Train with fewer rounds, or exclude that column.");
    }
    return set;
}

static TreeNode rewrite_node(void *context, uint32_t number, Children *children)
{
    Rewriting *state = context;
    TreeNode node = state->tree->nodes[number];
    *children = (Children){node.left, node.left + 1};
    DerivedKind kind =
        node_is_derived(&node) ? state->model->derived[node.derived].kind : DERIVED_KINDS;
    if (kind == DERIVED_NONZERO)
        GIVE_UP(state->attempt, SQLSTATE_NOT_SUPPORTED, KEEP_LIGHTGBMS_FILE,
                "\"%.64s\" cannot be exported, as the model takes its zeros for missing",
                model_field_of(state->model, node.feature)->name);
    if (kind != DERIVED_LOOKUP) {
        extras_move_split(state->extras, state->model, &node);
        return node;
    }
    const LevelSet *set = level_set(state, &node);
    TreeNode split = set->split;
    split.gain = node.gain;
    split.cover = node.cover;
    if (set->lists_left)
        *children = swapped(*children);
    return split;
}

const Model *in_xgboost_splits(Attempt *attempt, const Model *model, const Extras *extras)
{
    Model *result = ATTEMPT_ARRAY(attempt, Model, 1);
    *result = *model;
    result->fields = ATTEMPT_ARRAY(attempt, Field, model->field_count + 1);
    memcpy(result->fields, model->fields, model->field_count * sizeof(Field));
    if (extras->count > 0)
        result->fields[result->field_count++] =
            (Field){.kind = FIELD_ARRAY, .first = extras->first, .width = extras->count};
    result->trees = ATTEMPT_ARRAY(attempt, Tree, model->tree_count);
    Rewriting state = {.attempt = attempt,
                       .model = model,
                       .extras = extras,
                       .sets = ATTEMPT_ARRAY(attempt, LevelSet *, model->derived_count)};
    for (uint32_t i = 0; i < model->tree_count; i++) {
        state.tree = &model->trees[i];
        result->trees[i].output = state.tree->output;
        lay_out_tree(attempt, &(NodeSource){state.tree->node_count, rewrite_node, &state},
                     &result->trees[i]);
    }
    return result;
}
