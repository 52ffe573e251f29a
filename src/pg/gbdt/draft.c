#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/gbdt/draft.h"
#include "pg/gbdt/fields.h"
#include "utils/builtins.h"

#define MAX_LISTED_FEATURES 50

/* The column's name as the table spells it, or "" if the argument names none. */
static const char *role_name(Draft *draft, const char *role, NullableDatum name)
{
    AttrNumber attribute = find_role(&draft->table, &(Role){.name = role}, name);
    return attribute ? column_name(&draft->table, column_set_aside(&draft->table, attribute)) : "";
}

static void add_field(Draft *draft, const char *name, const char *index_name, FieldKind kind)
{
    Model *model = &draft->model;
    for (uint32_t i = 0; i < model->field_count; i++)
        if (strcmp(model->fields[i].name, name) == 0 ||
            strcmp(model->fields[i].name, index_name) == 0)
            ereport(
                ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                errmsg("column \"%s\" is named more than once", model->fields[i].name),
                errhint(
                    "List each feature once, and leave a sparse row's arrays out of features."));
    model->fields[model->field_count] =
        (Field){name, index_name, kind, model->field_count, .width = 1};
    model->field_count++;
}

static void add_named_field(Draft *draft, const char *name, const Bitmapset *excluded)
{
    AttrNumber attribute = require_column(&draft->table, name, "features");
    Oid type = column_type(&draft->table, attribute);
    if (attribute == draft->label)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the label \"%s\" cannot be a feature", name),
                errhint("Take it out of features."));
    if (field_kind_of(type) == FIELD_KINDS)
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the feature \"%s\" has type %s", name, format_type_be(type)),
            errhint(
                "In a view, cast it to a number, boolean, date, timestamp, text or array of numbers."));
    if (!bms_is_member(attribute, excluded))
        add_field(draft, column_name(&draft->table, attribute), "", field_kind_of(type));
}

static void add_default_fields(Draft *draft)
{
    FOR_EACH_FREE_COLUMN (attribute, &draft->table) {
        const char *name = column_name(&draft->table, attribute);
        Oid type = column_type(&draft->table, attribute);
        if (bms_is_member(attribute, draft->table.keys.numbering))
            draft->left_out =
                lappend(draft->left_out, psprintf("%s (a key or serial)", quote_identifier(name)));
        else if (type == UUIDOID || field_kind_of(type) == FIELD_KINDS)
            draft->left_out = lappend(
                draft->left_out, psprintf("%s (%s)", quote_identifier(name), format_type_be(type)));
        else
            add_field(draft, name, "", field_kind_of(type));
    }
}

static void add_sparse_field(Draft *draft, const char *indexes, const char *values)
{
    if (!*indexes || !*values || strcmp(indexes, values) == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("index_column and value_column must name two columns"),
                errhint("A sparse row is an array of indexes and an array of their values."));
    InputTable checked = whole_table(&draft->table);
    take_role(&checked, &(Role){.name = "index"}, COLUMN_LIST, find_column(&checked, indexes));
    take_role(&checked, &(Role){.name = "value"}, COLUMN_LIST, find_column(&checked, values));
    add_field(draft, values, indexes, FIELD_SPARSE);
}

static void choose_fields(Draft *draft, const Call *call)
{
    InputTable *table = &draft->table;
    const char *indexes = role_name(draft, "index", argument(call, "index_column"));
    const char *values = role_name(draft, "value", argument(call, "value_column"));
    InputTable ids = copy_of_table(table);
    set_aside_id_columns(table, argument(call, "id_column"));
    FOR_EACH_FREE_COLUMN (attribute, &ids)
        if (bms_is_member(attribute, table->taken))
            draft->left_out =
                lappend(draft->left_out,
                        psprintf("%s (the id)", quote_identifier(column_name(table, attribute))));
    Bitmapset *excluded = NULL;
    ListCell *cell;
    foreach (cell, argument_names(argument(call, "exclude"), "exclude"))
        excluded = bms_add_member(
            excluded, column_set_aside(table, require_column(table, lfirst(cell), "exclude")));
    draft->model.fields = palloc((table->source.row_type->natts + 1) * sizeof(Field));
    if (argument(call, "features").isnull)
        add_default_fields(draft);
    foreach (cell, argument_names(argument(call, "features"), "features"))
        add_named_field(draft, lfirst(cell), excluded);
    if (*indexes || *values)
        add_sparse_field(draft, indexes, values);
    if (draft->model.field_count == 0)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("there is no feature to learn from"), errdetail_columns(table),
            errhint("Features are numbers, booleans, dates, timestamps, text, enums and arrays of "
                    "numbers. A key is one only if the argument features names it."));
}

Draft draft_make(const InputTable *data, const Call *call, AttrNumber set_aside)
{
    static double no_margin;
    Draft draft = {.table = whole_table(data)};
    Model *model = &draft.model;
    *model = (Model){.objective = objectives,
                     .method = "",
                     .options = "",
                     .output_count = 1,
                     .base_margins = &no_margin,
                     .trees_per_round = 1};
    const char *label = TextDatumGetCString(argument_required(call, "label"));
    draft.label = column_set_aside(&draft.table, require_column(&draft.table, label, "label"));
    model->label = column_name(&draft.table, draft.label);
    model->weight = role_name(&draft, "weight", argument(call, "weight_column"));
    model->group = role_name(&draft, "group", argument(call, "group_column"));
    column_set_aside(&draft.table, set_aside);
    choose_fields(&draft, call);
    return draft;
}

char *listed(List *names)
{
    StringInfo text = makeStringInfo();
    for (int i = 0; i < Min(list_length(names), MAX_LISTED_FEATURES); i++)
        appendStringInfo(text, "%s%s", i ? ", " : "", (const char *)list_nth(names, i));
    if (list_length(names) > MAX_LISTED_FEATURES)
        appendStringInfo(text, " and %d more", list_length(names) - MAX_LISTED_FEATURES);
    return text->data;
}

void draft_notice_features(const Draft *draft, const Model *model)
{
    List *used = NIL;
    List *left_out = draft->left_out;
    for (uint32_t i = 0; i < draft->model.field_count; i++) {
        const char *name = draft->model.fields[i].name;
        uint32_t next = list_length(used);
        if (next < model->field_count && strcmp(model->fields[next].name, name) == 0)
            used = lappend(used, (char *)quote_identifier(name));
        else
            left_out = lappend(left_out, psprintf("%s (near-unique)", quote_identifier(name)));
    }
    ereport(NOTICE, errmsg("features: %s", listed(used)),
            left_out ? errdetail("Left out: %s.", listed(left_out)) : 0);
}
