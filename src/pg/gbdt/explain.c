/* gpu_gbdt_explain: what each feature adds to one row's margin. */
#include "postgres.h"

#include "common/merge_sort.h"
#include "funcapi.h"
#include "gbdt/model/shap.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/gbdt/predictor.h"
#include "pg/gbdt/type.h"
#include "pg/read/values.h"
#include "pg/rows/result_row.h"
#include "utils/float.h"

#define BASE_ROW_NAME "(base value)"

typedef struct Contribution {
    uint32_t feature;
    const char *value;
    double contribution;
} Contribution;

static uint32_t class_to_explain(Predictor *predictor, const char *name)
{
    const Model *model = &predictor->model;
    if (!name)
        return model->output_count > 1 ? likeliest_class(predictor_margins(predictor))
                                       : model->positive_class;
    for (uint32_t i = 0; i < model->classes.count; i++)
        if (strcmp(model->classes.items[i], name) == 0)
            return i;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the model has no class \"%s\"", name),
            errhint("gpu_gbdt_info(model) lists its classes."));
}

static Explanation explain(const Predictor *predictor, uint32_t output)
{
    const Forest *forest = &predictor->forest;
    Explanation explanation;
    shap_start(&explanation, forest, predictor->used.count, predictor->slots, &backend_arena);
    explanation.base = predictor->model.base_margins[output];
    for (uint32_t i = 0; i < forest->tree_count; i++)
        if (forest->roots[i].output == output)
            shap_add_tree(&explanation, &predictor->model.trees[i], i);
    return explanation;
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

/* Every plain column gets a row. Of an array, only the elements that the model uses do. */
static size_t collect_contributions(const Predictor *predictor, const double *contributions,
                                    Contribution *items)
{
    size_t count = 0;
    const Column *column = predictor->row->columns.items;
    for (uint32_t number = 0; number < predictor->model.field_count; number++, column++) {
        const Field *field = &predictor->model.fields[number];
        uint32_t first = predictor->first_used[number];
        uint32_t end = predictor->first_used[number + 1];
        column += field->kind == FIELD_SPARSE;
        if (!field_is_list(field->kind))
            items[count++] = (Contribution){field->first, scalar_as_text(predictor, column),
                                            first < end ? contributions[first] : 0};
        for (uint32_t i = first; field_is_list(field->kind) && i < end; i++) {
            CHECK_FOR_INTERRUPTS();
            double value = predictor->slots[2 * (size_t)i];
            items[count++] =
                (Contribution){predictor->used.features[i],
                               isnan(value) ? NULL : float8out_internal(value), contributions[i]};
        }
    }
    return count;
}

static int largest_first(const void *left, const void *right)
{
    const Contribution *a = left;
    const Contribution *b = right;
    return COMPARE_OR(fabs(b->contribution), fabs(a->contribution),
                      COMPARE(a->feature, b->feature));
}

static void store_contribution(FunctionCallInfo fcinfo, const char *feature, const char *value,
                               double contribution, const char *class_name)
{
    Row row = {0};
    row_add_text(&row, feature);
    row_add_text(&row, value);
    row_add_real(&row, contribution + 0.0);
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
    predictor_load_row(predictor, PG_GETARG_HEAPTUPLEHEADER(1));
    uint32_t chosen = class_to_explain(predictor, argument_text_or_null(fcinfo->args[2]));
    const char *class_name = model->classes.count ? model->classes.items[chosen] : NULL;
    double sign = model->output_count == 1 && chosen != model->positive_class ? -1 : 1;
    Explanation explanation = explain(predictor, model->output_count > 1 ? chosen : 0);

    Contribution *items = ARENA_ARRAY(&backend_arena, Contribution,
                                      (size_t)model->field_count + predictor->used.count);
    size_t count = collect_contributions(predictor, explanation.contributions, items);
    sort_in_arena(&backend_arena, items, count, sizeof *items, largest_first);
    store_contribution(fcinfo, BASE_ROW_NAME, NULL, sign * explanation.base, class_name);
    for (const Contribution *item = items; item < items + count; item++)
        store_contribution(fcinfo, model_feature_name(model, item->feature), item->value,
                           sign * item->contribution, class_name);
    PG_RETURN_VOID();
}
