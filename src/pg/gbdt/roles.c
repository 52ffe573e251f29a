#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/gbdt/roles.h"
#include "utils/builtins.h"

AttrNumber column_for(const Discovery *discovery, const char *name, const char *argument)
{
    AttrNumber attribute = sole_column(discovery, name);
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of %s does not exist", name, discovery->source->label),
                errdetail_columns(discovery), errhint("Check the argument %s.", argument));
    return attribute;
}

FieldKind label_kind_of(const Discovery *discovery, AttrNumber attribute)
{
    FieldKind kind = field_kind_of(column_type(discovery, attribute));
    if (kind != FIELD_NUMBER && kind != FIELD_BOOLEAN && kind != FIELD_CATEGORY)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the label \"%s\" of %s has type %s", column_name(discovery, attribute),
                       discovery->source->label, format_type_be(column_type(discovery, attribute))),
                errhint("Cast it in a view: to a number for a value, or to text for classes."));
    return kind;
}

static int require(Discovery *discovery, int place)
{
    discovery->list.columns[place].is_required = true;
    return place;
}

RoleColumns take_targets(Discovery *discovery, const Model *model)
{
    static const Role weight = {"weight", NULL};
    RoleColumns roles = NO_ROLES;
    AttrNumber label = column_for(discovery, model->label, "label");
    bool is_text = model->label_kind == FIELD_CATEGORY;
    if (is_text != (label_kind_of(discovery, label) == FIELD_CATEGORY))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the label \"%s\" of %s has type %s, but the model's is of the kind \"%s\"",
                       model->label, discovery->source->label,
                       format_type_be(column_type(discovery, label)),
                       field_kind_name(model->label_kind)),
                errhint("Cast it in a view to the type that it had in training."));
    roles.label =
        require(discovery, column_add(discovery, is_text ? COLUMN_TEXT : COLUMN_REAL, label));
    if (*model->weight)
        roles.weight =
            require(discovery, column_take(discovery, &weight, COLUMN_REAL,
                                           column_for(discovery, model->weight, "weight_column")));
    if (*model->group)
        roles.group =
            require(discovery,
                    take_key_column(discovery, column_for(discovery, model->group, "group_column"),
                                    COLUMN_CATEGORY));
    return roles;
}
