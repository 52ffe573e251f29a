/* Drops the words that are in too few or too many documents: the options min_df and max_df. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lda/corpus/raw.h"

/*
 * The defaults apply only to text, and only if there is enough to tell rare words from common ones.
 */
#define DEFAULT_MIN_DF 3
#define DEFAULT_MAX_DF 0.5
#define MIN_DOCUMENTS_TO_PRUNE 100
#define MIN_WORDS_TO_PRUNE 1000

/* In fewer documents, a word may be in most by chance. */
#define MIN_DOCUMENTS_TO_SAMPLE 20
#define KNOWN_TOKENS_PER_NEW 3

#define NAMED_WORDS 8
#define MAX_NAMED_BYTES 48
#define MAX_LIST_BYTES 220 /* what a detail has room for */

/* Bounds on the number of documents that a word is in. */
typedef struct Bounds {
    double least;
    double most;
} Bounds;

static bool is_within(const Term *term, Bounds bounds)
{
    return term->frequency > 0 &&
           (term->is_seed || (!term->is_common && term->documents >= bounds.least &&
                              term->documents <= bounds.most));
}

/* Of the new terms. */
static uint32_t count_within(Terms terms, Bounds bounds)
{
    uint32_t count = 0;
    for (uint32_t i = terms.earlier_count; i < terms.count; i++)
        count += is_within(&terms.items[i], bounds);
    return count;
}

static double in_documents(DocumentFrequency bound, uint32_t documents, double otherwise)
{
    if (!bound.is_given)
        return otherwise;
    double count = bound.is_share ? bound.value * documents : bound.value;
    /* 0.07 of 100 documents is 7, though the product is a little more. */
    return fabs(count - rint(count)) <= count * 2 * DBL_EPSILON ? rint(count) : count;
}

/*
 * A model of format 1 does not know which words it left out as common. If the documents are mostly
 * in its words, they are on its subjects, and a word that most of them have is one of those.
 */
static bool shows_common_words(const TopicModel *earlier, Terms terms, uint32_t documents)
{
    uint64_t tokens[2] = {0};
    for (uint32_t i = 0; i < terms.count; i++)
        tokens[i < terms.earlier_count] += terms.items[i].frequency;
    return earlier->format_version == 1 && documents >= MIN_DOCUMENTS_TO_SAMPLE &&
           tokens[true] >= KNOWN_TOKENS_PER_NEW * tokens[false];
}

/*
 * Applies as many of the default bounds as leave some word, and returns whether there is enough
 * text for any. The default share is of the documents that have words. A few documents that are
 * added to an earlier model's count as part of those, so that a new subject may fill them.
 */
static bool apply_defaults(const TableReader *reader, Pruning pruning, Terms terms, Bounds *bounds)
{
    const Bounds given = *bounds;
    const TopicModel *earlier = reader->earlier;
    uint32_t documents = 0;
    for (uint32_t i = 0; i < reader->raw.count; i++)
        documents += reader->raw.lengths[i] > 0;
    uint32_t all = GREATER(documents, earlier ? earlier->documents : 0);
    if (all < MIN_DOCUMENTS_TO_PRUNE ||
        terms.earlier_count + count_within(terms, (Bounds){0, INFINITY}) < MIN_WORDS_TO_PRUNE)
        return false;
    documents = earlier && shows_common_words(earlier, terms, documents) ? documents : all;
    double least = pruning.least.is_given ? given.least : DEFAULT_MIN_DF;
    double most = pruning.most.is_given ? given.most : DEFAULT_MAX_DF * documents;
    const Bounds choices[] = {{least, most}, {least, given.most}, {given.least, most}};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (earlier || count_within(terms, choices[i]) > 0) {
            *bounds = choices[i];
            break;
        }
    return true;
}

/* A notice is in the server's encoding. If that is not UTF-8, only ASCII is sure to be valid. */
static bool can_be_named(const Assignment *assignment, const char *word)
{
    uint8_t last = assignment->has_other_encoding ? '~' : UINT8_MAX;
    size_t length = 0;
    while ((uint8_t)word[length] >= ' ' && (uint8_t)word[length] <= last)
        length++;
    return !word[length] && length <= MAX_NAMED_BYTES && utf8_is_valid(word, length);
}

static bool is_commoner(const Term *a, const Term *b)
{
    return a->documents != b->documents ? a->documents > b->documents
                                        : strcmp(a->spelling, b->spelling) < 0;
}

void detail_words(const Assignment *assignment, Error *notice, const char *label, Names words,
                  uint32_t all)
{
    char list[MAX_LIST_BYTES];
    uint32_t named = 0;
    for (uint32_t i = 0, length = 0; i < words.count; i++)
        if (can_be_named(assignment, words.items[i]) &&
            length + strlen(words.items[i]) + sizeof ", \"\"" <= sizeof list)
            length += snprintf(list + length, sizeof list - length, "%s\"%s\"", named++ ? ", " : "",
                               words.items[i]);
    if (named > 0)
        error_detail(notice, "%s: %s%s.", label, list, named < all ? " and others" : "");
}

static void report_common_words(Assignment *assignment, Terms terms, double most)
{
    const Term *named[NAMED_WORDS + 1];
    uint32_t named_count = 0;
    uint32_t dropped = 0;
    bool are_all_in_most = true;
    for (const Term *term = terms.items; term < terms.items + terms.count; term++) {
        if (!term->is_common || !term->spelling)
            continue;
        dropped++;
        are_all_in_most &= term->documents > most;
        if (!can_be_named(assignment, term->spelling))
            continue;
        uint32_t place = named_count;
        for (; place > 0 && is_commoner(term, named[place - 1]); place--)
            named[place] = named[place - 1];
        named[place] = term;
        named_count = LESSER(named_count + 1, NAMED_WORDS);
    }
    if (dropped == 0)
        return;
    Error notice = error_make(
        SQLSTATE_SUCCESS, "left out %u %s in more than %g%% of the documents%s", dropped,
        dropped == 1 ? "word that is" : "words that are", 100 * DEFAULT_MAX_DF,
        are_all_in_most ? "" : ", equally common in every subject, or there only for grammar");
    const char *words[NAMED_WORDS];
    for (uint32_t i = 0; i < named_count; i++)
        words[i] = named[i]->spelling;
    detail_words(assignment, &notice, "Left out", (Names){words, named_count}, dropped);
    error_hint(&notice, "To keep every common word, set the option max_df to 1.");
    assignment_add_notice(assignment, &notice);
}

static const char *hint_for_no_tokens(const RawCorpus *raw, const TextRules *rules)
{
    if (rules->form == FORM_TEXT && *rules->config)
        return "The documents are empty, or the text search configuration and the option "
               "stop_words drop all their words.";
    if (rules->form == FORM_COUNTS)
        return "Every word is empty, has the count 0, or is among the option stop_words.";
    if (rules->form != FORM_TEXT)
        return raw->tokens_seen ? "Every word is among the option stop_words, or is not UTF-8."
                                : "Every document is NULL or empty.";
    return raw->tokens_seen ? "Every word is a stop word or too short. See the options language, "
                              "stop_words and min_length."
                            : "Every document is NULL or empty, or has no letters.";
}

static void refuse_no_words(Monitor *monitor, const RawCorpus *raw, const TextRules *rules,
                            Terms terms, Bounds bounds)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE, "no word is left in the documents");
    uint32_t words = count_within(terms, (Bounds){0, INFINITY});
    uint32_t rare = words - count_within(terms, (Bounds){bounds.least, INFINITY});
    if (words == 0) {
        bool may_be_markup = rules->form == FORM_TEXT && rules->strips_markup;
        error_hint(&error, "%s%s", hint_for_no_tokens(raw, rules),
                   may_be_markup ? " Markup is removed first, unless you set \"markup\": \"keep\"."
                                 : "");
    } else {
        error_detail(&error, "Of %u words in %u documents, min_df drops %u and max_df drops %u.",
                     words, raw->count, rare, words - rare);
        error_hint(&error, "%s",
                   rare == words ? "Lower the option min_df."
                   : rare == 0   ? "Raise the option max_df."
                                 : "Lower the option min_df, or raise max_df.");
    }
    monitor_fail(monitor, &error);
}

bool prune_terms(const TableReader *reader, Pruning pruning, Terms terms, uint32_t *kept)
{
    const RawCorpus *raw = &reader->raw;
    Monitor *monitor = reader_monitor(reader);
    uint32_t all = GREATER(raw->count, reader->earlier ? reader->earlier->documents : 0);
    Bounds bounds = {in_documents(pruning.least, raw->count, 0),
                     in_documents(pruning.most, all, INFINITY)};
    if (bounds.least > bounds.most)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE, "Lower min_df, or raise max_df.",
                              "min_df means %g documents, which is more than max_df's %g",
                              bounds.least, bounds.most);
    bool has_defaults =
        reader->rules->form == FORM_TEXT && apply_defaults(reader, pruning, terms, &bounds);
    if (!reader->earlier && count_within(terms, bounds) == 0) {
        refuse_no_words(monitor, raw, reader->rules, terms, bounds);
        return false;
    }
    Term *new_terms = terms.items + terms.earlier_count;
    for (Term *term = new_terms; term < terms.items + terms.count; term++) {
        term->is_common |= term->documents > bounds.most && !term->is_seed;
        term->frequency = is_within(term, bounds) || term->is_common ? term->frequency : 0;
    }
    if (has_defaults && !pruning.most.is_given && !mark_common_words(reader, terms))
        return false;
    for (Term *term = new_terms; term < terms.items + terms.count; term++)
        term->frequency = term->is_common ? 0 : term->frequency;
    *kept = count_within(terms, bounds);
    if (terms.earlier_count + *kept > MAX_VOCABULARY)
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED,
                              "Raise the option min_df to drop rare words.",
                              "the documents have %u different words, and a model takes %u",
                              terms.earlier_count + *kept, MAX_VOCABULARY);
    if (!pruning.most.is_given)
        report_common_words(reader->assignment, terms, bounds.most);
    return true;
}
