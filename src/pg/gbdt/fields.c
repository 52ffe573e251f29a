#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/imported_fields.h"
#include "utils/builtins.h"

FieldKind field_kind_of(Oid type)
{
    if (type_is_number(type))
        return FIELD_NUMBER;
    if (type == BOOLOID)
        return FIELD_BOOLEAN;
    if (type_is_time(type))
        return type == TIMESTAMPTZOID ? FIELD_INSTANT : FIELD_LOCAL_TIME;
    TYPCATEGORY category = TypeCategory(type);
    if (category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM || type == UUIDOID ||
        type == CHAROID || type == UNKNOWNOID)
        return FIELD_CATEGORY;
    return type_is_number_array(type) ? FIELD_ARRAY : FIELD_KINDS;
}

const char *field_kind_name(FieldKind kind)
{
    static const char *const names[FIELD_KINDS] = {
        [FIELD_NUMBER] = "number",       [FIELD_BOOLEAN] = "boolean",
        [FIELD_TIME] = "time",           [FIELD_CATEGORY] = "category",
        [FIELD_ARRAY] = "array",         [FIELD_RAGGED_ARRAY] = "array",
        [FIELD_SPARSE] = "sparse array", [FIELD_ANY_NUMBER] = "number",
        [FIELD_CODE] = "category code",  [FIELD_INTEGER_CATEGORY] = "integer category",
        [FIELD_LOCAL_TIME] = "time",     [FIELD_INSTANT] = "time"};
    return names[kind];
}

static ColumnKind column_kind_for(FieldKind kind)
{
    return field_is_list(kind)     ? COLUMN_LIST
           : field_has_names(kind) ? COLUMN_CATEGORY
                                   : COLUMN_REAL;
}

static bool type_serves(Oid type, FieldKind wanted)
{
    FieldKind kind = field_kind_of(type);
    switch (wanted) {
    case FIELD_ANY_NUMBER:
        return kind == FIELD_NUMBER || kind == FIELD_BOOLEAN || field_is_time(kind);
    case FIELD_TIME:
    case FIELD_LOCAL_TIME:
    case FIELD_INSTANT:
        return field_is_time(kind);
    case FIELD_CODE:
        return kind == FIELD_NUMBER;
    case FIELD_INTEGER_CATEGORY:
        return type_is_integer(type);
    default:
        return kind == (field_is_list(wanted) ? FIELD_ARRAY : wanted);
    }
}

/* A column that is exactly another feature's name is not this one's in another letter case. */
static bool belongs_to_another(const Model *model, const char *column, const char *name)
{
    for (uint32_t i = 0; strcmp(column, name) != 0 && i < model->field_count; i++)
        if (strcmp(model->fields[i].name, column) == 0)
            return true;
    return false;
}

static void take_field(InputTable *table, const Model *model, const char *name, const Field *field)
{
    CHECK_FOR_INTERRUPTS();
    FieldKind kind = field->kind;
    AttrNumber attribute = find_column(table, name);
    attribute = attribute ? attribute : find_respelled_column(table, model, name);
    if (!attribute || belongs_to_another(model, column_name(table, attribute), name))
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("the model's feature \"%s\" is not a column of %s", name, table->source.label),
            errdetail_columns(table),
            errhint("Features are matched by name. gpu_gbdt_features(model) lists them."));
    Oid type = column_type(table, attribute);
    if (!type_serves(type, kind))
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" of %s has type %s, but the model's feature is of the kind \"%s\"",
                   name, table->source.label, format_type_be(type), field_kind_name(kind)),
            errhint("Cast it to %s.", kind == FIELD_INTEGER_CATEGORY || kind == FIELD_CODE
                                          ? "integer or bigint"
                                          : "the type that it had in training"));
    check_imported_column(table, attribute, model, field);
    int place = column_add(table, column_kind_for(kind), attribute);
    /* Values that SQL finds equal must predict alike. */
    if ((kind == FIELD_LOCAL_TIME || kind == FIELD_INSTANT) && field_kind_of(type) != kind)
        table->columns.items[place].time_type =
            kind == FIELD_INSTANT ? TIMESTAMPTZOID : TIMESTAMPOID;
}

void take_fields(InputTable *table, const Model *model)
{
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        if (field->kind == FIELD_SPARSE)
            take_field(table, model, field->index_name, field);
        take_field(table, model, field->name, field);
    }
}

FieldKind label_kind_of(const InputTable *table, AttrNumber attribute)
{
    FieldKind kind = field_kind_of(column_type(table, attribute));
    if (kind != FIELD_NUMBER && kind != FIELD_BOOLEAN && kind != FIELD_CATEGORY)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the label \"%s\" of %s has type %s", column_name(table, attribute),
                       table->source.label, format_type_be(column_type(table, attribute))),
                errhint("Cast it in a view: to a number for a value, or to text for classes."));
    return kind;
}

RoleColumns take_targets(InputTable *table, const Model *model)
{

    RoleColumns roles = NO_ROLES;
    AttrNumber label = require_column(table, model->label, "label");
    bool is_text = model->label_kind == FIELD_CATEGORY;
    if (is_text != (label_kind_of(table, label) == FIELD_CATEGORY))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the label \"%s\" of %s has type %s, but the model's is of the kind \"%s\"",
                       model->label, table->source.label, format_type_be(column_type(table, label)),
                       field_kind_name(model->label_kind)),
                errhint("Cast it in a view to the type that it had in training."));
    roles.label =
        column_skip_nulls(table, column_add(table, is_text ? COLUMN_TEXT : COLUMN_REAL, label));
    AttrNumber weight = *model->weight ? require_column(table, model->weight, "weight_column") : 0;
    roles.weight =
        column_skip_nulls(table, take_role(table, &(Role){.name = "weight"}, COLUMN_REAL, weight));
    AttrNumber group = *model->group ? require_column(table, model->group, "group_column") : 0;
    roles.group = column_skip_nulls(table, column_add_key(table, COLUMN_CATEGORY, group));
    return roles;
}
