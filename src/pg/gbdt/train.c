/* gpu_gbdt_train. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "pg/gbdt/draft.h"
#include "pg/gbdt/options.h"
#include "pg/gbdt/type.h"
#include "pg/job/job.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

PG_FUNCTION_INFO_V1(gpu_gbdt_train);

/* An enum's classes are in its own order. */
static void add_class_order(const Column *label, TrainParameters *asked, StringInfo preamble)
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
        append_terminated(preamble, DatumGetCString(DirectFunctionCall1(enum_out, value.value)));
}

static RoleColumns take_columns(InputTable *table, Model model, FieldKind label_kind)
{
    model.label_kind = label_kind;
    take_fields(table, &model);
    return take_targets(table, &model);
}

/* Integers in one table and text in the other suggest that they are not the same thing. */
static void check_groups_alike(const InputTable *data, const InputTable *validation, int column)
{
    const Column *first = &data->columns.items[column];
    const Column *second = &validation->columns.items[column];
    if (first->kind != second->kind)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" has type %s in %s, but %s in %s", NameStr(first->name),
                       format_type_be(first->type), data->source.label,
                       format_type_be(second->type), validation->source.label),
                errhint("Cast one of them in a view."));
}

static void warn_of_inexact_feature(const InputTable *data, int column, RoleColumns roles)
{
    if (column != NO_COLUMN && column < roles.label)
        ereport(
            WARNING,
            errmsg("the feature \"%s\" has values that float8 cannot tell from their neighbors",
                   NameStr(data->columns.items[column].name)),
            errhint("They are 2^53 or more. In a view, subtract an offset or cast it to text."));
}

Datum gpu_gbdt_train(PG_FUNCTION_ARGS)
{
    Call call = call_of(fcinfo);
    InputTable data = argument_table(&call, "data");
    Draft draft = draft_make(&data, &call);
    TrainParameters asked = {.rounds = argument_count(&call, "rounds", MAX_ROUNDS),
                             .features_are_named = !argument(&call, "features").isnull,
                             .label_kind = label_kind_of(&data, draft.label)};
    StringInfo preamble = makeStringInfo();
    read_training_options(&call, &draft.model, &asked, preamble);
    asked.roles = take_columns(&data, draft.model, asked.label_kind);
    add_class_order(&data.columns.items[asked.roles.label], &asked, preamble);
    StringInfo draft_bytes = makeStringInfo();
    model_encode(&draft.model, append_space(draft_bytes, model_encode(&draft.model, NULL)));
    bool has_validation = !argument(&call, "validation").isnull;
    InputTable validation;
    if (has_validation) {
        validation = argument_table(&call, "validation");
        take_columns(&validation, draft.model, asked.label_kind);
        if (asked.roles.group != NO_COLUMN)
            check_groups_alike(&data, &validation, asked.roles.group);
    }

    RowStream *stream = job_run(&(JobRequest){
        .function = "gpu_gbdt_train",
        .algorithm = ALGORITHM_GBDT_TRAIN,
        .parameters = BYTES_OF(asked),
        .inputs = {[GBDT_ROWS] = {.table = &data},
                   [GBDT_MODEL] = {.value = bytes_of_buffer(draft_bytes)},
                   [GBDT_VALIDATION] = {.table = has_validation ? &validation : NULL},
                   [GBDT_PREAMBLE] = {.value = bytes_of_buffer(preamble)}},
        .required_roles = TARGET_ROLES,
        .result = BYTE_RESULT,
    });
    Model model = model_from_bytes(row_stream_bytes(stream));
    warn_of_inexact_feature(&data, stream->summary.sent.inexact_column, asked.roles);
    if (!asked.features_are_named)
        draft_notice_features(&draft, &model);
    model_convert_text(&model, text_to_utf8);
    return model_value(&model);
}
