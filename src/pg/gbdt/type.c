#include "postgres.h"

#include "pg/compat.h"
#include "pg/gbdt/type.h"
#include "pg/job/client.h"
#include "utils/builtins.h"

PG_FUNCTION_INFO_V1(irregpu_gbdt_model_in);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_out);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_recv);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_send);

static void validate(const char *bytes, size_t length);

static const ModelType gbdt_type = {
    .format = &gbdt_format,
    .prefix = "gbdt:",
    .syntax_hint = "For XGBoost's JSON, use gpu_gbdt_from_xgboost.",
    .size_hint = "Use fewer or shallower trees.",
    .validate = validate,
};

static Model decode(const char *bytes, size_t length)
{
    Model model;
    Error error;
    if (!model_decode(bytes, length, &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

static const char *checked_as_utf8(const char *text)
{
    if (!text_is_utf8(text))
        model_value_refuse(&gbdt_type, "a name is not valid UTF-8");
    return text;
}

static void validate(const char *bytes, size_t length)
{
    Model model = decode(bytes, length);
    model_convert_text(&model, checked_as_utf8);
    model_value_check_options(&gbdt_type, model.options);
}

Datum model_value(const Model *model)
{
    bytea *value = model_value_allocate(&gbdt_type, model_encode(model, NULL));
    model_encode(model, VARDATA(value));
    return model_value_seal(&gbdt_type, value);
}

void model_convert_to_utf8(Model *model)
{
    model_convert_text(model, text_to_utf8);
}

Model model_in_utf8(Datum value)
{
    size_t length;
    const char *bytes = model_value_bytes(&gbdt_type, value, &length);
    return decode(bytes, length);
}

Model model_in_server_encoding(Datum value)
{
    Model model = model_in_utf8(value);
    model_convert_text(&model, text_from_utf8);
    return model;
}

char *model_feature_name(const Model *model, uint32_t feature)
{
    const Field *field = model_field_of(model, feature);
    return field_is_list(field->kind)
               ? psprintf("%s[%u]", field->name, field_subscript(field, feature))
               : pstrdup(field->name);
}

Datum irregpu_gbdt_model_in(PG_FUNCTION_ARGS)
{
    return model_value_in(&gbdt_type, fcinfo);
}

Datum irregpu_gbdt_model_out(PG_FUNCTION_ARGS)
{
    return model_value_out(&gbdt_type, fcinfo);
}

Datum irregpu_gbdt_model_recv(PG_FUNCTION_ARGS)
{
    return model_value_recv(&gbdt_type, fcinfo);
}

Datum irregpu_gbdt_model_send(PG_FUNCTION_ARGS)
{
    return model_value_send(fcinfo);
}
