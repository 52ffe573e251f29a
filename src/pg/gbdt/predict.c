/* The SQL functions that predict for one row, in the backend. */
#include "postgres.h"

#include "pg/arguments/json.h"
#include "pg/gbdt/predictor.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#define MAX_LISTED_CLASSES 20

static void refuse_to_choose_class(const Names *classes)
{
    StringInfo list = makeStringInfo();
    for (uint32_t i = 0; i < Min(classes->count, MAX_LISTED_CLASSES); i++)
        appendStringInfo(list, "%s\"%s\"", i ? ", " : "", shown_text(classes->items[i]));
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("the model has %u classes, and none was named as the positive one", classes->count),
        errdetail("They are %s%s.", list->data,
                  classes->count > MAX_LISTED_CLASSES ? " and more" : ""),
        errhint("Use gpu_gbdt_classify for the likeliest class, or gpu_gbdt_probabilities for "
                "each one's. Or train with the option positive_class."));
}

static Datum prediction(Predictor *predictor)
{
    const Model *model = &predictor->model;
    if (model->positive_class == NO_CLASS)
        refuse_to_choose_class(&model->classes);
    return Float8GetDatum(
        prediction_of(predictor_margins(predictor), model->objective->link, model->positive_class));
}

SQL_FUNCTION(gpu_gbdt_predict)
{
    Predictor *predictor = predictor_for(fcinfo);
    predictor_load_row(predictor, PG_GETARG_HEAPTUPLEHEADER(1));
    return prediction(predictor);
}

SQL_FUNCTION(gpu_gbdt_predict_array)
{
    Predictor *predictor = predictor_for(fcinfo);
    predictor_load_array(predictor, PG_GETARG_DATUM(1));
    return prediction(predictor);
}

static Predictor *classifier_for(FunctionCallInfo fcinfo)
{
    Predictor *predictor = predictor_for(fcinfo);
    if (predictor->model.classes.count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the model has no classes: its objective is \"%s\"",
                       predictor->model.objective->name),
                errhint("Use gpu_gbdt_predict."));
    predictor_load_row(predictor, PG_GETARG_HEAPTUPLEHEADER(1));
    return predictor;
}

SQL_FUNCTION(gpu_gbdt_classify)
{
    Predictor *predictor = classifier_for(fcinfo);
    uint32_t likeliest = likeliest_class(predictor_margins(predictor));
    return CStringGetTextDatum(predictor->model.classes.items[likeliest]);
}

SQL_FUNCTION(gpu_gbdt_probabilities)
{
    Predictor *predictor = classifier_for(fcinfo);
    Margins margins = predictor_margins(predictor);
    Link link = predictor->model.objective->link;
    double normalizer = link == LINK_SOFTMAX ? softmax_normalizer(margins) : 0;
    const Names *classes = &predictor->model.classes;
    JsonbParseState *object = NULL;
    pushJsonbValue(&object, WJB_BEGIN_OBJECT, NULL);
    for (uint32_t i = 0; i < classes->count; i++) {
        JsonbValue key = {.type = jbvString};
        key.val.string.val = (char *)classes->items[i];
        key.val.string.len = (int)strlen(classes->items[i]);
        double probability = link == LINK_SOFTMAX ? repeatable_exp(margins.first[i] - normalizer)
                                                  : class_probability(margins, link, i);
        JsonbValue value = {.type = jbvNumeric};
        value.val.numeric =
            DatumGetNumeric(DirectFunctionCall1(float8_numeric, Float8GetDatum(probability)));
        pushJsonbValue(&object, WJB_KEY, &key);
        pushJsonbValue(&object, WJB_VALUE, &value);
    }
    PG_RETURN_JSONB_P(JsonbValueToJsonb(pushJsonbValue(&object, WJB_END_OBJECT, NULL)));
}
