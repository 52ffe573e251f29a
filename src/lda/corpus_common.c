/*
 * Finds the frequent words that belong to no subject, in any language and without a list.
 *
 * Such a word would be near the top of every topic. Frequency alone does not show it, since the
 * name of a large subject is as frequent. Its company does: the documents with "however" have the
 * same words as all others, and those with "tariff" do not. So the measure is how far the words
 * around a word are from those of the whole table, as a chi-square distance over the commonest.
 * A word of one among K equal subjects has a distance of about K - 1, and a word of all has 0.
 *
 * Chance adds to any squared distance, and most for the rarer words. So the difference is taken in
 * two halves of the documents and multiplied, which cancels the chance on average.
 *
 * The distance must be small in itself, and beside that of the other frequent words. So a table
 * with no subjects at all, or with one that is most of it, loses nothing.
 *
 * In a language without a stop list, most of the frequent words are function words, and so cannot
 * be the standard. Such a table shows by how much of it has been dropped so far. It gets a fixed
 * bound, and a wider one for short words, which is what pronouns are: they mark a style, and so
 * have some company of their own.
 */
#include <stdlib.h>

#include "engine/cpu.h"
#include "lda/corpus_raw.h"

#define JUDGED_WORDS 384  /* the commonest; a rarer word leads no topic by being everywhere */
#define COMPANY_WORDS 512 /* the commonest, which include those */
#define HALVES 2

/* The sample. A few long documents must not be all of it. */
#define SAMPLED_TOKENS (1 << 18)
#define TOKENS_PER_DOCUMENT UINT8_MAX

#define MAX_DISTANCE 0.25
#define MAX_SHARE_OF_MEDIAN 0.4

/* The distance of a word in fewer of the sampled documents is mostly chance. */
#define LEAST_DOCUMENTS 40

/* A list takes a third of the tokens, and leaves less than a tenth to be dropped here. */
#define TOKENS_PER_UNLISTED 5
#define MAX_UNLISTED_DISTANCE 0.15
#define MAX_SHORT_DISTANCE 0.5
#define SHORT_WORD_CHARACTERS 4

#define NO_RANK UINT16_MAX

/* For each judged word, how often each word is in a document with it. */
typedef struct Company {
    uint32_t pairs[JUDGED_WORDS][COMPANY_WORDS];
    uint32_t documents[JUDGED_WORDS];
    uint64_t all_pairs[COMPANY_WORDS]; /* the same, for any word in place of the judged one */
} Company;

typedef struct Judgment {
    const TableReader *reader;
    Terms terms;
    uint16_t *ranks; /* by term */
    uint64_t tokens; /* that the documents have to offer */
    Company *halves;
} Judgment;

static void add_document(const Judgment *judgment, uint32_t document, Company *company)
{
    const RawCorpus *raw = &judgment->reader->raw;
    uint8_t counts[COMPANY_WORDS] = {0};
    uint16_t present[TOKENS_PER_DOCUMENT];
    uint32_t different = 0;
    uint32_t tokens = 0;
    size_t length = raw->lengths[document];
    for (size_t i = 0; i < length; i += divide_up(length, TOKENS_PER_DOCUMENT)) {
        uint16_t rank = judgment->ranks[judgment->terms.of_spelling[raw->words[document][i]]];
        if (rank != NO_RANK && counts[rank]++ == 0)
            present[different++] = rank;
        tokens += rank != NO_RANK;
    }
    for (const uint16_t *word = present; word < present + different; word++) {
        company->all_pairs[*word] += (uint64_t)counts[*word] * (tokens - counts[*word]);
        if (*word >= JUDGED_WORDS)
            continue;
        company->documents[*word]++;
        for (const uint16_t *other = present; other < present + different; other++)
            company->pairs[*word][*other] += other == word ? 0 : counts[*word] * counts[*other];
    }
}

/* Documents go to a half at random. The sums are whole numbers, so their order is of no account. */
static void count_half(const Judgment *judgment, size_t half)
{
    const uint32_t *places = judgment->reader->places;
    for (uint32_t document = 0; document < judgment->reader->raw.count; document++)
        if (random_bits(HALVES, places[document]) % HALVES == half &&
            is_sampled(places[document], SAMPLED_TOKENS, judgment->tokens))
            add_document(judgment, document, &judgment->halves[half]);
}
DEFINE_HOST_PASS(TEAM, count_half, Judgment)

/* Negative if the word has no company in one of the halves. */
static double distance_of(const Company halves[HALVES], uint32_t word)
{
    double own[HALVES] = {0};
    double all[HALVES] = {0};
    for (int half = 0; half < HALVES; half++)
        for (uint32_t other = 0; other < COMPANY_WORDS; other++) {
            own[half] += halves[half].pairs[word][other];
            all[half] += other == word ? 0 : (double)halves[half].all_pairs[other];
        }
    if (own[0] == 0 || own[1] == 0)
        return -1;
    double distance = 0;
    for (uint32_t other = 0; other < COMPANY_WORDS; other++) {
        double product = 1;
        double usual = 0;
        for (int half = 0; half < HALVES; half++) {
            double share = (double)halves[half].all_pairs[other] / all[half];
            product *= halves[half].pairs[word][other] / own[half] - share;
            usual += share / HALVES;
        }
        distance += other != word && usual > 0 ? product / usual : 0;
    }
    return GREATER(distance, 0);
}

static bool is_more_frequent(const Term *a, const Term *b)
{
    return a->frequency != b->frequency ? a->frequency > b->frequency
                                        : strcmp(a->spelling, b->spelling) < 0;
}

static int by_frequency(const void *left, const void *right)
{
    return is_more_frequent(*(Term *const *)left, *(Term *const *)right) ? -1 : 1;
}

/* Keeps twice as many as it wants, and halves them when they fill the array. Returns their number.
 */
static uint32_t find_commonest(Terms terms, Term *commonest[2 * COMPANY_WORDS])
{
    uint32_t count = 0;
    const Term *last = NULL;
    for (Term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->frequency > 0 && (!last || is_more_frequent(term, last)))
            commonest[count++] = term;
        if (count == 2 * COMPANY_WORDS || term + 1 == terms.items + terms.count) {
            qsort(commonest, count, sizeof(Term *), by_frequency);
            count = LESSER(count, COMPANY_WORDS);
            last = count > 0 ? commonest[count - 1] : NULL;
        }
    }
    return count;
}

static int by_size(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void mark_nearer(Term *word, double distance, double bound)
{
    word->is_common |= distance >= 0 && distance < bound && !word->is_seed;
}

static bool has_unlisted_language(const RawCorpus *raw, Terms terms)
{
    uint64_t all = raw_tokens(raw, UINT32_MAX);
    uint64_t common = 0;
    for (const Term *term = terms.items; term < terms.items + terms.count; term++)
        common += term->is_common ? term->spelling_frequency : 0;
    return common * TOKENS_PER_UNLISTED >= all;
}

/* In a script without spaces, every word is short. */
static bool is_short(const char *word)
{
    size_t characters = 0;
    for (const char *end = word + strlen(word); word < end; characters++)
        if (unicode_kind(utf8_read(&word, end)) != KIND_LETTER)
            return false;
    return characters <= SHORT_WORD_CHARACTERS;
}

static void mark_nearest(const Judgment *judgment, Term **words, uint32_t count)
{
    const Company *halves = judgment->halves;
    double distances[JUDGED_WORDS];
    double sorted[JUDGED_WORDS];
    uint32_t measured = 0;
    for (uint32_t word = 0; word < count; word++) {
        bool is_enough = halves[0].documents[word] + halves[1].documents[word] >= LEAST_DOCUMENTS;
        distances[word] = is_enough ? distance_of(halves, word) : -1;
        if (distances[word] >= 0)
            sorted[measured++] = distances[word];
    }
    qsort(sorted, measured, sizeof *sorted, by_size);
    /* The farthest tenth shows whether there are subjects at all. */
    if (measured == 0 || sorted[measured - 1 - measured / 10] < MAX_UNLISTED_DISTANCE)
        return;
    double bound = LESSER(MAX_DISTANCE, MAX_SHARE_OF_MEDIAN * sorted[measured / 2]);
    for (uint32_t word = 0; word < count; word++)
        mark_nearer(words[word], distances[word], bound);
    if (!has_unlisted_language(&judgment->reader->raw, judgment->terms))
        return;
    for (uint32_t word = 0; word < count; word++)
        mark_nearer(words[word], distances[word],
                    is_short(words[word]->spelling) ? MAX_SHORT_DISTANCE : MAX_UNLISTED_DISTANCE);
}

bool mark_words_of_no_subject(const TableReader *reader, Terms terms)
{
    Workspace *scratch = reader->raw.scratch;
    Judgment judgment = {reader, terms, ALLOCATE(scratch, uint16_t, terms.count),
                         .halves = ALLOCATE_ZEROED(scratch, Company, HALVES)};
    if (!judgment.ranks || !judgment.halves)
        return false;
    Term *commonest[2 * COMPANY_WORDS];
    uint32_t count = find_commonest(terms, commonest);
    memset(judgment.ranks, 0xff, terms.count * sizeof *judgment.ranks);
    for (uint32_t rank = 0; rank < count; rank++)
        judgment.ranks[commonest[rank] - terms.items] = rank;
    judgment.tokens = raw_tokens(&reader->raw, TOKENS_PER_DOCUMENT);
    if (!cpu_count_half(scratch, &judgment, HALVES))
        return false;
    mark_nearest(&judgment, commonest, LESSER(count, JUDGED_WORDS));
    RELEASE(scratch, judgment.ranks, judgment.halves);
    return true;
}
