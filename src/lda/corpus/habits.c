/*
 * Measures how the frequent words are used, in a sample of the documents.
 *
 * A word's company is the other words of its documents. The documents with "however" have the same
 * words as all others, and those with "tariff" do not. The measure is the chi-square distance of
 * its company from that of the whole table, over the commonest words. A word of one among K equal
 * subjects has a distance of about K - 1, and a word of all has 0. Chance adds to any squared
 * distance, and most for the rarer words. So the difference is taken in two halves of the documents
 * and multiplied, which cancels the chance on average.
 *
 * Burstiness (Church and Gale, 1995) and fixity both count pairs of a word's tokens: those in one
 * document, and those with the same neighbour. Each is divided by what shuffled text would have.
 */
#include "lda/corpus/habits.h"

#include <math.h>
#include <stdlib.h>

#include "engine/cpu.h"

#define COMPANY_WORDS 512 /* the commonest unmarked ones, which include the judged */
#define RANKS (COMPANY_WORDS + MARKED_WORDS)
#define HALVES 2

/* The sample. A few long documents must not be all of it. */
#define SAMPLED_TOKENS (1 << 18)
#define TOKENS_PER_DOCUMENT UINT8_MAX

/* The habits of a word in fewer of the sampled documents are mostly chance. */
#define LEAST_DOCUMENTS 20

/* For each judged word, how often each word is in a document with it. */
typedef struct Company {
    uint32_t pairs[JUDGED_WORDS][COMPANY_WORDS];
    uint64_t all_pairs[COMPANY_WORDS]; /* the same, for any word in place of the judged one */
} Company;

typedef struct Usage {
    double tokens;
    double documents;
    double repeats;       /* pairs of its tokens in one document */
    double same_sides[2]; /* those with the same word before them, and after them */
} Usage;

/* The last place of each array is for all the words without a rank. */
typedef struct Sequence {
    Usage words[RANKS + 1];
    uint32_t follows[RANKS + 1][RANKS + 1];
    Usage all;
    double order;
} Sequence;

typedef struct Sample {
    const TableReader *reader;
    Terms terms;
    int language;
    uint64_t offered; /* the tokens that its documents have to offer */
    uint16_t *ranks;  /* by term: first the unmarked ones, and the marked from COMPANY_WORDS on */
    Term *ranked[RANKS];
    Company *halves;
    Sequence *sequence;
} Sample;

static bool is_of_language(const Sample *sample, uint32_t document)
{
    return sample->language == EVERY_DOCUMENT ||
           sample->reader->languages[document] == sample->language;
}

static bool is_in_sample(const Sample *sample, uint32_t document)
{
    return is_of_language(sample, document) &&
           is_sampled(sample->reader->places[document], SAMPLED_TOKENS, sample->offered);
}

#define FOR_EACH_SAMPLED_TOKEN(i, length)                                                          \
    for (size_t i = 0, step = divide_up(length, TOKENS_PER_DOCUMENT); i < (length); i += step)

static uint32_t term_at(const Sample *sample, uint32_t document, size_t place)
{
    return sample->terms.of_spelling[sample->reader->raw.words[document][place]];
}

/* A document's sampled tokens, among the first so many ranks. */
typedef struct Bag {
    uint8_t counts[RANKS];
    uint16_t present[TOKENS_PER_DOCUMENT];
    uint32_t different;
    uint32_t tokens;
} Bag;

static Bag bag_of(const Sample *sample, uint32_t document, uint16_t ranks)
{
    Bag bag = {0};
    FOR_EACH_SAMPLED_TOKEN (i, sample->reader->raw.lengths[document]) {
        uint16_t rank = sample->ranks[term_at(sample, document, i)];
        if (rank < ranks && bag.counts[rank]++ == 0)
            bag.present[bag.different++] = rank;
        bag.tokens += rank < ranks;
    }
    return bag;
}

static void add_company(const Sample *sample, uint32_t document, Company *company)
{
    Bag bag = bag_of(sample, document, COMPANY_WORDS);
    const uint16_t *end = bag.present + bag.different;
    for (const uint16_t *word = bag.present; word < end; word++) {
        uint32_t count = bag.counts[*word];
        company->all_pairs[*word] += (uint64_t)count * (bag.tokens - count);
        for (const uint16_t *other = bag.present; *word < JUDGED_WORDS && other < end; other++)
            company->pairs[*word][*other] += other == word ? 0 : count * bag.counts[*other];
    }
}

static double pairs_of(double count)
{
    return count * (count - 1);
}

static void add_usage(Usage *usage, uint32_t tokens)
{
    usage->tokens += tokens;
    usage->documents++;
    usage->repeats += pairs_of(tokens);
}

static void add_sequence(const Sample *sample, uint32_t document, Sequence *sequence)
{
    Bag bag = bag_of(sample, document, RANKS);
    for (const uint16_t *word = bag.present; word < bag.present + bag.different; word++)
        add_usage(&sequence->words[*word], bag.counts[*word]);
    uint32_t length = sample->reader->raw.lengths[document];
    uint32_t tokens = 0;
    FOR_EACH_SAMPLED_TOKEN (i, length) {
        uint16_t next = i + 1 < length ? sample->ranks[term_at(sample, document, i + 1)] : RANKS;
        sequence->follows[sample->ranks[term_at(sample, document, i)]][next]++;
        tokens++;
    }
    add_usage(&sequence->all, tokens);
}

/* Of two meetings of the same words, a bag of words has as many in opposite orders as in one. */
static void sum_neighbours(Sequence *sequence)
{
    double in_one_order = 0;
    double in_opposite = 0;
    for (int first = 0; first < RANKS; first++)
        for (int second = 0; second < RANKS; second++) {
            uint32_t meetings = sequence->follows[first][second];
            if (meetings == 0 || first == second)
                continue;
            sequence->words[second].same_sides[0] += pairs_of(meetings);
            sequence->words[first].same_sides[1] += pairs_of(meetings);
            in_one_order += pairs_of(meetings);
            in_opposite += (double)meetings * sequence->follows[second][first];
        }
    sequence->order = (in_one_order - in_opposite) / (in_one_order + in_opposite + 1);
}

/*
 * Each half of the documents, chosen at random, is a task, and the sequence is the last. The sums
 * are whole numbers, so the order of the documents is of no account.
 */
static void count_sample(const Sample *sample, size_t task)
{
    for (uint32_t document = 0; document < sample->reader->raw.count; document++)
        if (task == HALVES && is_in_sample(sample, document))
            add_sequence(sample, document, sample->sequence);
        else if (random_bits(HALVES, sample->reader->places[document]) % HALVES == task &&
                 is_in_sample(sample, document))
            add_company(sample, document, &sample->halves[task]);
    if (task == HALVES)
        sum_neighbours(sample->sequence);
}
DEFINE_HOST_PASS(TEAM, count_sample, Sample)

/* NaN if the word has no company in one of the halves. */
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
        return NAN;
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
    return distance;
}

typedef struct Candidate {
    Term *term;
    uint32_t frequency;
} Candidate;

static bool is_more_frequent(const Candidate *a, const Candidate *b)
{
    return a->frequency != b->frequency ? a->frequency > b->frequency
                                        : strcmp(a->term->spelling, b->term->spelling) < 0;
}

static int by_frequency(const void *left, const void *right)
{
    return is_more_frequent(left, right) ? -1 : 1;
}

/* Keeps twice as many as it wants, and halves them when they fill the array. */
typedef struct Shortlist {
    uint32_t wanted;
    uint32_t count;
    bool is_full;
    Candidate items[2 * COMPANY_WORDS];
} Shortlist;

static void shorten(Shortlist *list)
{
    qsort(list->items, list->count, sizeof *list->items, by_frequency);
    list->is_full = list->count >= list->wanted;
    list->count = LESSER(list->count, list->wanted);
}

/* Without `frequencies`, the terms' own count. */
static void rank_words(Sample *sample, const uint32_t *frequencies)
{
    Shortlist lists[] = {{.wanted = COMPANY_WORDS}, {.wanted = MARKED_WORDS}};
    for (uint32_t i = 0; i < sample->terms.count; i++) {
        Term *term = &sample->terms.items[i];
        Candidate word = {term, frequencies && term->frequency ? frequencies[i] : term->frequency};
        Shortlist *list = &lists[term->is_common];
        sample->ranks[i] = RANKS;
        if (word.frequency > 0 &&
            (!list->is_full || is_more_frequent(&word, &list->items[list->wanted - 1])))
            list->items[list->count++] = word;
        if (list->count == 2 * list->wanted)
            shorten(list);
    }
    for (uint32_t is_marked = 0; is_marked < COUNT_OF(lists); is_marked++) {
        shorten(&lists[is_marked]);
        for (uint32_t i = 0; i < lists[is_marked].count; i++) {
            uint16_t rank = is_marked * COMPANY_WORDS + i;
            sample->ranked[rank] = lists[is_marked].items[i].term;
            sample->ranks[sample->ranked[rank] - sample->terms.items] = rank;
        }
    }
}

static bool rank_words_of_language(Sample *sample)
{
    const RawCorpus *raw = &sample->reader->raw;
    uint32_t *frequencies = ALLOCATE_ZEROED(raw->scratch, uint32_t, sample->terms.count);
    if (!frequencies)
        return false;
    for (uint32_t document = 0; document < raw->count; document++) {
        uint32_t length = is_in_sample(sample, document) ? raw->lengths[document] : 0;
        FOR_EACH_SAMPLED_TOKEN (i, length)
            frequencies[term_at(sample, document, i)]++;
    }
    rank_words(sample, frequencies);
    RELEASE(raw->scratch, frequencies);
    return true;
}

/* One pair is added to both, so that a word with few tokens looks like chance. */
static double times_chance(double pairs, double by_chance)
{
    return (pairs + pairs_of(2)) / (by_chance + pairs_of(2));
}

static void summarize(const Sample *sample, Habits *habits)
{
    const Sequence *sequence = sample->sequence;
    double tokens = 0;
    double bytes = 0;
    double chance_of_same = 0;
    double pairs = 1;
    double same_neighbour = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        double own = sequence->words[rank].tokens;
        tokens += own;
        pairs += pairs_of(own);
        same_neighbour +=
            LESSER(sequence->words[rank].same_sides[0], sequence->words[rank].same_sides[1]);
        bytes += own > 0 ? own * (double)strlen(sample->ranked[rank]->spelling) : 0;
        chance_of_same += own > 0 ? own * own / (sequence->all.tokens * sequence->all.tokens) : 0;
    }
    habits->count = 0;
    habits->order = sequence->order;
    habits->formula = same_neighbour / pairs;
    for (int rank = 0; rank < RANKS; rank++) {
        const Usage *usage = &sequence->words[rank];
        if (usage->documents < LEAST_DOCUMENTS || (rank >= JUDGED_WORDS && rank < COMPANY_WORDS))
            continue;
        double share = usage->tokens / sequence->all.tokens;
        double same_side = pairs_of(usage->tokens) * chance_of_same;
        WordHabits word = {sample->ranked[rank],
                           usage->documents,
                           share,
                           (double)strlen(sample->ranked[rank]->spelling) * tokens / bytes,
                           rank < JUDGED_WORDS ? distance_of(sample->halves, rank) : 0,
                           times_chance(usage->repeats, sequence->all.repeats * share * share),
                           times_chance(usage->same_sides[0], same_side) *
                               times_chance(usage->same_sides[1], same_side)};
        if (!isnan(word.distance))
            habits->words[habits->count++] = word;
    }
}

bool observe_habits(const TableReader *reader, Terms terms, int language, Habits *habits)
{
    const RawCorpus *raw = &reader->raw;
    Sample sample = {reader,
                     terms,
                     language,
                     .ranks = ALLOCATE(raw->scratch, uint16_t, terms.count),
                     .halves = ALLOCATE_ZEROED(raw->scratch, Company, HALVES),
                     .sequence = ALLOCATE_ZEROED(raw->scratch, Sequence, 1)};
    if (!sample.ranks || !sample.halves || !sample.sequence)
        return false;
    for (uint32_t document = 0; document < raw->count; document++)
        if (is_of_language(&sample, document))
            sample.offered += LESSER(raw->lengths[document], TOKENS_PER_DOCUMENT);
    if (language == EVERY_DOCUMENT)
        rank_words(&sample, NULL);
    else if (!rank_words_of_language(&sample))
        return false;
    if (!cpu_count_sample(raw->scratch, &sample, HALVES + 1))
        return false;
    summarize(&sample, habits);
    RELEASE(raw->scratch, sample.ranks, sample.halves, sample.sequence);
    return true;
}
