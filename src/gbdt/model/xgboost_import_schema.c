/* The schema that an export leaves in a file's attributes. XGBoost may have changed the rest. */
#include "common/cancel.h"
#include "gbdt/model/format.h"
#include "gbdt/model/xgboost_export.h"
#include "gbdt/model/xgboost_import.h"

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static bool decode_schema(Import *import, Model *schema)
{
    const char *digits = json_string(import->schema);
    size_t length = strspn(digits, HEX_DIGITS) / 2;
    char *bytes = attempt_allocate(&import->attempt, length);
    for (size_t i = 0; i < length; i++) {
        allow_cancel();
        bytes[i] = (char)(16 * digit_value(digits[2 * i]) + digit_value(digits[2 * i + 1]));
    }
    Error unused;
    return !digits[2 * length] &&
           model_decode(bytes, length, import->attempt.arena, schema, &unused);
}

static bool names_equal(Names a, Names b)
{
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++) {
        allow_cancel();
        if (strcmp(a.items[i], b.items[i]) != 0)
            return false;
    }
    return a.count == b.count;
}

static bool feature_names_agree(Import *import, const Model *schema)
{
    if (json_count(import->feature_names) == 0)
        return true;
    Names exported = exported_feature_names(&import->attempt, schema);
    Json name = json_first(import->feature_names);
    for (uint32_t i = 0; i < exported.count; i++, name = json_next(name))
        if (!name.is_there || strcmp(json_string(name), exported.items[i]) != 0)
            return false;
    return true;
}

static bool categories_agree(Import *import, const Model *schema)
{
    Json entry = first_category_entry(import);
    for (uint32_t feature = 0; entry.is_there; feature++, entry = json_next(entry))
        if (!names_equal(import_categories(import, entry).categories,
                         model_field_of(schema, feature)->categories))
            return false;
    return true;
}

static bool split_suits(const TreeNode *node, const Field *field)
{
    if (node->kind != NODE_CATEGORY)
        return !field_is_categorical(field->kind) || stands_for_empty_set(node);
    if (!field_has_names(field->kind))
        return field->kind == FIELD_CODE;
    uint32_t words = node->set_words;
    return words == 0 ||
           (words - 1) * 32 + bit_length(node->set[words - 1]) <= field->categories.count;
}

static bool splits_agree(const Model *model, const Model *schema)
{
    FOR_EACH_NODE (node, model)
        if (node->kind != NODE_LEAF && !split_suits(node, model_field_of(schema, node->feature)))
            return false;
    return true;
}

static const char *disagreement(Import *import, Model *schema)
{
    const Model *model = import->model;
    if (!decode_schema(import, schema))
        return "It is damaged, or from a later release.";
    if (schema->objective->link != model->objective->link ||
        schema->classes.count != model->classes.count)
        return "The file has another objective or other classes.";
    if (model_feature_count(schema) != import->feature_count ||
        !feature_names_agree(import, schema))
        return "The file has other features.";
    if (!categories_agree(import, schema) || !splits_agree(model, schema))
        return "The file has other categories.";
    return NULL;
}

/* False if the chosen columns are laid out in another way than the schema's. */
static bool rename_fields(Model *schema, const ChosenColumns *columns)
{
    uint32_t dense = 0;
    for (uint32_t i = 0; i < schema->field_count; i++)
        dense += schema->fields[i].kind != FIELD_SPARSE;
    const Names *names = &columns->features;
    if ((names->count && names->count != dense) || (columns->index && dense == schema->field_count))
        return false;
    for (uint32_t i = 0, next = 0; i < schema->field_count; i++) {
        Field *field = &schema->fields[i];
        if (field->kind != FIELD_SPARSE && names->count) {
            field->name = names->items[next++];
        } else if (field->kind == FIELD_SPARSE && columns->index) {
            field->name = columns->value;
            field->index_name = columns->index;
        }
    }
    return true;
}

bool import_schema(Import *import)
{
    if (!import->schema.is_there)
        return false;
    Model schema;
    const char *reason = disagreement(import, &schema);
    if (reason) {
        Error *warning = &import->diagnostics->warning;
        *warning = error_make(SQLSTATE_WARNING, "ignoring the attribute \"%s\"", SCHEMA_ATTRIBUTE);
        error_detail(warning, "%s", reason);
        error_hint(warning, "Classes are numbered from 0, and gpu_gbdt_features(model) shows the "
                            "columns that the model reads.");
        return false;
    }
    Model *model = import->model;
    model->label = schema.label;
    model->weight = schema.weight;
    model->group = schema.group;
    model->label_kind = schema.label_kind;
    model->folds_names = schema.folds_names;
    model->classes = schema.classes;
    model->positive_class = schema.positive_class;
    if (!rename_fields(&schema, import->columns))
        return false;
    model->fields = schema.fields;
    model->field_count = schema.field_count;
    return true;
}
