/* The SQL functions that apply a topic model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/lda/documents.h"
#include "pg/lda/type.h"
#include "pg/rows/row_function.h"

/* Only gpu_lda_transform has `top`. The columns' names follow, and then the options. */
enum { MODEL, DOCUMENTS, TOP };

#define METRIC_COUNT 2
#define USUAL_TOP 3
#define USUAL_TOPICS 20

static RowStream *run(const Call *call, JobRequest request)
{
    bool transforms = request.algorithm == ALGORITHM_LDA_TRANSFORM;
    int names = (transforms ? TOP : DOCUMENTS) + 1;
    if (list_length(call->expression->args) != names + DOCUMENT_ARGUMENTS + 1)
        refuse_declaration();
    const NullableDatum *given = call->arguments;
    options_parse(given[names + DOCUMENT_ARGUMENTS], NULL, 0, NULL);
    LdaApplyParameters asked = {.top = MAX_TOPICS};
    if (transforms && !given[TOP].isnull)
        asked.top = argument_count(given[TOP], "top", PG_INT32_MAX);
    if (given[MODEL].isnull)
        return NULL;

    request.arguments.data = topic_model_bytes(given[MODEL].value, &request.arguments.size);
    TopicModel model = topic_model_from_bytes(request.arguments.data, request.arguments.size);
    Source documents =
        source_of_relation(DatumGetObjectId(argument_required(given[DOCUMENTS], "documents")));
    Discovery columns = {.source = &documents};
    asked.columns = take_documents(&columns, given + names, &model.rules, transforms);
    request.function = call->function->name;
    request.parameters = (Bytes){&asked, sizeof asked};
    request.source = &documents;
    request.columns = &columns.list;
    RowStream *stream = job_run(&request);
    notice_skipped_rows(&stream->summary, "id");
    source_close(&documents);
    return stream;
}

static RowStream *transform(const Call *call)
{
    JobRequest request = {.algorithm = ALGORITHM_LDA_TRANSFORM};
    for (int column = 0; column < MIXTURE_COLUMNS; column++)
        shape_add(&request.output, column == MIXTURE_ID ? CELL_TEXT : CELL_NUMBER);
    return run(call, request);
}

static RowStream *evaluate(const Call *call)
{
    JobRequest request = {.algorithm = ALGORITHM_LDA_EVALUATE};
    shape_add(&request.output, CELL_TEXT);
    shape_add(&request.output, CELL_NUMBER);
    return run(call, request);
}

static double a_row_for_each_topic(const Call *call, const Source *documents, double rows)
{
    (void)documents;
    const Const *top =
        list_length(call->expression->args) > TOP ? list_nth(call->expression->args, TOP) : NULL;
    if (!top || !IsA(top, Const))
        return rows * USUAL_TOP;
    return rows *
           (top->constisnull ? USUAL_TOPICS : Min(DatumGetInt32(top->constvalue), MAX_TOPICS));
}

static double a_row_for_each_metric(const Call *call, const Source *documents, double rows)
{
    (void)call, (void)documents, (void)rows;
    return METRIC_COUNT;
}

DEFINE_ROW_FUNCTION(gpu_lda_transform, "gpu_lda_transform", transform, a_row_for_each_topic, NULL)
DEFINE_ROW_FUNCTION(gpu_lda_evaluate, "gpu_lda_evaluate", evaluate, a_row_for_each_metric, NULL)

const RowFunction *const lda_functions[] = {&gpu_lda_transform_function, &gpu_lda_evaluate_function,
                                            NULL};
