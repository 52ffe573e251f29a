/* One description of the layout serves both directions, so they cannot drift apart. */
#include "gbdt/model/format.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored little-endian");

#define MAGIC 0x54444247 /* "GBDT" */
#define MISSING_RIGHT 0x80

/* The fewest bytes that one of each takes, which bounds what a count can make us allocate. */
enum { LEAST_NAME_BYTES = 1, LEAST_FIELD_BYTES = 11, LEAST_NODE_BYTES = 17, LEAST_TREE_BYTES = 25 };

typedef struct Stream {
    char *bytes;
    size_t at;
    size_t length;
    const Arena *arena; /* NULL when writing */
    const char *fault;
} Stream;

static void pass_bytes(Stream *stream, void *value, size_t size)
{
    if (stream->arena && size > stream->length - stream->at)
        stream->fault = stream->fault ? stream->fault : "it ends too soon";
    if (stream->fault || size == 0)
        return;
    if (stream->arena)
        memcpy(value, stream->bytes + stream->at, size);
    else if (stream->bytes)
        memcpy(stream->bytes + stream->at, value, size);
    stream->at += size;
}

#define PASS(stream, value) pass_bytes(stream, &(value), sizeof(value))

static uint8_t pass_byte(Stream *stream, unsigned value)
{
    uint8_t byte = (uint8_t)value;
    PASS(stream, byte);
    return byte;
}

static void pass_text(Stream *stream, const char **text)
{
    if (!stream->arena) {
        pass_bytes(stream, (char *)*text, strlen(*text) + 1);
        return;
    }
    const char *start = stream->bytes + stream->at;
    const char *end = stream->fault ? NULL : memchr(start, '\0', stream->length - stream->at);
    *text = end ? start : "";
    if (end)
        stream->at += end - start + 1;
    else if (!stream->fault)
        stream->fault = "it ends too soon";
}

/* When reading, returns room for the items, and leaves a count of 0 after any fault. */
static void *pass_count(Stream *stream, uint32_t *count, const void *items, size_t item_size,
                        size_t least_bytes)
{
    PASS(stream, *count);
    if (!stream->arena)
        return (void *)items;
    if (!stream->fault && *count > (stream->length - stream->at) / least_bytes)
        stream->fault = "a count exceeds what follows it";
    void *room = stream->fault ? NULL : ARENA_ARRAY(stream->arena, char, *count *item_size);
    if (!room) {
        stream->fault = stream->fault ? stream->fault : "there is no memory for it";
        *count = 0;
    }
    return room;
}

static void pass_names(Stream *stream, Names *names)
{
    names->items =
        pass_count(stream, &names->count, names->items, sizeof *names->items, LEAST_NAME_BYTES);
    for (uint32_t i = 0; i < names->count; i++)
        pass_text(stream, &names->items[i]);
}

static void pass_fields(Stream *stream, Model *model)
{
    model->fields =
        pass_count(stream, &model->field_count, model->fields, sizeof(Field), LEAST_FIELD_BYTES);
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

static void pass_node(Stream *stream, TreeNode *node)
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
    if (node->kind == NODE_CATEGORY) {
        node->set =
            pass_count(stream, &node->set_words, node->set, sizeof(uint32_t), sizeof(uint32_t));
        pass_bytes(stream, (void *)node->set, node->set_words * sizeof(uint32_t));
    }
}

static void pass_tree(Stream *stream, Tree *tree)
{
    PASS(stream, tree->output);
    tree->nodes =
        pass_count(stream, &tree->node_count, tree->nodes, sizeof(TreeNode), LEAST_NODE_BYTES);
    for (uint32_t i = 0, next_child = 1; i < tree->node_count; i++) {
        pass_node(stream, &tree->nodes[i]);
        if (tree->nodes[i].kind != NODE_LEAF) {
            tree->nodes[i].left = next_child;
            next_child += 2;
        }
    }
}

static void pass_history(Stream *stream, History *history)
{
    pass_names(stream, &history->metrics);
    size_t round_bytes = 2 * sizeof(double) * history->metrics.count;
    history->values =
        pass_count(stream, &history->rounds, history->values, round_bytes, GREATER(round_bytes, 1));
    pass_bytes(stream, history->values, history->rounds * round_bytes);
}

static void pass_model(Stream *stream, Model *model)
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
    model->base_margins = pass_count(stream, &model->output_count, model->base_margins,
                                     sizeof(double), sizeof(double));
    pass_bytes(stream, model->base_margins, model->output_count * sizeof(double));
    pass_fields(stream, model);
    pass_history(stream, &model->history);
    PASS(stream, model->trees_per_round);
    model->trees =
        pass_count(stream, &model->tree_count, model->trees, sizeof(Tree), LEAST_TREE_BYTES);
    for (uint32_t i = 0; i < model->tree_count; i++)
        pass_tree(stream, &model->trees[i]);
}

size_t model_encode(const Model *model, char *bytes)
{
    Stream stream = {.bytes = bytes};
    uint32_t header[] = {MODEL_FORMAT_VERSION, MAGIC};
    PASS(&stream, header);
    Model unchanged = *model;
    pass_model(&stream, &unchanged);
    return stream.at;
}

bool model_decode(const char *bytes, size_t length, const Arena *arena, Model *model, Error *error)
{
    Stream stream = {.bytes = (char *)bytes, .length = length, .arena = arena};
    uint32_t header[2] = {0};
    PASS(&stream, header);
    if (header[1] != MAGIC) {
        stream.fault = "it does not begin as a model does";
    } else if (header[0] != MODEL_FORMAT_VERSION) {
        *error =
            error_make(SQLSTATE_NOT_SUPPORTED, "the gbdt_model has format version %u", header[0]);
        error_hint(error, "This release reads version %d. Install the one that made the model.",
                   MODEL_FORMAT_VERSION);
        return false;
    }
    *model = (Model){0};
    pass_model(&stream, model);
    const char *fault = stream.fault         ? stream.fault
                        : stream.at < length ? "bytes follow its end"
                                             : model_fault(model, arena);
    if (fault) {
        *error = error_make(SQLSTATE_INVALID_BYTES, "invalid gbdt_model: %s", fault);
        error_hint(error, "Pass a whole value from gpu_gbdt_train or gpu_gbdt_from_xgboost.");
    }
    return !fault;
}
