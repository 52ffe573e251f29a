/* The columns that a file's features come from, when it does not carry our schema. */
#include <inttypes.h>

#include "common/cancel.h"
#include "gbdt/exchange/xgboost_import.h"

/* UBJSON lacks wide unsigned integers, so XGBoost writes their bits as signed ones. */
static Names integer_names(Import *import, int64_t type, Json values)
{
    int64_t wrap = type == XGBOOST_UINT16_ARRAY   ? 1 << 16
                   : type == XGBOOST_UINT32_ARRAY ? 1LL << 32
                                                  : 0;
    Names names = {.count = json_count(values)};
    names.items = ATTEMPT_ARRAY(&import->attempt, const char *, names.count);
    Json each = json_first(values);
    for (uint32_t i = 0; i < names.count; i++, each = json_next(each)) {
        names.items[i] = json_integer_digits(each);
        if (wrap && names.items[i][0] == '-')
            names.items[i] = attempt_format(&import->attempt, "%" PRId64,
                                            wrap + json_integer(each, -wrap / 2, -1));
    }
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

Field xgboost_read_categories(Import *import, Json entry)
{
    Json offsets, values, type;
    JSON_FIND(entry, {"offsets", &offsets}, {"values", &values}, {"type", &type});
    if (offsets.is_there)
        return (Field){.kind = FIELD_CATEGORY, .categories = string_names(import, offsets, values)};
    return (Field){.kind = FIELD_INTEGER_CATEGORY,
                   .categories = integer_names(import,
                                               type.is_there ? json_integer(type, 0, INT32_MAX)
                                                             : XGBOOST_INT64_ARRAY,
                                               values)};
}

/* Such a list is empty or absent where XGBoost was told nothing. */
static Json first_for_each_feature(const Import *import, Json list)
{
    if (json_count(list) == 0)
        return (Json){0};
    json_expect_count(list, import->feature_count);
    return json_first(list);
}

Json first_category_entry(const Import *import, const XgboostFeatures *features)
{
    Json container = features->categories;
    return container.is_there ? first_for_each_feature(import, json_member(container, "enc"))
                              : container;
}

/* These versions count a pandas name's characters as bytes, and save shifted pieces of names. */
static bool may_be_garbled(int32_t version, Names names)
{
    if (version < XGBOOST_VERSION(3, 1, 0) || version >= XGBOOST_VERSION(3, 4, 1))
        return false;
    for (uint32_t i = 0; i < names.count; i++)
        for (const char *byte = names.items[i]; *byte; byte++) {
            allow_cancel();
            if (*byte & 0x80)
                return true;
        }
    return false;
}

static void take_categories(Import *import, int32_t version, Json entry, Field *field)
{
    Field found = xgboost_read_categories(import, entry);
    if (found.categories.count == 0)
        return;
    if (!may_be_garbled(version, found.categories)) {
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

void xgboost_read_fields(Import *import, const XgboostFeatures *features)
{
    uint32_t count = import_lay_out_fields(import);
    if (count == 0)
        return;
    Field *fields = import->model->fields;
    Json name = fields->name ? (Json){0} : first_for_each_feature(import, features->names);
    Json type = first_for_each_feature(import, features->types);
    Json entry = first_category_entry(import, features);
    for (Field *field = fields; field < fields + count; field++) {
        if (!field->name)
            field->name = name.is_there ? json_string(name)
                                        : attempt_format(&import->attempt, "f%u", field->first);
        if (type.is_there && strcmp(json_string(type), "c") == 0)
            field->kind = FIELD_CODE;
        if (entry.is_there)
            take_categories(import, features->version, entry, field);
        name = json_next(name);
        type = json_next(type);
        entry = json_next(entry);
    }
}
