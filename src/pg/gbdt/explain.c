/* What each feature adds to a row's margin: for one row in the backend, or a table in the engine.
 */
#include "postgres.h"

#include "common/largest.h"
#include "funcapi.h"
#include "gbdt/model/shap.h"
#include "miscadmin.h"
#include "pg/gbdt/apply.h"
#include "pg/gbdt/predictor.h"
#include "pg/gbdt/type.h"
#include "pg/read/values.h"
#include "pg/rows/result_row.h"
#include "utils/float.h"

/* For the planner, which is not told the model. */
#define ESTIMATED_FEATURES 20

/* NO_CLASS stands for a row's likeliest. */
static uint32_t class_to_explain(const Model *model, const char *name)
{
    if (!name)
        return model->output_count > 1 ? NO_CLASS : model->positive_class;
    for (uint32_t i = 0; i < model->classes.count; i++)
        if (strcmp(model->classes.items[i], name) == 0)
            return i;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the model has no class \"%s\"", name),
            errhint("gpu_gbdt_info(model) lists its classes."));
}

static const char *scalar_as_text(const Predictor *predictor, const Column *column)
{
    if (predictor->row->nulls[column->attribute - 1])
        return NULL;
    Datum value = predictor->row->values[column->attribute - 1];
    if (column->type == BOOLOID)
        return DatumGetBool(value) ? "true" : "false";
    Text text = value_as_text(&(Column){.type = column->type, .kind = COLUMN_CATEGORY}, value);
    return pnstrdup(text.bytes, text.length);
}

/* For each explained feature. */
static const char **values_as_text(const Predictor *predictor, uint32_t count)
{
    const char **texts = ARENA_ARRAY(&backend_arena, const char *, count);
    const char **next = texts;
    const Column *column = predictor->row->columns.items;
    for (uint32_t number = 0; number < predictor->model.field_count; number++, column++) {
        FieldKind kind = predictor->model.fields[number].kind;
        column += kind == FIELD_SPARSE;
        if (!field_is_list(kind)) {
            *next++ = scalar_as_text(predictor, column);
            continue;
        }
        for (size_t i = predictor->first_used[number]; i < predictor->first_used[number + 1]; i++) {
            CHECK_FOR_INTERRUPTS();
            double value = predictor->slots[2 * i];
            *next++ = isnan(value) ? NULL : float8out_internal(value);
        }
    }
    return texts;
}

static void store_contribution(FunctionCallInfo fcinfo, const char *feature, const char *value,
                               double contribution, const char *class_name)
{
    Row row = {0};
    row_add_text(&row, feature);
    row_add_text(&row, value);
    row_add_real(&row, contribution);
    row_add_text(&row, class_name);
    row_store(fcinfo, &row);
}

SQL_FUNCTION(gpu_gbdt_explain)
{
    InitMaterializedSRF(fcinfo, 0);
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
        PG_RETURN_VOID();
    Predictor *predictor = predictor_for(fcinfo);
    const Model *model = &predictor->model;
    HeapTupleHeader row = PG_GETARG_HEAPTUPLEHEADER(1);
    predictor_load_row(predictor, row);
    predictor_deform_row(predictor, row);
    uint32_t chosen = class_to_explain(model, argument_text_or_null(fcinfo->args[2]));
    if (chosen == NO_CLASS)
        chosen = likeliest_class(predictor_margins(predictor));
    const char *class_name = model->classes.count ? model->classes.items[chosen] : NULL;

    Explainer explainer;
    explainer_start(&explainer, model, &predictor->used, &predictor->forest, &backend_arena);
    uint32_t count = explainer.feature_count;
    double base;
    const double *contributions = explain_row(
        &explainer, predictor->slots, output_of_class(model, chosen), &backend_arena, &base);
    PlacedNumber *items = ARENA_ARRAY(&backend_arena, PlacedNumber, count);
    find_largest(contributions, 1, count, items, count);
    const char **values = values_as_text(predictor, count);
    store_contribution(fcinfo, BASE_VALUE_NAME, NULL, toward_class(model, chosen, base),
                       class_name);
    for (const PlacedNumber *item = items; item < items + count; item++)
        store_contribution(fcinfo, model_feature_name(model, explainer.features[item->place]),
                           values[item->place], toward_class(model, chosen, item->number),
                           class_name);
    PG_RETURN_VOID();
}

static RowStream *explain_table(const Call *call)
{
    uint32 top =
        argument(call, "top").isnull ? PG_INT32_MAX : argument_count(call, "top", PG_INT32_MAX);
    Model model;
    InputTable data;
    if (!apply_open(call, &model, &data))
        return NULL;
    uint32_t chosen = class_to_explain(&model, argument_text_or_null(argument(call, "for_class")));
    ExplainParameters asked = {{take_fields_and_id(call, &data, &model)}, top, chosen};
    return apply_run(
        call, ALGORITHM_GBDT_EXPLAIN, &model, &data, BYTES_OF(asked),
        (ResultColumns){EXPLAINED_COLUMNS, TEXT_AT(EXPLAINED_ID) | TEXT_AT(EXPLAINED_FEATURE)});
}

static double estimate_rows(const Call *call, Oid data, double rows)
{
    (void)data;
    const Const *top = argument_constant(call, "top");
    int32 wanted = top && !top->constisnull ? DatumGetInt32(top->constvalue) : PG_INT32_MAX;
    return rows * (1 + Min(Max(wanted, 0), ESTIMATED_FEATURES));
}

DEFINE_ROW_FUNCTION(gpu_gbdt_explain_table, explain_table, .estimate_rows = estimate_rows)
