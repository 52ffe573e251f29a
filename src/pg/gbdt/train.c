/* gpu_gbdt_train. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/gbdt/roles.h"
#include "pg/gbdt/train_options.h"
#include "pg/gbdt/type.h"
#include "pg/rows/row_stream.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#define MAX_LISTED_FEATURES 50

enum {
    DATA,
    LABEL,
    FEATURES,
    EXCLUDE,
    ROUNDS,
    VALIDATION,
    ID_COLUMN,
    WEIGHT_COLUMN,
    GROUP_COLUMN,
    INDEX_COLUMN,
    VALUE_COLUMN,
    OPTIONS,
    ARGUMENT_COUNT
};

PG_FUNCTION_INFO_V1(gpu_gbdt_train);

/* What the backend knows of the model before the engine has seen the rows. */
typedef struct Draft {
    Model model;
    Discovery columns; /* `taken` has those that are no default features */
    AttrNumber label;
    List *left_out;
} Draft;

static List *texts_in(Datum array, const char *argument)
{
    List *texts = NIL;
    ArrayIterator items = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
    for (NullableDatum item; array_iterate(items, &item.value, &item.isnull);)
        texts = lappend(texts, TextDatumGetCString(
                                   argument_required(item, psprintf("a name in %s", argument))));
    return texts;
}

static AttrNumber set_aside(Draft *draft, AttrNumber attribute)
{
    if (attribute)
        draft->columns.taken = bms_add_member(draft->columns.taken, attribute);
    return attribute;
}

/* The column's name as the table spells it, or "" if the argument names none. */
static const char *role_name(Draft *draft, NullableDatum given, const char *argument)
{
    const char *name = argument_text_or_null(given);
    return name && *name
               ? column_name(&draft->columns,
                             set_aside(draft, column_for(&draft->columns, name, argument)))
               : "";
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
    AttrNumber attribute = column_for(&draft->columns, name, "features");
    Oid type = column_type(&draft->columns, attribute);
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
        add_field(draft, column_name(&draft->columns, attribute), "", field_kind_of(type));
}

static void add_default_fields(Draft *draft)
{
    FOR_EACH_FREE_COLUMN (attribute, &draft->columns) {
        const char *name = column_name(&draft->columns, attribute);
        Oid type = column_type(&draft->columns, attribute);
        if (type == UUIDOID || field_kind_of(type) == FIELD_KINDS)
            draft->left_out = lappend(
                draft->left_out, psprintf("%s (%s)", quote_identifier(name), format_type_be(type)));
        else
            add_field(draft, name, "", field_kind_of(type));
    }
}

static void add_sparse_field(Draft *draft, const char *indexes, const char *values)
{
    static const Role roles[] = {{"index", NULL}, {"value", NULL}};
    if (!*indexes || !*values || strcmp(indexes, values) == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("index_column and value_column must name two columns"),
                errhint("A sparse row is an array of indexes and an array of their values."));
    Discovery checked = {.source = draft->columns.source};
    column_take(&checked, &roles[0], COLUMN_LIST, sole_column(&checked, indexes));
    column_take(&checked, &roles[1], COLUMN_LIST, sole_column(&checked, values));
    add_field(draft, values, indexes, FIELD_SPARSE);
}

static void choose_fields(Draft *draft, const NullableDatum *arguments)
{
    Discovery *columns = &draft->columns;
    const char *indexes = role_name(draft, arguments[INDEX_COLUMN], "index_column");
    const char *values = role_name(draft, arguments[VALUE_COLUMN], "value_column");
    AttrNumber id =
        set_aside(draft, find_id_column(columns, argument_text_or_null(arguments[ID_COLUMN])));
    if (id)
        draft->left_out =
            list_make1(psprintf("%s (the id)", quote_identifier(column_name(columns, id))));
    Bitmapset *excluded = NULL;
    ListCell *cell;
    foreach (cell, arguments[EXCLUDE].isnull ? NIL : texts_in(arguments[EXCLUDE].value, "exclude"))
        excluded = bms_add_member(excluded,
                                  set_aside(draft, column_for(columns, lfirst(cell), "exclude")));
    draft->model.fields = palloc((columns->source->row_type->natts + 1) * sizeof(Field));
    if (arguments[FEATURES].isnull)
        add_default_fields(draft);
    else
        foreach (cell, texts_in(arguments[FEATURES].value, "features"))
            add_named_field(draft, lfirst(cell), excluded);
    if (*indexes || *values)
        add_sparse_field(draft, indexes, values);
    if (draft->model.field_count == 0)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("there is no feature to learn from"), errdetail_columns(columns),
            errhint(
                "Features are numbers, booleans, dates, timestamps, text, enums and arrays of numbers."));
}

static Draft make_draft(const Source *data, const NullableDatum *arguments)
{
    static double no_margin;
    Draft draft = {.columns.source = data};
    Model *model = &draft.model;
    *model = (Model){.objective = objectives,
                     .method = "",
                     .options = options_as_text(arguments[OPTIONS]),
                     .output_count = 1,
                     .base_margins = &no_margin,
                     .trees_per_round = 1};
    const char *label = TextDatumGetCString(argument_required(arguments[LABEL], "label"));
    draft.label = set_aside(&draft, column_for(&draft.columns, label, "label"));
    model->label = column_name(&draft.columns, draft.label);
    model->weight = role_name(&draft, arguments[WEIGHT_COLUMN], "weight_column");
    model->group = role_name(&draft, arguments[GROUP_COLUMN], "group_column");
    choose_fields(&draft, arguments);
    return draft;
}

/* An enum's classes are in its own order. */
static void add_class_order(const Column *label, TrainParameters *asked, StringInfo arguments)
{
    if (!label->is_enum)
        return;
    FmgrInfo enum_range;
    fmgr_info(F_ENUM_RANGE_ANYENUM, &enum_range);
    fmgr_info_set_expr((Node *)makeFuncExpr(F_ENUM_RANGE_ANYENUM, InvalidOid,
                                            list_make1(makeNullConst(label->type, -1, InvalidOid)),
                                            InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
                       &enum_range);
    ArrayIterator values =
        array_create_iterator(DatumGetArrayTypeP(FunctionCall1(&enum_range, 0)), 0, NULL);
    for (NullableDatum value; array_iterate(values, &value.value, &value.isnull);
         asked->class_order_count++)
        append_terminated(arguments, DatumGetCString(DirectFunctionCall1(enum_out, value.value)));
}

static RoleColumns take_columns(Discovery *discovery, Model model, FieldKind label_kind)
{
    model.label_kind = label_kind;
    take_fields(discovery, &model);
    return take_targets(discovery, &model);
}

static Model receive_model(RowStream *stream)
{
    Bytes bytes = row_stream_bytes(stream);
    Model model;
    Error error;
    if (!model_decode(bytes.data, bytes.size, &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

static char *listed(List *names)
{
    StringInfo text = makeStringInfo();
    for (int i = 0; i < Min(list_length(names), MAX_LISTED_FEATURES); i++)
        appendStringInfo(text, "%s%s", i ? ", " : "", (const char *)list_nth(names, i));
    if (list_length(names) > MAX_LISTED_FEATURES)
        appendStringInfo(text, " and %d more", list_length(names) - MAX_LISTED_FEATURES);
    return text->data;
}

static void notice_features(const Draft *draft, const Model *model)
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

Datum gpu_gbdt_train(PG_FUNCTION_ARGS)
{
    const NullableDatum *given = fcinfo->args;
    if (PG_NARGS() != ARGUMENT_COUNT)
        refuse_declaration();
    Source data = source_of_relation(DatumGetObjectId(argument_required(given[DATA], "data")));
    Draft draft = make_draft(&data, given);
    TrainParameters asked = {.rounds = argument_count(given[ROUNDS], "rounds", MAX_ROUNDS),
                             .has_validation = !given[VALIDATION].isnull,
                             .features_are_named = !given[FEATURES].isnull,
                             .label_kind = label_kind_of(&draft.columns, draft.label)};
    StringInfo arguments = makeStringInfo();
    read_training_options(given[OPTIONS], &draft.model, &asked, arguments);
    Discovery training = {.source = &data};
    asked.roles = take_columns(&training, draft.model, asked.label_kind);
    add_class_order(&training.list.columns[asked.roles.label], &asked, arguments);
    asked.draft_offset = arguments->len;
    enlargeStringInfo(arguments, (int)model_encode(&draft.model, NULL));
    arguments->len += (int)model_encode(&draft.model, arguments->data + arguments->len);

    JobRequest request = {.function = "gpu_gbdt_train",
                          .algorithm = ALGORITHM_GBDT_TRAIN,
                          .parameters = {&asked, sizeof asked},
                          .arguments = {arguments->data, arguments->len},
                          .source = &data,
                          .columns = &training.list};
    shape_add(&request.output, CELL_NUMBER);
    Source held_out = asked.has_validation
                          ? source_of_relation(DatumGetObjectId(given[VALIDATION].value))
                          : (Source){0};
    Discovery validation = {.source = &held_out};
    if (asked.has_validation) {
        take_columns(&validation, draft.model, asked.label_kind);
        request.second_source = &held_out;
        request.second_columns = &validation.list;
    }
    RowStream *stream = job_run(&request);
    Model model = receive_model(stream);
    notice_skipped_rows(&stream->summary, TARGET_ROLES);
    int large = stream->summary.sent.inexact_column;
    if (large != NO_COLUMN && large < asked.roles.label)
        ereport(
            WARNING,
            errmsg("the feature \"%s\" has values that float8 cannot tell from their neighbors",
                   NameStr(training.list.columns[large].name)),
            errhint("They are 2^53 or more. In a view, subtract an offset or cast it to text."));
    if (!asked.features_are_named)
        notice_features(&draft, &model);
    source_close(&held_out);
    source_close(&data);
    model_convert_to_utf8(&model);
    return model_value(&model);
}
