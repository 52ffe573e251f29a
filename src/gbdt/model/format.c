/*
 * The stored form of a model. docs/models.md lists its parts.
 *
 * Models stay in users' tables and dumps, so every format that was ever released must still be
 * read. A model is written in the earliest format that can hold it, which older releases can then
 * read too.
 *
 * Each part is described once, by a pass_ function that measures, writes or reads it according to
 * the stream (common/model_stream.h). The writer and the reader therefore cannot disagree. Nodes
 * are stored breadth first, which implies where their children are, so no links are stored.
 *
 * Any role can supply these bytes. So a count is checked against the bytes that are left before
 * anything is allocated, and the decoded model must pass model_fault before it is used.
 */
#include "gbdt/model/format.h"

#include "common/cancel.h"

#define MISSING_RIGHT 0x80

/* The fewest bytes that one of each takes, which bounds what a count can make us allocate. */
enum { MIN_FIELD_BYTES = 11, MIN_DERIVED_BYTES = 9, MIN_NODE_BYTES = 17, MIN_TREE_BYTES = 25 };

const ModelFormat gbdt_format = {
    .type_name = "gbdt_model",
    .version = MODEL_FORMAT_VERSION,
    .magic = {'G', 'B', 'D', 'T'},
    .hint = "Pass a whole value from gpu_gbdt_train or gpu_gbdt_from_xgboost.",
};

static void pass_fields(ModelStream *stream, Model *model)
{
    model->fields =
        pass_count(stream, &model->field_count, model->fields, sizeof(Field), MIN_FIELD_BYTES);
    uint32_t features = 0;
    for (uint32_t i = 0; i < model->field_count; i++) {
        Field *field = &model->fields[i];
        pass_text(stream, &field->name);
        pass_text(stream, &field->index_name);
        field->kind = pass_byte(stream, field->kind);
        PASS(stream, field->width);
        pass_names(stream, &field->categories);
        field->first = features;
        features += field->width;
    }
}

static void pass_aliases(ModelStream *stream, Aliases *aliases)
{
    pass_names(stream, &aliases->spellings);
    uint32_t count = aliases->spellings.count;
    PASS_NUMBERS(stream, aliases->places, count);
    if (count != aliases->spellings.count)
        stream_fail(stream, "an alias is of no category");
}

static void pass_derived(ModelStream *stream, Model *model)
{
    model->derived = pass_count(stream, &model->derived_count, model->derived, sizeof(Derived),
                                MIN_DERIVED_BYTES);
    for (uint32_t i = 0; i < model->derived_count; i++) {
        allow_cancel();
        Derived *derived = &model->derived[i];
        derived->kind = pass_byte(stream, derived->kind);
        PASS(stream, derived->source);
        PASS_NUMBERS(stream, derived->levels, derived->level_count);
    }
}

static void pass_node(ModelStream *stream, TreeNode *node)
{
    uint8_t flags = pass_byte(stream, node->kind | (node->missing_right ? MISSING_RIGHT : 0));
    node->kind = flags & ~MISSING_RIGHT;
    node->missing_right = flags & MISSING_RIGHT;
    PASS(stream, node->cover);
    if (node->kind != NODE_CATEGORY)
        PASS(stream, node->value);
    if (node->kind == NODE_LEAF)
        return;
    PASS(stream, node->feature);
    PASS(stream, node->gain);
    if (node->kind == NODE_CATEGORY)
        PASS_NUMBERS(stream, node->set, node->set_words);
    if (node->kind == NODE_LEVEL)
        PASS(stream, node->derived);
}

static void pass_tree(ModelStream *stream, Tree *tree)
{
    PASS(stream, tree->output);
    tree->nodes =
        pass_count(stream, &tree->node_count, tree->nodes, sizeof(TreeNode), MIN_NODE_BYTES);
    for (uint32_t i = 0, next_child = 1; i < tree->node_count; i++) {
        allow_cancel();
        pass_node(stream, &tree->nodes[i]);
        if (tree->nodes[i].kind != NODE_LEAF) {
            tree->nodes[i].left = next_child;
            next_child += 2;
        }
    }
}

static void pass_history(ModelStream *stream, History *history)
{
    pass_names(stream, &history->metrics);
    size_t round_bytes = 2 * sizeof(double) * history->metrics.count;
    history->values =
        pass_count(stream, &history->rounds, history->values, round_bytes, GREATER(round_bytes, 1));
    pass_bytes(stream, history->values, history->rounds * round_bytes);
}

static void pass_model(ModelStream *stream, Model *model)
{
    const char *objective = stream->arena ? "" : model->objective->name;
    pass_text(stream, &objective);
    model->objective = objective_named(objective);
    PASS(stream, model->objective_parameter);
    pass_text(stream, &model->method);
    pass_text(stream, &model->options);
    pass_text(stream, &model->label);
    pass_text(stream, &model->weight);
    pass_text(stream, &model->group);
    model->label_kind = pass_byte(stream, model->label_kind);
    PASS(stream, model->rows);
    pass_names(stream, &model->classes);
    PASS(stream, model->positive_class);
    PASS_NUMBERS(stream, model->base_margins, model->output_count);
    pass_fields(stream, model);
    pass_history(stream, &model->history);
    PASS(stream, model->trees_per_round);
    model->trees =
        pass_count(stream, &model->tree_count, model->trees, sizeof(Tree), MIN_TREE_BYTES);
    for (uint32_t i = 0; i < model->tree_count; i++)
        pass_tree(stream, &model->trees[i]);
    if (stream->version < 3)
        return;
    pass_derived(stream, model);
    PASS(stream, model->uneven_rounds);
    model->folds_names = pass_byte(stream, model->folds_names);
    for (uint32_t i = 0; model->folds_names && i < model->field_count; i++)
        if (model->fields[i].kind == FIELD_CATEGORY)
            pass_aliases(stream, &model->fields[i].aliases);
}

uint32_t model_format_version(const Model *model)
{
    FieldKind newest = FIELD_NUMBER;
    bool has_text = model->label_kind == FIELD_CATEGORY;
    for (uint32_t i = 0; i < model->field_count; i++) {
        newest = GREATER(newest, model->fields[i].kind);
        has_text |= model->fields[i].kind == FIELD_CATEGORY;
    }
    if (model->folds_names && has_text)
        return 3;
    for (uint32_t i = 0; model->objective && i < model->history.metrics.count; i++)
        if (!metric_is_of_first_formats(model->history.metrics.items[i], model->objective))
            return 3;
    if (newest > FIELD_INSTANT || model->derived_count || model->uneven_rounds)
        return 3;
    return newest >= FIELD_LOCAL_TIME || model->positive_class == NO_CLASS ? 2 : 1;
}

size_t model_encode(const Model *model, char *bytes)
{
    ModelStream stream = {.bytes = bytes};
    ModelFormat format = gbdt_format;
    stream.version = format.version = model_format_version(model);
    write_header(&stream, &format);
    Model unchanged = *model;
    pass_model(&stream, &unchanged);
    return stream.at;
}

bool model_decode(const char *bytes, size_t length, const Arena *arena, Model *model, Error *error)
{
    ModelStream stream = {.bytes = (char *)bytes, .length = length, .arena = arena};
    if (!read_header(&stream, &gbdt_format, error))
        return false;
    *model = (Model){0};
    pass_model(&stream, model);
    const char *fault = stream_final_fault(&stream);
    if (!fault && stream.version != model_format_version(model))
        fault = "its format version does not suit its content";
    return format_accepts(&gbdt_format, fault ? fault : model_fault(model, arena), error);
}
