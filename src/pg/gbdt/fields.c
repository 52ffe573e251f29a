#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/imported_fields.h"
#include "pg/read/spellings.h"
#include "utils/builtins.h"

FieldKind field_kind_of(Oid type)
{
    if (type_is_number(type))
        return FIELD_NUMBER;
    if (type == BOOLOID)
        return FIELD_BOOLEAN;
    if (type_is_time(type))
        return type == TIMESTAMPTZOID ? FIELD_INSTANT : FIELD_LOCAL_TIME;
    if (type == INTERVALOID)
        return FIELD_INTERVAL;
    if (type == TIMEOID || type == TIMETZOID)
        return type == TIMEOID ? FIELD_TIME_OF_DAY : FIELD_ZONED_TIME_OF_DAY;
    if (type == MONEYOID)
        return FIELD_MONEY;
    TYPCATEGORY category = TypeCategory(type);
    if (category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM || type == UUIDOID ||
        type == CHAROID || type == UNKNOWNOID)
        return FIELD_CATEGORY;
    return type_is_number_array(type) || OidIsValid(pgvector_cast_to_array(type)) ? FIELD_ARRAY
                                                                                  : FIELD_KINDS;
}

const char *field_kind_name(FieldKind kind)
{
    static const char *const names[FIELD_KINDS] = {[FIELD_NUMBER] = "number",
                                                   [FIELD_BOOLEAN] = "boolean",
                                                   [FIELD_TIME] = "time",
                                                   [FIELD_CATEGORY] = "category",
                                                   [FIELD_ARRAY] = "array",
                                                   [FIELD_RAGGED_ARRAY] = "array",
                                                   [FIELD_SPARSE] = "sparse array",
                                                   [FIELD_ANY_NUMBER] = "number",
                                                   [FIELD_CODE] = "category code",
                                                   [FIELD_INTEGER_CATEGORY] = "integer category",
                                                   [FIELD_LOCAL_TIME] = "time",
                                                   [FIELD_INSTANT] = "time",
                                                   [FIELD_INTERVAL] = "interval",
                                                   [FIELD_TIME_OF_DAY] = "time of day",
                                                   [FIELD_ZONED_TIME_OF_DAY] =
                                                       "time of day with zone",
                                                   [FIELD_MONEY] = "money"};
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
        return field_is_quantity(kind);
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

/* Returns its place among the columns that are read. */
static int take_field(InputTable *table, const Model *model, const char *name, const Field *field)
{
    CHECK_FOR_INTERRUPTS();
    FieldKind kind = field->kind;
    AttrNumber attribute = find_column(table, name);
    attribute = attribute ? attribute : find_respelled_column(table, name);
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
    table->columns.items[place].has_even_months = kind == FIELD_INTERVAL;
    /* Another library was given amounts. Our own thresholds need no unit, and so no setting. */
    table->columns.items[place].is_amount = kind == FIELD_ANY_NUMBER;
    return place;
}

void take_fields(InputTable *table, const Model *model)
{
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        if (field->kind == FIELD_SPARSE)
            take_field(table, model, field->index_name, field);
        int place = take_field(table, model, field->name, field);
        if (model->folds_names && field->kind == FIELD_CATEGORY)
            column_match_names(table, place, field->categories, field->aliases);
    }
}

void unify_spellings(InputTable *data, InputTable *validation)
{
    for (int place = 0; place < data->columns.count; place++) {
        const Column *column = &data->columns.items[place];
        if (column->is_key || (column->kind != COLUMN_CATEGORY && column->kind != COLUMN_TEXT))
            continue;
        if (column_compares_bytes(data, place) &&
            (!validation || column_is_matched_by_engine(validation, place)))
            continue;
        column_gather_names(data, place);
        if (validation)
            column_match_gathered(validation, place, column, column->kind == COLUMN_CATEGORY);
    }
}

void keep_aliases(Model *model, const InputTable *data)
{
    /* The fields are in the columns' order, but some may have been left out. */
    Field *field = model->fields;
    for (int i = 0; i < data->columns.count && field < model->fields + model->field_count; i++)
        if (strcmp(NameStr(data->columns.items[i].name), field->name) == 0) {
            field->aliases = column_gathered_aliases(&data->columns.items[i], field->categories);
            field++;
        }
}

FieldKind label_kind_of(const InputTable *table, AttrNumber attribute)
{
    FieldKind kind = field_kind_of(column_type(table, attribute));
    kind = kind == FIELD_MONEY ? FIELD_NUMBER : kind;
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
    table->columns.items[roles.label].is_amount = true;
    if (model->folds_names && is_text)
        column_match_names(table, roles.label, model->classes, (Aliases){0});
    AttrNumber weight = *model->weight ? require_column(table, model->weight, "weight_column") : 0;
    roles.weight =
        column_skip_nulls(table, take_role(table, &(Role){.name = "weight"}, COLUMN_REAL, weight));
    AttrNumber group = *model->group ? require_column(table, model->group, "group_column") : 0;
    roles.group = column_skip_nulls(table, column_add_key(table, COLUMN_CATEGORY, group));
    return roles;
}

static void rename_role(const char **role, NullableDatum argument)
{
    if (!argument.isnull)
        *role = argument_text_or_null(argument);
}

void name_targets(Model *model, const InputTable *data, const Call *call)
{
    if (*model->weight && argument(call, "weight_column").isnull &&
        !find_column(data, model->weight))
        model->weight = "";
    rename_role(&model->label, argument(call, "label"));
    rename_role(&model->weight, argument(call, "weight_column"));
    rename_role(&model->group, argument(call, "group_column"));
    bool ranks = model->objective->task == TASK_RANKING;
    if (!*model->label || (ranks && !*model->group))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the model does not say which column is its %s",
                       *model->label ? "group" : "label"),
                errdetail_columns(data),
                errhint("Pass the argument %s.", *model->label ? "group_column" : "label"));
    if (!ranks && *model->group)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("group_column does not suit objective \"%s\"", model->objective->name),
                errhint("Groups are for ranking. Leave it out."));
}
