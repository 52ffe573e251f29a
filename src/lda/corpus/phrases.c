/*
 * Finds collocations, such as "new york", and joins them into words, such as "new_york".
 *
 * Two words are a phrase if they stand side by side far more often than chance would put them,
 * by their normalized pointwise mutual information (Bouma's measure): 0 for independent words, and
 * 1 for words that never come apart. Words of one subject are neighbours more often than chance
 * too, but in either order, so a phrase must also keep to its order. No phrase spans punctuation or
 * a stop word, since a break stands in for those until the end.
 *
 * Pairs are counted by sorting them. A second round takes the first one's phrases as words, and so
 * finds "new_york_city". Both count keys, so with stems the inflections of a phrase are one.
 */
#include <stdlib.h>

#include "common/ordering.h"
#include "common/repeatable_math.h"
#include "engine/cpu.h"
#include "lda/corpus/raw.h"
#include "lda/text/phrases.h"

#define GRAIN 1024

/* Of a larger table, a sample of documents with about so many tokens is searched. */
#define SEARCHED_TOKENS (1 << 26)

/* Two rare words that meet once have a perfect score, so a pair has to recur, in several texts. */
#define LEAST_PAIRS 5
#define LEAST_DOCUMENTS 3
#define LEAST_NPMI 0.5
#define PAIRS_PER_REVERSED 4

typedef struct PairCounter {
    TableReader *reader;
    uint32_t *keys;   /* by spelling; NO_WORD for one that is in no phrase */
    uint32_t *tokens; /* by key */
    uint64_t all_tokens;
    uint64_t *pairs;   /* of two keys, for each place where they are neighbours */
    uint32_t *sources; /* the document of each */
    size_t count;
} PairCounter;

/* The pairs of characters that stand for the words of Chinese overlap, and cannot be joined. */
static bool is_unspaced(Word word)
{
    const char *next = word.bytes;
    return unicode_kind(utf8_read(&next, next + word.length)) == KIND_UNSPACED;
}

static void number_phrase_keys(const PairCounter *counter, Span span)
{
    const TableReader *reader = counter->reader;
    FOR_EACH_IN_SPAN (i, span) {
        char buffer[MAX_SPELLING_BYTES];
        Word word = word_of(reader->words.items[i]);
        Word key = reading_key(&reader->reading, word, buffer);
        bool can_join = i != reader->break_token && key.length > 0 && !is_unspaced(word);
        counter->keys[i] = can_join ? spellings_number(reader->spellings, key) : NO_WORD;
    }
}
DEFINE_HOST_PASS(SPAN, number_phrase_keys, PairCounter, GRAIN)

/* Without an array for the pairs, it counts the keys, and how many pairs there are. */
static bool list_pairs(PairCounter *counter)
{
    const RawCorpus *raw = &counter->reader->raw;
    uint64_t all = raw_tokens(raw, UINT32_MAX);
    counter->count = 0;
    for (uint32_t document = 0; document < raw->count; document++) {
        if (!is_sampled(counter->reader->places[document], SEARCHED_TOKENS, all))
            continue;
        if (!monitor_running(reader_monitor(counter->reader)))
            return false;
        uint32_t before = NO_WORD;
        for (uint32_t i = 0; i < LESSER(raw->lengths[document], SEARCHED_TOKENS); i++) {
            uint32_t key = counter->keys[raw->words[document][i]];
            if (key != NO_WORD && !counter->pairs) {
                counter->tokens[key]++;
                counter->all_tokens++;
            }
            bool is_pair = key != NO_WORD && before != NO_WORD;
            if (is_pair && counter->pairs) {
                counter->pairs[counter->count] = (uint64_t)before << 32 | key;
                counter->sources[counter->count] = document;
            }
            counter->count += is_pair;
            before = key;
        }
    }
    return true;
}

static size_t first_from(const PairCounter *counter, uint64_t pair)
{
    size_t place = 0;
    BISECT(place, counter->count, middle, counter->pairs[middle] < pair);
    return place;
}

/* The sort is stable, so a pair's documents are in order. */
static bool is_phrase(const PairCounter *counter, size_t first, size_t count)
{
    if (count < LEAST_PAIRS)
        return false;
    uint32_t documents = 1;
    for (size_t i = first + 1; i < first + count; i++)
        documents += counter->sources[i] != counter->sources[i - 1];
    uint64_t pair = counter->pairs[first];
    double all = (double)counter->all_tokens;
    double chance = counter->tokens[pair >> 32] / all * counter->tokens[(uint32_t)pair] / all;
    double share = (double)count / all;
    if (documents < LESSER(LEAST_DOCUMENTS, counter->reader->raw.count) ||
        repeatable_log(share / chance) < LEAST_NPMI * -repeatable_log(share))
        return false;
    uint64_t reversed = pair << 32 | pair >> 32;
    return (first_from(counter, reversed + 1) - first_from(counter, reversed)) *
               PAIRS_PER_REVERSED <=
           count;
}

static int by_both_keys(const void *left, const void *right)
{
    const char *const *a = left;
    const char *const *b = right;
    int order = strcmp(a[0], b[0]);
    return order != 0 ? order : strcmp(a[1], b[1]);
}

static bool choose_phrases(const PairCounter *counter, Names *phrases)
{
    const TableReader *reader = counter->reader;
    Names chosen = {ALLOCATE(reader->raw.scratch, const char *, 2 * (counter->count / LEAST_PAIRS)),
                    0};
    if (!chosen.items)
        return false;
    for (size_t first = 0, next = 0; first < counter->count; first = next) {
        uint64_t pair = counter->pairs[first];
        while (next < counter->count && counter->pairs[next] == pair)
            next++;
        if (is_phrase(counter, first, next - first)) {
            chosen.items[chosen.count++] = reader->words.items[pair >> 32];
            chosen.items[chosen.count++] = reader->words.items[(uint32_t)pair];
        }
    }
    qsort(chosen.items, chosen.count / 2, 2 * sizeof *chosen.items, by_both_keys);
    bool done = keep_names(reader->assignment->host, phrases, chosen);
    RELEASE(reader->raw.scratch, chosen.items);
    return done;
}

static bool find_phrases(TableReader *reader, Names *phrases)
{
    Workspace *scratch = reader->raw.scratch;
    PairCounter counter = {reader, .keys = ALLOCATE(scratch, uint32_t, reader->words.count)};
    if (!cpu_number_phrase_keys(scratch, &counter, reader->words.count) ||
        !reader_list_words(reader) ||
        !(counter.tokens = ALLOCATE_ZEROED(scratch, uint32_t, reader->words.count)) ||
        !list_pairs(&counter))
        return false;
    counter.pairs = ALLOCATE(scratch, uint64_t, counter.count);
    counter.sources = ALLOCATE(scratch, uint32_t, counter.count);
    bool done = counter.pairs && counter.sources && list_pairs(&counter) &&
                workspace_sort_pairs(scratch, counter.pairs, counter.sources, counter.count, 64) &&
                choose_phrases(&counter, phrases);
    RELEASE(scratch, counter.keys, counter.tokens, counter.pairs, counter.sources);
    return done;
}

typedef struct Joining {
    const TableReader *reader;
    Phrases phrases;
    uint32_t *parts; /* by spelling */
    const RawCorpus *lists;
    bool drops_breaks;
} Joining;

static void find_parts(const Joining *joining, Span span)
{
    const TableReader *reader = joining->reader;
    FOR_EACH_IN_SPAN (i, span)
        joining->parts[i] =
            phrases_part(&joining->phrases, &reader->reading, word_of(reader->words.items[i]));
}
DEFINE_HOST_PASS(SPAN, find_parts, Joining, GRAIN)

static uint32_t number_phrase(void *spellings, Word phrase)
{
    return spellings_number(spellings, phrase);
}

static void join_in_lists(const Joining *joining, size_t task)
{
    const TableReader *reader = joining->reader;
    const RawCorpus *lists = joining->lists;
    PhraseTokens known = {reader->words.items, joining->parts, number_phrase, reader->spellings};
    FOR_EACH_LIST_OF (list, lists, task) {
        uint32_t *tokens = lists->words[list];
        size_t count = phrases_join(&joining->phrases, &known, tokens, lists->lengths[list]);
        uint32_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            tokens[kept] = tokens[i];
            kept += !joining->drops_breaks || tokens[i] != reader->break_token;
        }
        lists->lengths[list] = kept;
    }
}
DEFINE_HOST_PASS(TEAM, join_in_lists, Joining)

static bool join_round(TableReader *reader, int round)
{
    Workspace *scratch = reader->raw.scratch;
    Arena arena = arena_over(scratch);
    Joining joining = {reader, .parts = ALLOCATE(scratch, uint32_t, reader->words.count),
                       .drops_breaks = round + 1 == PHRASE_ROUNDS};
    bool done = phrases_build(&joining.phrases, reader->rules->phrases[round], &arena) &&
                cpu_find_parts(scratch, &joining, reader->words.count);
    const RawCorpus *all[] = {&reader->raw, &reader->seeds};
    for (size_t i = 0; done && i < COUNT_OF(all); i++) {
        joining.lists = all[i];
        done = cpu_join_in_lists(scratch, &joining, all[i]->tasks);
    }
    RELEASE(scratch, joining.parts);
    return done && reader_list_words(reader);
}

bool join_all_phrases(TableReader *reader, bool learns)
{
    for (int round = 0; reader->break_token != NO_WORD && round < PHRASE_ROUNDS; round++)
        if ((learns && !find_phrases(reader, &reader->rules->phrases[round])) ||
            !join_round(reader, round))
            return false;
    return true;
}
