/*
 * The backend chooses the features, and sends them to the engine as a draft: a model without trees.
 * To update a model, it sends that instead.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/training_job.h"
#include "pg/gbdt/type.h"
#include "pg/read/spellings.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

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

static bool has_argument(const Call *call, const char *name)
{
    return argument_place(call, name) >= 0 && !argument(call, name).isnull;
}

static AttrNumber fold_attribute(const TrainingJob *job)
{
    const char *name = job->options.fold_column;
    return name ? require_column(&job->data, name,
                                 job->options.folds_by_time ? "time_column" : "fold_column")
                : InvalidAttrNumber;
}

void training_job_begin(TrainingJob *job)
{
    job->options = training_options_parse(argument(job->call, "options"), NULL);
    job->data = argument_table(job->call, "data");
    /* A held-out group is one that the model has not seen, so its key would teach it nothing. */
    AttrNumber fold = fold_attribute(job);
    job->draft =
        draft_make(&job->data, job->call, job->options.folds_by_time ? InvalidAttrNumber : fold);
    job->asked.features_are_named = has_argument(job->call, "features");
    job->asked.label_kind = label_kind_of(&job->data, job->draft.label);
}

void training_job_resume(TrainingJob *job, Model model)
{
    if (model.objective->loss == LOSS_NONE)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a model with objective \"%s\" cannot be updated", model.objective->name),
                errhint("Go on training it in the library that it came from, or train a new one."));
    const char *old_weight = model.weight;
    job->data = argument_table(job->call, "data");
    name_targets(&model, &job->data, job->call);
    job->options = training_options_parse(
        argument(job->call, "options"),
        &(Inheritance){model.options, pg_strcasecmp(old_weight, model.weight) != 0});
    job->draft = (Draft){.model = model};
    job->asked.updates = job->asked.features_are_named = true;
    job->asked.label_kind = model.label_kind;
}

static int take_fold_column(TrainingJob *job)
{
    InputTable *data = &job->data;
    AttrNumber attribute = fold_attribute(job);
    if (!job->options.folds_by_time)
        return column_skip_nulls(data, column_add_key(data, COLUMN_CATEGORY, attribute));
    FieldKind kind = field_kind_of(column_type(data, attribute));
    if (kind != FIELD_NUMBER && !field_is_time(kind))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the time_column \"%s\" has type %s", column_name(data, attribute),
                       column_type_name(data, attribute)),
                errhint("In a view, cast it to a date, a timestamp or a number."));
    return column_skip_nulls(data, column_add(data, COLUMN_REAL, attribute));
}

Bytes training_job_run(TrainingJob *job, AlgorithmId algorithm)
{
    const Call *call = job->call;
    TrainParameters *asked = &job->asked;
    const Model *draft = &job->draft.model;
    InputTable *data = &job->data;
    bool has_validation = has_argument(call, "validation");
    asked->rounds = has_argument(call, "rounds") ? argument_count(call, "rounds", MAX_ROUNDS) : 0;
    StringInfo preamble = makeStringInfo();
    training_options_apply(&job->options, draft, has_validation, asked, preamble);
    asked->roles = take_columns(data, *draft, asked->label_kind);
    add_class_order(&data->columns.items[asked->roles.label], asked, preamble);
    StringInfo draft_bytes = makeStringInfo();
    model_encode(draft, append_space(draft_bytes, model_encode(draft, NULL)));
    InputTable validation;
    if (has_validation) {
        validation = argument_table(call, "validation");
        take_columns(&validation, *draft, asked->label_kind);
        if (asked->roles.group != NO_COLUMN)
            check_groups_alike(data, &validation, asked->roles.group);
    }
    if (!asked->updates)
        unify_spellings(data, has_validation ? &validation : NULL);
    asked->label_has_spellings = !column_compares_bytes(data, asked->roles.label);
    asked->fold_column = take_fold_column(job);

    RowStream *stream = job_run(&(JobRequest){
        .function = job->function,
        .algorithm = algorithm,
        .parameters = BYTES_OF(*asked),
        .inputs = {[GBDT_ROWS] = {.table = data},
                   [GBDT_MODEL] = {.value = bytes_of_buffer(draft_bytes)},
                   [GBDT_VALIDATION] = {.table = has_validation ? &validation : NULL},
                   [GBDT_PREAMBLE] = {.value = bytes_of_buffer(preamble)}},
        .required_roles = asked->fold_column == NO_COLUMN ? TARGET_ROLES
                          : asked->folds_by_time          ? "label, weight, group or time"
                                                          : "label, weight, group or fold",
        .result = BYTE_RESULT,
    });
    Bytes bytes = row_stream_bytes(stream);
    warn_of_inexact_feature(data, stream->summary.sent.inexact_column, asked->roles);
    return bytes;
}
