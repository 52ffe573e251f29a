#include "postgres.h"

#include "pg/connection/client.h"
#include "pg/gbdt/type.h"

static void validate(Bytes bytes);

static const ModelType gbdt_type = {
    .format = &gbdt_format,
    .prefix = "gbdt:",
    .syntax_hint = "For XGBoost's JSON, use gpu_gbdt_from_xgboost.",
    .size_hint = "Use fewer or shallower trees.",
    .validate = validate,
};

DEFINE_MODEL_TYPE(gbdt_model, &gbdt_type)

Model model_from_bytes(Bytes bytes)
{
    Model model;
    Error error;
    if (!model_decode(bytes.data, bytes.size, &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

static const char *checked_as_utf8(const char *text)
{
    if (!text_is_utf8(text))
        model_value_refuse(&gbdt_type, "a name is not valid UTF-8");
    return text;
}

static void validate(Bytes bytes)
{
    Model model = model_from_bytes(bytes);
    model_convert_text(&model, checked_as_utf8);
    model_value_check_options(&gbdt_type, model.options);
}

Datum model_value(const Model *model)
{
    bytea *value = model_value_allocate(&gbdt_type, model_encode(model, NULL));
    model_encode(model, VARDATA(value));
    return model_value_seal(&gbdt_type, value);
}

Model model_in_utf8(Datum value)
{
    return model_from_bytes(model_value_bytes(&gbdt_type, value));
}

Model model_in_server_encoding(Datum value)
{
    Model model = model_in_utf8(value);
    model_convert_text(&model, text_from_utf8);
    return model;
}

char *model_feature_name(const Model *model, uint32_t feature)
{
    char *name = palloc(feature_name_size(model_field_of(model, feature)));
    model_spell_feature(model, feature, name);
    return name;
}
