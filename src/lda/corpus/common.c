/*
 * Finds the frequent words that would lead topics and say nothing, in any language and without a
 * list. Frequency alone does not show them, since the name of a large subject is as frequent. Their
 * habits do (habits.c), and there are two kinds.
 *
 * A word of no subject, such as "year", has everyone's company. Its distance must be small in
 * itself, and beside that of the other frequent words. So a table with no subjects at all, or with
 * one that is most of it, loses nothing.
 *
 * A function word, such as a pronoun, may mark a style and so have company of its own. Grammar
 * gives it away: it is frequent and short, a document repeats it as often as by chance, and it
 * stands beside any word, where a noun keeps to its articles and its set phrases. Those signs are
 * weighed into odds. Some nouns have good odds too, which is a price worth paying only where a stop
 * list is missing or partial. That shows by how much of the text is sure to be function words.
 *
 * In a table of several languages, each one's function words look like a subject. So they are also
 * looked for in each language's documents alone, and in those of no known language.
 */
#include <math.h>
#include <stdlib.h>

#include "common/ordering.h"
#include "common/repeatable_math.h"
#include "lda/corpus/habits.h"

#define MAX_DISTANCE 0.25
#define MAX_SHARE_OF_MEDIAN 0.4
#define LEAST_DISTANCE_OF_SUBJECTS 0.15

/* In fewer documents, chance can make a distance that small. */
#define LEAST_DOCUMENTS_FOR_DISTANCE 40

/* Prose has 0.3 to 0.95, and a bag of words 0. */
#define LEAST_ORDER 0.25

/* Prose has under 0.04. Forms and alerts have over 0.1, and their fixed words are their subject. */
#define MAX_FORMULA 0.07

/* Sure words are 6 to 35% of prose without a list, and 5% at most with one. */
#define SURE_LOG_ODDS 2
#define LEAST_SURE_SHARE 0.06

/* Labels and keywords look like function words too, but they are fewer, or as long as any word. */
#define LEAST_SURE_WORDS 8
#define MAX_SURE_LENGTH 0.8

/* Below even odds, since a lost noun harms a topic less than a pronoun that leads it. */
#define LEAST_LOG_ODDS (-1)

/* The name of a table's main subject is as frequent as a pronoun, so more is no sign. */
#define MAX_CREDITED_SHARE 0.002

/* Taken off the log odds for each unit of distance, since the nouns to keep have a subject. */
#define SUBJECT_WEIGHT 1.5

/* A language with fewer documents has no topic, and one with more is as good as the whole table. */
#define LEAST_DOCUMENTS_OF_LANGUAGE 100
#define MAX_SHARE_OF_LANGUAGE 0.9

/* An update takes no word from the model. */
static void mark(Terms terms, Term *term)
{
    term->is_common |= !term->is_seed && term >= terms.items + terms.earlier_count;
}

static void mark_words_of_no_subject(Terms terms, const Habits *habits)
{
    double sorted[JUDGED_WORDS];
    uint32_t count = 0;
    for (const WordHabits *word = habits->words; word < habits->words + habits->count; word++)
        if (!word->term->is_common && word->documents >= LEAST_DOCUMENTS_FOR_DISTANCE)
            sorted[count++] = word->distance;
    qsort(sorted, count, sizeof *sorted, compare_reals);
    /* The farthest tenth shows whether there are subjects, and a negative one what chance does. */
    if (count == 0 ||
        sorted[count - 1 - count / 10] + LESSER(sorted[count / 10], 0) < LEAST_DISTANCE_OF_SUBJECTS)
        return;
    double bound = LESSER(MAX_DISTANCE, MAX_SHARE_OF_MEDIAN * sorted[count / 2]);
    for (const WordHabits *word = habits->words; word < habits->words + habits->count; word++)
        if (GREATER(word->distance, 0) < bound && word->documents >= LEAST_DOCUMENTS_FOR_DISTANCE)
            mark(terms, word->term);
}

/*
 * That it is a function word, and not a noun. The numbers are those of a logistic regression on
 * tagged text in 14 languages, among them Basque, Hungarian, Persian and Korean.
 */
static double log_odds(const WordHabits *word, double max_share)
{
    return 8 + 0.83 * repeatable_log(LESSER(word->share, max_share)) -
           1.5 * repeatable_log(word->length) - 1.18 * fabs(repeatable_log(word->burstiness)) -
           0.53 * repeatable_log(word->fixity) - SUBJECT_WEIGHT * GREATER(word->distance, 0);
}

static bool lacks_stop_list(const Habits *habits)
{
    double sure_share = 0;
    double sure_length = 0;
    uint32_t sure_words = 0;
    for (const WordHabits *word = habits->words; word < habits->words + habits->count; word++)
        if (log_odds(word, 1) > SURE_LOG_ODDS) {
            sure_share += word->share;
            sure_length += word->share * word->length;
            sure_words++;
        }
    return habits->order >= LEAST_ORDER && habits->formula <= MAX_FORMULA &&
           sure_share >= LEAST_SURE_SHARE && sure_words >= LEAST_SURE_WORDS &&
           sure_length <= MAX_SURE_LENGTH * sure_share;
}

/*
 * Most documents without a list are taken for a related language that has one. The few that are
 * taken for another would be alone in keeping its stop words, and get a topic of them.
 */
static bool is_listed(const TableReader *reader, const Term *term)
{
    return reading_class(&reader->reading, word_of(term->spelling)).stop_in != 0;
}

static void mark_likelier(const TableReader *reader, Terms terms, const Habits *habits,
                          double least_log_odds)
{
    for (const WordHabits *word = habits->words; word < habits->words + habits->count; word++)
        if (log_odds(word, MAX_CREDITED_SHARE) > least_log_odds || is_listed(reader, word->term))
            mark(terms, word->term);
}

/* The sure ones go first, since they are most of every word's company and so hide its subject. */
static bool mark_function_words(const TableReader *reader, Terms terms, int language,
                                Habits *habits)
{
    if (!lacks_stop_list(habits))
        return true;
    mark_likelier(reader, terms, habits, SURE_LOG_ODDS);
    for (uint32_t i = 0; language == EVERY_DOCUMENT && i < terms.count; i++)
        if (terms.items[i].frequency > 0 && is_listed(reader, &terms.items[i]))
            mark(terms, &terms.items[i]);
    if (!observe_habits(reader, terms, language, habits))
        return false;
    mark_likelier(reader, terms, habits, LEAST_LOG_ODDS);
    return true;
}

static bool mark_in_each_language(const TableReader *reader, Terms terms, Habits *habits)
{
    uint32_t documents[NO_LANGUAGE + 1] = {0};
    for (uint32_t document = 0; reader->languages && document < reader->raw.count; document++)
        documents[reader->languages[document]]++;
    uint32_t surveyed = reader->raw.count - documents[NOT_SURVEYED];
    for (int language = NOT_SURVEYED + 1; language <= NO_LANGUAGE; language++)
        if (documents[language] >= LEAST_DOCUMENTS_OF_LANGUAGE &&
            documents[language] <= MAX_SHARE_OF_LANGUAGE * surveyed &&
            !(observe_habits(reader, terms, language, habits) &&
              mark_function_words(reader, terms, language, habits)))
            return false;
    return true;
}

bool mark_common_words(const TableReader *reader, Terms terms)
{
    Habits habits;
    if (!observe_habits(reader, terms, EVERY_DOCUMENT, &habits))
        return false;
    /* The few documents of an update may all have one subject. */
    if (!reader->earlier)
        mark_words_of_no_subject(terms, &habits);
    return mark_function_words(reader, terms, EVERY_DOCUMENT, &habits) &&
           mark_in_each_language(reader, terms, &habits);
}
