/* The part of an exported model that describes its features: their names, types and categories. */
#include <stdio.h>
#include <stdlib.h>

#include "common/category.h"
#include "common/merge_sort.h"
#include "common/ordering.h"
#include "gbdt/exchange/xgboost_export.h"
#include "gbdt/model/format.h"

#define MAX_FEATURE_NAMES_BYTES ((size_t)16 << 20)

void export_schema(JsonWriter *writer, const Model *model)
{
    Model schema = *model;
    schema.method = schema.options = "";
    schema.rows = schema.tree_count = schema.derived_count = schema.uneven_rounds = 0;
    schema.trees_per_round = 1;
    schema.history = (History){0};
    schema.base_margins = ATTEMPT_ARRAY(writer->attempt, double, model->output_count);
    size_t length = model_encode(&schema, NULL);
    char *bytes = attempt_allocate(writer->attempt, length);
    model_encode(&schema, bytes);
    char *digits = attempt_allocate(writer->attempt, 2 * length + 1);
    for (size_t i = 0; i < length; i++) {
        allow_cancel();
        digits[2 * i] = HEX_DIGITS[(uint8_t)bytes[i] / 16];
        digits[2 * i + 1] = HEX_DIGITS[(uint8_t)bytes[i] % 16];
    }
    json_put_string(writer, SCHEMA_ATTRIBUTE, digits);
}

/* XGBoost refuses unnamed data once a model has names, so a plain matrix is better off without. */
static bool should_export_names(const Model *model)
{
    if (model_feature_count(model) > MAX_NAMED_FEATURES ||
        (model->field_count == 1 && field_is_list(model->fields->kind)))
        return false;
    size_t bytes = 0;
    bool all_are_defaults = true;
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        if (field->kind == FIELD_SPARSE)
            return false;
        Spelling usual;
        snprintf(usual.text, sizeof usual.text, "f%u", field->first);
        all_are_defaults &= strcmp(field->name, usual.text) == 0;
        bytes += field->width * strlen(field->name);
    }
    return !all_are_defaults && bytes <= MAX_FEATURE_NAMES_BYTES;
}

/* XGBoost forbids the brackets, and does not read back what it writes for the others. */
static const char *without_forbidden(char *name)
{
    for (char *letter = name; *letter; letter++)
        if ((uint8_t)*letter < ' ' || strchr("[]<\\", *letter))
            *letter = '_';
    return name;
}

Names exported_feature_names(Attempt *attempt, const Model *model)
{
    if (!should_export_names(model))
        return (Names){0};
    Names names = {ATTEMPT_ARRAY(attempt, const char *, model_feature_count(model)), 0};
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++)
        for (uint32_t i = 1; i <= field->width; i++)
            names.items[names.count++] = without_forbidden(attempt_format(
                attempt, field_is_list(field->kind) ? "%s_%u" : "%s", field->name, i));
    NameIndex index = attempt_name_index(attempt, names);
    return name_index_repeat(&index) ? (Names){0} : names;
}

static bool has_listable_categories(const Model *model)
{
    for (uint32_t i = 0; i < model->field_count; i++)
        if (field_is_categorical(model->fields[i].kind))
            return model_feature_count(model) <= MAX_NAMED_FEATURES;
    return false;
}

static const char *feature_type(FieldKind kind)
{
    return field_is_categorical(kind) ? "c" : kind == FIELD_BOOLEAN ? "i" : "float";
}

void export_names_and_types(JsonWriter *writer, const Model *model, Names names)
{
    JSON_PUT_ARRAY(writer, "feature_names", names.count, json_put_string, names.items[i]);
    uint32_t types = has_listable_categories(model) ? model_feature_count(model) : names.count;
    JSON_PUT_ARRAY(writer, "feature_types", types, json_put_string,
                   feature_type(model_field_of(model, i)->kind));
}

static bool is_int64(const char *name)
{
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%lld", strtoll(name, NULL, 10));
    return strcmp(name, spelling.text) == 0;
}

/* Up to 3.3, XGBoost takes a name that is not ASCII for some other category, without a word. */
static bool can_be_matched(FieldKind kind, const char *name)
{
    if (kind == FIELD_INTEGER_CATEGORY)
        return is_int64(name);
    for (const char *byte = name; *byte; byte++)
        if (*byte & 0x80)
            return false;
    return !is_shortened_category(name);
}

/* XGBoost recodes every categorical column of a data frame, or none. */
static const Field *field_without_usable_names(const Model *model)
{
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        if (field_is_categorical(field->kind) && field->categories.count == 0)
            return field;
        for (uint32_t i = 0; i < field->categories.count; i++) {
            allow_cancel();
            if (!can_be_matched(field->kind, field->categories.items[i]))
                return field;
        }
    }
    return NULL;
}

void warn_of_unnamed_categories(const Model *model, Error *warning)
{
    const Field *unnamed = field_without_usable_names(model);
    bool has_names = false;
    for (uint32_t i = 0; i < model->field_count; i++)
        has_names |= model->fields[i].categories.count > 0;
    if (!unnamed || !has_names)
        return;
    *warning = error_make(SQLSTATE_WARNING,
                          "XGBoost must be given the categories' codes, not their names");
    error_detail(
        warning,
        "Those of \"%.64s\" have no names, or ones that are not ASCII or have over %d bytes.",
        unnamed->name, MAX_CATEGORY_BYTES);
    error_hint(
        warning,
        "Give each categorical column the categories of gpu_gbdt_features(model), in that order.");
}

static void put_integer_names(JsonWriter *writer, Names names)
{
    json_put_integer(writer, "type", XGBOOST_INT64_ARRAY);
    JSON_PUT_ARRAY(writer, "values", names.count, json_put_raw, names.items[i]);
}

static void put_string_names(JsonWriter *writer, Names names)
{
    json_open(writer, "offsets", '[');
    for (size_t i = 0, offset = 0; names.count && i <= names.count; i++) {
        json_put_integer(writer, NULL, (int64_t)offset);
        offset += i < names.count ? strlen(names.items[i]) : 0;
    }
    json_close(writer, ']');
    json_open(writer, "values", '[');
    for (uint32_t i = 0; i < names.count; i++)
        for (const char *byte = names.items[i]; *byte; byte++)
            json_put_integer(writer, NULL, (int8_t)*byte);
    json_close(writer, ']');
}

static int by_number(const void *left, const void *right)
{
    long long a = strtoll(**(const char *const *const *)left, NULL, 10);
    long long b = strtoll(**(const char *const *const *)right, NULL, 10);
    return COMPARE(a, b);
}

static void put_sorted_codes(JsonWriter *writer, const Field *field)
{
    NameIndex index = attempt_name_index(writer->attempt, field->categories);
    if (field->kind == FIELD_INTEGER_CATEGORY)
        merge_sort(index.sorted, ATTEMPT_ARRAY(writer->attempt, void *, index.names.count),
                   index.names.count, sizeof *index.sorted, by_number);
    for (uint32_t i = 0; i < index.names.count; i++)
        json_put_integer(writer, NULL, index.sorted[i] - index.names.items);
}

/* From 3.1 on, XGBoost matches a data frame's categories to these by name. */
void export_categories(JsonWriter *writer, const Model *model)
{
    if (!has_listable_categories(model) || field_without_usable_names(model))
        return;
    uint32_t features = model_feature_count(model);
    json_open(writer, "cats", '{');
    json_open(writer, "enc", '[');
    for (uint32_t i = 0; i < features; i++) {
        const Field *field = model_field_of(model, i);
        json_open(writer, NULL, '{');
        if (field->kind == FIELD_INTEGER_CATEGORY)
            put_integer_names(writer, field->categories);
        else
            put_string_names(writer, field->categories);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    json_open(writer, "feature_segments", '[');
    json_put_integer(writer, NULL, 0);
    for (uint32_t i = 0, total = 0; i < features; i++)
        json_put_integer(writer, NULL, total += model_field_of(model, i)->categories.count);
    json_close(writer, ']');
    json_open(writer, "sorted_idx", '[');
    for (uint32_t i = 0; i < model->field_count; i++)
        put_sorted_codes(writer, &model->fields[i]);
    json_close(writer, ']');
    json_close(writer, '}');
}
