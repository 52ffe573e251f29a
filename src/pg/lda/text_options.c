/*
 * How documents become words: the text search configuration, the limits on a word's frequency, and
 * the stop words, which are those of PostgreSQL's files and the user's own.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_ts_config.h"
#include "common/string.h"
#include "lda/model/spelling.h"
#include "lda/model/tokenizer.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "pg/lda/text_options.h"
#include "pg/models/model_value.h"
#include "pg/read/values.h"
#include "storage/fd.h"
#include "tsearch/ts_public.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#define DEFAULT_LANGUAGE "english"
#define NO_LANGUAGE "none"
#define STOP_FILE_TYPE "stop"
#define MAX_STOP_WORDS 1000000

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

static int by_bytes(const ListCell *left, const ListCell *right)
{
    CHECK_FOR_INTERRUPTS();
    return strcmp(lfirst(left), lfirst(right));
}

static List *installed_languages(void)
{
    char *folder = get_tsearch_config_filename(DEFAULT_LANGUAGE, STOP_FILE_TYPE);
    get_parent_directory(folder);
    List *languages = NIL;
    DIR *directory = AllocateDir(folder);
    for (const struct dirent *entry; (entry = ReadDir(directory, folder));) {
        size_t length = strspn(entry->d_name, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (length > 0 && strcmp(entry->d_name + length, "." STOP_FILE_TYPE) == 0)
            languages = lappend(languages, pnstrdup(entry->d_name, length));
    }
    FreeDir(directory);
    list_sort(languages, by_bytes);
    return languages;
}

/* The name that is returned comes from the folder, so no user's text gets into a path. */
static const char *find_language(const Option *option, JsonbValue *value, const List *installed)
{
    const char *name = option_text(option, value);
    if (pg_strcasecmp(name, NO_LANGUAGE) == 0)
        return NULL;
    const ListCell *cell;
    foreach (cell, installed)
        if (pg_strcasecmp(name, lfirst(cell)) == 0)
            return lfirst(cell);
    StringInfo hint = makeStringInfo();
    foreach (cell, installed)
        appendStringInfo(hint, "\"%s\", ", (const char *)lfirst(cell));
    option_refuse(option, value,
                  psprintf("Use one or several of %s\"" NO_LANGUAGE "\".", hint->data));
}

/* The files are in UTF-8. PostgreSQL's reader would fail on what the database's encoding lacks. */
static List *add_stop_file(List *words, const char *language)
{
    const char *path = get_tsearch_config_filename(language, STOP_FILE_TYPE);
    FILE *file = AllocateFile(path, "r");
    if (!file)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not open stop-word file \"%s\": %m", path),
                errhint("To do without, set the option language to \"" NO_LANGUAGE "\"."));
    for (StringInfo line = makeStringInfo(); pg_get_line_buf(file, line);) {
        char *word = pnstrdup(line->data, strcspn(line->data, " \t\r\n"));
        if (*word && text_is_utf8(word))
            words = lappend(words, word);
    }
    FreeFile(file);
    return words;
}

static List *language_stop_words(const Option *option, bool has_default)
{
    if (!option->given)
        return has_default ? add_stop_file(NIL, DEFAULT_LANGUAGE) : NIL;
    const List *names = option_one_or_several(option);
    const List *installed = installed_languages();
    List *read = NIL;
    List *words = NIL;
    const ListCell *cell;
    foreach (cell, names) {
        CHECK_FOR_INTERRUPTS();
        const char *language = find_language(option, lfirst(cell), installed);
        if (language && !list_member_ptr(read, language)) {
            read = lappend(read, unconstify(char *, language));
            words = add_stop_file(words, language);
        }
    }
    return words;
}

static List *add_lexemes(List *words, Oid config, const char *word)
{
    const Column column = {.type = TEXTOID, .kind = COLUMN_WORDS, .config = config};
    Text lexemes = value_as_blob(&column, CStringGetTextDatum(word));
    for (size_t at = 0; at < lexemes.length; at += strlen(lexemes.bytes + at) + 1)
        if (text_is_utf8(lexemes.bytes + at))
            words = lappend(words, pstrdup(lexemes.bytes + at));
    pfree(unconstify(char *, lexemes.bytes));
    return words;
}

static List *add_parts(List *words, const char *word, bool folds_accents)
{
    Tokenizer *tokenizer = palloc0(sizeof *tokenizer);
    tokenizer_start_text(tokenizer, word, strlen(word), folds_accents);
    while (tokenizer_advance(tokenizer))
        for (const Word *part = tokenizer->words; part < tokenizer->words + tokenizer->count;
             part++)
            if (part->length != strlen(word))
                words = lappend(words, pnstrdup(part->bytes, part->length));
    pfree(tokenizer);
    return words;
}

/* They have to match the documents' words, so they are stemmed or split as those are. */
static List *add_own_stop_words(List *words, const Option *option, Oid config,
                                const TextRules *rules)
{
    if (list_length(option->items) > MAX_STOP_WORDS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the option stop_words has %d words", list_length(option->items)),
                errhint("It may have %d. To drop rare words, set min_df.", MAX_STOP_WORDS));
    const ListCell *cell;
    foreach (cell, option->items) {
        CHECK_FOR_INTERRUPTS();
        const char *word = option_text(option, lfirst(cell));
        const char *utf8 = text_to_utf8(word);
        if (!*utf8 || strlen(utf8) > MAX_WORD_BYTES)
            option_refuse(option, lfirst(cell),
                          psprintf("A word has from 1 to %d bytes.", MAX_WORD_BYTES));
        words = lappend(words, unconstify(char *, utf8));
        if (OidIsValid(config))
            words = add_lexemes(words, config, word);
        else if (rules_use_tokenizer(rules))
            words = add_parts(words, utf8, rules->folds_accents);
    }
    return words;
}

static Names sorted_without_repeats(List *words)
{
    list_sort(words, by_bytes);
    Names names = {palloc(list_length(words) * sizeof(char *)), 0};
    const ListCell *cell;
    foreach (cell, words) {
        CHECK_FOR_INTERRUPTS();
        if (names.count == 0 || strcmp(names.items[names.count - 1], lfirst(cell)) != 0)
            names.items[names.count++] = lfirst(cell);
    }
    return names;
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
    List *words = language_stop_words(&options[LANGUAGE], rules_use_tokenizer(&rules));
    words = add_own_stop_words(words, &options[STOP_WORDS], config, &rules);
    rules.stop_words = sorted_without_repeats(words);
    return rules;
}
