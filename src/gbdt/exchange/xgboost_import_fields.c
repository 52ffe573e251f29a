/* The columns that a file's features come from, when it does not carry our schema. */
#include "common/cancel.h"
#include "gbdt/model/lists.h"
#include "gbdt/exchange/xgboost_import.h"

#define NAME_THE_COLUMNS "Pass a column's name for each feature in the argument features."

static Names integer_names(Import *import, Json values)
{
    Names names = {.count = json_count(values)};
    names.items = ATTEMPT_ARRAY(&import->attempt, const char *, names.count);
    Json each = json_first(values);
    for (uint32_t i = 0; i < names.count; i++, each = json_next(each))
        names.items[i] = json_integer_digits(each);
    return names;
}

/* Arrow's layout: the bytes of all the names, and the offsets between them. */
static Names string_names(Import *import, Json offset_list, Json values)
{
    uint32_t bounds = json_count(offset_list);
    if (bounds < 2)
        return (Names){0};
    uint32_t length = json_count(values);
    const int32_t *bytes = json_integers(values, length, INT8_MIN, UINT8_MAX);
    const int32_t *offsets = json_integers(offset_list, bounds, 0, (int32_t)length);
    Names names = {ATTEMPT_ARRAY(&import->attempt, const char *, bounds - 1), bounds - 1};
    char *next = attempt_allocate(&import->attempt, (size_t)length + names.count);
    for (uint32_t i = 0; i < names.count; i++, next++) {
        allow_cancel();
        if (offsets[i] > offsets[i + 1])
            json_refuse(offset_list, "\"offsets\" is not ascending");
        names.items[i] = next;
        for (int32_t at = offsets[i]; at < offsets[i + 1]; at++) {
            allow_cancel();
            if (!(*next++ = (char)bytes[at]))
                json_refuse(values, "a category's name holds a zero byte");
        }
    }
    return names;
}

Field import_categories(Import *import, Json entry)
{
    Json offsets, values;
    JSON_FIND(entry, {"offsets", &offsets}, {"values", &values});
    if (offsets.is_there)
        return (Field){.kind = FIELD_CATEGORY, .categories = string_names(import, offsets, values)};
    return (Field){.kind = FIELD_INTEGER_CATEGORY, .categories = integer_names(import, values)};
}

/* Such a list is empty or absent where XGBoost was told nothing. */
static Json first_for_each_feature(const Import *import, Json list)
{
    if (json_count(list) == 0)
        return (Json){0};
    json_expect_count(list, import->feature_count);
    return json_first(list);
}

Json first_category_entry(const Import *import)
{
    Json container = import->categories;
    return container.is_there ? first_for_each_feature(import, json_member(container, "enc"))
                              : container;
}

/* These versions count a pandas name's characters as bytes, and save shifted pieces of names. */
static bool may_be_garbled(const Import *import, Names names)
{
    if (import->version < XGBOOST_VERSION(3, 1, 0) || import->version >= XGBOOST_VERSION(3, 4, 1))
        return false;
    for (uint32_t i = 0; i < names.count; i++)
        for (const char *byte = names.items[i]; *byte; byte++) {
            allow_cancel();
            if (*byte & 0x80)
                return true;
        }
    return false;
}

static void take_categories(Import *import, Json entry, Field *field)
{
    Field found = import_categories(import, entry);
    if (found.categories.count == 0)
        return;
    if (!may_be_garbled(import, found.categories)) {
        field->kind = found.kind;
        field->categories = found.categories;
        return;
    }
    field->kind = FIELD_CODE;
    Error *warning = &import->diagnostics->warning;
    if (warning->code[0])
        return;
    *warning = error_make(SQLSTATE_WARNING, "the feature \"%.64s\" takes category codes, not names",
                          field->name);
    error_detail(warning, "This version of XGBoost garbles the names if any is not ASCII.");
    error_hint(warning, "Pass the codes that the data frame had, or train with XGBoost 3.4.1 or "
                        "later. gpu_gbdt_features(model) shows every such feature.");
}

static void read_plain_fields(Import *import, uint32_t count)
{
    const Names *chosen = &import->columns->features;
    Json name = chosen->count ? (Json){0} : first_for_each_feature(import, import->feature_names);
    Json type = first_for_each_feature(import, import->feature_types);
    Json entry = first_category_entry(import);
    for (uint32_t i = 0; i < count; i++) {
        Field *field = &import->model->fields[i];
        *field = (Field){.index_name = "", .kind = FIELD_ANY_NUMBER, .first = i, .width = 1};
        field->name = chosen->count   ? chosen->items[i]
                      : name.is_there ? json_string(name)
                                      : attempt_format(&import->attempt, "f%u", i);
        if (type.is_there && strcmp(json_string(type), "c") == 0)
            field->kind = FIELD_CODE;
        if (entry.is_there)
            take_categories(import, entry, field);
        name = json_next(name);
        type = json_next(type);
        entry = json_next(entry);
    }
}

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

static void check_split(Import *import, const TreeNode *node)
{
    const Field *field = model_field_of(import->model, node->feature);
    if (node->kind == NODE_CATEGORY && field_is_list(field->kind))
        UNSUPPORTED(import, NAME_THE_COLUMNS,
                    "the categorical feature %u cannot be imported as an element of \"%.64s\"",
                    node->feature, field->name);
    if (node->kind == NODE_ROUNDED && field_is_categorical(field->kind))
        UNSUPPORTED(import, "Train with one type for each feature.",
                    "\"%.64s\" cannot be imported, as it is both a number and a category",
                    field->name);
}

static void note_category_split(Import *import, const TreeNode *node)
{
    Model *model = import->model;
    Field *field = &model->fields[model_field_of(model, node->feature) - model->fields];
    if (node->kind == NODE_CATEGORY && field->kind == FIELD_ANY_NUMBER)
        field->kind = FIELD_CODE;
}

static void visit_splits(Import *import, void (*visit)(Import *import, const TreeNode *node))
{
    const Model *model = import->model;
    FOR_EACH_NODE (node, model)
        if (node->kind != NODE_LEAF && !stands_for_empty_set(node))
            visit(import, node);
}

void import_fields(Import *import)
{
    Model *model = import->model;
    const ChosenColumns *columns = import->columns;
    uint32_t plain = count_plain_fields(import);
    model->field_count = plain + (plain < import->feature_count);
    model->fields = ATTEMPT_ARRAY(&import->attempt, Field, model->field_count);
    if (plain > 0)
        read_plain_fields(import, plain);
    if (plain < import->feature_count)
        model->fields[plain] =
            (Field){.name = columns->index ? columns->value : columns->features.items[0],
                    .index_name = columns->index ? columns->index : "",
                    .kind = columns->index ? FIELD_SPARSE : FIELD_ARRAY,
                    .first = plain,
                    .width = import->feature_count - plain};
    visit_splits(import, note_category_split);
    visit_splits(import, check_split);
}

void check_column_names(Import *import)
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
