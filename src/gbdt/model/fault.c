/* What makes a model valid. Any role can type one, so nothing else may be assumed. */
#include <math.h>

#include "common/cancel.h"
#include "gbdt/model/format.h"

/* Sums of such numbers stay finite. */
#define MAX_MAGNITUDE 1e200

static bool is_in_range(double value)
{
    return fabs(value) <= MAX_MAGNITUDE;
}

static const char *names_fault(Names names, const Arena *arena)
{
    for (uint32_t i = 0; i < names.count; i++) {
        allow_cancel();
        if (strnlen(names.items[i], MAX_NAME_BYTES + 1) > MAX_NAME_BYTES)
            return "a name is too long";
    }
    NameIndex index;
    if (names.count < 2)
        return NULL;
    if (!name_index_build(&index, names, arena))
        return FAULT_NO_MEMORY;
    return name_index_repeat(&index) ? "a name is there twice" : NULL;
}

static const char *outputs_fault(const Model *model, const Arena *arena)
{
    const Objective *objective = model->objective;
    if (!objective)
        return "its objective is unknown";
    uint32_t classes = model->classes.count;
    bool fits = objective->link == LINK_SOFTMAX
                    ? classes >= 2 && classes <= MAX_CLASSES && model->output_count == classes &&
                          (model->positive_class < classes ||
                           (model->positive_class == NO_CLASS && classes > 2))
                    : model->output_count == 1 && classes == 2 * model->positive_class &&
                          model->positive_class == (objective->task == TASK_CLASSIFICATION);
    if (!fits)
        return "its classes do not suit its objective";
    if (model->label_kind != FIELD_NUMBER && model->label_kind != FIELD_BOOLEAN &&
        (model->label_kind != FIELD_CATEGORY || classes == 0))
        return "its label is of an unknown kind";
    double parameter = model->objective_parameter;
    if (!(objective->loss == LOSS_QUANTILE  ? parameter >= 0 && parameter <= 1
          : objective->loss == LOSS_TWEEDIE ? parameter >= 1 && parameter < 2
                                            : parameter == 0))
        return "its objective's parameter is out of range";
    for (uint32_t i = 0; i < model->output_count; i++)
        if (!is_in_range(model->base_margins[i]))
            return "a base margin is out of range";
    return names_fault(model->classes, arena);
}

static const char *categories_fault(const Field *field, const Arena *arena)
{
    for (uint32_t i = 0; i < field->aliases.spellings.count; i++) {
        allow_cancel();
        if (field->aliases.places[i] >= field->categories.count)
            return "an alias is of no category";
    }
    Names all = {NULL, field->categories.count + field->aliases.spellings.count};
    if (all.count == field->categories.count)
        return names_fault(field->categories, arena);
    if (!(all.items = ARENA_ARRAY(arena, const char *, all.count)))
        return FAULT_NO_MEMORY;
    cancellable_copy(all.items, field->categories.items, field->categories.count * sizeof(char *));
    cancellable_copy(all.items + field->categories.count, field->aliases.spellings.items,
                     field->aliases.spellings.count * sizeof(char *));
    return names_fault(all, arena);
}

static const char *fields_fault(const Model *model, const Arena *arena)
{
    Names names = {ARENA_ARRAY(arena, const char *, 2 * (size_t)model->field_count), 0};
    if (!names.items)
        return FAULT_NO_MEMORY;
    if (model->folds_names > 1)
        return "its rule for names is unknown";
    uint64_t features = 0;
    uint32_t sparse_fields = 0;
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        allow_cancel();
        bool is_sparse = field->kind == FIELD_SPARSE;
        if (field->kind >= FIELD_KINDS || !field->name[0] || is_sparse == !field->index_name[0] ||
            field->first != features || field->width == 0 ||
            (field->width > 1 && !field_is_list(field->kind)) ||
            (field->categories.count > 0 && !field_has_names(field->kind)))
            return "a feature is malformed";
        const char *fault = categories_fault(field, arena);
        if (fault)
            return fault;
        features += field->width;
        sparse_fields += is_sparse;
        names.items[names.count++] = field->name;
        if (is_sparse)
            names.items[names.count++] = field->index_name;
    }
    if (features == 0 || features > MAX_FEATURES || sparse_fields > 1)
        return "it has no features, or too many";
    return names_fault(names, arena);
}

static const char *derived_fault(const Model *model, const Derived *derived)
{
    allow_cancel();
    if (derived->kind >= DERIVED_KINDS || derived->source >= model_feature_count(model))
        return "a derived feature is malformed";
    const Field *field = model_field_of(model, derived->source);
    bool suits =
        derived->kind == DERIVED_LOOKUP
            ? field_has_names(field->kind) && derived->level_count == field->categories.count + 1
            : field_is_time(field->kind) && derived->level_count == 0;
    return suits ? NULL : "a derived feature does not suit its column";
}

static bool is_level_split(const Model *model, const TreeNode *node)
{
    return node->derived < model->derived_count &&
           model->derived[node->derived].source == node->feature && !node->missing_right &&
           node->value >= 1 && node->value < MAX_LEVELS && node->value == floor(node->value);
}

static const char *node_fault(const Model *model, const TreeNode *node)
{
    if (node->kind >= NODE_KINDS)
        return "a node is of an unknown kind";
    if (!is_in_range(node->cover) || node->cover < 0 || !is_in_range(node->gain))
        return "a node's cover or gain is out of range";
    if (node->kind == NODE_LEAF)
        return is_in_range(node->value) && !node->missing_right ? NULL : "a leaf is malformed";
    if (node->feature >= model_feature_count(model))
        return "a node names a feature that is not there";
    if (node->kind == NODE_LEVEL)
        return is_level_split(model, node) ? NULL : "a split on a level is malformed";
    const Field *field = model_field_of(model, node->feature);
    if (field_is_categorical(field->kind) != (node->kind == NODE_CATEGORY))
        return "a split does not suit its feature";
    if (isnan(node->value) || (node->kind == NODE_ROUNDED && (float)node->value != node->value))
        return "a threshold is malformed";
    if (node->kind != NODE_CATEGORY || node->set_words == 0)
        return NULL;
    uint32_t last_word = node->set[node->set_words - 1];
    uint64_t codes = field->kind == FIELD_CODE ? INT32_MAX : field->categories.count;
    return last_word && (uint64_t)(node->set_words - 1) * 32 + bit_length(last_word) <= codes
               ? NULL
               : "a split names a category that is not there";
}

static const char *tree_fault(const Model *model, const Tree *tree)
{
    if (tree->output >= model->output_count)
        return "a tree is for a class that is not there";
    uint32_t reached = 1;
    for (uint32_t i = 0, depth = 0, level_end = 1; i < tree->node_count; i++) {
        allow_cancel();
        if (i == level_end) {
            depth++;
            level_end = reached;
        }
        if (depth > MAX_TREE_DEPTH)
            return "a tree is too deep";
        const TreeNode *node = &tree->nodes[i];
        if (i >= reached || (node->kind != NODE_LEAF && node->left != reached))
            return "the nodes do not form a tree";
        const char *fault = node_fault(model, node);
        if (fault)
            return fault;
        reached += node->kind == NODE_LEAF ? 0 : 2;
    }
    return reached == tree->node_count ? NULL : "the nodes do not form a tree";
}

static const char *history_fault(const Model *model)
{
    const History *history = &model->history;
    if (history->metrics.count > MAX_METRICS || (history->rounds && !history->metrics.count) ||
        model->rows > INT64_MAX || model->trees_per_round == 0 ||
        model->uneven_rounds > model->tree_count)
        return "its history is malformed";
    Metric metric;
    for (uint32_t i = 0; i < history->metrics.count; i++)
        if (!metric_parse(history->metrics.items[i], &metric) ||
            !metric_suits(metric.kind, model->objective))
            return "its history has an unknown metric";
    return NULL;
}

const char *model_fault(const Model *model, const Arena *arena)
{
    const char *fault = outputs_fault(model, arena);
    fault = fault ? fault : fields_fault(model, arena);
    fault = fault ? fault : history_fault(model);
    for (uint32_t i = 0; !fault && i < model->derived_count; i++)
        fault = derived_fault(model, &model->derived[i]);
    for (uint32_t i = 0; !fault && i < model->tree_count; i++)
        fault = tree_fault(model, &model->trees[i]);
    return fault;
}
