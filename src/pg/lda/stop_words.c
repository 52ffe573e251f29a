#include "postgres.h"

#include "common/string.h"
#include "lda/model/spelling.h"
#include "lda/model/tokenizer.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "pg/lda/stop_words.h"
#include "pg/models/utf8.h"
#include "pg/read/blobs.h"
#include "storage/fd.h"
#include "tsearch/ts_public.h"
#include "utils/builtins.h"

#define DEFAULT_LANGUAGE "english"
#define NO_LANGUAGE "none"
#define STOP_FILE_TYPE "stop"
#define MAX_STOP_WORDS 1000000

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

/* They have to meet the documents' words, so they are stemmed or split as those are. */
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

Names stop_words_of(const Option *language, const Option *own, Oid config, const TextRules *rules)
{
    List *words = language_stop_words(language, rules_use_tokenizer(rules));
    return sorted_without_repeats(add_own_stop_words(words, own, config, rules));
}
