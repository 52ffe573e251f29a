/* The SQL functions that apply a topic model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/lda/roles.h"
#include "pg/lda/type.h"
#include "pg/rows/row_function.h"

#define METRIC_COUNT 2
#define USUAL_TOP 3
#define USUAL_TOPICS 20

static RowStream *run(const Call *call, AlgorithmId algorithm, ResultColumns result)
{
    bool transforms = algorithm == ALGORITHM_LDA_TRANSFORM;
    options_parse(argument(call, "options"), NULL, 0, NULL);
    LdaApplyParameters asked = {.top = MAX_TOPICS};
    if (transforms && !argument(call, "top").isnull)
        asked.top = argument_count(call, "top", PG_INT32_MAX);
    if (argument(call, "model").isnull)
        return NULL;

    Bytes bytes = topic_model_bytes(argument(call, "model").value);
    TopicModel model = topic_model_from_bytes(bytes);
    InputTable documents = argument_table(call, "documents");
    asked.columns = take_documents(&documents, call, &model.rules, transforms);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = algorithm,
        .parameters = BYTES_OF(asked),
        .inputs = {[LDA_DOCUMENTS] = {.table = &documents}, [LDA_MODEL] = {.value = bytes}},
        .required_roles = "id",
        .result = result,
    });
}

static RowStream *transform(const Call *call)
{
    return run(call, ALGORITHM_LDA_TRANSFORM,
               (ResultColumns){MIXTURE_COLUMNS, TEXT_AT(MIXTURE_ID)});
}

static RowStream *evaluate(const Call *call)
{
    return run(call, ALGORITHM_LDA_EVALUATE, METRIC_RESULT);
}

static double a_row_for_each_topic(const Call *call, Oid documents, double rows)
{
    (void)documents;
    const Const *top = argument_constant(call, "top");
    if (!top)
        return rows * USUAL_TOP;
    return rows *
           (top->constisnull ? USUAL_TOPICS : Min(DatumGetInt32(top->constvalue), MAX_TOPICS));
}

DEFINE_ROW_FUNCTION(gpu_lda_transform, transform, .estimate_rows = a_row_for_each_topic)
DEFINE_ROW_FUNCTION(gpu_lda_evaluate, evaluate, .most_rows = METRIC_COUNT)
