#include "postgres.h"

#include "pg/gbdt/roles.h"
#include "utils/builtins.h"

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
