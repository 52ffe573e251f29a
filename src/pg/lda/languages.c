#include "postgres.h"

#include "common/string.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "pg/lda/languages.h"
#include "pg/lda/stop_lists.h"
#include "pg/models/model_value.h"
#include "storage/fd.h"
#include "tsearch/ts_public.h"

#define ANY_LANGUAGE "auto"
#define NO_LANGUAGE "none"
#define STOP_FILE_TYPE "stop"

static int by_bytes(const ListCell *left, const ListCell *right)
{
    CHECK_FOR_INTERRUPTS();
    return strcmp(lfirst(left), lfirst(right));
}

Names sorted_without_repeats(List *words)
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

/* The files are in UTF-8. PostgreSQL's reader would fail on what the database's encoding lacks. */
static List *read_stop_file(const char *language, bool must_exist)
{
    const char *path = get_tsearch_config_filename(language, STOP_FILE_TYPE);
    FILE *file = AllocateFile(path, "r");
    if (!file && errno == ENOENT && !must_exist)
        return NIL;
    if (!file)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not open stop-word file \"%s\": %m", path),
                errhint("To do without, set the option language to \"" NO_LANGUAGE "\"."));
    List *words = NIL;
    for (StringInfo line = makeStringInfo(); pg_get_line_buf(file, line);) {
        char *word = pnstrdup(line->data, strcspn(line->data, " \t\r\n"));
        if (*word && text_is_utf8(word))
            words = lappend(words, word);
    }
    FreeFile(file);
    return words;
}

static List *add_spaced(List *words, const char *spaced)
{
    for (const char *space; (space = strchr(spaced, ' ')); spaced = space + 1)
        words = lappend(words, pnstrdup(spaced, space - spaced));
    return words;
}

/* A name without a list of the extension's is that of a file which someone has installed. */
static Language language_named(const char *name)
{
    OwnStopList own = {name, "", .has_file = true};
    for (int i = 0; i < stop_list_count; i++)
        own = strcmp(name, stop_lists[i].language) == 0 ? stop_lists[i] : own;
    List *words = add_spaced(read_stop_file(name, own.has_file), own.words);
    return (Language){name, sorted_without_repeats(words), .folds_accents = own.folds_accents};
}

static bool has_language(const TextRules *rules, const char *name)
{
    for (uint32_t i = 0; i < rules->language_count; i++)
        if (strcmp(rules->languages[i].name, name) == 0)
            return true;
    return false;
}

void add_candidate_languages(TextRules *rules)
{
    Language *languages = palloc(MAX_LANGUAGES * sizeof *languages);
    for (uint32_t i = 0; i < rules->language_count; i++)
        languages[i] = rules->languages[i];
    rules->languages = languages;
    for (int i = 0; i < stop_list_count && rules->language_count < MAX_LANGUAGES; i++)
        if (!has_language(rules, stop_lists[i].language)) {
            languages[rules->language_count++] = language_named(stop_lists[i].language);
            rules->candidate_count++;
        }
}

static Names installed_languages(void)
{
    List *languages = NIL;
    for (int i = 0; i < stop_list_count; i++)
        languages = lappend(languages, unconstify(char *, stop_lists[i].language));
    char *folder = get_tsearch_config_filename(stop_lists[0].language, STOP_FILE_TYPE);
    get_parent_directory(folder);
    DIR *directory = AllocateDir(folder);
    for (const struct dirent *entry; (entry = ReadDir(directory, folder));) {
        size_t length = strspn(entry->d_name, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (length > 0 && strcmp(entry->d_name + length, "." STOP_FILE_TYPE) == 0)
            languages = lappend(languages, pnstrdup(entry->d_name, length));
    }
    FreeDir(directory);
    return sorted_without_repeats(languages);
}

/* The name that is returned is an installed one, so no user's text gets into a path. */
static const char *find_language(const Option *option, JsonbValue *value, Names installed)
{
    const char *name = option_text(option, value);
    if (pg_strcasecmp(name, NO_LANGUAGE) == 0)
        return NULL;
    StringInfo hint = makeStringInfo();
    for (uint32_t i = 0; i < installed.count; i++) {
        if (pg_strcasecmp(name, installed.items[i]) == 0)
            return installed.items[i];
        appendStringInfo(hint, "\"%s\", ", installed.items[i]);
    }
    option_refuse(option, value,
                  psprintf("Use \"" ANY_LANGUAGE
                           "\" by itself, or one or several of %s\"" NO_LANGUAGE "\".",
                           hint->data));
}

static void add_named_languages(TextRules *rules, const Option *option, const List *names)
{
    Names installed = installed_languages();
    rules->languages = palloc(MAX_LANGUAGES * sizeof *rules->languages);
    const ListCell *cell;
    foreach (cell, names) {
        CHECK_FOR_INTERRUPTS();
        const char *name = find_language(option, lfirst(cell), installed);
        if (!name || has_language(rules, name))
            continue;
        if (rules->language_count == MAX_LANGUAGES)
            option_refuse(option, lfirst(cell),
                          psprintf("Name at most %d languages.", MAX_LANGUAGES));
        Language *language = &rules->languages[rules->language_count++];
        *language = language_named(name);
        language->is_usual = true;
        rules->usually_folds &= language->folds_accents;
    }
}

void set_languages(TextRules *rules, const Option *option)
{
    const List *names = option->given ? option_one_or_several(option) : NIL;
    rules->recognizes_languages =
        option->given ? list_length(names) == 1 &&
                            pg_strcasecmp(option_text(option, linitial(names)), ANY_LANGUAGE) == 0
                      : rules_use_tokenizer(rules);
    rules->usually_folds = true;
    if (rules->recognizes_languages) {
        add_candidate_languages(rules);
        rules->borrowed_words = sorted_without_repeats(add_spaced(NIL, borrowed_stop_words));
    } else if (names) {
        add_named_languages(rules, option, names);
    }
    if (rules->language_count > 0)
        rules->false_friends = sorted_without_repeats(add_spaced(NIL, false_friends));
    /* Where no language is named, the engine decides from the text. */
    rules->usually_folds &=
        !rules_use_tokenizer(rules) || (!rules->recognizes_languages && rules->language_count > 0);
}

static List *add_names(List *words, Names names)
{
    for (uint32_t i = 0; i < names.count; i++) {
        CHECK_FOR_INTERRUPTS();
        words = lappend(words, unconstify(char *, names.items[i]));
    }
    return words;
}

Names usual_stop_words(const TextRules *rules)
{
    if (rules->language_count == 0)
        return rules->stop_words;
    List *words = add_names(NIL, rules->stop_words);
    for (uint32_t i = 0; i < rules->language_count; i++)
        if (rules->languages[i].is_usual)
            words = add_names(words, rules->languages[i].stop_words);
    return sorted_without_repeats(words);
}
