#include "postgres.h"

#include "pg/compat.h"
#include "pg/job/client.h"
#include "pg/lda/type.h"
#include "utils/memutils.h"

PG_FUNCTION_INFO_V1(irregpu_lda_model_in);
PG_FUNCTION_INFO_V1(irregpu_lda_model_out);
PG_FUNCTION_INFO_V1(irregpu_lda_model_recv);
PG_FUNCTION_INFO_V1(irregpu_lda_model_send);

static void validate(const char *bytes, size_t length);

static const ModelType lda_type = {
    .format = &lda_format,
    .prefix = "lda:",
    .syntax_hint = "gpu_lda_train makes one.",
    .size_hint = "Use fewer topics, or a higher min_df.",
    .validate = validate,
};

TopicModel topic_model_from_bytes(const char *bytes, size_t length)
{
    TopicModel model;
    Error error;
    if (!topic_model_decode(bytes, length, &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

static void check_utf8(Names texts, const char *fault)
{
    for (uint32_t i = 0; i < texts.count; i++) {
        CHECK_FOR_INTERRUPTS();
        if (!text_is_utf8(texts.items[i]))
            model_value_refuse(&lda_type, fault);
    }
}

/* Nothing is converted, so a model loads even where the database's encoding lacks its words. */
static void validate(const char *bytes, size_t length)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu validation", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    TopicModel model = topic_model_from_bytes(bytes, length);
    const char *settings[] = {model.rules.config, model.options};
    check_utf8(model.words, "a word is not valid UTF-8");
    check_utf8(model.rules.stop_words, "a stop word is not valid UTF-8");
    check_utf8((Names){settings, COUNT_OF(settings)}, "its options are not valid UTF-8");
    model_value_check_options(&lda_type, model.options);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}

const char *topic_model_bytes(Datum value, size_t *length)
{
    return model_value_bytes(&lda_type, value, length);
}

TopicModel topic_model_of(Datum value)
{
    size_t length;
    const char *bytes = topic_model_bytes(value, &length);
    return topic_model_from_bytes(bytes, length);
}

Datum topic_model_value(const char *bytes, size_t length)
{
    bytea *value = model_value_allocate(&lda_type, length);
    memcpy(VARDATA(value), bytes, length);
    return model_value_seal(&lda_type, value);
}

Datum irregpu_lda_model_in(PG_FUNCTION_ARGS)
{
    return model_value_in(&lda_type, fcinfo);
}

Datum irregpu_lda_model_out(PG_FUNCTION_ARGS)
{
    return model_value_out(&lda_type, fcinfo);
}

Datum irregpu_lda_model_recv(PG_FUNCTION_ARGS)
{
    return model_value_recv(&lda_type, fcinfo);
}

Datum irregpu_lda_model_send(PG_FUNCTION_ARGS)
{
    return model_value_send(fcinfo);
}
