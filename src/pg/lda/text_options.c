/* The options that say how documents become words, as rules for the engine. */
#include "postgres.h"

#include <math.h>

#include "lda/text/tokenizer.h"
#include "miscadmin.h"
#include "pg/lda/languages.h"
#include "pg/lda/stems.h"
#include "pg/lda/text_options.h"
#include "pg/models/model_value.h"
#include "pg/read/values.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#define MAX_STOP_WORDS 1000000
#define MAX_SEED_WORDS 100000

enum {
    LANGUAGE,
    STOP_WORDS,
    CONFIG,
    MIN_DF,
    MAX_DF,
    MIN_LENGTH,
    FOLD_ACCENTS,
    MARKUP,
    PHRASES,
    SEED_WORDS
};

enum { STRIP_MARKUP, KEEP_MARKUP };

void pruning_options_declare(Option options[PRUNING_OPTIONS])
{
    options[0] = (Option){.key = "min_df", .kind = OPTION_JSON, .most = INFINITY};
    options[1] =
        (Option){.key = "max_df", .kind = OPTION_JSON, .excludes_least = true, .most = UINT32_MAX};
}

void text_options_declare(Option options[TEXT_OPTIONS])
{
    options[LANGUAGE] = (Option){.key = "language", .kind = OPTION_JSON};
    options[STOP_WORDS] = (Option){.key = "stop_words", .kind = OPTION_LIST};
    options[CONFIG] = (Option){.key = "config", .kind = OPTION_JSON};
    pruning_options_declare(options + MIN_DF);
    options[MIN_LENGTH] = (Option){"min_length", WHOLE(2, 1, MAX_TOKEN_CHARACTERS)};
    options[FOLD_ACCENTS] = (Option){"fold_accents", SWITCH(true)};
    static const char *const markups[] = {"strip", "keep", NULL};
    options[MARKUP] = (Option){"markup", CHOICE(markups)};
    options[PHRASES] = (Option){"phrases", SWITCH(false)};
    options[SEED_WORDS] = (Option){.key = "seed_words", .kind = OPTION_LIST};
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

Pruning pruning_of_options(const Option options[PRUNING_OPTIONS])
{
    return (Pruning){frequency_of(&options[0], false), frequency_of(&options[1], true)};
}

Pruning text_options_pruning(const Option options[TEXT_OPTIONS])
{
    return pruning_of_options(options + MIN_DF);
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

/* The word is read as if it stood in a sentence, so that "WHO" is an acronym. */
static List *tokens_of(const char *word, const TextRules *rules)
{
    const char *text = psprintf("%s, a", word);
    Tokenizer *tokenizer = palloc0(sizeof *tokenizer);
    List *tokens = NIL;
    tokenizer_start_text(tokenizer, text, strlen(text), rules);
    while (tokenizer_advance(tokenizer))
        for (size_t i = 0; i < tokenizer->count; i++)
            if (!is_break(tokenizer->words[i]))
                tokens = lappend(tokens,
                                 pnstrdup(tokenizer->words[i].bytes, tokenizer->words[i].length));
    pfree(tokenizer);
    return list_delete_last(tokens);
}

static char *word_in_utf8(const Option *option, JsonbValue *value)
{
    CHECK_FOR_INTERRUPTS();
    const char *utf8 = text_to_utf8(option_text(option, value));
    if (!*utf8 || strlen(utf8) > MAX_WORD_BYTES)
        option_refuse(option, value, psprintf("A word has from 1 to %d bytes.", MAX_WORD_BYTES));
    return unconstify(char *, utf8);
}

static void check_word_count(const Option *option, int count, int most, const char *advice)
{
    if (count > most)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the option %s has %d words", option->key, count),
                errhint("It may have %d. %s", most, advice));
}

/* They have to match the documents' words, so they are split or parsed as those are. */
static Names own_stop_words(const Option *option, Oid config, const TextRules *rules)
{
    check_word_count(option, list_length(option->items), MAX_STOP_WORDS,
                     "To drop rare words, set min_df.");
    List *words = NIL;
    const ListCell *cell;
    foreach (cell, option->items) {
        words = lappend(words, word_in_utf8(option, lfirst(cell)));
        if (rules_use_tokenizer(rules)) {
            const List *tokens = tokens_of(llast(words), rules);
            const ListCell *token;
            foreach (token, tokens)
                words = lappend(words, asc_tolower(lfirst(token), strlen(lfirst(token))));
        } else if (OidIsValid(config)) {
            words = add_lexemes(words, config, option_text(option, lfirst(cell)));
        }
    }
    return sorted_without_repeats(words);
}

/* What the engine is to look for: a text for each seed, or for each of its lexemes. */
static List *texts_of_seed(const Option *option, JsonbValue *value, Oid config,
                           const TextRules *rules)
{
    char *seed = word_in_utf8(option, value);
    List *words = rules_use_tokenizer(rules) ? tokens_of(seed, rules)
                  : OidIsValid(config)       ? add_lexemes(NIL, config, option_text(option, value))
                                             : NIL;
    if (!words || !rules_use_tokenizer(rules))
        return words ? words : list_make1(seed);
    StringInfo text = makeStringInfo();
    const ListCell *cell;
    foreach (cell, words)
        appendStringInfo(text, "%s%s", text->len ? " " : "", (const char *)lfirst(cell));
    return list_make1(text->data);
}

/* A seed of one word is kept whatever the stop lists say, but not the "of" in a longer one. */
static void set_seeds(TextRules *rules, const Option *option, Oid config)
{
    if (list_length(option->items) > MAX_TOPICS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the option seed_words has %d arrays", list_length(option->items)),
                errhint("Give at most one for each topic."));
    List *texts = NIL;
    List *topics = NIL;
    List *kept = NIL;
    const ListCell *array;
    foreach (array, option->items) {
        JsonbValue *value = lfirst(array);
        if (value->type != jbvBinary || json_is_object(value))
            option_refuse(
                option, value,
                "Give an array of words for each topic, as in [[\"refund\", \"invoice\"], "
                "[], [\"parcel\"]].");
        const ListCell *seed;
        foreach (seed, option_items(option, value)) {
            texts = list_concat(texts, texts_of_seed(option, lfirst(seed), config, rules));
            check_word_count(option, list_length(texts), MAX_SEED_WORDS, "A few to a topic do.");
        }
        while (list_length(topics) < list_length(texts))
            topics = lappend_int(topics, foreach_current_index(array));
    }
    Seeds *seeds = &rules->seeds;
    *seeds = (Seeds){{palloc(list_length(texts) * sizeof(char *)), list_length(texts)},
                     palloc(list_length(texts) * sizeof(uint32_t)),
                     list_length(option->items)};
    for (int i = 0; i < list_length(texts); i++) {
        seeds->texts.items[i] = list_nth(texts, i);
        seeds->topics[i] = list_nth_int(topics, i);
        if (!rules_use_tokenizer(rules) ||
            (!strchr(seeds->texts.items[i], ' ') && !is_break(word_of(seeds->texts.items[i]))))
            kept = lappend(kept, list_nth(texts, i));
    }
    rules->kept_words = sorted_without_repeats(kept);
}

static void refuse_if_given(const Option *option, const char *other_words, const char *suited)
{
    if (option->given)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the option \"%s\" has no effect on %s", option->key, other_words),
                errhint("It is for %s. Leave it out.", suited));
}

static void refuse_idle_options(const Option options[TEXT_OPTIONS], const TextRules *rules)
{
    bool is_text = rules->form == FORM_TEXT;
    const char *other_words = is_text ? "the words of a configuration that parses the text itself"
                                      : "words that are already split";
    const char *suited = is_text ? "the tokenizer's words" : "a text column";
    if (!is_text && options[MARKUP].choice == STRIP_MARKUP)
        refuse_if_given(&options[MARKUP], other_words, suited);
    if (rules_use_tokenizer(rules))
        return;
    refuse_if_given(&options[MIN_LENGTH], other_words, suited);
    refuse_if_given(&options[FOLD_ACCENTS], other_words, suited);
    if (options[PHRASES].is_on)
        refuse_if_given(&options[PHRASES], other_words, suited);
}

TextRules text_options_rules(const Option options[TEXT_OPTIONS], DocumentForm form)
{
    Oid config = config_of_option(&options[CONFIG]);
    bool has_config = OidIsValid(config);
    TextRules rules = {
        .form = form,
        .config = has_config ? text_to_utf8(config_name(config)) : "",
        .min_length = (uint8_t)options[MIN_LENGTH].number,
        .folds_accents = options[FOLD_ACCENTS].is_on,
        /* Later text has to be parsed just as that of the training's tsvectors or stems was. */
        .strips_markup =
            options[MARKUP].choice == STRIP_MARKUP && (form == FORM_TEXT || !has_config),
        .keeps_terms = true,
        .stems_tokens = form == FORM_TEXT && has_config && config_stems_tokens(config),
        .folds_by_language = !options[FOLD_ACCENTS].given,
        .joins_phrases = options[PHRASES].is_on};
    refuse_idle_options(options, &rules);
    set_languages(&rules, &options[LANGUAGE]);
    rules.stop_words = own_stop_words(&options[STOP_WORDS], config, &rules);
    set_seeds(&rules, &options[SEED_WORDS], config);
    return rules;
}
