#include "postgres.h"

#include "pg/connection/client.h"
#include "pg/lda/type.h"

static void validate(Bytes bytes);

static const ModelType lda_type = {
    .format = &lda_format,
    .prefix = "lda:",
    .syntax_hint = "gpu_lda_train makes one.",
    .size_hint = "Use fewer topics, or a higher min_df.",
    .validate = validate,
};

DEFINE_MODEL_TYPE(lda_model, &lda_type)

TopicModel topic_model_from_bytes(Bytes bytes)
{
    TopicModel model;
    Error error;
    if (!topic_model_decode(bytes.data, bytes.size, &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

TextRules topic_rules_from_bytes(Bytes bytes)
{
    TextRules rules;
    Error error;
    if (!topic_model_decode_rules(bytes.data, bytes.size, &backend_arena, &rules, &error))
        client_report(ERROR, &error);
    return rules;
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
static void validate(Bytes bytes)
{
    TopicModel model = topic_model_from_bytes(bytes);
    const char *settings[] = {model.rules.config, model.options};
    check_utf8(model.words, "a word is not valid UTF-8");
    const TextRules *rules = &model.rules;
    check_utf8(rules->stop_words, "a stop word is not valid UTF-8");
    for (uint32_t i = 0; i < rules->language_count; i++)
        check_utf8(rules->languages[i].stop_words, "a stop word is not valid UTF-8");
    check_utf8(rules->common_words, "a common word is not valid UTF-8");
    check_utf8((Names){settings, COUNT_OF(settings)}, "its options are not valid UTF-8");
    model_value_check_options(&lda_type, model.options);
}

Bytes topic_model_bytes(Datum value)
{
    return model_value_bytes(&lda_type, value);
}

TopicModel topic_model_of(Datum value)
{
    return topic_model_from_bytes(topic_model_bytes(value));
}

Datum topic_model_value(Bytes bytes)
{
    bytea *value = model_value_allocate(&lda_type, bytes.size);
    cancellable_copy(VARDATA(value), bytes.data, bytes.size);
    return model_value_seal(&lda_type, value);
}
