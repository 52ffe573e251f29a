#include "postgres.h"

#include "common/unicode_norm.h"
#include "mb/pg_wchar.h"
#include "pg/connection/client.h"
#include "pg/lda/type.h"
#include "pg/read/values.h"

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

static void append_codes(StringInfo text, const pg_wchar *codes)
{
    for (; *codes; codes++) {
        unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN];
        unicode_to_utf8(*codes, bytes);
        appendBinaryStringInfo(text, (char *)bytes, pg_utf_mblen(bytes));
    }
}

/* As its letter with any other accents, and then its tone. */
static void append_with_tone_apart(StringInfo text, pg_wchar code)
{
    enum { GRAVE = 0x300, ACUTE = 0x301, TILDE = 0x303, HOOK = 0x309, DOT_BELOW = 0x323 };
    pg_wchar tone[2] = {0};
    pg_wchar *parts = unicode_normalize(UNICODE_NFD, (pg_wchar[]){code, 0});
    pg_wchar *kept = parts;
    for (const pg_wchar *part = parts; *part; part++)
        if (!*tone && (*part == GRAVE || *part == ACUTE || *part == TILDE || *part == HOOK ||
                       *part == DOT_BELOW))
            *tone = *part;
        else
            *kept++ = *part;
    *kept = 0;
    append_codes(text, unicode_normalize(UNICODE_NFC, parts));
    append_codes(text, tone);
}

static bool encoding_holds(const char *utf8)
{
    return strcmp(text_to_utf8(text_from_any_bytes((Text){utf8, strlen(utf8)}).bytes), utf8) == 0;
}

/* Words are composed, but WIN1258 writes most of Vietnamese's tones as characters of their own. */
static const char *respelled(const char *word)
{
    if (GetDatabaseEncoding() != PG_WIN1258)
        return word;
    StringInfo text = makeStringInfo();
    while (*word) {
        CHECK_FOR_INTERRUPTS();
        const char *character = pnstrdup(word, pg_utf_mblen((const unsigned char *)word));
        if (encoding_holds(character))
            appendStringInfoString(text, character);
        else
            append_with_tone_apart(text, utf8_to_unicode((const unsigned char *)character));
        word += strlen(character);
    }
    return text->data;
}

bool word_fits_encoding(const char *word)
{
    return encoding_holds(respelled(word));
}

const char *word_from_utf8(const char *word)
{
    return text_from_utf8(respelled(word));
}
