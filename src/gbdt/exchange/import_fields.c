/* Which column gives each of a file's features, whatever the file's format. */
#include "gbdt/exchange/import.h"
#include "gbdt/model/lists.h"

#define NAME_THE_COLUMNS "Pass a column's name for each feature in the argument features."

/* How many features have a column each. Any others are elements of one array. */
static uint32_t count_plain_fields(Import *import)
{
    const ChosenColumns *columns = import->columns;
    uint32_t given = columns->features.count;
    uint32_t total = import->feature_count;
    if (columns->index ? given >= total : given > 1 && given != total)
        GIVE_UP(&import->attempt, SQLSTATE_INVALID_VALUE,
                columns->index ? "With index_column, name only the features before the sparse ones."
                               : "Name a column for each feature, or one array column for all.",
                "features has %u names, but the model has %u features", given, total);
    if (columns->index && total - given > (uint32_t)MAX_SPARSE_INDEX + 1)
        UNSUPPORTED(import,
                    attempt_format(&import->attempt, "Indexes go up to %d.", MAX_SPARSE_INDEX),
                    "a model of %u sparse features cannot be imported", total - given);
    uint32_t count = columns->index ? given : given == 1 && total > 1 ? 0 : total;
    if (count > MAX_NAMED_FEATURES)
        UNSUPPORTED(import, "Name one array column in features, or index_column and value_column.",
                    "a model of %u features cannot be imported with a column for each; %d can",
                    count, MAX_NAMED_FEATURES);
    return count;
}

uint32_t import_lay_out_fields(Import *import)
{
    Model *model = import->model;
    const ChosenColumns *columns = import->columns;
    uint32_t plain = count_plain_fields(import);
    model->field_count = plain + (plain < import->feature_count);
    model->fields = ATTEMPT_ARRAY(&import->attempt, Field, model->field_count);
    for (uint32_t i = 0; i < plain; i++)
        model->fields[i] =
            (Field){.name = columns->features.count ? columns->features.items[i] : NULL,
                    .index_name = "",
                    .kind = FIELD_ANY_NUMBER,
                    .first = i,
                    .width = 1};
    if (plain < import->feature_count)
        model->fields[plain] =
            (Field){.name = columns->index ? columns->value : columns->features.items[0],
                    .index_name = columns->index ? columns->index : "",
                    .kind = columns->index ? FIELD_SPARSE : FIELD_ARRAY,
                    .first = plain,
                    .width = import->feature_count - plain};
    FOR_EACH_NODE (node, model)
        if (node->kind == NODE_CATEGORY && node->feature < plain)
            model->fields[node->feature].kind = FIELD_CODE;
    return plain;
}

static void check_split(Import *import, const TreeNode *node)
{
    const Field *field = model_field_of(import->model, node->feature);
    if (node->kind == NODE_CATEGORY && field_is_list(field->kind))
        UNSUPPORTED(import, NAME_THE_COLUMNS,
                    "the categorical feature %u cannot be imported as an element of \"%.64s\"",
                    node->feature, field->name);
    if (node->kind != NODE_CATEGORY && field_is_categorical(field->kind))
        UNSUPPORTED(import, "Train with one type for each feature.",
                    "\"%.64s\" cannot be imported, as it is both a number and a category",
                    field->name);
}

/*
 * A client gets the values of a char(n) column with their padding, so a file may have categories
 * that end in spaces. SQL ignores those spaces, and rows come to the model without them. So the
 * bare spelling becomes a further category that always goes the same way. That is left undone if it
 * is a category already, or the bare spelling of several.
 */
typedef struct BareSpellings {
    uint32_t *padded; /* for each, the code that it stands for */
    uint32_t count;
} BareSpellings;

static BareSpellings add_bare_spellings(Attempt *attempt, Field *field)
{
    Names given = field->categories;
    Names bare = {ATTEMPT_ARRAY(attempt, const char *, given.count), given.count};
    for (uint32_t code = 0; code < given.count; code++) {
        allow_cancel();
        const char *name = given.items[code];
        size_t length = unpadded_length(name);
        bare.items[code] =
            name[length] ? memcpy(attempt_allocate(attempt, length + 1), name, length) : name;
    }
    NameIndex index = attempt_name_index(attempt, bare);
    Names all = {ATTEMPT_ARRAY(attempt, const char *, 2 * (size_t)given.count), given.count};
    memcpy(all.items, given.items, given.count * sizeof *all.items);
    BareSpellings added = {ATTEMPT_ARRAY(attempt, uint32_t, given.count), 0};
    for (uint32_t i = 0; i < bare.count; i++) {
        allow_cancel();
        const char *name = *index.sorted[i];
        uint32_t code = index.sorted[i] - bare.items;
        if (name == given.items[code] || (i > 0 && strcmp(name, *index.sorted[i - 1]) == 0) ||
            (i + 1 < bare.count && strcmp(name, *index.sorted[i + 1]) == 0))
            continue;
        added.padded[added.count++] = code;
        all.items[all.count++] = name;
    }
    field->categories = all;
    return added;
}

static void extend_set(Import *import, const Field *field, BareSpellings added, TreeNode *node)
{
    uint32_t first = field->categories.count - added.count;
    if (!set_is_within(node, first))
        import_refuse(import, "a split names a category that is not there");
    uint32_t *set = import_set(import, field->categories.count);
    for (uint32_t word = 0; word < node->set_words; word++)
        set[word] = node->set[word];
    for (uint32_t i = 0; i < added.count; i++) {
        allow_cancel();
        if (node_has_code(node, added.padded[i]))
            set_add(set, first + i);
    }
    node_take_set(node, set, field->categories.count);
}

void import_finish_fields(Import *import)
{
    Model *model = import->model;
    BareSpellings *added = ATTEMPT_ARRAY(&import->attempt, BareSpellings, model->field_count);
    for (uint32_t i = 0; i < model->field_count; i++)
        if (model->fields[i].kind == FIELD_CATEGORY)
            added[i] = add_bare_spellings(&import->attempt, &model->fields[i]);
    FOR_EACH_NODE (node, model) {
        if (node->kind == NODE_LEAF)
            continue;
        check_split(import, node);
        size_t number = model_field_of(model, node->feature) - model->fields;
        if (added[number].count > 0)
            extend_set(import, &model->fields[number], added[number], node);
    }
}

void import_check_column_names(Import *import)
{
    const Model *model = import->model;
    Names names = {ATTEMPT_ARRAY(&import->attempt, const char *, model->field_count + 1), 0};
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        names.items[names.count++] = field->name;
        if (field->kind == FIELD_SPARSE)
            names.items[names.count++] = field->index_name;
    }
    for (uint32_t i = 0; i < names.count; i++)
        if (!names.items[i][0])
            GIVE_UP(&import->attempt, SQLSTATE_INVALID_VALUE, NAME_THE_COLUMNS,
                    "the name of the model's column %u is empty", i + 1);
    NameIndex index = attempt_name_index(&import->attempt, names);
    const char *repeated = name_index_repeat(&index);
    if (repeated)
        GIVE_UP(&import->attempt, SQLSTATE_INVALID_VALUE, NAME_THE_COLUMNS,
                "the column \"%.64s\" is named twice", repeated);
}
