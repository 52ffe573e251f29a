#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_ts_config.h"
#include "lda/model/spelling.h"
#include "nodes/value.h"
#include "pg/lda/stop_words.h"
#include "pg/lda/text_options.h"
#include "pg/models/utf8.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

/* Far more than two quoted names take. Splitting a name is quadratic, and cannot be cancelled. */
#define MAX_CONFIG_BYTES 4096

enum { LANGUAGE, STOP_WORDS, CONFIG, MIN_DF, MAX_DF, MIN_LENGTH, FOLD_ACCENTS };

void text_options_declare(Option options[TEXT_OPTIONS])
{
    options[LANGUAGE] = (Option){.key = "language", .kind = OPTION_JSON};
    options[STOP_WORDS] = (Option){.key = "stop_words", .kind = OPTION_LIST};
    options[CONFIG] = (Option){.key = "config", .kind = OPTION_JSON};
    options[MIN_DF] = (Option){.key = "min_df", .kind = OPTION_JSON, .most = INFINITY};
    options[MAX_DF] =
        (Option){.key = "max_df", .kind = OPTION_JSON, .excludes_least = true, .most = UINT32_MAX};
    options[MIN_LENGTH] = (Option){"min_length", WHOLE(2, 1, MAX_TOKEN_CHARACTERS)};
    options[FOLD_ACCENTS] = (Option){"fold_accents", SWITCH(true)};
}

static DocumentFrequency frequency_of(const Option *option, bool one_is_a_share)
{
    if (!option->given)
        return (DocumentFrequency){0};
    double value = option_number(option, option->json);
    if (value > 1 && value != rint(value))
        option_refuse(option, option->json,
                      "Use a whole number of documents, or a share of them between 0 and 1.");
    return (DocumentFrequency){value, value < 1 || (value == 1 && one_is_a_share), true};
}

Pruning text_options_pruning(const Option options[TEXT_OPTIONS])
{
    return (Pruning){frequency_of(&options[MIN_DF], false), frequency_of(&options[MAX_DF], true)};
}

static Oid find_config(const char *name)
{
    List *parts;
    if (strlen(name) > MAX_CONFIG_BYTES || !SplitIdentifierString(pstrdup(name), '.', &parts) ||
        !parts || list_length(parts) > 2)
        return InvalidOid;
    ListCell *cell;
    foreach (cell, parts)
        lfirst(cell) = makeString(lfirst(cell));
    return get_ts_config_oid(parts, true);
}

Oid config_of_rules(const TextRules *rules)
{
    if (!*rules->config)
        return InvalidOid;
    const char *name = text_from_utf8(rules->config);
    Oid config = find_config(name);
    if (!OidIsValid(config))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("the model's text search configuration %s does not exist", name),
                errhint("Create it as it was in training, or pass the documents as tsvector."));
    return config;
}

static Oid config_of_option(const Option *option)
{
    if (!option->given)
        return InvalidOid;
    const char *name = option_text(option, option->json);
    Oid config = find_config(name);
    if (!OidIsValid(config))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("text search configuration \"%s\" does not exist", name),
                errhint("The option config takes a name from pg_ts_config, such as \"english\"."));
    return config;
}

/* With its schema, so that the model does not depend on search_path. */
static const char *config_name(Oid config)
{
    HeapTuple tuple = SearchSysCache1(TSCONFIGOID, ObjectIdGetDatum(config));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for text search configuration %u", config);
    Form_pg_ts_config row = (Form_pg_ts_config)GETSTRUCT(tuple);
    const char *name =
        quote_qualified_identifier(get_namespace_name(row->cfgnamespace), NameStr(row->cfgname));
    ReleaseSysCache(tuple);
    return name;
}

static void refuse_if_given(const Option *option, const char *other_words)
{
    if (option->given)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the option \"%s\" has no effect on %s", option->key, other_words),
                errhint("It is for a text column without the option config. Leave it out."));
}

TextRules text_options_rules(const Option options[TEXT_OPTIONS], DocumentForm form)
{
    Oid config = config_of_option(&options[CONFIG]);
    TextRules rules = {.form = form,
                       .config = OidIsValid(config) ? text_to_utf8(config_name(config)) : "",
                       .min_length = (uint8_t)options[MIN_LENGTH].number,
                       .folds_accents = options[FOLD_ACCENTS].is_on};
    if (!rules_use_tokenizer(&rules)) {
        const char *other_words = form == FORM_TEXT ? "a text search configuration's words"
                                                    : "words that are already split";
        refuse_if_given(&options[MIN_LENGTH], other_words);
        refuse_if_given(&options[FOLD_ACCENTS], other_words);
    }
    rules.stop_words = stop_words_of(&options[LANGUAGE], &options[STOP_WORDS], config, &rules);
    return rules;
}
