/* The SQL functions that apply a model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/arguments/options.h"
#include "pg/gbdt/fields.h"
#include "pg/gbdt/type.h"
#include "pg/rows/row_function.h"

#define ESTIMATED_METRICS 3

/* Returns false if there is no model, and so no rows. */
static bool open_call(const Call *call, Model *model, InputTable *data)
{
    options_parse(argument(call, "options"), NULL, 0, NULL);
    if (argument(call, "model").isnull)
        return false;
    *model = model_in_server_encoding(argument(call, "model").value);
    *data = argument_table(call, "data");
    return true;
}

static RowStream *run(const Call *call, AlgorithmId algorithm, const Model *model,
                      const InputTable *data, RoleColumns roles, ResultColumns result)
{
    ApplyParameters asked = {roles};
    size_t length = model_encode(model, NULL);
    char *bytes = palloc(length);
    model_encode(model, bytes);
    RowStream *stream = job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = algorithm,
        .parameters = BYTES_OF(asked),
        .inputs = {[GBDT_ROWS] = {.table = data}, [GBDT_MODEL] = {.value = {bytes, length}}},
        .required_roles = TARGET_ROLES,
        .result = result,
    });
    pfree(bytes);
    return stream;
}

static RowStream *score(const Call *call)
{
    Model model;
    InputTable data;
    if (!open_call(call, &model, &data))
        return NULL;
    AttrNumber id = require_id_column(&data, argument(call, "id_column"));
    take_fields(&data, &model);
    RoleColumns roles = NO_ROLES;
    roles.id = column_add_key(&data, COLUMN_TEXT, id);
    return run(call, ALGORITHM_GBDT_SCORE, &model, &data, roles,
               (ResultColumns){SCORE_COLUMNS, TEXT_AT(SCORE_ID) | TEXT_AT(SCORE_CLASS)});
}

static RowStream *evaluate(const Call *call)
{
    Model model;
    InputTable data;
    if (!open_call(call, &model, &data))
        return NULL;

    name_targets(&model, &data, call);
    take_fields(&data, &model);
    return run(call, ALGORITHM_GBDT_EVALUATE, &model, &data, take_targets(&data, &model),
               METRIC_RESULT);
}

DEFINE_ROW_FUNCTION(gpu_gbdt_score, .start = score)
DEFINE_ROW_FUNCTION(gpu_gbdt_evaluate, evaluate, .most_rows = ESTIMATED_METRICS)
