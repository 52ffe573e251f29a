/* The SQL functions that apply a topic model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/lda/roles.h"
#include "pg/lda/type.h"
#include "pg/rows/row_function.h"

#define METRIC_COUNT 2
#define ESTIMATED_TOP 3
#define ESTIMATED_TOPICS 20

static RowStream *apply(const Call *call)
{
    AlgorithmId algorithm = *(const AlgorithmId *)call->function->variant;
    bool transforms = algorithm == ALGORITHM_LDA_TRANSFORM;
    options_parse(argument(call, "options"), NULL, 0, NULL);
    LdaApplyParameters asked = {.top = MAX_TOPICS};
    if (transforms && !argument(call, "top").isnull)
        asked.top = argument_count(call, "top", PG_INT32_MAX);
    if (argument(call, "model").isnull)
        return NULL;

    Bytes bytes = topic_model_bytes(argument(call, "model").value);
    TextRules stored = topic_rules_from_bytes(bytes);
    InputTable documents = argument_table(call, "documents");
    Bytes rules;
    asked.columns = take_documents(&documents, call, &stored, transforms, &rules);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = algorithm,
        .parameters = BYTES_OF(asked),
        .inputs = {[LDA_DOCUMENTS] = {.table = &documents},
                   [LDA_MODEL] = {.value = bytes},
                   [LDA_RULES] = {.value = rules}},
        .required_roles = "id",
        .result =
            transforms ? (ResultColumns){MIXTURE_COLUMNS, TEXT_AT(MIXTURE_ID)} : METRIC_RESULT,
    });
}

static double estimate_rows(const Call *call, Oid documents, double rows)
{
    (void)documents;
    const Const *top = argument_constant(call, "top");
    if (!top)
        return rows * ESTIMATED_TOP;
    return rows *
           (top->constisnull ? ESTIMATED_TOPICS : Min(DatumGetInt32(top->constvalue), MAX_TOPICS));
}

DEFINE_ROW_FUNCTION(gpu_lda_transform, apply, estimate_rows,
                    .variant = &(const AlgorithmId){ALGORITHM_LDA_TRANSFORM})
DEFINE_ROW_FUNCTION(gpu_lda_evaluate, apply, .most_rows = METRIC_COUNT,
                    .variant = &(const AlgorithmId){ALGORITHM_LDA_EVALUATE})
