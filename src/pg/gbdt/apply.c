/* The SQL functions that apply a model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/arguments/options.h"
#include "pg/gbdt/apply.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/type.h"

#define ESTIMATED_METRICS 3

bool apply_open(const Call *call, Model *model, InputTable *data)
{
    options_parse(argument(call, "options"), NULL, 0, NULL);
    if (argument(call, "model").isnull)
        return false;
    *model = model_in_server_encoding(argument(call, "model").value);
    *data = argument_table(call, "data");
    return true;
}

RowStream *apply_run(const Call *call, AlgorithmId algorithm, const Model *model,
                     const InputTable *data, Bytes parameters, ResultColumns result)
{
    size_t length = model_encode(model, NULL);
    char *bytes = palloc(length);
    model_encode(model, bytes);
    RowStream *stream = job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = algorithm,
        .parameters = parameters,
        .inputs = {[GBDT_ROWS] = {.table = data}, [GBDT_MODEL] = {.value = {bytes, length}}},
        .required_roles = TARGET_ROLES,
        .result = result,
    });
    pfree(bytes);
    return stream;
}

RoleColumns take_fields_and_id(const Call *call, InputTable *data, const Model *model)
{
    AttrNumber id = require_id_column(data, argument(call, "id_column"));
    take_fields(data, model);
    RoleColumns roles = NO_ROLES;
    roles.id = column_add_key(data, COLUMN_TEXT, id);
    return roles;
}

static RowStream *score(const Call *call)
{
    Model model;
    InputTable data;
    if (!apply_open(call, &model, &data))
        return NULL;
    ApplyParameters asked = {take_fields_and_id(call, &data, &model)};
    return apply_run(call, ALGORITHM_GBDT_SCORE, &model, &data, BYTES_OF(asked),
                     (ResultColumns){SCORE_COLUMNS, TEXT_AT(SCORE_ID) | TEXT_AT(SCORE_CLASS)});
}

static RowStream *evaluate(const Call *call)
{
    Model model;
    InputTable data;
    if (!apply_open(call, &model, &data))
        return NULL;

    name_targets(&model, &data, call);
    take_fields(&data, &model);
    ApplyParameters asked = {take_targets(&data, &model)};
    return apply_run(call, ALGORITHM_GBDT_EVALUATE, &model, &data, BYTES_OF(asked), METRIC_RESULT);
}

DEFINE_ROW_FUNCTION(gpu_gbdt_score, .start = score)
DEFINE_ROW_FUNCTION(gpu_gbdt_evaluate, evaluate, .most_rows = ESTIMATED_METRICS)
