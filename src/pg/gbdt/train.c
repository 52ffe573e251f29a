/* gpu_gbdt_train. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "pg/arguments/arguments.h"
#include "pg/gbdt/draft.h"
#include "pg/gbdt/options.h"
#include "pg/gbdt/type.h"
#include "pg/rows/row_stream.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

PG_FUNCTION_INFO_V1(gpu_gbdt_train);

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

static RoleColumns take_columns(InputTable *table, Model model, FieldKind label_kind)
{
    model.label_kind = label_kind;
    take_fields(table, &model);
    return take_targets(table, &model);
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
    const NullableDatum *given = function_arguments(fcinfo, TRAIN_ARGUMENTS);
    InputTable data = argument_table(given[DATA], "data");
    Draft draft = draft_make(&data, given);
    TrainParameters asked = {.rounds = argument_count(given[ROUNDS], "rounds", MAX_ROUNDS),
                             .has_validation = !given[VALIDATION].isnull,
                             .features_are_named = !given[FEATURES].isnull,
                             .label_kind = label_kind_of(&data, draft.label)};
    StringInfo arguments = makeStringInfo();
    read_training_options(given[OPTIONS], &draft.model, &asked, arguments);
    asked.roles = take_columns(&data, draft.model, asked.label_kind);
    add_class_order(&data.columns.items[asked.roles.label], &asked, arguments);
    asked.draft_offset = arguments->len;
    model_encode(&draft.model, append_space(arguments, model_encode(&draft.model, NULL)));
    InputTable validation;
    if (asked.has_validation) {
        validation = argument_table(given[VALIDATION], "validation");
        take_columns(&validation, draft.model, asked.label_kind);
    }

    RowStream *stream = job_run(&(JobRequest){
        .function = "gpu_gbdt_train",
        .algorithm = ALGORITHM_GBDT_TRAIN,
        .parameters = BYTES_OF(asked),
        .arguments = bytes_of_buffer(arguments),
        .table = &data,
        .second_table = asked.has_validation ? &validation : NULL,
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
