/*
 * Merges spellings into terms, and counts those.
 *
 * Spellings with one key, such as "café" and "cafe", or "runs" and "running" once they are stemmed,
 * are one term, which is shown in its commonest spelling.
 *
 * Each thread counts tokens and documents in a table of its own, and the tables are summed.
 */
#include "engine/cpu.h"
#include "lda/corpus/raw.h"

#define GRAIN 1024

/* One thread's counts for a number: the tokens that it spells, and the documents of that term. */
typedef struct WordStats {
    uint32_t tokens;
    uint32_t term; /* a copy, to be in the same cache line */
    uint32_t documents;
    uint32_t last_document; /* plus one */
} WordStats;

/* The arrays are by spelling. */
typedef struct TermCounter {
    const TableReader *reader;
    uint32_t *shown;        /* the spelling that stands for it; there may be more than these */
    const Lexicon *lexicon; /* of an earlier model */
    uint32_t *tokens;
    Terms terms;
    unsigned lanes;
    WordStats *stats; /* terms.count for each lane */
} TermCounter;

static uint32_t number_variant(const TableReader *reader, uint32_t number, Word variant)
{
    bool is_new =
        variant.length > 0 && !words_are_equal(variant, word_of(reader->words.items[number]));
    return is_new ? spellings_number(reader->spellings, variant) : number;
}

/* An acronym is shown in capitals only where it would otherwise look like a stop word. */
static void choose_shown(const TermCounter *counter, Span span)
{
    const TableReader *reader = counter->reader;
    FOR_EACH_IN_SPAN (i, span) {
        char buffer[MAX_SPELLING_BYTES];
        Word word = word_of(reader->words.items[i]);
        Word shown = reader->splits ? without_capitals(word, buffer) : word;
        for (Word rest = shown; shown.bytes == buffer && rest.length > 0;) {
            Word part = next_part(&rest);
            size_t at = part.bytes - buffer;
            WordClass class = reading_class(&reader->reading, part);
            if (class.stop_in || class.is_dropped)
                memcpy(buffer + at, word.bytes + at, part.length);
        }
        counter->shown[i] = number_variant(reader, i, shown);
    }
}
DEFINE_HOST_PASS(SPAN, choose_shown, TermCounter, GRAIN)

/* A new term has the number that its key has as a spelling, after the earlier model's words. */
static void choose_terms(const TermCounter *counter, Span span)
{
    const TableReader *reader = counter->reader;
    FOR_EACH_IN_SPAN (i, span) {
        char buffer[MAX_SPELLING_BYTES];
        Word word = word_of(reader->words.items[i]);
        Word key = reader->splits ? reading_key(&reader->reading, word, buffer) : word;
        uint32_t known = counter->lexicon ? lexicon_find(counter->lexicon, &reader->reading, word,
                                                         reader->splits)
                                          : NO_WORD;
        counter->terms.of_spelling[i] =
            known != NO_WORD ? known
                             : counter->terms.earlier_count + number_variant(reader, i, key);
    }
}
DEFINE_HOST_PASS(SPAN, choose_terms, TermCounter, GRAIN)

static bool find_terms(TermCounter *counter)
{
    const TableReader *reader = counter->reader;
    Workspace *scratch = reader->raw.scratch;
    uint32_t count = reader->words.count;
    Arena arena = arena_over(scratch);
    if (reader->earlier) {
        counter->terms.earlier_count = reader->earlier->words.count;
        counter->lexicon =
            lexicon_build(&reader->reading, reader->earlier->words, reader->splits, &arena);
    }
    counter->terms.of_spelling = ALLOCATE(scratch, uint32_t, count);
    /* A pass does nothing once a failed allocation has stopped the job. */
    bool done = cpu_choose_terms(scratch, counter, count);
    counter->terms.count = counter->terms.earlier_count + spellings_count(reader->spellings);
    return done;
}

static void count_in_documents(const void *context, size_t task)
{
    const TermCounter *counter = context;
    const RawCorpus *raw = &counter->reader->raw;
    Monitor *monitor = workspace_monitor(raw->scratch);
    WordStats *stats = counter->stats + (size_t)task_lane() * counter->terms.count;
    FOR_EACH_LIST_OF (document, raw, task) {
        const uint32_t *words = raw->words[document];
        for (uint32_t i = 0, length = raw->lengths[document]; i < length; i++) {
            WordStats *word = &stats[words[i]];
            if (word->tokens++ == 0)
                word->term = counter->terms.of_spelling[words[i]];
            WordStats *term = &stats[word->term];
            term->documents += term->last_document != document + 1;
            term->last_document = document + 1;
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                return;
        }
    }
}

static void sum_stats(const TermCounter *counter, Span span)
{
    for (size_t other = 0; other < counter->lanes; other++)
        FOR_EACH_IN_SPAN (i, span) {
            const WordStats *own = &counter->stats[other * counter->terms.count + i];
            counter->tokens[i] += own->tokens;
            counter->terms.items[i].documents += own->documents;
        }
}
DEFINE_HOST_PASS(SPAN, sum_stats, TermCounter, GRAIN)

static bool merge_spellings(const TermCounter *counter, uint32_t shown_count)
{
    const TableReader *reader = counter->reader;
    for (uint32_t i = 0; i < shown_count; i++)
        if (counter->shown[i] != i) {
            counter->tokens[counter->shown[i]] += counter->tokens[i];
            counter->tokens[i] = 0;
        }
    for (uint32_t i = 0; i < reader->words.count; i++) {
        Term *term = &counter->terms.items[counter->terms.of_spelling[i]];
        uint32_t tokens = counter->tokens[i];
        term->frequency += tokens;
        if (tokens > term->spelling_frequency ||
            (tokens > 0 && tokens == term->spelling_frequency &&
             strcmp(reader->words.items[i], term->spelling) < 0)) {
            term->spelling = reader->words.items[i];
            term->spelling_frequency = tokens;
        }
        if (i % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(reader_monitor(reader)))
            return false;
    }
    return true;
}

static bool count_terms(TermCounter *counter, uint32_t shown_count)
{
    const RawCorpus *raw = &counter->reader->raw;
    Workspace *scratch = raw->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    size_t count = counter->terms.count;
    /*
     * Where most words are rare, a table for every thread would take more memory than the
     * documents.
     */
    uint64_t affordable = raw->tokens_seen / 2 / (count + 1);
    counter->lanes = GREATER(LESSER(threads_limit(), affordable), 1);
    counter->stats = ALLOCATE_ZEROED(scratch, WordStats, counter->lanes * count);
    counter->tokens = ALLOCATE_ZEROED(scratch, uint32_t, count);
    counter->terms.items = ALLOCATE_ZEROED(scratch, Term, count);
    bool done =
        counter->stats && counter->tokens && counter->terms.items &&
        parallel_for_lanes(monitor, counter->lanes, raw->tasks, count_in_documents, counter) &&
        cpu_sum_stats(scratch, counter, count) && merge_spellings(counter, shown_count);
    RELEASE(scratch, counter->stats, counter->tokens);
    return done;
}

/* What an earlier model left out stays out, and is not named again. */
static void mark_terms(const TableReader *reader, const uint32_t *common, Terms terms)
{
    for (uint32_t i = 0; i < reader->rules->common_words.count; i++)
        if (common[i] != NO_WORD && terms.of_spelling[common[i]] >= terms.earlier_count)
            terms.items[terms.of_spelling[common[i]]] = (Term){.is_common = true};
    const RawCorpus *seeds = &reader->seeds;
    for (uint32_t seed = 0; seed < seeds->count; seed++)
        for (uint32_t i = 0; i < seeds->lengths[seed]; i++)
            terms.items[terms.of_spelling[seeds->words[seed][i]]].is_seed = true;
}

static uint32_t *number_common_words(TableReader *reader)
{
    Names words = reader->rules->common_words;
    size_t most_bytes = reader->splits ? MAX_SPELLING_BYTES : MAX_WORD_BYTES;
    uint32_t *numbers = ALLOCATE(reader->raw.scratch, uint32_t, words.count);
    for (uint32_t i = 0; i < words.count && monitor_running(reader_monitor(reader)); i++) {
        Word word = word_of(words.items[i]);
        bool is_word = word.length > 0 && word.length <= most_bytes;
        numbers[i] = is_word ? spellings_number(reader->spellings, word) : NO_WORD;
    }
    return monitor_running(reader_monitor(reader)) && reader_list_words(reader) ? numbers : NULL;
}

bool gather_terms(TableReader *reader, Terms *terms)
{
    Workspace *scratch = reader->raw.scratch;
    const uint32_t *common = number_common_words(reader);
    uint32_t shown_count = reader->words.count;
    TermCounter counter = {reader, .shown = ALLOCATE(scratch, uint32_t, shown_count)};
    if (!common || !counter.shown || !cpu_choose_shown(scratch, &counter, shown_count) ||
        !reader_list_words(reader) || !find_terms(&counter) || !count_terms(&counter, shown_count))
        return false;
    mark_terms(reader, common, counter.terms);
    *terms = counter.terms;
    return true;
}
