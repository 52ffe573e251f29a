/* The SQL functions that apply a model to a whole table, in the engine. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/arguments/options.h"
#include "pg/gbdt/roles.h"
#include "pg/gbdt/type.h"
#include "pg/rows/row_function.h"

enum { MODEL, DATA };
enum { ID_COLUMN = DATA + 1, SCORE_OPTIONS };
enum { LABEL = DATA + 1, WEIGHT_COLUMN, GROUP_COLUMN, EVALUATE_OPTIONS };

#define USUAL_METRIC_COUNT 3

/* Returns false if there is no model, and so no rows. */
static bool open_call(const Call *call, int options, Model *model, Source *data)
{
    if (list_length(call->expression->args) != options + 1)
        refuse_declaration();
    options_parse(call->arguments[options], NULL, 0, NULL);
    if (call->arguments[MODEL].isnull)
        return false;
    *model = model_in_server_encoding(call->arguments[MODEL].value);
    *data = source_of_relation(DatumGetObjectId(argument_required(call->arguments[DATA], "data")));
    return true;
}

static RowStream *run(JobRequest request, const Model *model, Source *data,
                      const Discovery *columns, RoleColumns roles)
{
    ApplyParameters parameters = {roles};
    size_t length = model_encode(model, NULL);
    char *bytes = palloc(length);
    model_encode(model, bytes);
    request.parameters = (Bytes){&parameters, sizeof parameters};
    request.arguments = (Bytes){bytes, length};
    request.source = data;
    request.columns = &columns->list;
    RowStream *stream = job_run(&request);
    source_close(data);
    pfree(bytes);
    return stream;
}

static RowStream *score(const Call *call)
{
    Model model;
    Source data;
    if (!open_call(call, SCORE_OPTIONS, &model, &data))
        return NULL;
    Discovery columns = {.source = &data};
    AttrNumber id = require_id_column(&columns, argument_text_or_null(call->arguments[ID_COLUMN]));
    take_fields(&columns, &model);
    RoleColumns roles = NO_ROLES;
    roles.id = id ? take_key_column(&columns, id, COLUMN_TEXT) : NO_COLUMN;
    JobRequest request = {.function = call->function->name, .algorithm = ALGORITHM_GBDT_SCORE};
    for (int column = 0; column < SCORE_COLUMNS; column++)
        shape_add(&request.output,
                  column == SCORE_ID || column == SCORE_CLASS ? CELL_TEXT : CELL_NUMBER);
    return run(request, &model, &data, &columns, roles);
}

static void rename_role(const char **role, NullableDatum argument)
{
    if (!argument.isnull)
        *role = argument_text_or_null(argument);
}

static RowStream *evaluate(const Call *call)
{
    Model model;
    Source data;
    if (!open_call(call, EVALUATE_OPTIONS, &model, &data))
        return NULL;
    Discovery columns = {.source = &data};
    if (*model.weight && call->arguments[WEIGHT_COLUMN].isnull &&
        !sole_column(&columns, model.weight))
        model.weight = "";
    rename_role(&model.label, call->arguments[LABEL]);
    rename_role(&model.weight, call->arguments[WEIGHT_COLUMN]);
    rename_role(&model.group, call->arguments[GROUP_COLUMN]);
    bool ranks = model.objective->purpose == FOR_RANKING;
    if (!*model.label || (ranks && !*model.group))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the model does not say which column is its %s",
                       *model.label ? "group" : "label"),
                errdetail_columns(&columns),
                errhint("Pass the argument %s.", *model.label ? "group_column" : "label"));
    if (!ranks && *model.group)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("group_column does not suit objective \"%s\"", model.objective->name),
                errhint("Groups are for ranking. Leave it out."));
    take_fields(&columns, &model);
    RoleColumns roles = take_targets(&columns, &model);
    JobRequest request = {.function = call->function->name, .algorithm = ALGORITHM_GBDT_EVALUATE};
    shape_add(&request.output, CELL_TEXT);
    shape_add(&request.output, CELL_NUMBER);
    RowStream *stream = run(request, &model, &data, &columns, roles);
    notice_skipped_rows(&stream->summary, TARGET_ROLES);
    return stream;
}

static double a_row_for_each(const Call *call, const Source *data, double rows)
{
    (void)call, (void)data;
    return rows;
}

static double a_row_for_each_metric(const Call *call, const Source *data, double rows)
{
    (void)call, (void)data, (void)rows;
    return USUAL_METRIC_COUNT;
}

DEFINE_ROW_FUNCTION(gpu_gbdt_score, "gpu_gbdt_score", score, a_row_for_each, NULL)
DEFINE_ROW_FUNCTION(gpu_gbdt_evaluate, "gpu_gbdt_evaluate", evaluate, a_row_for_each_metric, NULL)

const RowFunction *const gbdt_functions[] = {&gpu_gbdt_score_function, &gpu_gbdt_evaluate_function,
                                             NULL};
